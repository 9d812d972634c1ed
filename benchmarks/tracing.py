"""What tracing costs in timed calls, and in planning. Run with `envs/run python`."""

import contextlib
import io
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import scalesweep
from scalesweep.config.keys import validate
from scalesweep.engine.runs import Run

KERNEL = """
import os, time
from scalesweep import Trial

def open_all(count=1000):
    for name in range(count):
        os.close(os.open(f"data/{name}", os.O_RDONLY))

def prepare(count: int = 1000):
    return Trial(run=lambda: open_all(count))

def median_seconds():
    times = []
    for _ in range(100):
        started = time.perf_counter()
        open_all()
        times.append(time.perf_counter() - started)
    return sorted(times)[50]
"""
FOLDER_KERNEL = """
from pathlib import Path
from scalesweep import Trial

def prepare(source: Path):
    return Trial(run=int)
"""
ONE_ROUND = {"calibrate": False, "measure": {"rounds": 1, "seconds": 0.4}}
FILES = 100_000


def measured(config: dict[str, object]) -> float:
    with contextlib.redirect_stderr(io.StringIO()):
        return float(scalesweep.run(config, cores=1)["seconds"][0])


def timed_calls() -> None:
    """Each is a first round, so each is traced. The two take turns."""
    ratios, bare = [], [sys.executable, "-c", "import kernel; print(kernel.median_seconds())"]
    for trial in range(9):
        sweeps = {"s": {"study": "kernel.py"}}
        ours = measured(ONE_ROUND | {"machine": str(trial), "sweeps": sweeps})
        ratios.append(ours / float(subprocess.check_output(bare)))
    print(f"1,000 opens a call: {statistics.median(ratios):.2f} of the time in a bare process")


def planning(what: str, sweep: dict[str, object]) -> None:
    config = ONE_ROUND | {"results": what.split()[-1], "sweeps": {"s": sweep}}
    measured(config)
    times = []
    for _ in range(5):
        started = time.perf_counter()
        assert not Run(validate(config), 1).specs
        times.append(time.perf_counter() - started)
    print(f"{FILES:,} files {what}: planning with nothing to do {statistics.median(times):.2f} s")


def main() -> None:
    Path("kernel.py").write_text(KERNEL)
    Path("folder.py").write_text(FOLDER_KERNEL)
    Path("data").mkdir()
    for name in range(FILES):
        Path("data", str(name)).write_text(str(name))
    timed_calls()
    planning("that a study opens", {"study": "kernel.py", "fixed": {"count": FILES}})
    planning("in a Path", {"study": "folder.py", "fixed": {"source": "data"}})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work, contextlib.chdir(work):
        main()
