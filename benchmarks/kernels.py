"""The tuned kernels against their peers and against a former commit, all taking turns.

envs/run --peers python benchmarks/kernels.py stencil nbody run gradient [--commit REV]

Each rival is a process of its own, which is stopped while another has its turn.
"""

import argparse
import json
import os
import random
import resource
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
CLASSIC = {"bodies": 10, "steps": 43200, "dt": 60, "G": 6.6743e-11, "softening": 1e3}
LARGE = {"bodies": 4096, "steps": 10, "dt": 1e-3, "G": 1.0, "softening": 0.01}
AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}
Work = Callable[[], Any]


def copy() -> Work:
    from array_copy import prepare

    return prepare(4096, len(os.sched_getaffinity(0))).run


def stencil(layout: str, axis: int = 0) -> Work:
    import numpy as np

    from scalesweep.kernels.stencil import Difference

    difference = Difference((4096, 4096), layout, axis=axis)
    values = difference.put(np.random.default_rng(0).random((4096, 4096)))
    return lambda: difference(values).block_until_ready()


def rebound(**given: Any) -> Work:
    from rebound_leapfrog import prepare

    trial = prepare(initial="uniform", **given)
    return lambda: (trial.reset(), trial.run())


def nbody(bodies: int, steps: int, dt: float, threads: int = 1, **options: Any) -> Work:
    from scalesweep.kernels.nbody import simulate, uniform

    system = uniform(bodies)
    return lambda: simulate(system, steps=steps, dt=dt, threads=threads, **options)


def particle_mesh(layout: str, gradient: bool = False) -> Work:
    from scalesweep.kernels import particle_mesh as pm

    setup = pm.Setup(mesh=(128, 128, 128), cell=2.0)
    threaded = pm.ThreadedSimulation(setup)
    given = threaded.linear_field()
    if layout == "numba":
        return lambda: threaded.run(given)
    import jax

    simulation = pm.ShardedSimulation(setup, layout, halo=16)
    run = (
        jax.grad(lambda f: (simulation.run(f).density ** 2).mean()) if gradient else simulation.run
    )
    compiled, on_devices = jax.jit(run), simulation.put(given)
    return lambda: jax.block_until_ready(compiled(on_devices))


@dataclass
class Rival:
    name: str
    work: Callable[..., Work]
    given: dict[str, Any] = field(default_factory=dict)
    is_former: bool = False
    variables: dict[str, str] = field(default_factory=dict)

    def start(self, former: str) -> None:
        folders = [Path(former if self.is_former else ROOT) / "src", ROOT / "config/peers"]
        variables = {"PYTHONPATH": os.pathsep.join(map(str, folders))} | self.variables
        command = [sys.executable, __file__, "--serve", self.work.__name__, json.dumps(self.given)]
        self.process = subprocess.Popen(
            command,
            env=os.environ | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.first_seconds, self.times = self.take_turn(), []

    def take_turn(self) -> float:
        self.process.send_signal(signal.SIGCONT)
        print(file=self.process.stdin, flush=True)
        seconds, self.peak_gb = json.loads(self.process.stdout.readline())
        self.process.send_signal(signal.SIGSTOP)
        return seconds


def then_and_now(
    name: str, work: Callable[..., Work], given: dict[str, Any], **variables: str
) -> list[Rival]:
    return [
        Rival(f"{name}, {when}", work, given, when == "then", variables) for when in ("then", "now")
    ]


def contests() -> dict[str, list[tuple[int, list[Rival]]]]:
    """Each has its number of turns. Ratios, with their quartiles, are to its first rival."""
    stencils = [Rival("a copy", copy)]
    for layout, axis in (("1x1", 0), ("1x1", 1), ("8x1", 0), ("1x8", 0), ("2x4", 0)):
        given = {"layout": layout, "axis": axis}
        stencils += then_and_now(f"{layout}, axis {axis}", stencil, given, JAX_ENABLE_X64="1")
    classic = [
        Rival("REBOUND, 10 bodies", rebound, CLASSIC),
        *then_and_now("tuned", nbody, CLASSIC),
    ]
    classic += then_and_now("with AVX2", nbody, CLASSIC, **AVX2)
    large = [Rival("REBOUND, 4096 bodies", rebound, LARGE), *then_and_now("tuned", nbody, LARGE)]
    large += then_and_now("two threads", nbody, LARGE | {"threads": 2})

    def meshes(layouts: list[str], turns: int, **given: Any) -> list[tuple[int, list[Rival]]]:
        return [
            (turns, then_and_now(layout, particle_mesh, {"layout": layout} | given))
            for layout in layouts
        ]

    return {
        "stencil": [(40, stencils)],
        "nbody": [(40, classic), (10, large)],
        "run": meshes(["1x1", "2x4", "numba"], 15),
        "gradient": meshes(["1x1"], 3, gradient=True),
    }


def race(rivals: list[Rival], turns: int, former: str) -> None:
    try:
        for rival in rivals:
            rival.start(former)
        for _ in range(turns):
            for rival in random.sample(rivals, len(rivals)):
                rival.times.append(rival.take_turn())
    finally:
        for rival in rivals:
            if hasattr(rival, "process"):
                rival.process.kill()
    for rival in rivals:
        ratios = [own / first for own, first in zip(rival.times, rivals[0].times, strict=True)]
        low, ratio, high = statistics.quantiles(ratios, method="inclusive")
        seconds = statistics.median(rival.times)
        print(
            f"{rival.name:24} {1e3 * seconds:9.2f} ms  {ratio:.3f} ({low:.3f} to {high:.3f})"
            f"  compiles {max(0, rival.first_seconds - seconds):4.1f} s  {rival.peak_gb:.2f} GB",
            flush=True,
        )


def serve(name: str, given: str) -> None:
    """A turn is the median of the calls in a twentieth of a second. The first is one call."""
    work = globals()[name](**json.loads(given))
    for turn, _ in enumerate(sys.stdin):
        times: list[float] = []
        while not times or (turn and sum(times) < 0.05):
            started = time.perf_counter()
            work()
            times.append(time.perf_counter() - started)
        peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
        print(json.dumps([statistics.median(times), peak_gb]), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", choices=list(contests()))
    parser.add_argument("--commit", default="a727a46")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as former:
        archive = subprocess.check_output(["git", "archive", options.commit, "src"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", former], input=archive, check=True)
        for case in options.cases:
            for turns, rivals in contests()[case]:
                race(rivals, turns, former)


if __name__ == "__main__":
    serve(*sys.argv[2:]) if sys.argv[1:2] == ["--serve"] else main()
