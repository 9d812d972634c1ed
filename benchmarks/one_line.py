"""The time to an answer from one line, beside hyperfine's and perfplot's, with the two in turns.

envs/run --peers python benchmarks/one_line.py    # hyperfine must be on the PATH
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TURNS = 5
COMMANDS = ["gzip -1 -c data", "gzip -4 -c data"]
FUNCTIONS = """
import numpy as np

def dot(x): return x @ x
def squares(x): return (x * x).sum()
def einsum(x): return np.einsum("i,i", x, x)

functions, sizes = [dot, squares, einsum], [10**3, 10**5, 10**6]
setup = np.random.default_rng().random
"""
BY_RACE = """
import scalesweep
result = scalesweep.race(functions, setup=setup, grid={"n": sizes})
print(result)
result.figure().savefig("race.png")
"""
BY_PERFPLOT = """
import perfplot
perfplot.bench(setup=setup, kernels=functions, n_range=sizes).save("perfplot.png")
"""
QUESTIONS = {
    "hyperfine": (["scalesweep", "race", *COMMANDS], ["hyperfine", *COMMANDS]),
    "perfplot": tuple([sys.executable, "-c", FUNCTIONS + call] for call in (BY_RACE, BY_PERFPLOT)),
}


def seconds_of(command: list[str], folder: str) -> float:
    started = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - started


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "data").write_text(" ".join(str(n * n % 99991) for n in range(100_000)))
        for peer, lines in QUESTIONS.items():
            turns = [[seconds_of(line, folder) for line in lines] for _ in range(TURNS)]
            ours, theirs = (sorted(side) for side in zip(*turns, strict=True))
            ratio = statistics.median(one / other for one, other in turns)
            print(
                f"scalesweep {statistics.median(ours):.1f} s ({ours[0]:.1f} to {ours[-1]:.1f}), "
                f"{peer} {statistics.median(theirs):.1f} s: {ratio:.2f} times as long"
            )


if __name__ == "__main__":
    main()
