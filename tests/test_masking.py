"""Secrets are masked, and all else reads as it did."""

import re
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scalesweep.masking.secrets import Secrets, hosts_alone, mask_of

TOKENS = st.text(string.ascii_letters + string.digits + "+/=-_!'%@", min_size=8, max_size=60).map(
    lambda text: f"Z9{text}"
)


@pytest.mark.parametrize(
    "name",
    [
        *("API_TOKEN", "PGPASSWORD", "MKL_LICENSE_KEY", "AWS_SECRET_ACCESS_KEY", "githubToken"),
        *("TOKEN_2", "SLURM_JWT", "MY_KEY", "MYSQL_PWD", "npm_config__auth"),
    ],
)
@pytest.mark.parametrize("value", ["MADEUP12", "madeupword", "48151623"])
def test_a_variable_is_known_by_its_name(name, value):
    secrets = Secrets.among({name: value})
    assert secrets.in_prose(f"refused {value}.") == f"refused {mask_of(value)}."
    assert secrets.in_variables({name: value}) == {name: mask_of(value)}


@pytest.mark.parametrize(
    "line",
    [
        "fatal: https://me:MADEUP@host/repo.git",
        "GET https://host/a?x=1&sig=MADEUP12&y=2",
        "+ curl -H 'Authorization: Bearer MADEUP12' host",
        "+ tool --api-key MADEUP12 --fast",
        '{"access_token": "MADEUP12"}',
        "DB_PASSWORD=MADEUP ./run",
        "+ tool --password 'Ab3$MADEUP!y(9)' --user alice:MADEUP99 --key MADEUP99",
        "MY_KEY=MADEUP99 tool --token=madeuptokenlower",
        "ghp_MADEUP" + "a1" * 15,
    ],
)
def test_a_secret_is_known_by_its_surroundings(line):
    masked = Secrets().in_value(line)
    assert "MADEUP" not in masked.upper()
    assert Secrets().in_value(masked) == masked


@pytest.mark.parametrize(
    "line",
    [
        *("time per token: 12.345678ms", "ms/token=1.25e-05", "per token: 1m23.4s", "eos token: 2"),
        *("tokens: 40960000", "unexpected token: identifier", "git@host:a/b ssh://git@host/b"),
        *("first_token: mean=12.5ms", "per token: 1.21/1.35/1.90/0.12", "sort --key CustomerId"),
        *("token = self.next_token", "false 40960000 Ada Lovelace", "task-scheduling-benchmarks-2"),
    ],
)
def test_ordinary_output_stays(line):
    shell = {"TOKENIZERS_PARALLELISM": "false", "MAX_TOKENS": "40960000", "KEY_SIZE": "40960000"}
    assert Secrets.among(shell | {"GIT_AUTHOR_NAME": "Ada Lovelace"}).in_prose(line) == line


@given(TOKENS, st.text(), st.text(), st.integers(8, 60))
def test_no_part_of_a_token_outlasts_quoting_or_a_cut(token, before, after, kept):
    secrets = Secrets.among({"API_TOKEN": token})
    for spelling in (token, repr(token)[1:-1], token.replace("'", r"'\''")):
        assert spelling not in secrets.in_prose(before + spelling + after)
    assert re.fullmatch(r"said masked_[a-z]{8}", secrets.in_prose(f"said {token[:kept]}"))
    assert re.fullmatch(r"\nmasked_[a-z]{8} !", secrets.in_prose(f"\n{token[-kept:]} !"))


def test_settings_stay_readable_and_other_values_can_still_be_compared():
    given = {"OMP_PROC_BIND": "spread", "CFLAGS": "-O2 -g", "A": "1", "B": "1", "C": "2"}
    stored = Secrets().in_variables(given)
    assert (stored["OMP_PROC_BIND"], stored["CFLAGS"]) == ("spread", "-O2 -g")
    assert "1" != stored["A"] == stored["B"] != stored["C"]
    assert Secrets().in_variables(stored) == stored


def test_paths_start_from_the_project_or_from_home(monkeypatch):
    monkeypatch.setenv("HOME", "/home/me")
    text = "-I/home/me/sim/src '/home/me/sim' /home/me/sim2/a /home/me/sim.txt /home/meg/a"
    expected = "-Isrc '.' ~/sim2/a ~/sim.txt /home/meg/a"
    assert Secrets(project=["/home/me/sim"]).in_prose(text) == expected


def test_an_installers_addresses_keep_only_their_hosts():
    said = "(https://host:81/t/abc/simple?k=1) and `file:///a/b.whl`"
    assert hosts_alone(said) == "(https://host:81/…) and `file:///a/b.whl`"
