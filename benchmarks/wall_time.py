"""A command's wall time beside hyperfine's, on a C program of about 10 ms, with the two in turns.

envs/run python benchmarks/wall_time.py
"""

import json
import statistics
import subprocess
import tempfile
from contextlib import chdir
from pathlib import Path

import scalesweep

SNAKEFILE = Path(__file__).parents[1].absolute() / "Snakefile"
# It spins until a time has passed, so the machine's changing speed is no part of the comparison.
PROGRAM = """
#include <time.h>
static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}
int main(void) { for (double until = now() + 0.01; now() < until;) {} }
"""


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True, capture_output=True)


def by_scalesweep() -> float:
    options = ["--cores", "all", "--configfile", "config.json", "--forceall"]
    run("snakemake", "--snakefile", SNAKEFILE, *options, "--", "results/summary.csv")
    return float(scalesweep.load()["seconds"][0])


def by_hyperfine() -> float:
    run("hyperfine", "--shell=none", "--runs=100", "--export-json=times.json", "./spin")
    return float(json.loads(Path("times.json").read_text())["results"][0]["median"])


def main() -> None:
    Path("spin.c").write_text(PROGRAM)
    run("cc", "-O2", "spin.c", "-o", "spin")
    config = {"calibrate": False, "sweeps": {"spin": {"command": "./spin"}}}
    Path("config.json").write_text(json.dumps(config))
    pairs = [(by_scalesweep(), by_hyperfine()) for _ in range(7)]
    ours, theirs = (1e3 * statistics.median(times) for times in zip(*pairs, strict=True))
    print(f"scalesweep {ours:.2f} ms, hyperfine {theirs:.2f} ms: {ours / theirs - 1:+.1%}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work, chdir(work):
        main()
