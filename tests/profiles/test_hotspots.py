"""What is named, from made-up profiles that have the noise of real samples."""

import json
import random
from collections import Counter
from dataclasses import replace

import pytest

from made_up import made_up_table, report_of, stored
from scalesweep.analysis.table import read_tables
from scalesweep.core.report import ResourceUsage
from scalesweep.masking.secrets import Secrets
from scalesweep.present.findings.hotspots import profiled_in
from scalesweep.present.markup import markdown_with_code
from scalesweep.store.codec import to_json
from scalesweep.store.format import write_whole
from scalesweep.store.profiles import Profile, Ranks, frames_of, profile_path

RUN = "run (k.py:20)"
BIG, SMALL = "run (k.py:21);big (k.py:3)", "run (k.py:22);small (k.py:9)"
USUAL = {BIG: 0.6, SMALL: 0.1, "run (k.py:23);rest (k.py:14)": 0.3}
COUNTED = ResourceUsage(
    calls=1, wall_seconds=1, cpu_seconds=2, system_seconds=0, page_faults=0, waits=0, preemptions=0
)


def sampled(seconds, view="stacks", seed=0, samples=1500, **more):
    stacks = Counter(random.Random(seed).choices([*seconds], [*seconds.values()], k=samples))
    own = {f.file: f.file for stack in seconds for f in frames_of(stack) if f.file[:2] == "k."}
    total = sum(seconds.values())
    return Profile(**{view: dict(stacks)}, own_files=own, call_seconds=total, **more)


def results_with(folder, profiles, axis=("variant", ["a", "b"]), seconds=None, **fields):
    times = seconds or [profile.call_seconds for profile in profiles]
    points = [({axis[0]: v}, t, fields) for v, t in zip(axis[1], times, strict=True)]
    table = made_up_table(points)
    results = stored(folder, [table], [replace(table.sweep, profile="auto")])
    for result, profile in zip(table.results, profiles, strict=True):
        write_whole(profile_path(results, "points/made_up", result.id), to_json(profile))
    return results


@pytest.fixture
def said(tmp_path):
    def findings(*arguments, **options):
        (table,) = read_tables(results_with(tmp_path, *arguments, **options))
        return [each.finding for each in profiled_in(table)]

    return findings


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("added", "factor"), [(0.2, "1.20"), (3, "4")])
def test_what_has_grown_is_named_and_not_what_is_large(said, added, factor, seed):
    slow = sampled(USUAL | {SMALL: 0.1 + added}, seed=seed)
    (found,) = said([slow, sampled(USUAL, seed=seed + 100)])
    assert (found.kind, found.data["name"], found.data["line"]) == ("hotspot", "small", 9)
    assert found.data["share"] > 0.75
    assert found.text.startswith(f"variant=a takes {factor}× as long as variant=b. ")


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("samples", [100, 1500])
def test_nothing_is_named_where_all_is_slower_alike(said, samples, seed):
    twins = [sampled(USUAL, seed=seed + at, samples=samples) for at in (0, 100)]
    assert said(twins, seconds=[1.3, 1]) == []


def test_a_function_of_xla_that_is_merely_large_is_not_named(said):
    fusions = {f"{BIG};fusion (XLA)": 0.9, f"{SMALL};fusion (XLA)": 0.1}
    twins = [sampled(fusions, "operation_stacks", seed) for seed in (0, 1)]
    assert said(twins, seconds=[1.3, 1]) == []


def test_a_few_samples_and_a_tie_name_nothing(said):
    slow = USUAL | {SMALL: 0.3}
    assert said([sampled(slow, samples=25), sampled(USUAL, samples=25)]) == []
    assert said([sampled(slow), sampled(USUAL)], seconds=[1, 1]) == []


def test_a_caller_is_named_if_its_callee_is_large_elsewhere_too(said):
    (found,) = said([sampled(USUAL | {f"{SMALL};big (k.py:3)": 0.5}), sampled(USUAL)])
    assert "`small` at k.py:9, mostly in `big` at k.py:3." in found.text


def test_a_line_is_followed_to_where_an_edit_has_moved_it(said):
    old = sampled({"f (k.py:2)": 0.8, BIG: 0.2}, line_digests={"k.py:2": "kept"})
    digests = {"k.py:2": "added", "k.py:5": "kept"}
    new = sampled({"f (k.py:2)": 0.5, "f (k.py:5)": 0.8, BIG: 0.2}, line_digests=digests)
    assert said([new, old])[0].data["line"] == 2


def test_a_function_that_only_stands_for_another_is_not_named(said):
    slow, fast = {"a (k.py:1)": 1, BIG: 1.5}, {"c (k.py:3)": 1, BIG: 1}
    assert said([sampled(slow), sampled(fast)])[0].data["name"] == "big"


def test_a_function_is_known_by_its_lines_under_another_name(said):
    digests = {"k.py:1": "loop", "k.py:2": "call", "k.py:7": "loop"}
    slow = sampled({"a (k.py:1)": 1, "a (k.py:2);extra (k.py:9)": 0.3}, line_digests=digests)
    (found,) = said([slow, sampled({"b (k.py:7)": 1}, line_digests=digests)])
    assert found.data["name"] == "extra"


def test_few_samples_give_no_figure(said):
    slow, fast = (sampled(each, samples=60) for each in (USUAL | {SMALL: 1.1}, USUAL))
    assert "Most of the gap is `small`" in said([slow, fast])[0].text


def test_jax_outside_jit_is_named_without_a_line(said):
    slow, fast = ({"jnp.cumsum (jax);fusion (XLA)": seconds} for seconds in (9, 1))
    (found,) = said([sampled(slow, "operation_stacks"), sampled(fast, "operation_stacks")])
    assert found.text.endswith("All of the gap is `jnp.cumsum`.")
    assert (found.data["file"], found.data["line"]) == (None, None)


def test_a_stored_profile_holds_no_secret():
    secrets = Secrets.among({"API_TOKEN": "madeupTok3n9f8e7d"})
    profile = Profile(stacks={"f (/tmp/madeupTok3n9f8e7d/k.py:1)": 1}).masked(secrets)
    assert "madeup" not in to_json(profile)


def test_the_wait_for_compiled_code_is_never_blamed(said):
    def both(python, **options):
        return replace(sampled(USUAL, "operation_stacks", **options), stacks=python)

    profiles = [both({"wait (k.py:1)": 500}), both({"wait (k.py:2)": 400, RUN: 100}, seed=1)]
    assert said(profiles, seconds=[2, 1]) == []


def test_a_collective_comes_with_its_bytes_and_its_line(said):
    exchange = "step (k.py:14);jnp.diff (jax);all-to-all (XLA)"
    usual = {"step (k.py:15);fusion (XLA)": 1}
    slow = sampled(
        usual | {exchange: 3.5}, "operation_stacks", collective_bytes={exchange: [8500000]}
    )
    (found,) = said([slow, sampled(usual, "operation_stacks")])
    assert "is an all-to-all of 8.5 MB, from " in found.text
    assert [found.data[key] for key in ("name", "file", "line")] == ["all-to-all", "k.py", 14]


@pytest.mark.parametrize(
    ("busy", "words"),
    [
        (1.1, "Cores stand idle, with no more work"),
        (2, "The work is 1.8× as much, and it keeps 2.0"),
    ],
)
def test_with_threads_the_gap_is_to_perfect_scaling(said, busy, words):
    one = sampled({BIG: 0.2, SMALL: 0.8}, "native_stacks", busy_cores=1)
    two = sampled({BIG: 0.1, SMALL: 0.8}, "native_stacks", busy_cores=busy)
    (found,) = said([one, two], axis=("threads", [1, 2]), usage=COUNTED)
    assert found.text.startswith("threads=2 takes 1.8× as long as perfect scaling from threads=1")
    assert found.data["name"] == "small"
    assert words in found.text


def test_what_a_programs_own_clock_leaves_out_is_not_blamed(said):
    ranks = Ranks(share_inside=0.3, work=[0.1, 0.3])
    slow = sampled(USUAL | {"read (k.c:1)": 9}, "native_stacks", ranks=ranks)
    (found,) = said([slow, sampled(USUAL, "native_stacks")], seconds=[1.3, 1], own_clock=True)
    assert found.kind == "profile"
    assert found.text.endswith(
        "30% of their time inside MPI, and the busiest has 1.5× the mean work."
    )


def test_the_page_has_a_table_and_a_flame_graph_in_which_names_stay_text(tmp_path):
    odd = f"{RUN};<script>`x` (k.py:9)"
    page = report_of(
        results_with(tmp_path, [sampled(USUAL | {odd: 1}), sampled(USUAL)])
    ).read_text()
    assert page.count('aria-label="Flame graph"') == 1
    assert '<td>&lt;script&gt;`x` <span class="quiet">k.py' in page
    assert "<script>`" not in page
    (row,) = json.loads((tmp_path / "findings.json").read_text())["answers"]
    assert "`<script>'x'` at k.py:9" in row["why"]
    assert markdown_with_code("`a_*` at <b>_k") == r"`a_*` at \<b\>\_k"
