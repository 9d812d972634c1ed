"""Overheads at 1,000 and 10,000 points, each beside its baseline. Run with `envs/run python`.

One point is really measured. The others' stores are copies of it, with their own id and parameters.
"""

import dataclasses
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

from scalesweep.config.loading import load_config
from scalesweep.engine.planning.plan import make_plan
from scalesweep.pipeline.starter_files import write_starter
from scalesweep.store.format import store_name
from scalesweep.store.rounds import pack, read_round

KERNEL = """
from scalesweep import Trial

def prepare(size: int = 1, mode: int = 0) -> Trial:
    return Trial(run=lambda: size, expected=lambda: size)
"""
BARE = """
rule all:
    input: expand("out/{{n}}", n=range({count}))
rule one:
    output: "out/{{n}}"
    shell: "touch {{output}}"
"""
RUN = ["snakemake", "--cores", "1"]


def timed(*command: str, repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def configure(sizes: int, modes: int) -> None:
    grid = {"size": list(range(1, sizes + 1)), "mode": list(range(modes))}
    sweeps = {"s": {"study": "my_kernel.py", "grid": grid}}
    config = {"calibrate": False, "measure": {"rounds": 1}, "sweeps": sweeps}
    Path("config/config.yaml").write_text(json.dumps(config))


def bare(count: int) -> tuple[float, float]:
    """A dry run with everything to do, and a run with nothing to do."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("Snakefile").write_text(BARE.format(count=count))
        planning = timed(*RUN, "--dry-run", "--quiet")
        Path("out").mkdir()
        for index in range(count):
            Path("out", str(index)).touch()
        return planning, timed(*RUN)


def trivial_point() -> None:
    """From one stored point to the next, with the default budget, in turns with the baseline."""
    configure(20, 1)
    points, imports = [], []
    for _ in range(5):
        shutil.rmtree("results", ignore_errors=True)
        timed(*RUN, "results/summary.csv")
        times = sorted(path.stat().st_mtime for path in Path("results/points").glob("*/*"))
        points.append((times[-1] - times[0]) / (len(times) - 1))
        imports.append(timed(sys.executable, "-c", "import numpy", repeats=15))
    each, baseline = statistics.median(points), statistics.median(imports)
    print(
        f"a trivial point: {each:.2f} s, {each / baseline:.1f}x importing NumPy ({baseline:.2f} s)"
    )


def main() -> None:
    write_starter(Path(), for_a_command=False)
    Path("my_kernel.py").write_text(KERNEL)
    trivial_point()
    model = read_round(next(Path("results/points").glob("*/*")))
    for count in (1000, 10_000):
        configure(100, count // 100)
        planning = timed(*RUN, "--dry-run")
        contests = make_plan(load_config([], {}, Path("config/config.yaml")), 1).contests
        for case in {case.id: case for contest in contests for case in contest.cases}.values():
            copy = dataclasses.replace(model, id=case.id, parameters=case.point.parameters)
            pack(Path("results/group"), copy, Path("results", store_name(case.folder, case.id, 0)))
        tables, report, unchanged = timed(*RUN, "results/summary.csv"), timed(*RUN), timed(*RUN)
        bare_planning, bare_unchanged = bare(count)
        print(
            f"{count:,} points: planning {planning:.1f} s (bare {bare_planning:.1f}), "
            f"no change {unchanged:.1f} s (bare {bare_unchanged:.1f}), "
            f"tables {tables:.1f} s, report {report:.1f} s, "
            f"page {Path('results/report.html').stat().st_size / 1e6:.1f} MB"
        )
    configure(1000, 1000)
    started = time.perf_counter()
    refused = subprocess.run(RUN, capture_output=True).returncode
    print(f"a million points: exit code {refused} after {time.perf_counter() - started:.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work, chdir(work):
        main()
