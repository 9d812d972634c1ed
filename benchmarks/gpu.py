"""Checks and times every `gpu` path, without Snakemake. It exits with 1 if a check fails.

    python benchmarks/gpu.py [waits twins stencil nbody particle_mesh gpe] [--keep FOLDER]

With `--platform cpu --small` the same sweeps run on a CPU, where `waits` needs a stand-in driver.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

import scalesweep

KERNELS = Path(__file__).parent.absolute() / "gpu_kernels"
OPTIONAL = ("cupy", "numba", "torch")
"""Libraries whose points are skipped where they are not installed for CUDA."""
SHORTEST_WAIT = 0.9
"""Of the time between two CUDA events around the same call."""


def sweeps(platform: str, is_small: bool) -> dict[str, dict[str, Any]]:
    def sized(small: Any, full: Any) -> Any:
        return small if is_small else full

    def sweep(study: str, grid: dict[str, Any], **fixed: Any) -> dict[str, Any]:
        path = str(KERNELS / study) if study.endswith(".py") else study
        return {"study": path, "fixed": fixed | {"platform": platform}, "grid": grid}

    libraries = {"library": ["driver", *OPTIONAL]}
    stencils = {"variant": ["copy", "tuned", *sized([], ["halo", "compiler"])]}
    steppers = {"variant": ["fft pair", "jax", "tuned", *sized([], ["reikna"])]}
    types = {"dtype": ["float32", *sized([], ["float64"])]}
    gradients = {"gradient": [*sized([], [False]), True], "variant": ["xla"]}
    twins = sweep("twins.py", {"variant": ["a", "b", "slow"]}, size=10**4)
    if platform == "gpu":  # A small one would time only the launch.
        twins = sweep("twins.py", twins["grid"], size=2 * 10**7) | {"measure": {"rounds": 5}}
    return {
        "waits": {"study": str(KERNELS / "waits.py"), "grid": libraries},
        "twins": twins,
        "stencil": sweep("stencil_or_copy.py", stencils, size=sized(64, 8192)),
        "nbody": sweep("nbody", types, variant="jax", bodies=sized(64, 16384)),
        "particle_mesh": sweep(
            "particle_mesh", gradients, mesh=sized(8, 64), steps=sized(2, 16), converged_steps=0
        ),
        "gpe": sweep("gpe_or_fft.py", steppers, side=sized(16, 1024)),
    }


def faults(name: str, rows: pd.DataFrame, platform: str) -> Iterator[str]:
    for row in rows.itertuples():
        if name == "waits" and row.status == "skipped" and row.library in OPTIONAL:
            continue
        if row.status != "ok" or "GPU not seen" in str(row.timing_flags):
            yield f"{name}: {row.status}: {row.message}"
        elif name == "waits" and not row.seconds >= SHORTEST_WAIT * row.event_seconds:
            yield f"waits: {row.library} took {row.seconds} s, and {row.event_seconds} s by events"
    if name == "twins" and platform == "gpu":
        slower = list(rows["variant"][rows["verdict"] == "slower"])
        if slower != ["slow"]:
            yield f"twins: called slower: {slower}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="sweep")
    parser.add_argument("--platform", choices=["gpu", "cpu"], default="gpu")
    parser.add_argument("--small", action="store_true", help="sizes that check, but time nothing")
    parser.add_argument("--keep", type=Path, help="a folder for the results")
    options = parser.parse_args()
    known, started = sweeps(options.platform, options.small), time.monotonic()
    chosen = {name: known[name] for name in options.names or known}
    measure = {"seconds": 0.05 if options.small else 0.3, "rounds": 1, "timeout": 200}
    config = {"sweeps": chosen, "measure": measure, "calibrate": not options.small}
    with tempfile.TemporaryDirectory() as folder:
        table = scalesweep.run(config, options.keep or folder)
    found = []
    for name, sweep in chosen.items():
        rows = table[table["sweep"] == name]
        shown = ["status", "ran_on", "seconds", "relative", "event_seconds", "device_memory_mb"]
        columns = [*sweep["grid"], *filter(rows.__contains__, shown)]
        print(f"\n{name}\n{rows[columns].dropna(axis=1, how='all').to_string(index=False)}")
        found += faults(name, rows, options.platform)
    print(f"\n{len(table)} points in {time.monotonic() - started:.0f} s")
    sys.exit("\n".join(found) or None)


if __name__ == "__main__":
    main()
