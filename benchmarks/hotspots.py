"""How often the profiles name a planted slowdown first, and what they cost.

    envs/run python benchmarks/hotspots.py [python numpy numba c fortran jax]

Each slowdown is a run of its own under the defaults, so it has the budget of a small sweep. Twins
have no gap, and so would never get a profile. They are given one, and a false gap of 20%.
It needs gcc, gfortran and MPI.
"""

import io
import json
import shutil
import sys
import tempfile
import time
from contextlib import redirect_stderr
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest import mock

import scalesweep
from scalesweep.analysis.gaps import Gap
from scalesweep.analysis.profiles import explain
from scalesweep.analysis.table import read_tables
from scalesweep.engine.profiling.profiler import Profiler
from scalesweep.stats.ratios import SAME_TIME

KERNELS = Path(__file__).parent / "planted_kernels"
ARGUMENTS = "{planted} {times} {variant}"
TOTAL = {"total": r"total =\s*(\S+)"}
SWEEPS: dict[str, dict[str, Any]] = {
    "python": {"study": "words.py"},
    "numpy": {"study": "arrays.py", "fixed": {"threads": 1}},
    "numba": {"study": "loops.py"},
    "c": {
        "build": "gcc -O2 -g -fopenmp heat.c -o {out}/heat -lm",
        "command": "{out}/heat " + ARGUMENTS,
        "fixed": {"threads": 2},
        "read": TOTAL,
        "agree": ["total"],
    },
    "fortran": {
        "build": "mpif90 -O2 -g -J {out} waves.f90 -o {out}/waves",
        "command": "{launch} {out}/waves " + ARGUMENTS,
        "fixed": {"ranks": 2},
        "read": TOTAL | {"solve": r"solve =\s*(\S+)"},
        "time": "solve",
        "agree": ["total"],
    },
    "jax": {"study": "sharded.py"},
}
PLANTED = {
    "python": {"tokenize": 6, "count_pairs": 3, "find_numbers": 8, "serialize": 40},
    "numpy": {"smooth": 8, "median": 4, "project": 12, "bin_up": 30},
    "numba": {"phases": 5, "deposit": 6, "relax": 16},
    "c": {"react": 5, "norm": 8, "quantile": 10, "save": 16},
    "fortran": {"viscosity": 6, "boundary": 12, "gather": 16},
    "jax": {"peaks": 1, "spectrum": 1, "exchange": 1, "damp": 1},
}
"""By kind: each function, with how often it then does its work."""


def run(
    kind: str, planted: str, times: int, folder: Path, **measure: object
) -> tuple[float, float]:
    """The seconds of the whole run, and those of its profiles."""
    shutil.copytree(KERNELS, folder)
    fixed = SWEEPS[kind].get("fixed", {}) | {"planted": planted, "times": times}
    sweep = SWEEPS[kind] | {"fixed": fixed, "grid": {"variant": ["base", "slow"]}}
    with (
        mock.patch.object(
            Profiler, "afterwards", autospec=True, side_effect=Profiler.afterwards
        ) as last,
        redirect_stderr(io.StringIO()),
    ):
        started = time.perf_counter()
        scalesweep.run({"calibrate": False, "measure": measure, "sweeps": {kind: sweep}}, folder)
        return time.perf_counter() - started, last.call_args.args[0].handover.profiling_seconds


def hotspot_in(folder: Path, kind: str) -> dict[str, Any]:
    findings = json.loads((folder / "results/findings.json").read_text())["sweeps"][kind]
    return next((each for each in findings if each["kind"] == "hotspot"), {"data": {}, "text": ""})


def names_given_to_twins(kind: str, folder: Path) -> list[str]:
    run(kind, "nothing", 1, folder, profile=True)
    (table,) = read_tables(folder / "results")
    false_gap = replace(SAME_TIME.times(1.2), is_exact=False)
    gaps = (Gap(*twins, false_gap) for twins in (table.results, table.results[::-1]))
    named = [each.hotspot.function.name for each in map(explain, gaps) if each and each.hotspot]
    return named + list(filter(None, [hotspot_in(folder, kind)["data"].get("name")]))


def main() -> None:
    kinds, lines, right, costs = sys.argv[1:] or list(SWEEPS), [], [], []
    with tempfile.TemporaryDirectory() as temporary:
        for kind in kinds:
            for planted, times in PLANTED[kind].items():
                folder = Path(temporary, f"{kind}-{planted}")
                costs.append(run(kind, planted, times, folder))
                found, seconds = (
                    hotspot_in(folder, kind),
                    scalesweep.load(folder / "results").seconds,
                )
                right.append(found["data"].get("function") == planted)
                lines.append(
                    f"{kind} {planted}, +{seconds.iloc[1] / seconds.iloc[0] - 1:.0%}: "
                    f"{'right' if right[-1] else 'MISSED'}, with {costs[-1][1]:.1f} of "
                    f"{costs[-1][0]:.1f} s. {found['text']}"
                )
            named = names_given_to_twins(kind, Path(temporary, kind))
            lines.append(f"{kind} twins: {', '.join(named) or 'no name'}")
    whole, profiles = map(sum, zip(*costs, strict=True))
    print("\n".join(lines))
    print(f"Named first: {sum(right)} of {len(right)}.")
    print(f"Profiles took {profiles / whole:.1%} of the time.")


if __name__ == "__main__":
    main()
