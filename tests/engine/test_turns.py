import itertools
import os
from collections import Counter

import psutil
import pytest

import scalesweep
from made_up import made_up_round
from scalesweep.core.contests import Request
from scalesweep.core.rounds import Measurement
from scalesweep.engine.heats.disturbance import Counters, Disturbance, which_disturbed
from scalesweep.engine.heats.turns import take_turns
from scalesweep.stats.samples import unevenness
from scalesweep.worker import cgroups
from simulation import LATER_ROUND, Host, Process, steady
from support import NAPPING


def heat(host, *costs, budget=1.0, precision=0.05):
    processes = [Process(host, steady(cost)) for cost in costs]
    take_turns(processes, budget, precision, host.random)
    return processes


def test_each_cycle_has_everyone_once_in_a_new_order():
    host = Host(0)
    processes = heat(host, 0.001, 0.001, 0.001, budget=20)
    order = [processes.index(process) for process, _ in host.turns]
    cycles = Counter(tuple(order[at : at + 3]) for at in range(0, len(order), 3))
    assert set(cycles) == set(itertools.permutations(range(3)))


def test_a_call_longer_than_a_turn_is_a_turn():
    host = Host(0)
    short, long = heat(host, 0.001, 3.0)
    assert long.calls == 1 + len(long.series) == 4
    assert all(bool(lead_in) == (process is short) for process, lead_in in host.turns)
    assert long.series.paired_ratio(short.series).turns == 3


@pytest.mark.parametrize(
    ("call", "second_call", "is_warm"), [(2, 2.1, True), (2, 3, False), (0.1, 0.1, False)]
)
def test_a_first_round_shows_whether_a_long_call_needs_a_warm_up(call, second_call, is_warm):
    case = LATER_ROUND.case
    first = made_up_round(case.point, call, call_wall_seconds=call, warmup_seconds=second_call)
    assert Request.given({case.id: [first]}, case, 1).is_warm_after_one_call == is_warm


@pytest.mark.system
def test_a_later_round_of_long_calls_has_no_second_call_to_warm_up(project):
    project.write("k.py", NAPPING)
    sweep = {"study": "k.py", "fixed": {"nap": 1}}
    project.configure({"s": sweep}, measure={"seconds": 0.01, "rounds": 2})
    rounds = [scalesweep.open_point(path).attrs for path in project.run()]
    assert {each["round"]: each["warmup_seconds"] >= 1 for each in rounds} == {0: True, 1: False}


def test_steady_times_stop_early_and_noisy_ones_at_the_budget():
    (calm,) = heat(Host(0, jitter=0.001), 0.005)
    (noisy,) = heat(Host(0, jitter=0.5), 0.005)
    assert calm.series.wall_seconds < 0.5 < 1 <= noisy.series.wall_seconds < 1.2
    assert "noisy" in noisy.series.complete(Measurement(status="ok")).flags


def test_disturbed_turns_are_repeated_and_left_out():
    host = Host(0, offsets=0, jitter=0.001)
    host.neighbour = lambda: len(host.turns) <= 13
    one, other = heat(host, 0.002, 0.002)
    found = one.series.complete(Measurement(status="ok"))
    assert [turn.disturbed for turn in found.turns[:6]] == [True] * 6
    assert found.turns[0].wait_seconds == pytest.approx(found.turns[0].wall_seconds / 2, rel=1e-3)
    paired_ratio = one.series.paired_ratio(other.series)
    assert (paired_ratio.turns, paired_ratio.busy) == (len(one.series) - 7, False)
    assert paired_ratio.turns >= 8
    assert "busy" not in found.flags


def test_a_machine_that_stays_busy_is_named_within_the_budget():
    host = Host(0)
    host.neighbour = lambda: True
    one, other = heat(host, 0.002, 0.002)
    assert one.series.wall_seconds < 1.1
    assert "busy" in one.series.complete(Measurement(status="ok")).flags
    assert one.series.paired_ratio(other.series).busy


@pytest.mark.parametrize(
    ("lost", "disturbed"),
    [
        ({"longest_wait": 0.012, "total_wait": 0.012, "others": 0.012}, True),
        ({"longest_wait": 0.020, "total_wait": 0.120, "others": 0.001}, False),  # its own threads
        ({"others": 0.025}, False),  # a neighbour on a core that it leaves idle
        ({"steal": 0.005}, True),
        ({"throttled": 0.01}, True),
    ],
)
def test_what_counts_as_disturbed(lost, disturbed):
    assert which_disturbed([Disturbance(wall=0.025, **lost)] * 10) == [disturbed] * 10


def test_the_counters_of_a_real_process_are_read():
    cpus = sorted(os.sched_getaffinity(0))
    before = Counters([psutil.Process()], cpus)
    found = Counters([psutil.Process()], cpus).since(before)
    assert str(os.getpid()) in before.threads
    assert before.idle > 0
    assert min(found.longest_wait, found.steal, found.throttled) >= 0


@pytest.mark.parametrize(
    ("memberships", "files"),
    [
        (
            "0::/job/step",
            {
                "job/memory.max": "2000",
                "job/step/memory.max": "max",
                "job/cpu.stat": "usage_usec 9\nthrottled_usec 1500000",
            },
        ),
        (
            "4:memory:/job/step\n1:cpu,cpuacct:/job\n0::/",
            {
                "memory/job/step/memory.limit_in_bytes": "2000",
                "memory/memory.limit_in_bytes": "9223372036854771712",
                "cpu,cpuacct/job/cpu.stat": "nr_throttled 3\nthrottled_time 1500000000",
            },
        ),
    ],
)
def test_both_kinds_of_cgroup_are_read_at_every_level(tmp_path, monkeypatch, memberships, files):
    for name, text in (files | {"memberships": memberships}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(cgroups, "_ROOT", tmp_path)
    monkeypatch.setattr(cgroups, "_MEMBERSHIPS", tmp_path / "memberships")
    monkeypatch.setattr(cgroups, "_files", cgroups._files.__wrapped__)
    assert cgroups.memory_limit_bytes() == 2000
    assert cgroups.throttled_seconds() == pytest.approx(1.5)


def test_pauses_are_the_kernels_and_slow_stretches_the_machines():
    assert "pauses" in unevenness([1, 1, 1, 1, 6] * 8)
    assert unevenness([1, 1, 9]) == ["one slow call"]
    assert not unevenness([1] * 25 + [2.4] * 15)
    assert not unevenness([1] * 100 + [30] + [1] * 100)
    assert unevenness([1] * 20 + [30] + [1] * 20) == ["one slow call"]
