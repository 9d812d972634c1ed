"""How close a search comes to the best setting of a landscape, replayed with no process.

    envs/run python benchmarks/search.py FOLDER [--points 100] [--seeds 20]

Each CSV file in the folder has a column for each parameter and one named `ms`, which is empty for
a setting that failed. A score is the table's best time over that of the recommended setting.
"""

import argparse
import io
import statistics
import sys
import time
from contextlib import redirect_stderr
from pathlib import Path

import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from replay import Replay


class Listed:
    """In place of the conditions that the table was made under."""

    def __init__(self, times: dict[tuple[int, ...], float], names: list[str]) -> None:
        self._times, self._order, self.names = times, names, set(names)

    def passes(self, values: dict[str, int]) -> bool:
        return tuple(values[name] for name in self._order) in self._times


def scores_on(path: Path, points: int, seeds: int) -> tuple[list[float], float]:
    """With the seconds that each point took to choose."""
    table = pd.read_csv(path)
    names = [name for name in table if name != "ms"]
    times = dict(zip(table[names].itertuples(index=False, name=None), table["ms"], strict=True))
    grid = {name: sorted(set(table[name])) for name in names}
    scores, spent = [], 0.0
    for seed in range(seeds):
        replay = Replay(
            lambda **values: times[tuple(values[name] for name in names)],
            sieve=Listed(times, names),
            grid=grid,
            search={"points": points, "seed": seed},
        )
        started = time.perf_counter()
        with redirect_stderr(io.StringIO()):
            replay.run()
        spent += time.perf_counter() - started
        scores.append(table["ms"].min() / replay.best().seconds)
    return scores, spent / seeds / points


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--points", type=int, default=100)
    parser.add_argument("--seeds", type=int, default=20)
    options = parser.parse_args()
    means = []
    for path in sorted(options.folder.glob("*.csv")):
        scores, seconds = scores_on(path, options.points, options.seeds)
        means.append(statistics.mean(scores))
        print(f"{path.stem}: {means[-1]:.3f}, worst {min(scores):.2f}; {seconds:.3f} s a point")
    print(f"mean score: {statistics.mean(means):.3f}")


if __name__ == "__main__":
    main()
