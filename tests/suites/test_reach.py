"""Planted changes of each kind, and the benchmarks that they reach."""

import ast
from contextlib import chdir

import pytest

from packaging_by_hand import OFFLINE, project_files, wheel
from projects import Repository
from scalesweep.config.keys import validate
from scalesweep.engine.runs import Run
from scalesweep.strategies.revisions.against import sides_in, two_sided
from scalesweep.targets.suite.reach import reach_among
from scalesweep.worker.suite.tripwires import with_tripwires


@pytest.mark.parametrize(
    ("old", "new", "tripwires"),
    [
        ("def f(): 1\ndef g(): 1", "def f(): 2\n\n# Moved.\ndef g(): 1", 1),
        ("class A:\n def f(s):\n  def g(): 1", "class A:\n def f(s):\n  def g(): 2", 1),
        ("def f(): 1", "'New.'\ndef f():\n 'New.'\n 1", 0),
        ("def f(n=1): 1", "def f(n=2): 1", None),
        ("def f(): 1", "@cache\ndef f(): 1", None),
        ("def f(): 1", "def f(): yield", None),
        ("def f(): 1", "async def f(): 1", None),
        ("def f(): 1", "def f(): 1\ndef sum(): 1", None),
        ("def f(): 1000000", "def f(): 9000000", 1),
        ("N = 1000000", "N = 9000000", None),
        ("commit = 'g1234567'", "commit = 'g7654321'", 0),
        ("def f(): 'a+'\nf.__doc__", "def f(): '(a+)+'\nf.__doc__", None),
        ("f = lambda: 1", "f = lambda: 2", None),
        ("class A: n = 1", "class A: n = 2", None),
    ],
)
def test_only_a_change_within_a_body_gets_a_tripwire(old, new, tripwires):
    tree = with_tripwires(old.encode(), new.encode(), "_version.py")
    assert (tree and ast.unparse(tree).count("trip")) == tripwires


LIBRARY = """
import functools

def changed():
    return {0}

def steady():
    return 1

def remembering(calls=[]):
    calls.append(1)
    return calls[19:] and changed()
"""
BENCHMARKS = """
import _thread, ctypes, inspect, os, subprocess, sys, time
import lib

def here(name):
    return os.path.join(os.path.dirname(lib.__file__), name)

def time_spared(): lib.steady()
def time_body(): lib.changed()
def time_twentieth_call(): lib.remembering()
def time_spared_reader(): open(here("same.txt")).read()
def time_data(): open(here("data.txt")).read()
def time_data_again(): open(here("data.txt")).read()
def time_data_in_c(): ctypes.CDLL(None).open(here("data.txt").encode(), 0)
def time_lost_file(): os.path.exists(here("folder/1.txt"))
def time_listing(): os.listdir(here("folder"))
def time_update(): open(here("state.txt"), "r+").write("0")
def time_source(): inspect.getsource(lib.changed)
def time_late_import(): import constants
def time_child(): subprocess.run([sys.executable, "-Sc", "import lib; lib.changed()"])
def timeraw_import(): return "import constants"
def time_failing(): 1 / 0
def time_crashing(): os._exit(0)
def track_value(): return lib.changed()

def time_fork():
    if not os.fork():
        os._exit(lib.changed())
    os.wait()

def time_native_thread():
    libc, thread = ctypes.CDLL(None), ctypes.c_ulong()
    work = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(lambda _: lib.changed())
    libc.pthread_create(ctypes.byref(thread), None, work, None)
    libc.pthread_join(thread, None)

def time_numba():
    import numba
    numba.njit(lib.changed)()

class Prepared:
    def setup(self): lib.changed()
    def time_it(self): pass

class Cache:
    def setup_cache(self): return lib.changed()
    def time_first(self, value): pass
    def time_second(self, value): pass

class SparedCache:
    def setup_cache(self): return lib.steady()
    def time_first(self, value): pass
    def time_second(self, value): pass
"""
TESTS = """
import lib, pytest

@pytest.fixture(scope="session")
def made(): return lib.changed()

def test_fixture(benchmark, made): benchmark(int)
def test_same_fixture(benchmark, made): benchmark(int)
def test_spared(benchmark): benchmark(lib.steady)
def test_failing(benchmark): assert not benchmark(lib.steady)

@pytest.mark.benchmark
def test_marked(): lib.changed()
"""


def at(version):
    return {
        "lib.py": LIBRARY.format(version),
        "constants.py": f"N = {version}",
        **dict.fromkeys(["data.txt", "state.txt", f"folder/{version}.txt"], str(version)),
    }


def spared(project, sweeps, **top):
    """The names of the benchmarks that the change does not reach, and how many there are in all."""
    with project._as_a_user(), chdir(project.folder):
        config = two_sided(validate({"sweeps": sweeps} | top), "HEAD", 0.1)
        pairs = [(each.old, each.new) for each in sides_in(Run(config, 1).plan)]
        places = [place for place, is_reached in reach_among(pairs) if not is_reached]
    return {pairs[place][1].task.benchmark for place in places}, len(pairs)


@pytest.mark.system
def test_no_change_in_python_or_in_data_is_missed(tmp_path):
    project = Repository(tmp_path)
    suites = {
        "benchmarks/a.py": BENCHMARKS,
        "benchmarks/imported.py": "import lib\nN = lib.changed()\ndef time_it(): pass",
        "benchmarks/outline.py": "import constants\ndef time_it(): pass",
        "tests/test_a.py": TESTS,
    }
    project.commit("first", at(1) | suites | {"same.txt": ""})
    (tmp_path / "folder/1.txt").unlink()
    for name, text in at(2).items():
        project.write(name, text)
    assert spared(project, {name: {"suite": name} for name in ("benchmarks", "tests")}) == (
        {
            "a.time_spared",
            "a.time_spared_reader",
            "a.SparedCache.time_first",
            "a.SparedCache.time_second",
            "test_a.py::test_spared",
        },
        32,
    )


@pytest.mark.system
def test_no_change_in_compiled_code_or_in_a_dependency_is_missed(tmp_path):
    for version in "12":
        wheel(tmp_path / "wheels", "lib", version, "")
    (tmp_path / "work").mkdir()
    project = Repository(tmp_path / "work")
    project.environment |= OFFLINE

    def files(n):
        package = {"fast/__init__.py": LIBRARY.format(n), "fast/core.c": f"int n = {n};"}
        version = {"fast/_version.py": f"commit = 'g{n}abcdef0'"}
        return project_files(f"lib=={n}") | package | version

    benchmarks = """
        import ctypes, fast, fast._version
        def time_spared(): fast.steady()
        def time_body(): fast.changed()
        def time_compiled(): ctypes.CDLL(fast.__path__[0] + "/core.so")
        def time_dependency(): import lib
        """
    project.commit("first", files(1) | {"benchmarks/a.py": benchmarks})
    for name, text in files(2).items():
        project.write(name, text)
    environments = {"e": {"install": [".", f"-f {tmp_path / 'wheels'}"]}}
    sweeps = {"s": {"suite": "benchmarks", "environments": "e"}}
    assert spared(project, sweeps, environments=environments) == ({"a.time_spared"}, 4)
