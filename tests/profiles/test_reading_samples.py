"""From what the profilers print to shares of the wall time."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scalesweep.core.workspaces import Workspace
from scalesweep.engine.profiling.native_stacks import native_profile
from scalesweep.engine.profiling.python_stacks import python_stacks
from scalesweep.engine.profiling.sources import Sources, edited_functions
from scalesweep.identity.sources import PACKAGE
from scalesweep.store.profiles import Frame, frames_of, read_profile, stack_text
from scalesweep.worker.protocol import Rehearsed
from scalesweep.worker.wall_time import Role, WallTime

HERE, STANDARD, LIB = "/project", "/opt/lib/python3.11", "/usr/lib"
CALL = f"main ({PACKAGE}/worker/round.py:1);Sampler._as_if_timed ({PACKAGE}/worker/timing.py:9)"


def sources():
    return Sources(Workspace(folder=HERE))


@given(st.lists(st.tuples(st.integers(0, 19), st.integers(1, 8), st.sampled_from(Role))))
def test_wall_time_is_shared_out_as_by_looking_at_each_moment(spans):
    wall, known = WallTime([(0, 30)]), {}
    for key, (start, length, role) in enumerate(spans):
        wall.add(key % 3, start, start + length, role)
    for moment in range(30):
        running = [(role, key % 3) for key, (s, n, role) in enumerate(spans) if s <= moment < s + n]
        first = [key for role, key in running if role == min(running)[0]]
        for key in first:
            known[key] = known.get(key, 0) + 1 / len(first) / 30
    assert wall.shares() == pytest.approx(known)


def test_only_the_timed_calls_count_and_helpers_stand_for_a_wait():
    run = f"{CALL};prepare.<locals>.run ({HERE}/k.py:7)"
    start = f"Thread._bootstrap ({STANDARD}/threading.py:1)"
    lines = [
        f"thread (1);{run};sort ({HERE}/.venv/lib/site-packages/numpy/a.py:3) 7",
        f"thread (1);{run};run.<locals>.<listcomp> ({HERE}/k.py:7) 2",
        f"thread (1);{run};Future.result ({STANDARD}/concurrent/futures/_base.py:4) 10",
        f"thread (1);main ({PACKAGE}/worker/round.py:1);reset ({HERE}/k.py:2) 50",
        f"thread (2): helper;{start};left ({HERE}/k.py:1) 15",
        f'process 1:"a;b";process 3:"c";thread (3);{run};{start};right ({HERE}/k.py:2) 5',
        f"thread (4);{start};Queue.get ({STANDARD}/queue.py:1) 19",
        f"thread (5);{start};heartbeat ({HERE}/k.py:3) 19",
        'process 1:"a";thread (6) 3',
        f'process 1:"a";process 7:"b --token abc";thread (7);{start} 3',
    ]
    assert python_stacks("\n".join(lines), 1, {"5": 0}, sources()) == {
        "run (k.py:7);sort (numpy/a.py:3)": 7,
        "run (k.py:7)": 2,
        "run (k.py:7);left (k.py:1)": 7.5,
        "run (k.py:7);right (k.py:2)": 2.5,
    }


def perf_prints(pid, moments, *frames):
    chain = "".join(f"\t  1a {name} ({file})\n" for name, file in reversed(frames))
    return "".join(f" {pid}  {10 + (at + 1) / 1000:.6f}: \n{chain}\n" for at in moments)


def native(script):
    return native_profile(script, 1e-3, Rehearsed(windows=[(10, 10.1001)], calls=1), sources())


def test_a_rank_that_waits_gives_its_time_to_the_one_that_works():
    main, mpi = ("MAIN__", f"{HERE}/a.out"), f"{LIB}/libmpi.so.40"
    work, init = [main, ("__m_MOD_work", f"{HERE}/a.out")], [main, ("PMPI_Init", mpi)]
    wait = [main, ("PMPI_Barrier", mpi), ("sched_yield", f"{LIB}/libc.so.6")]
    script = "".join(perf_prints(pid, range(10), *init) for pid in (1, 2))
    script += perf_prints(1, range(10, 90), *work) + perf_prints(1, range(200, 300), *work)
    script += perf_prints(2, range(10, 30), *work) + perf_prints(2, range(30, 90), *wait)
    profile = native(script)
    assert {stack: round(n) for stack, n in profile.native_stacks.items() if n > 0.5} == {
        "MAIN__ (a.out);MPI_Init (libmpi)": 10,
        "MAIN__ (a.out);work (a.out)": 80,
        "": 10,
    }
    assert (profile.ranks.share_inside, profile.ranks.work) == (60 / 160, [0.02, 0.08])


def test_a_thread_that_spins_keeps_no_core_at_work():
    script = perf_prints(1, range(100), ("solve._omp_fn.0", f"{HERE}/a.out"))
    profile = native(script + perf_prints(1, range(100), ("[unknown]", f"{LIB}/libgomp.so.1")))
    assert math.isclose(profile.busy_cores, 1, rel_tol=0.01)
    assert max(profile.native_stacks, key=profile.native_stacks.get) == "solve (a.out)"
    assert profile.ranks is None


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("void ns::step<std::pair<int, int> >(double*) [clone .isra.0]", "ns::step"),
        ("(anonymous namespace)::Grid::fill", "Grid::fill"),
        ("advect_", "advect"),
        ("_pocl_kernel_blur_workgroup", "blur"),
        ("solver::run::h0123456789abcdef", "solver::run"),
    ],
)
def test_a_function_goes_by_the_name_that_its_author_gave_it(symbol, name):
    stacks = native(perf_prints(1, range(100), (symbol, f"{HERE}/a.out"))).native_stacks
    assert frames_of(max(stacks, key=stacks.get))[0].name == name


def test_a_function_is_edited_only_if_its_code_differs(tmp_path):
    old = 'def a():\n    "x"\n    return 1\nclass K:\n    def m(self): return 1\ndef b(): pass\n'
    new = '# moved\ndef a():\n    "y"\n    return 1\nclass K:\n    def m(self): return 2\n'
    for name, text in (("old", old), ("new", new + "def b(): pass\ndef c(): pass\n")):
        (tmp_path / name).mkdir()
        (tmp_path / name / "k.py").write_text(text)
    sides = (Workspace(folder=str(tmp_path / name)) for name in ("old", "new"))
    assert [each.name for each in edited_functions({"k.py": "k.py"}, *sides)] == ["K.m", "c", "m"]


def test_a_frame_survives_any_file_name():
    frames = [Frame("f", "my (old) code/k: 2.py", 12), Frame("native code", "libc.so")]
    assert frames_of(stack_text(frames)) == frames


def test_a_profile_of_an_earlier_release_opens(tmp_path):
    (tmp_path / "p.json").write_text('{"stacks": {"run (k.py);sort (np.so)": 7}, "failure": ""}')
    assert read_profile(tmp_path / "p.json").stacks == {"run (k.py);sort (np.so)": 7}
