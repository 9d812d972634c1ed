"""Where arrays lie is new in each heat, and the same for rivals whatever else they have done."""

import subprocess
import sys

import numpy as np
import pytest

ARRAYS = """
import os, numpy as np

at_import = np.ones(300)
between_holes = [bytes(500 + 37 * n) for n in range(int(os.getenv("HOLES", 0)))][::2]

def note_places():
    arrays = [at_import, *(np.ones(size) for size in (100, 1000, 10_000))]
    places = [array.ctypes.data % 4096 for array in arrays]
    with open(os.environ["PLACES"], "a") as file:
        print(os.environ["PYTHONHASHSEED"], *places, file=file)
"""
STUDY = """
from scalesweep import Trial

def prepare(holes: int):
    note_places()
    return Trial(run=int)
"""
SUITE = """
def test_it(benchmark):
    note_places()
    benchmark(int)
"""


@pytest.mark.parametrize("key", ["study", pytest.param("suite", marks=pytest.mark.system)])
def test_rivals_share_a_layout_that_is_new_in_each_heat(project, monkeypatch, key):
    monkeypatch.delenv("PYTHONHASHSEED", raising=False)
    project.write("test_places.py", ARRAYS + (STUDY if key == "study" else SUITE))
    env = {"HOLES": "{holes}", "PLACES": str(noted := project.folder / "places.log")}
    sweep = {key: "test_places.py", "grid": {"holes": [3, 200]}, "settings": "holes", "env": env}
    project.configure({"s": sweep}, measure={"seconds": 0.01, "rounds": 4})
    project.run()
    rows = np.loadtxt(noted, int)
    heats = [rows[rows[:, 0] == seed, 1:] for seed in set(rows[:, 0])]
    assert len(heats) == 4
    # An array that is made at import comes before the last shuffle, so rivals may differ in it.
    assert all(len(heat) > 1 and (heat[:, 1:] == heat[0, 1:]).all() for heat in heats)
    for places in zip(*(heat[0] for heat in heats), strict=True):
        assert len(set(places)) > 2


AFTER_A_LOAD = """
import sys, numpy as np
from scalesweep.worker.heap import shuffle_the_heap
from scalesweep.worker.host import process_memory_mb

np.ones(2_000_000)  # From now on, glibc takes arrays of 8 MB from its heap.
size = int(sys.argv[2])
loaded = [np.ones(size) for _ in range(10**7 // size)]
kept, held = np.ones(1_000_000), process_memory_mb("VmRSS")
del loaded[:: int(sys.argv[3])]
shuffle_the_heap(sys.argv[1])
made = [np.ones(size) for _ in range(10**7 // size - len(loaded))]
print(process_memory_mb("VmRSS") - held, made[0].ctypes.data % 4096)
"""


@pytest.mark.parametrize(("size", "step"), [(1_000_000, 1), (1000, 2)])
def test_what_an_import_has_freed_is_used_again_from_a_new_place(size, step):
    lines = [
        subprocess.check_output([sys.executable, "-c", AFTER_A_LOAD, seed, str(size), str(step)])
        for seed in "123"
    ]
    growth_mb, places = np.loadtxt(lines).T
    assert max(growth_mb) < 20, "of the 40 or 80 MB that were freed"
    assert len(set(places)) > 1
