"""Constants and small helpers that several test files share."""

import os
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests" / "data"
BIN = Path(sys.executable).parent
IN_PROCESS_JAX = {
    "JAX_NUM_CPU_DEVICES": "8",
    "JAX_ENABLE_X64": "1",
    "JAX_PLATFORMS": "cpu",
    "XLA_FLAGS": "--xla_backend_optimization_level=0",  # Tiny arrays: compiling is all the time.
}
QUICK = {"calibrate": False, "measure": {"seconds": 0.01, "rounds": 1, "profile": False}}
MEASURE = [
    sys.executable,
    "-Pc",
    "from scalesweep.pipeline.local import Path, measure_and_tabulate, read_file, validate\n"
    "measure_and_tabulate(validate(read_file(Path('mine.yaml'))), 1)",
]
"""A run in a process of its own, which starts sooner than Snakemake."""
RACING = {"seconds": 0.01}
DOT = """
import numpy as np
from scalesweep import Trial

def prepare(size: int = 10, scale: float = 1.0) -> Trial:
    x = scale * np.arange(size, dtype=float)
    return Trial(run=lambda: x @ x, expected=lambda: (x * x).sum())
"""
NAPPING = """
import time
from scalesweep import Trial

def prepare(nap: float) -> Trial:
    return Trial(run=lambda: time.sleep(nap) or 1, check=bool)
"""


def require(present, what):
    """CI installs everything, so nothing may skip there."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(what)


def clean_environment(**more):
    usual = {name: value for name, value in os.environ.items() if name not in IN_PROCESS_JAX}
    return usual | {"XLA_FLAGS": IN_PROCESS_JAX["XLA_FLAGS"]} | more


def leftovers(*command):
    return [p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == list(command)]


def miss(found, known):
    return np.linalg.norm(np.asarray(found) - known) / np.linalg.norm(known)
