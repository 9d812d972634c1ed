"""What works where Linux's calls are missing, and where text is not UTF-8 by default."""

import shutil
import sys
from pathlib import Path

import pytest

from support import BIN, DATA, DOT

pytestmark = pytest.mark.system
ELSEWHERE = [
    sys.executable,
    "-X",
    "warn_default_encoding",
    Path(__file__).with_name("other_system.py"),
]
LIBRARIES = """
import importlib, pkgutil
import numpy as np
import scalesweep, scalesweep.kernels
from scalesweep.devices.threads import in_parts, usable_threads
from scalesweep.kernels.nbody import simulate, uniform

for module in pkgutil.walk_packages(scalesweep.kernels.__path__, "scalesweep.kernels."):
    importlib.import_module(module.name)
parts = []
in_parts(usable_threads(), 8, lambda first, stop: parts.extend(range(first, stop)))
assert sorted(parts) == list(range(8))
simulate(uniform(4), steps=1, dt=0.01, variant="sqrt")
table = scalesweep.load("results")
assert scalesweep.open_point(table["store"].dropna().iloc[0]).attrs["status"]
"""


def test_the_kernels_load_and_report_need_no_linux(project):
    shutil.copytree(DATA / "format_2", project.folder / "results")
    project.write("script.py", LIBRARIES)
    project.call([*ELSEWHERE, "script.py"])
    project.call([*ELSEWHERE, BIN / "scalesweep", "report", "--out", "page.html"])
    project.call([*ELSEWHERE, BIN / "scalesweep", "compare", "results", "results"], succeeds=None)
    assert "Traceback" not in project.output
    assert "</html>" in (project.folder / "page.html").read_text()


@pytest.mark.parametrize("way", ["snakemake", "status", "doctor", "run"])
def test_measuring_is_refused_in_one_sentence(project, way):
    project.write("dot.py", DOT)
    project.configure({"s": {"study": "dot.py"}})
    project.write("script.py", "import scalesweep\nscalesweep.run('mine.yaml')")
    command = {
        "snakemake": project.command(),
        "status": [BIN / "scalesweep", "status", "--configfile", "mine.yaml"],
        "doctor": [BIN / "scalesweep", "doctor"],
        "run": ["script.py"],
    }
    project.call([*ELSEWHERE, *command[way]], succeeds=False)
    assert "Measuring needs Linux" in project.output.strip().splitlines()[-1], project.output
    assert not (project.folder / "results").exists()
