"""Each cause, from a kernel that has that one fault, and from healthy ones that get no blame."""

import json
import os
from dataclasses import replace

import pytest

from made_up import HOST, IDENTITY, made_up_table
from scalesweep.analysis.causes import causes_in
from scalesweep.analysis.ceilings import Ceilings, shares
from scalesweep.core.report import ResourceUsage
from scalesweep.core.rounds import Threads
from scalesweep.worker.counters import EventCounters
from support import require

KERNELS = """
import hashlib, mmap, multiprocessing, time
from concurrent.futures import ThreadPoolExecutor
from scalesweep import Trial

DATA = b"x" * 4_000_000

def digest(times):  # It releases the GIL.
    for _ in range(times):
        hashlib.sha512(DATA).digest()

def loop(count):
    return sum(i * i for i in range(count))

def touch():
    with mmap.mmap(-1, 8_000_000) as memory:
        memory[::4096] = bytes(len(range(0, 8_000_000, 4096)))

def echo(pipe):
    while True:
        pipe.send_bytes(pipe.recv_bytes())

def in_threads(function, pieces):
    pool = ThreadPoolExecutor(len(pieces))
    return lambda: list(pool.map(function, pieces))

def prepare(fault: str, threads: int) -> Trial:
    if fault == "recompiles":
        import numba
        return Trial(run=lambda: numba.njit(lambda x: x + 1)(1))
    if fault == "communication":
        ours, theirs = multiprocessing.Pipe()
        multiprocessing.Process(target=echo, args=(theirs,), daemon=True).start()
        message = bytes(50_000)
        return Trial(run=lambda: (ours.send_bytes(message), len(ours.recv_bytes()))[1])
    if fault == "healthy processes":
        pool = multiprocessing.Pool(2)
        return Trial(run=lambda: pool.map(digest, [4, 4], 1))
    return Trial(run={
        "page_faults": touch,
        "waiting": lambda: time.sleep(0.01),
        "serial": in_threads(loop, [200_000, 200_000]),
        "imbalance": in_threads(digest, [10, 4]),
        "oversubscribed": in_threads(digest, [2] * 8),
        "healthy": lambda: loop(20_000),
        "healthy threads": in_threads(digest, [4, 4]),
    }[fault])
"""
FAULTS = ["page_faults", "waiting", "serial", "imbalance", "oversubscribed", "recompiles"]
FAULTS += ["communication"]
HEALTHY = ["healthy", "healthy threads", "healthy processes"]


@pytest.mark.system
@pytest.mark.alone
def test_each_fault_is_named_and_no_healthy_kernel_is_blamed(project):
    require(len(os.sched_getaffinity(0)) > 1, "needs two cores")
    project.write("kernels.py", KERNELS)
    project.notices_other_work = True
    sweeps = {
        "s": {"study": "kernels.py", "grid": {"fault": FAULTS + HEALTHY}, "settings": []},
        "nap": {"command": "sleep 0.2"},
    }
    project.configure(sweeps, measure={"seconds": 0.5, "rounds": 3})
    for _ in range(3):  # A busy round rightly gets no cause, so it is measured again.
        if not project.run(report=True, cores=2, retry=True):
            break
    said = json.loads((project.folder / "results/findings.json").read_text())["sweeps"]
    found = [each["data"] for each in said["s"] + said["nap"] if each["kind"] == "cause"]
    by_id = {data["id"]: data["cause"] for data in found}
    for row in project.summary().fillna({"fault": "waiting", "timing_flags": ""}).itertuples():
        wanted = row.fault if row.fault in FAULTS else None
        assert by_id.get(row.id) == wanted, (row.fault, row.timing_flags)


HEALTHY_USAGE = ResourceUsage(
    calls=10, wall_seconds=1, cpu_seconds=1, system_seconds=0, page_faults=0, waits=0, preemptions=0
)


def named(points, machines=()):
    table = made_up_table(points)
    return [(c.rule, c.point.result["threads"]) for c in causes_in(table, shares(table, machines))]


@pytest.mark.parametrize(
    ("wanted", "counts", "busy", "queued", "elsewhere"),
    [
        ("page_faults", {"system_seconds": 0.8, "page_faults": 20_000}, [1], 0, 0),
        ("waiting", {"cpu_seconds": 0.01, "waits": 10}, [0.01], 0, 0),
        ("serial", {}, [0.5, 0.5], 0, 0),
        ("imbalance", {"cpu_seconds": 1.4}, [1, 0.4], 0, 0),
        ("oversubscribed", {"cpu_seconds": 2}, [0.25] * 8, 6, 0),
        ("recompiles", {"compile_seconds": 0.9}, [1], 0, 0),
        ("communication", {"system_seconds": 0.6, "waits": 20_000}, [0.5, 0.5], 0, 0.5),
        (None, {}, [1], 0, 0),
        (None, {"cpu_seconds": 1.95}, [1, 0.95], 0, 0),
        (None, {"cpu_seconds": 0.02, "waits": 30}, [0.97, 0.96], 0, 1.93),
    ],
)
def test_each_fault_is_named_from_its_counts(wanted, counts, busy, queued, elsewhere):
    threads = Threads(busy=busy, queued=queued, in_other_processes=elsewhere)
    fields = {"usage": replace(HEALTHY_USAGE, **counts), "threads": threads}
    assert named([({"threads": 2}, 0.1, fields)]) == ([(wanted, 2)] if wanted else [])


@pytest.mark.parametrize(("on_one", "wanted"), [(0.05, [("oversubscribed", 2)]), (0.3, [])])
def test_simulated_devices_are_blamed_only_if_fewer_are_faster(on_one, wanted):
    queueing = {
        "usage": replace(HEALTHY_USAGE, cpu_seconds=2),
        "threads": Threads(busy=[0.25] * 8, queued=6, in_other_processes=0),
        "machine": replace(HOST, devices=8, simulated_devices=True),
    }
    eight = {"layout": "1x8", "threads": 2}, 0.1, queueing
    assert named([({"layout": "1x1", "threads": 2}, on_one), eight]) == wanted
    assert named([eight]) == []


def test_a_point_that_does_not_scale_is_serial_unless_the_machine_was_busy():
    fields = {
        "usage": HEALTHY_USAGE,
        "threads": Threads(busy=[1], queued=0, in_other_processes=0),
    }
    assert named([({"threads": n}, 0.1, fields) for n in (1, 4)]) == [("serial", 4)]
    assert named([({"threads": 4}, 0.1, fields)]) == []
    assert named([({"threads": n}, 0.1, fields | {"flags": ["busy"]}) for n in (1, 4)]) == []


@pytest.mark.parametrize(
    ("size", "seconds", "wanted"),
    [(1e9, 0.11, ["memory_bound"]), (1e9, 0.5, []), (1e4, 1.1e-7, [])],
)
def test_only_a_large_array_at_the_ceiling_is_memory_bound(size, seconds, wanted):
    ceilings = Ceilings(
        HOST.hardware, [1], [1e4, 1e6, 1e8], [[1e11, 5e10, 1e10]], [1e10], [1e10], [0]
    )
    fields = {"usage": HEALTHY_USAGE, "bytes_moved": size, "working_set_bytes": size}
    assert [name for name, _ in named([({"n": 1}, seconds, fields)], [ceilings])] == wanted


def test_a_program_may_report_its_own_communication():
    usage = replace(HEALTHY_USAGE, cpu_seconds=2)
    points = [
        ({"n": n, "threads": 2}, 1.0, {"usage": usage, "metrics": {"comm_seconds": n / 10}})
        for n in (1, 6)
    ]
    assert named(points) == [("communication", 2)]


@pytest.mark.parametrize(("own_seconds", "wanted"), [(0.1, [("waiting", 1)]), (0.025, [])])
def test_what_happens_outside_a_kernels_own_clock_gets_no_blame(own_seconds, wanted):
    usage = replace(HEALTHY_USAGE, cpu_seconds=0.25, waits=10)
    assert named([({"n": 1}, own_seconds, {"usage": usage, "own_clock": True})]) == wanted


def test_counters_count_and_a_missing_one_is_left_out():
    software, task_clock = 1, 1
    counters = EventCounters({"nanoseconds": (software, task_clock), "none": (software, 9999)})
    counters.start()
    sum(range(1_000_000))
    counted = counters.since_the_start()
    if not counted:
        pytest.skip("this host forbids perf_event_open")
    assert list(counted) == ["nanoseconds"]
    assert counted["nanoseconds"] > 1e6


def test_threads_that_take_turns_are_told_of_the_gil_only_if_they_are_pythons():
    threads = Threads(busy=[0.5, 0.5], queued=0, in_other_processes=0)
    for count, wanted in ((3, [("serial", 2)]), (1, [])):
        fields = {"usage": replace(HEALTHY_USAGE, python_threads=count), "threads": threads}
        assert named([({"threads": 2}, 0.1, fields)]) == wanted


def test_code_that_uses_its_cores_at_a_larger_size_is_not_called_serial():
    def point(n, threads, used):
        usage = replace(HEALTHY_USAGE, cpu_seconds=used)
        return {"n": n, "threads": threads}, 0.1 / used, {"usage": usage}

    small = [point(10, 1, 1), point(10, 2, 1)]
    assert named([*small, point(999, 1, 1), point(999, 2, 1)]) == [("serial", 2)] * 2
    assert named([*small, point(999, 1, 1), point(999, 2, 1.95)]) == []


@pytest.mark.parametrize(
    ("counts", "fields", "wanted"),
    [
        ({"wall_seconds": 0.01, "cpu_seconds": 1e-4, "waits": 3, "calls": 3}, {}, [("waiting", 1)]),
        ({"cpu_seconds": 0.3, "waits": 10}, {"flags": ["busy"]}, []),
        ({"cpu_seconds": 0.3, "waits": 10, "preemptions": 200}, {}, []),
    ],
)
def test_waiting_is_told_from_a_busy_machine_and_from_few_calls(counts, fields, wanted):
    assert named([({"n": 1}, 0.1, fields | {"usage": replace(HEALTHY_USAGE, **counts)})]) == wanted


def test_the_single_call_of_once_may_compile():
    fields = {"usage": replace(HEALTHY_USAGE, compile_seconds=0.9)}
    assert named([({"n": 1}, 0.1, fields | {"identity": replace(IDENTITY, once=True)})]) == []
