"""`scalesweep race`."""

import json
import os
import pty
import re
import subprocess
import tempfile

import pandas as pd
import pytest

from support import BIN

QUICK, SLOW = "echo same", "sleep 0.03; echo same"


@pytest.fixture(autouse=True)
def _nothing_is_left_behind(tmp_path_factory, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(folder := tmp_path_factory.mktemp("temporary")))
    yield
    assert not list(folder.iterdir())


def test_the_winner_its_interval_and_the_three_files(project):
    exports = ["--csv", "a.csv", "--json", "a.json", "--markdown", "a.md"]
    said = project.cli("race", SLOW, f"{QUICK} | cat", "--name", "=slow", *exports)
    assert sorted(path.name for path in project.folder.iterdir()) == ["a.csv", "a.json", "a.md"]
    assert re.search(r"=slow +\d\d\S* ms +\S+ MB +\S+× \(\S+ to \S+\)", said)
    assert "Use 'echo same | cat': " in said
    assert "They printed the same." in said
    assert "\x1b" not in said
    rows = pd.read_csv(project.folder / "a.csv")
    assert rows["variant"].tolist() == ["'=slow", "echo same | cat"]
    assert rows["verdict"].tolist() == ["slower", "best"]
    assert rows["seconds"][0] > 0.03
    assert 1 < rows["relative_low"][0] < rows["relative"][0] < rows["relative_high"][0]
    assert rows["status"].tolist() == ["ok", "ok"]
    assert "`require`" not in rows["message"].to_string().lower()
    found = json.loads((project.folder / "a.json").read_text())
    assert found["best"] == "echo same | cat"
    assert list(found["results"][0]) == list(rows)
    assert "| echo same \\| cat |" in (project.folder / "a.md").read_text()


def test_one_that_fails_quickly_is_shown_and_does_not_win(project):
    failing = r"printf 'first\nits last words\033]0;title\007\033c\n' >&2; exit 3"
    said = project.cli("race", failing, SLOW, "-n", "broken", "--runs", 1, code=1)
    assert "broken: Exit code 3. The output ends with:\n    first\n    its last words" in said
    assert f"Use '{SLOW}': " in said
    assert "Left out: broken (error)." in said
    assert "\x1b" not in said
    assert "The point failed (error)." in project.cli("race", "no-such-program", code=1)


@pytest.mark.parametrize(
    ("commands", "words"),
    [
        (["echo a", "echo b"], "They printed different things."),
        (["echo a", "echo b", "echo a; echo note >&2"], "output of 'echo b' is different"),
        (["echo $RANDOM$$", "echo b"], "differs from run to run"),
        (
            ["sleep 0.1; echo a", "cat nofile; true"],
            "printed nothing, and its errors end with: cat",
        ),
        (["test 2 = $(set -- {f}; echo $#)", "--grid", "f=-l -a"], "The time is"),
        (['test "{f}" = a$(printf "\\\\\\\\")b', "--grid", "f=a\\b"], "The time is"),
        (["true", "true"], "They printed nothing to compare."),
        (["head -c 3000000 /dev/zero", "head -c 3000001 /dev/zero"], "different things"),
    ],
)
def test_what_they_printed(project, commands, words):
    assert words in project.cli("race", *commands, "--runs", 2)


def test_runs_steps_and_values_are_as_typed_in_any_folder(project):
    project.folder /= "it's {v}"
    project.folder.mkdir()
    options = ["--grid", "v = 3.10, 007,2", "--before", "echo before >> log", "--runs", 2]
    said = project.cli("race", "echo {v} >> log", *options)
    log = (project.folder / "log").read_text().split()
    assert log[::2] == ["before"] * 6
    assert sorted(log[1::2]) == ["007", "007", "2", "2", "3.10", "3.10"]
    assert "echo 3.10 >> log" in said


def test_several_commands_are_ranked_at_each_value(project):
    commands = ["sleep {t}", "sleep 0.1", "--before", "true", "--before", "touch second"]
    said = project.cli("race", *commands, "--grid", "t=0.001,0.7", "--runs", 1)
    assert "With t=0.7, use 'sleep 0.1': " in said
    assert "With t=0.001, use 'sleep 0.001'." in said
    assert (project.folder / "second").exists()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--grid", "j"], "as in j=1,2,4"),
        (["--grid", "j=1,2"], "scalesweep: the parameter 'j' is used nowhere"),
        (["-n", "a", "-n", "b"], "--name is given 2 times, for 1 command"),
        (["--timeout", "0"], "a positive number of seconds"),
        (["--save", "Snakefile/x"], "Snakefile is a file"),
        (["-P", "n", "3", "1"], "expected rising numbers"),
        (["-P", "n", "0.5", "2"], "give the step with -D"),
        (["--input", "absent"], "expected a file"),
        (["--setup", "echo no; exit 3"], "--setup: exit code 3. The output ends with:\nno"),
        (["--runs", "0"], "expected a number from 1"),
        (["--csv", "missing/a.csv"], "no file can be written there"),
        (["--save", "."], "already has Snakefile"),
        ([" "], "a command is empty"),
    ],
)
def test_a_mistake_is_refused_before_anything_runs(project, options, words):
    project.write("Snakefile", "")
    assert words in project.cli("race", "touch ran", *options, code=2)
    assert not (project.folder / "ran").exists()


def test_a_terminal_gets_a_bar_and_colour(project):
    ours, theirs = pty.openpty()
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    with subprocess.Popen(
        [BIN / "scalesweep", "race", "echo '[red]'", "sleep 0.4", "--runs", "2"],
        stdout=theirs,
        stderr=theirs,
        env=environment | {"TERM": "xterm"},
    ):
        os.close(theirs)
        shown = b""
        with pytest.raises(OSError):
            while True:
                shown += os.read(ours, 65536)
    assert b"1 of 4 rounds" in shown
    assert b"\x1b[1;32mecho '[red]'" in shown


@pytest.mark.system
def test_snakemake_goes_on_from_a_saved_race(project):
    project.write("data", "text")
    project.cli("race", "head -c {n} data", "--grid", "n=1,2", "--runs", 2, "--save", "kept")
    project.folder /= "kept"
    before, config = project.stores(), project.folder / "config/config.yaml"
    assert project.summary()["output_bytes"].tolist() == [1, 2]
    config.write_text(config.read_text().replace("n: [1, 2]", "n: [1, 2, 3]"))
    project.call([BIN / "snakemake", "--cores", "all", "results/summary.csv"])
    assert project.summary()["output_bytes"].tolist() == [1, 2, 3]
    assert before.items() <= project.stores().items()
    assert len(project.stores()) == len(before) + 2
    assert "Nothing" in project.cli("status")
    project.write("../data", "other")
    assert "data changed" in project.cli("status")


def test_the_options_of_hyperfine(project):
    project.write("in", "a\nb\n")
    project.write("log.sh", 'echo "$1 $2 $(wc -l)" >> log; exit 4')
    options = ["-N", "-i", "-w", 2, "-r", 1, "--input", "in", "--export-json", "a.json"]
    options += ["-s", "echo setup >> log", "-c", "echo cleanup >> log", "-p", "true"]
    said = project.cli("race", "bash log.sh {v} $HOME", "-L", "v", "x\\,y", *options)
    assert "with 4" in said
    log = (project.folder / "log").read_text().splitlines()
    assert log == ["setup", *["x,y $HOME 2"] * 3, "cleanup"]
    (entry,) = json.loads((project.folder / "a.json").read_text())["results"]
    assert (entry["command"], entry["parameters"]) == ("bash log.sh x,y $HOME", {"v": "x,y"})
    assert (entry["exit_codes"], entry["times"]) == ([4], [entry["mean"]])
    assert entry.keys() >= {"stddev", "median", "user", "system", "min", "max"}


def test_each_value_runs_what_its_own_setup_has_made(project):
    lines = ["-s", "echo sleep {n} > made.sh", "-c", "rm made.sh", "bash made.sh"]
    project.cli("race", "-P", "n", 0, 0.04, "-D", 0.04, *lines, "--export-json", "a.json")
    quick, slow = json.loads((project.folder / "a.json").read_text())["results"]
    assert quick["median"] < 0.04 <= slow["min"]
    assert not (project.folder / "made.sh").exists()


SILENT = f"{BIN / 'python'} -c 'import select; p = select.poll(); p.register(1, 0); p.poll()'"


@pytest.mark.parametrize("source", ["echo a", SILENT], ids=["quick", "slow"])
def test_input_on_a_pipe_is_refused(source):
    line = f"{source} | {BIN / 'scalesweep'} race wc"
    done = subprocess.run(line, shell=True, capture_output=True)
    assert done.returncode == 2 and b"--input FILE" in done.stderr
