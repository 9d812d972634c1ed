"""One force by the tree beside pytreegrav's, at the same rms error and with the tree's building.

envs/run --peers python benchmarks/tree.py [BODIES ...]
"""

import sys

import numpy as np
from rivals import Rival, Work, race

from scalesweep.kernels.nbody import Bodies, plummer, simulate, uniform
from scalesweep.kernels.nbody.simulation import Simulation


def system(kind: str, count: int) -> Bodies:
    """The clumps are 200 Plummer spheres of many sizes, whose bodies' masses span 1,000x."""
    if kind != "clumps":
        return {"uniform": uniform, "plummer": plummer}[kind](count)
    generator, sphere = np.random.default_rng(1), plummer(count)
    clump = np.minimum(generator.zipf(1.5, count) - 1 + generator.integers(0, 3, count), 199)
    centres, sizes = generator.random((200, 3)), 10 ** generator.uniform(-3.5, -1.5, (200, 1))
    position = centres[clump] + sizes[clump] * sphere.position
    return Bodies(generator.lognormal(0, 1.5, count), position, sphere.velocity)


def ours(kind: str, count: int, opening: float, threads: int = 1) -> Work:
    """A run of no steps, as the study times it."""
    prepared = Simulation(system(kind, count), variant="tree", opening=opening, threads=threads)
    return lambda: prepared.advance(0.0, np.zeros(1, int))


def theirs(kind: str, count: int) -> Work:
    import pytreegrav

    bodies = system(kind, count)
    return lambda: pytreegrav.Accel(bodies.position, bodies.mass, method="tree")


def matching_opening(kind: str, count: int) -> float:
    """The widest at which ours errs no more. The reference is within 1e-4 of the direct sum."""
    bodies = system(kind, count)

    def force(opening: float) -> np.ndarray:
        return simulate(bodies, steps=0, dt=1, variant="tree", opening=opening).acceleration

    def error(found: np.ndarray) -> float:
        misses = ((found - exact) ** 2).sum(axis=1) / (exact**2).sum(axis=1)
        return float(np.sqrt(misses.mean()))

    exact = force(0.25)
    allowed, opening = error(theirs(kind, count)()), 1.1
    while (found := error(force(opening))) > allowed:
        opening = round(opening - 0.025, 3)
    print(f"{kind}, {count:,}: an error of {found:.1e} at {opening}, and theirs {allowed:.1e}")
    return opening


def main() -> None:
    for count in map(int, map(float, sys.argv[1:] or ["1e5", "1e6"])):
        for kind in ("uniform", "plummer", "clumps"):
            given = {"kind": kind, "count": count}
            tree = given | {"opening": matching_opening(kind, count)}
            rivals = [
                Rival("tree", ours, tree),
                Rival("on two threads", ours, tree | {"threads": 2}),
                Rival("a tenth of the bodies", ours, tree | {"count": count // 10}),
                Rival("pytreegrav", theirs, given),
            ]
            race(rivals, turns=3 if count > 3e5 else 7)


if __name__ == "__main__":
    main()
