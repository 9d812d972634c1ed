"""Whole runs under the real profilers. The gaps are large, since other tests run beside these."""

import json
import os
import re
import sys
from unittest import mock

import pytest

from projects import Repository
from scalesweep.engine.profiling import profiler, samplers
from scalesweep.worker.counters import may_sample

pytestmark = pytest.mark.system
with_perf = pytest.mark.skipif(not may_sample(), reason="this system forbids perf")
SHORT = {"seconds": 0.05, "rounds": 1}
VARIANTS = {"variant": ["slow", "fast"]}

PYTHON = """
import os
from scalesweep import Trial

def large():
    return sum(i * i for i in range(5_000))

def planted(count):
    for i in range(count):
        pass

def prepare(variant: str = "fast") -> Trial:
    count = 400_000 if variant == "slow" else 10
    return Trial(run=lambda: planted(count) or large(), reset=large)
"""
NUMBA = """
import numba, numpy as np
from scalesweep import Trial

@numba.njit
def planted(x, count):
    for _ in range(count):
        x[:1][0] = np.sqrt(x[0] + 1)

def prepare(variant: str) -> Trial:
    return Trial(run=lambda: planted(np.ones(1), 10**6 if variant == "slow" else 10**4))
"""
C = """
#include <stdio.h>
#include <stdlib.h>
static void planted(int count) {
    char text[32];
    while (count--) snprintf(text, sizeof text, "%g", 1.0 / count);
}
int main(int argc, char **argv) { planted(atoi(argv[1])); return 0; }
"""


@pytest.fixture
def project(tmp_path):
    return Repository(tmp_path)


def profiles(project):
    return [json.loads(each.read_text()) for each in project.folder.glob("results/profiles/*/*")]


def test_by_default_a_gap_is_explained_and_nothing_is_left_to_do(project):
    project.write("k.py", PYTHON)
    project.configure({"s": {"study": "k.py", "grid": VARIANTS}}, measure=SHORT)
    assert len(project.run(report=True)) == 2
    (said,) = project.said("hotspot")
    assert (said["data"]["name"], said["data"]["file"]) == ("planted", "k.py")
    assert said["data"]["line"] in (9, 10)
    assert f"s: {said['text']}" in project.output
    stacks = [stack for profile in profiles(project) for stack in profile["stacks"]]
    assert all(stack.startswith("<lambda> (k.py:14)") for stack in filter(None, stacks))
    assert str(project.folder) not in json.dumps(profiles(project))
    assert project.run() == []
    assert "profiled" not in project.output


def test_a_long_point_that_runs_once_is_profiled_only_on_request(project):
    project.write("k.py", PYTHON.replace("400_000", "4_000_000"))
    sweep = {"study": "k.py", "grid": VARIANTS}
    project.configure({"s": sweep}, measure={"once": True})
    with mock.patch.object(profiler, "FOR_THE_REST_OF_A_RUN", 0):
        project.run()
    assert profiles(project) == []
    project.configure({"s": sweep}, measure={"once": True, "profile": True})
    assert "2 points to profile" in project.cli("status", "--configfile", "mine.yaml", "-c", "1")
    assert project.run(report=True) == []
    assert project.said("hotspot")[0]["data"]["name"] == "planted"


def test_a_comparison_marks_the_function_that_the_diff_touches(project):
    project.commit("first", {"k.py": PYTHON})
    project.write("k.py", "# A new line.\n" + PYTHON.replace("range(count)", "range(400_000)"))
    project.configure({"s": {"study": "k.py"}}, measure={"seconds": 0.05})
    said = project.against("HEAD", "--markdown", "pr.md", code=1)
    for text in (said, (project.folder / "pr.md").read_text()):
        assert "of the gap is `planted` at k.py:1" in text
        assert "which the diff touches" in text
    assert "planted <b>(edited)</b>" in (project.folder / "comparison.html").read_text()


def test_a_gain_is_shown_as_one(project):
    project.commit("first", {"k.py": PYTHON.replace("range(count)", "range(400_000)")})
    project.write("k.py", PYTHON)
    project.configure({"s": {"study": "k.py"}}, measure={"seconds": 0.05})
    assert "the old code takes" in project.against("HEAD", code=0)
    page = (project.folder / "comparison.html").read_text()
    assert re.search(r"planted <b>[^\n]*<td data-n>−", page)
    assert re.search(r'title="planted[^>]* class=shrunk', page)


def test_what_a_call_gives_under_the_profilers_is_not_its_answer(project):
    spoilt = "'_as_if_timed' in [f.name for f in traceback.extract_stack()]"
    project.write(
        "k.py",
        "import traceback"
        + PYTHON.replace("planted(count) or", f"planted(count) or {spoilt} or").replace(
            "reset=", "expected="
        ),
    )
    project.configure({"s": {"study": "k.py", "grid": VARIANTS}}, measure=SHORT)
    project.run()
    assert (project.summary()["status"].tolist(), len(profiles(project))) == (["ok", "ok"], 2)


def test_a_round_that_dies_under_the_profilers_is_measured_without_them(project):
    dying = "    if '_as_if_timed' in [f.name for f in traceback.extract_stack()]: os.abort()\n"
    project.write(
        "k.py", "import traceback" + PYTHON.replace("    for i in", dying + "    for i in")
    )
    project.configure({"s": {"study": "k.py", "grid": VARIANTS}}, measure=SHORT)
    with mock.patch.object(profiler, "FAR_IN_TURNS", 0):
        project.run()
    assert project.summary()["status"].tolist() == ["ok", "ok"]
    assert profiles(project) == []


@with_perf
@pytest.mark.needs("gcc")
def test_an_inlined_function_of_a_command_is_named_through_the_c_library(project):
    project.write("k.c", C)
    sweep = {"build": "gcc -O2 -g -no-pie k.c -o {out}/k", "command": "{out}/k {count} | cat"}
    sweep |= {"grid": {"count": [100_000, 10_000]}, "settings": ["count"]}
    project.configure({"s": sweep}, measure=SHORT | {"profile": True})
    project.run(report=True)
    (said,) = project.said("hotspot")
    assert [said["data"][key] for key in ("name", "file", "line")] == ["planted", "k.c", 6]
    slow = max(profiles(project), key=lambda profile: profile["call_seconds"])["native_stacks"]
    in_libc = {stack: count for stack, count in slow.items() if "printf" in stack}
    assert sum(n for s, n in in_libc.items() if "planted" in s) > 0.95 * sum(in_libc.values())


@with_perf
def test_numbas_code_is_named_also_by_the_perf_that_is_provided(project):
    project.write("k.py", NUMBA)
    project.configure({"s": {"study": "k.py", "grid": VARIANTS}}, measure=SHORT | {"profile": True})
    with mock.patch.object(samplers.shutil, "which", lambda name: None):
        project.run()
    slow = max(profiles(project), key=lambda profile: profile["call_seconds"])["native_stacks"]
    assert max(filter(None, slow), key=slow.get).startswith("planted (k.py:5)")


@with_perf
@pytest.mark.needs("setpriv")
def test_perf_needs_no_privilege(project):
    attach = "from scalesweep.engine.profiling.samplers import *\nif may_sample():\n"
    attach += "    with under_perf(find_perf(True), [os.getpid()], 1e-3, Path('data')): pass"
    dropping = ["setpriv", "--bounding-set=-all"] * (os.geteuid() == 0)
    project.call([*dropping, sys.executable, "-c", attach])


def test_a_machine_that_forbids_perf_says_so_once_and_goes_on(project):
    sweep = {"command": "sleep {nap}", "grid": {"nap": [0.001, 0.05]}, "settings": ["nap"]}
    project.configure({"s": sweep, "t": sweep | {"command": "sleep  {nap}"}}, measure=SHORT)
    with mock.patch.object(samplers, "may_sample", lambda: False):
        project.run(report=True)
    assert project.output.count("kernel.perf_event_paranoid=2") == 1
    assert set(project.summary()["status"]) == {"ok"}
    assert not os.path.lexists(project.folder / "results/profiles")
