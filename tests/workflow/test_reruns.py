"""Which points really run."""

import os
import shutil

import numpy as np
import pytest
import xarray as xr

import scalesweep
from support import DOT, RACING

HELPED = '''
from pathlib import Path
import numpy as np
from scalesweep import Trial
import helper

def prepare(data: Path) -> Trial:
    """Sums a file."""
    x = np.load(data)
    return Trial(run=lambda: helper.total(x), expected=x.sum)
'''


def sweeps(sizes, name="dots"):
    return {
        name: {"study": "dot.py", "grid": {"size": sizes}},
        "twin": {"study": "dot.py", "fixed": {"size": 1}},
        "summed": {"study": "kernels/summed.py", "fixed": {"data": "x.npy"}},
    }


def test_only_changed_points_run(project):
    dot, summed = project.write("dot.py", DOT), project.write("kernels/summed.py", HELPED)
    helper = project.write("kernels/helper.py", "def total(x):\n    return x.sum()\n")
    np.save(project.folder / "x.npy", [1, 2])
    project.configure(sweeps([1, 2]))
    assert len(project.run()) == 3, "a point in two sweeps runs once"
    assert len(project.summary()) == 4

    for path in (dot, helper, project.folder / "x.npy"):
        os.utime(path)
    summed.write_text(HELPED.replace("Sums a file.", "Adds up.") + "# A comment.\n")
    assert project.snakemake() == []
    assert "Nothing to be done" in project.output

    respelled = sweeps([2.0, "1"], name="renamed")
    respelled["renamed"] = {"fixed": {"threads": "all", "scale": 1}, **respelled["renamed"]}
    project.configure(dict(reversed(respelled.items())))
    shutil.rmtree(project.folder / ".scalesweep")
    assert project.snakemake() == []
    assert sorted(path.name for path in project.folder.glob("results/sweeps/*")) == [
        "renamed.zarr",
        "summed.zarr",
        "twin.zarr",
    ]

    for sizes, expected in (([1, 2, 3], 1), ([1, 3], 0), ([1, 2, 3], 0)):
        project.configure(sweeps(sizes))
        shutil.rmtree(project.folder / ".snakemake", ignore_errors=True)
        # Snakemake must notice by itself that a value has gone.
        assert len(project.run() if 2 in sizes else project.snakemake()) == expected
        assert project.summary().query("sweep == 'dots'")["size"].tolist() == sizes
        assert (
            xr.open_zarr(project.folder / "results/sweeps/dots.zarr")["size"].values.tolist()
            == sizes
        )

    helper.write_text("def total(x):\n    return sum(x)\n")
    assert "code changed: 1" in project.cli("status", "--configfile", "mine.yaml", "--cores", "1")
    assert [path.parent.name for path in project.run()] == ["summed"]

    np.save(project.folder / "x.npy", [5, 2])
    assert "input changed: 1" in project.cli("status", "--configfile", "mine.yaml", "--cores", "1")
    assert "input changed (x.npy)" in project.output
    (store,) = project.run()
    assert scalesweep.open_point(store)["result"] == 7

    stored = project.stores()
    assert "2 stores" in project.cli("prune", "--configfile", "mine.yaml")
    assert project.stores() == stored
    project.cli("prune", "--configfile", "mine.yaml", "--delete")
    assert len(project.stores()) == len(stored) - 2
    assert project.run() == []


def test_rounds_interleave_and_a_damaged_one_is_set_aside(project):
    project.write("dot.py", DOT)
    grid = {"s": {"study": "dot.py", "grid": {"size": [1, 2]}}}
    project.configure(grid, measure={"seconds": 0.01, "rounds": 2})
    order = sorted(project.run(), key=lambda path: path.stat().st_mtime_ns)
    assert [path.name.split(".")[1] for path in order] == ["r0", "r0", "r1", "r1"]
    assert ["result" in scalesweep.open_point(path) for path in order] == [True, True, False, False]

    damaged = order[0].read_bytes().replace(b'"seconds": ', b'"seconds":9', 1)
    order[0].write_bytes(damaged)
    project.configure(grid, measure={"seconds": 0.01, "rounds": 3})
    assert sorted(path.name.split(".")[1] for path in project.run()) == ["r0", "r2", "r2"]
    assert [path.read_bytes() for path in project.folder.glob("results/damaged/*")] == [damaged]
    assert project.summary()["measured_rounds"].tolist() == [3, 3]


def test_an_edit_in_mid_run_is_never_filed_under_the_old_id(project):
    editing = DOT.replace(
        "    x = ",
        "    if size == 2:\n        open(__file__, 'a').write('EDITED = True\\n')\n    x = ",
    )
    project.write("dot.py", editing)
    project.configure({"s": {"study": "dot.py", "grid": {"size": [1, 3, 2]}}})
    assert len(project.run()) == 1
    assert project.summary()["status"].tolist() == ["ok", "error", "error"]
    assert "dot.py changed during the run" in project.summary()["message"][1]


TILED = """
import time
from scalesweep import Trial

def prepare(tile: int, repeat: int = 0) -> Trial:
    return Trial(run=lambda: time.sleep(0.02 / tile) or 7, expected=lambda: 7)
"""


@pytest.mark.system
def test_only_a_declared_setting_is_ranked_and_then_nothing_reruns(project):
    project.write("tiled.py", TILED)
    sweep = {"study": "tiled.py", "grid": {"repeat": [0, 1], "tile": [1, 20]}}
    project.configure({"s": sweep}, measure=RACING)
    project.run(report=True)
    assert project.summary()["verdict"].fillna("").tolist() == [""] * 4
    assert "`settings: [tile]`" in (project.folder / "results/findings.json").read_text()
    project.configure({"s": sweep | {"settings": ["tile"]}}, measure=RACING)
    project.run(report=True)
    assert project.summary()["verdict"].tolist() == ["slower", "best"] * 2
    assert project.snakemake(report=True) == []
    assert "Nothing to be done" in project.output
