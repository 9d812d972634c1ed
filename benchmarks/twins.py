"""How often a contest of two identical variants and one with a tenth more work comes out right.

    envs/run python benchmarks/twins.py python numba jax [--busy]
    envs/run python benchmarks/twins.py coverage [--busy]
    envs/run --peers python benchmarks/twins.py hyperfine pyperf [--busy]

A contest is right if the slow variant is called slower and neither twin is. `--busy` adds a loop
that takes the first core for a few seconds at a time. `coverage` counts how often the interval
that a verdict quotes holds the true ratio, on planted gaps.
"""

import argparse
import json
import math
import multiprocessing
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import scalesweep

HERE = Path(__file__).parent.absolute()
VARIANTS = ("a", "b", "slow")
GAPS = (0, 1, 2, 5, 10, 20, 50, 100, 300)
SET_UP = "from python_loop import prepare; run = prepare(0, '{}').run"


@dataclass(frozen=True)
class Contest:
    recommended: str
    called_slower: set[str]


def run_sweep(sweep: dict[str, object], folder: Path) -> None:
    config = folder / "twins.json"
    config.write_text(json.dumps({"calibrate": False, "sweeps": {"twins": sweep}}))
    place = ["--snakefile", HERE.parent / "Snakefile", "--directory", folder]
    run(["snakemake", "--cores", "all", *place, "--configfile", config])


def coverage(contests: int, folder: Path) -> str:
    """A verdict that gives no interval counts as a miss."""
    run(["gcc", "-O2", "-shared", "-fPIC", "chain.c", "-o", folder / "chain.so"])
    grid = {"gap": GAPS, "case": list(range(contests)), "variant": ["a", "slow"]}
    fixed = {"library": str(folder / "chain.so"), "threads": 1}
    run_sweep({"study": str(HERE / "twin_kernels/chain.py"), "fixed": fixed, "grid": grid}, folder)
    said = json.loads((folder / "results/findings.json").read_text())["sweeps"]["twins"]
    verdicts = [each["data"] for each in said if each["kind"] == "fastest"]
    held, spans = 0, []
    for verdict in verdicts:
        if (over := verdict.get("over")) and over["gain_low"]:
            power = 1 if over["setting"]["variant"] == "slow" else -1
            truth = (1 + verdict["problem"]["gap"] / 100) ** power
            held += over["gain_low"] <= truth <= over["gain_high"]
            spans.append(over["gain_high"] / over["gain_low"])
    return (
        f"coverage: the interval holds the true ratio in {held} of {len(verdicts)}; "
        f"{len(verdicts) - len(spans)} give none; the widest spans {max(spans):.2f}x"
    )


def by_scalesweep(kernel: str, contests: int, folder: Path) -> list[Contest]:
    grid = {"case": list(range(contests)), "variant": VARIANTS}
    sweep = {"study": str(HERE / f"twin_kernels/{kernel}_loop.py"), "grid": grid}
    run_sweep(sweep, folder)
    found = []
    for _, rows in scalesweep.load(folder / "results").groupby("case"):
        best = "".join(rows[rows["verdict"] == "best"]["variant"])
        found.append(Contest(best, set(rows[rows["verdict"] == "slower"]["variant"])))
    return found


def by_hyperfine(folder: Path) -> Contest:
    """Its summary gives each ratio with an error. Slower means that the error leaves out 1."""
    loops = [
        f'{sys.executable} -c "{SET_UP.format(name)}; [run() for _ in range(100)]"'
        for name in VARIANTS
    ]
    run(["hyperfine", "--shell=none", "--export-json", folder / "times.json", *loops])
    times = dict(
        zip(VARIANTS, json.loads((folder / "times.json").read_text())["results"], strict=True)
    )
    best = min(times, key=lambda name: times[name]["mean"])
    slower = set()
    for name, found in times.items():
        ratio = found["mean"] / times[best]["mean"]
        error = ratio * math.hypot(*(t["stddev"] / t["mean"] for t in (found, times[best])))
        if ratio - error > 1:
            slower.add(name)
    return Contest(best, slower)


def by_pyperf(folder: Path) -> Contest:
    """Slower means that `pyperf compare_to` finds the difference significant."""
    import pyperf

    files = {name: Path(tempfile.mkdtemp(dir=folder), "times.json") for name in VARIANTS}
    tool = [sys.executable, "-m", "pyperf"]
    for name, file in files.items():
        run([*tool, "timeit", "--setup", SET_UP.format(name), "--output", file, "run()"])
    best = min(files, key=lambda name: pyperf.Benchmark.load(str(files[name])).mean())
    said = {name: run([*tool, "compare_to", files[best], file]) for name, file in files.items()}
    return Contest(best, {name for name, text in said.items() if "x slower" in text})


def run(command: list[str | Path]) -> str:
    done = subprocess.run(
        command, check=True, capture_output=True, text=True, cwd=HERE / "twin_kernels"
    )
    return done.stdout


def switch_on_and_off() -> None:
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    generator = random.Random(0)
    while True:
        until = time.monotonic() + generator.uniform(0.5, 4)
        while time.monotonic() < until:
            pass
        time.sleep(generator.uniform(0.5, 4))


@contextmanager
def neighbour(busy: bool) -> Iterator[None]:
    process = multiprocessing.Process(target=switch_on_and_off, daemon=True)
    if busy:
        process.start()
    try:
        yield
    finally:
        if busy:
            process.kill()


def measure(name: str, count: int, folder: Path) -> list[Contest]:
    peers = {"hyperfine": by_hyperfine, "pyperf": by_pyperf}
    if name in peers:
        return [peers[name](folder) for _ in range(count)]
    return by_scalesweep(name, count, folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="+", choices=["python", "numba", "jax", "coverage", "hyperfine", "pyperf"]
    )
    parser.add_argument("--busy", action="store_true")
    parser.add_argument("--contests", type=int, default=12)
    parser.add_argument("--keep", type=Path, help="a folder for the results")
    options = parser.parse_args()
    for name in options.names:
        with tempfile.TemporaryDirectory() as temporary, neighbour(options.busy):
            folder = (options.keep or Path(temporary)).absolute() / name
            folder.mkdir(parents=True)
            if name == "coverage":
                print(coverage(options.contests, folder), flush=True)
                continue
            started = time.monotonic()
            found = measure(name, options.contests, folder)
            seconds = time.monotonic() - started
        print(
            f"{name}: right in {sum(c.called_slower == {'slow'} for c in found)} of {len(found)}; "
            f"a twin called slower in {sum(bool(c.called_slower - {'slow'}) for c in found)}; "
            f"the slow one recommended in {sum(c.recommended == 'slow' for c in found)}; "
            f"{seconds / len(found):.1f} s a contest",
            flush=True,
        )


if __name__ == "__main__":
    main()
