"""Rivals start side by side where their traces allow that, and are called alone."""

import os
from itertools import combinations, permutations
from types import SimpleNamespace

import pytest

import scalesweep
from made_up import made_up_case
from scalesweep.engine.heats.head_starts import run_ahead
from scalesweep.engine.heats.seating import Seating

needs_two_cores = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")

STUDY = """
import os, pathlib, socket, subprocess, threading, time
from scalesweep import Trial

imported = [time.time(), time.sleep(0.3), time.time()]

def prepare(variant: str, uses: str = "", threads: int = 1):
    began, calls, lock, shared = time.time(), [], socket.socket(socket.AF_UNIX), pathlib.Path("tmp")
    helper = threading.Thread(target=time.sleep, args=[60], daemon=True)
    helper.start()
    if uses == "file":
        shared.write_text(variant)
    if uses == "input":
        pathlib.Path("input.bin").stat()
    if uses == "lock":
        lock.bind("\\0" + os.getcwd()[-90:])
    if uses == "daemon":
        subprocess.Popen(["sleep", "60"], start_new_session=True)
    time.sleep(0.3)
    lock.close()
    name = shared.read_text() if uses == "file" else variant
    shared.unlink() if uses == "file" else None
    ended = time.time()

    def run():
        calls.append(time.time()) if not calls else None
        return name == variant

    def metrics(_):
        cpus = sorted(os.sched_getaffinity(0) | os.sched_getaffinity(helper.native_id))
        return {"import_0": imported[0], "import_1": imported[2], "prepare_0": began,
                "prepare_1": ended, "called": calls[0], "cpus": str(cpus)}

    return Trial(run, check=bool, metrics=metrics)
"""


def heats_of(project, variants="abc", cores=2, **fixed):
    project.write("s.py", STUDY)
    project.write("input.bin", "A study may make this again if it is out of date.")
    sweep = {"study": "s.py", "fixed": fixed, "grid": {"variant": list(variants)}}
    project.configure({"s": sweep}, measure={"seconds": 0.01, "rounds": 2})
    rounds = [scalesweep.open_point(path).attrs for path in project.run(cores=cores)]
    assert all(found["status"] == "ok" and not found["warnings"] for found in rounds)
    assert all(found["metrics"]["cpus"] == str(found["machine"]["cpus_used"]) for found in rounds)
    return [[found["metrics"] for found in rounds if found["round"] == index] for index in (0, 1)]


def overlaps(heat, step):
    spans = [(each[f"{step}_0"], each[f"{step}_1"]) for each in heat]
    return sum(
        max(one[0], other[0]) < min(one[1], other[1]) for one, other in combinations(spans, 2)
    )


@needs_two_cores
def test_imports_overlap_after_one_trace_and_preparing_after_a_points_own(project):
    first, second = heats_of(project, threads=1)
    assert (overlaps(first, "import"), overlaps(first, "prepare")) == (1, 0)
    assert overlaps(second, "prepare") >= 1
    for one, other in (*permutations(first, 2), *permutations(second, 2)):
        assert not other["prepare_0"] < one["called"] < other["prepare_1"]
        assert not other["import_0"] < one["called"] < other["import_1"]


@needs_two_cores
@pytest.mark.system
@pytest.mark.parametrize(("uses", "cores"), [("file", 2), ("daemon", 2), ("", 1)])
def test_a_shared_file_a_daemon_or_one_core_keeps_them_apart(project, uses, cores):
    assert [overlaps(heat, "prepare") for heat in heats_of(project, "ab", cores, uses=uses)] == [
        0,
        0,
    ]


@needs_two_cores
@pytest.mark.system
def test_readers_of_data_import_side_by_side_and_prepare_alone(project):
    _, second = heats_of(project, "ab", uses="input")
    assert (overlaps(second, "import"), overlaps(second, "prepare")) == (1, 0)


@needs_two_cores
@pytest.mark.system
def test_one_that_fails_beside_a_rival_starts_again_and_still_takes_turns(project):
    assert overlaps(heats_of(project, "ab", uses="lock")[1], "prepare") == 0
    stores = [scalesweep.open_point(path).attrs for path in project.stores()]
    assert len({found["heat"] for found in stores}) == 2


@needs_two_cores
@pytest.mark.system
def test_on_a_node_of_64_cores_a_whole_heat_prepares_at_once(project, monkeypatch):
    monkeypatch.setattr("scalesweep.engine.heats.heat.lanes_among", lambda _: list(range(64)))
    monkeypatch.setitem(
        globals(), "STUDY", STUDY.replace("sleep(0.3)\n    lock", "sleep(1)\n    lock")
    )
    _, second = heats_of(project, "abcdef", threads=2)
    assert overlaps(second, "prepare") == 15


def test_those_that_outgrow_their_room_are_discarded_and_no_more_start():
    started, discarded = [], []

    def start(lane):
        started.append(lane)
        return SimpleNamespace(
            case=made_up_case({}),
            held_bytes=40,
            is_running_ahead=lambda seconds: False,
            stop_running_ahead=lambda seconds: None,
            discard=lambda: discarded.append(lane),
        )

    run_ahead([start] * 9, [0, 1], room=100)
    assert started == discarded == [0, 1, 0, 1]


def test_only_points_of_a_known_or_guessed_size_start_early():
    seating, cases = Seating(), [made_up_case({}, name) for name in "abcd"]
    assert seating.as_many_as_fit(cases, [], 100, lambda _: float("inf")) == []
    assert seating.as_many_as_fit(cases, [], 100, lambda _: 40) == cases[:2]
    seated = [SimpleNamespace(case=made_up_case({}, "first"), peak_bytes=30)]
    assert seating.as_many_as_fit(cases, seated, 100, lambda _: 1) == cases[:3]
