"""The tuned kernels against their peers, all taking turns.

envs/run --peers python benchmarks/kernels.py stencil nbody run gradient jaxpm
"""

import argparse
import ctypes
import os
import subprocess
import tempfile
from typing import Any

from rivals import PEERS, Rival, Work, race

CLASSIC = {"bodies": 10, "steps": 43200, "dt": 60, "G": 6.6743e-11, "softening": 1e3}
LARGE = {"bodies": 4096, "steps": 10, "dt": 1e-3, "G": 1.0, "softening": 0.01}
AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}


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


def in_c(bodies: int, steps: int, softening: float, **_: Any) -> Work:
    """Only the forces, of which a run has one more than steps."""
    import numpy as np

    with tempfile.TemporaryDirectory() as folder:
        flags = ["-O3", "-march=native", "-ffast-math", "-shared", "-fPIC"]
        subprocess.run(["gcc", *flags, PEERS / "pairs.c", "-o", f"{folder}/pairs.so"], check=True)
        pairs = ctypes.CDLL(f"{folder}/pairs.so").pairs
    rows = np.random.default_rng(0).random((7, bodies))
    arguments = bodies, ctypes.c_double(softening**2), *(row.ctypes for row in rows)
    return lambda: [pairs(*arguments) for _ in range(steps + 1)]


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


def beside_jaxpm(**given: Any) -> Work:
    import jax
    from particle_mesh_race import prepare

    trial = prepare(**given)
    return lambda: jax.block_until_ready(trial.run())


def contests() -> dict[str, list[tuple[int, list[Rival]]]]:
    """Each has its number of turns."""
    stencils = [Rival("a copy", copy)]
    for layout, axis in (("1x1", 0), ("1x1", 1), ("8x1", 0), ("1x8", 0), ("2x4", 0)):
        given = {"layout": layout, "axis": axis}
        stencils.append(Rival(f"{layout}, axis {axis}", stencil, given, {"JAX_ENABLE_X64": "1"}))
    classic = [
        Rival("tuned, 10 bodies", nbody, CLASSIC),
        Rival("with AVX2", nbody, CLASSIC, AVX2),
        Rival("REBOUND", rebound, CLASSIC),
    ]
    large = [
        Rival("tuned, 4096 bodies", nbody, LARGE),
        Rival("two threads", nbody, LARGE | {"threads": 2}),
        Rival("a loop in C", in_c, LARGE),
        Rival("REBOUND", rebound, LARGE),
    ]
    runs = [Rival(name, particle_mesh, {"layout": name}) for name in ("numba", "1x1", "2x4")]
    forces = [
        Rival(f"a force, {v}", beside_jaxpm, {"variant": v}) for v in ("numba", "jax", "jaxpm")
    ]
    return {
        "stencil": [(40, stencils)],
        "nbody": [(40, classic), (10, large)],
        "run": [(15, runs)],
        "gradient": [(3, [Rival("gradient", particle_mesh, {"layout": "1x1", "gradient": True})])],
        "jaxpm": [(10, forces), (2, [*runs[:2], Rival("JaxPM", beside_jaxpm, {"work": "run"})])],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", choices=list(contests()))
    for case in parser.parse_args().cases:
        for turns, rivals in contests()[case]:
            race(rivals, turns)


if __name__ == "__main__":
    main()
