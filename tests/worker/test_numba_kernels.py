"""The cache of scalesweep's own Numba code, which the points of a job share."""

import json
import subprocess
import sys

from support import clean_environment

# Each factor makes a closure of the same name, and `outer` calls it without holding a copy.
PROCESS = """
import json, sys, pathlib, numpy as np
from numba import njit
from scalesweep.devices.linking import apart
from scalesweep.worker.function.runtimes.numba_kernels import keep_in

spared, __name__ = keep_in(pathlib.Path(sys.argv[1])), "scalesweep.made_up"
sys.modules[__name__] = sys.modules["__main__"]

def inner(factor):
    @njit
    def scale(values):
        values[0] *= factor
    return scale

def outer(factor):
    call = apart(inner(factor))
    @njit
    def run(values):
        call((values,))
    return run

def both(factor):
    one, other = apart(inner(2)), apart(inner(factor))
    @njit
    def run(values):
        one((values,))
        other((values,))
    return run

found = []
for name, factor in zip(sys.argv[2::2], sys.argv[3::2]):
    globals()[name](int(factor))(values := np.ones(1))
    found.append(values[0])
print(json.dumps([found, spared]))
"""


def in_a_process(folder, calls):
    line = [sys.executable, "-c", PROCESS, folder, *calls.split()]
    return json.loads(subprocess.check_output(line, env=clean_environment()))


def test_each_closure_is_kept_with_the_time_that_it_took(tmp_path):
    assert in_a_process(tmp_path, "outer 2") == [[2], []]
    assert in_a_process(tmp_path, "outer 2 outer 3")[0] == [2, 3]
    found, spared = in_a_process(tmp_path, "outer 5 outer 3 outer 2")
    assert found == [5, 3, 2]
    assert len(spared) == 2 and min(spared) > 0


def test_one_caller_tells_closures_from_two_processes_apart(tmp_path):
    in_a_process(tmp_path, "inner 2")
    in_a_process(tmp_path, "inner 3")
    assert in_a_process(tmp_path, "both 3")[0] == [6]


def test_a_caller_is_not_kept_without_its_callee(tmp_path):
    in_a_process(tmp_path, "inner 2")
    assert [in_a_process(tmp_path, "outer 2")[0] for _ in range(2)] == [[2], [2]]
