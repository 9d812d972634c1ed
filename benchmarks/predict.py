"""How well `scalesweep.predict` foresees real times, beside simple laws.

    python benchmarks/predict.py FOLDER     each CSV has the columns series, seconds and one more
    python benchmarks/predict.py --measure FOLDER     first writes sizes.csv there, in seven minutes

The task: from the first four or more values of a series, predict each later one up to four times
the last that was seen. The error is the factor between forecast and truth, less 1.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import nnls

import scalesweep

SEEN, REACH = 4, 4
NUMPY_KERNELS = """
import numpy as np
from scalesweep import Trial

def prepare(n: int, kernel: str):
    if kernel == "product":
        data = np.random.default_rng(0).random((n, n))
        return Trial(run=lambda: data @ data)
    data = np.random.default_rng(0).random(n)
    return Trial(run=lambda: (np.sort if kernel == "sort" else np.fft.rfft)(data))
"""
SERIES = {
    "sort": ("kernels.py", "n", [2**k for k in range(13, 25)], {"kernel": "sort"}),
    "fft": ("kernels.py", "n", [2**k for k in range(12, 24)], {"kernel": "fft"}),
    "product": ("kernels.py", "n", [2**k for k in range(5, 13)], {"kernel": "product"}),
    "nbody": ("nbody", "bodies", [2**k for k in range(6, 14)], {}),
    "stencil": ("stencil", "size", [2**k for k in range(6, 13)], {}),
    "gpe": ("gpe", "shape", [[2**k, 2**k] for k in range(4, 11)], {}),
    "particle_mesh": ("particle_mesh", "mesh", [16, 24, 32, 48, 64, 96, 128], {}),
}


def measure(to: Path) -> None:
    """From inside the first-level cache to far beyond the last."""
    sweeps = {
        name: {
            "study": study,
            "grid": {size: values},
            "fixed": {"threads": 1, **fixed},
            "measure": {"rounds": 2, "seconds": 0.3},
            "outputs": "none",
        }
        for name, (study, size, values, fixed) in SERIES.items()
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "kernels.py").write_text(NUMPY_KERNELS)
        table = scalesweep.run({"sweeps": sweeps}, folder).dropna(subset="seconds")
    sizes = [str(row[SERIES[row["sweep"]][1]]).split("x")[0] for _, row in table.iterrows()]
    columns = {"series": table["sweep"], "size": sizes, "seconds": table["seconds"]}
    pd.DataFrame(columns).to_csv(to, index=False)


def simple_laws(x: np.ndarray, seconds: np.ndarray, at: float) -> dict[str, float]:
    slope = np.log(seconds[-1] / seconds[-2]) / np.log(x[-1] / x[-2])
    found = {"the last step's power law": seconds[-1] * (at / x[-1]) ** slope}
    if seconds[0] > seconds.min() * 1.5:
        shares = np.column_stack([1 / x, np.ones(len(x))]) / seconds[:, None]
        found["Amdahl's law"] = nnls(shares, np.ones(len(x)))[0] @ [1 / at, 1]
        found["ideal scaling"] = seconds[-1] * x[-1] / at
    return found


def attempts(frame: pd.DataFrame, name: str) -> Iterator[dict[str, object]]:
    for _, series in frame.sort_values(name).groupby("series"):
        for count in range(SEEN, len(series)):
            seen, later = series[:count][[name, "seconds"]], series[count:]
            later = later[later[name] <= REACH * seen[name].max()]
            for at, truth in zip(later[name], later["seconds"], strict=True):
                guess = scalesweep.predict(seen, **{name: at})
                held, span = guess.low <= truth <= guess.high, guess.high / guess.low
                yield {
                    "method": "scalesweep",
                    "miss": guess.seconds / truth,
                    "held": held,
                    "span": span,
                }
                for method, value in simple_laws(*seen.to_numpy().T, at).items():
                    yield {"method": method, "miss": value / truth}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--measure", action="store_true")
    given = parser.parse_args()
    if given.measure:
        given.folder.mkdir(parents=True, exist_ok=True)
        measure(given.folder / "sizes.csv")
    for path in sorted(given.folder.glob("*.csv")):
        frame = pd.read_csv(path)
        (name,) = set(frame.select_dtypes("number")) - {"series", "seconds"}
        found = pd.DataFrame(attempts(frame, name))
        found["error"] = np.maximum(found["miss"], 1 / found["miss"]) - 1
        ours = found[found["method"] == "scalesweep"]
        print(f"{path.name}: {len(ours)} forecasts in {name}")
        for method, errors in found.groupby("method", sort=False)["error"]:
            median, high = errors.quantile([0.5, 0.9])
            print(f"  {method:26} median error {median:4.0%}, 90th percentile {high:4.0%}")
        print(
            f"  The intervals held {ours['held'].mean():.0%} of the truths, and spanned "
            f"{ours['span'].median():.2f}x in the median."
        )


if __name__ == "__main__":
    main()
