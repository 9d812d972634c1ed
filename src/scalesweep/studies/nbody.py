"""Gravity by direct sums or a tree, checked on its forces and on its first and last steps."""

import math
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Ge, Le

from scalesweep import Check, Output, Study, Trial, shared_reference
from scalesweep.inputs.tables import read_bodies, read_body_names
from scalesweep.kernels.nbody.bodies import (
    Bodies,
    plain_acceleration,
    plummer,
    require_apart,
    uniform,
)
from scalesweep.kernels.nbody.simulation import Simulation, Trajectory, Variant, simulate
from scalesweep.kernels.nbody.tree.rules import DEFAULT_OPENING, WIDEST_OPENING
from scalesweep.kernels.recording import record_steps
from scalesweep.studies._coordinates import COMPONENT, coordinate
from scalesweep.studies._judged import digest_of, judged_once
from scalesweep.studies._parameters import (
    Count,
    Natural,
    Platform,
    Positive,
    Precision,
    naming,
    record_count,
    require_jax_for_gpu,
    step_count,
)

TOLERANCE = {"float64": 1e-13, "float32": 1e-4}
CHECKED_BODIES = 256
SHOWN_BODIES = 12
DEFAULT_STEPS = 10
MOST_DRIFT, MOST_FORCE_ERROR = 1e-3, 1e-2
LIGHT = 1e-6
"""Of the largest mass."""
# Per ordered pair, where each is computed once: half of 3 differences, 6 for r², 3 for r⁻³ and 14
# for both bodies' sums.
OPERATIONS_PER_PAIR = 13

Force = Callable[[np.ndarray], np.ndarray]


def prepare(
    bodies: Count | None = None,
    steps: Count | None = None,
    dt: Positive = 1e-3,
    record_every: Count | None = None,
    G: Positive = 1.0,
    softening: Annotated[float, Ge(0)] | None = None,
    dtype: Precision = "float64",
    seed: Natural = 0,
    variant: Variant = "tuned",
    initial: Literal["plummer", "uniform"] | Path = "plummer",
    threads: int | None = None,
    platform: Platform = "cpu",
    duration: Positive | None = None,
    opening: Annotated[float, Ge(0), Le(WIDEST_OPENING)] | None = None,
) -> Trial:
    from scalesweep.kernels.nbody.energy import MOST_SUMMED, total_energy

    assert bodies is not None and softening is not None, "planning fills these in"
    steps, names = step_count(steps, dt, duration, DEFAULT_STEPS), []
    if isinstance(initial, Path):
        system, names = Bodies(*read_bodies(initial)), read_body_names(initial)
    else:
        system = plummer(bodies, seed, G) if initial == "plummer" else uniform(bodies, seed)
    options: dict[str, Any] = {"G": G, "softening": softening, "dtype": dtype, "variant": variant}
    options |= {"threads": threads, "platform": platform}
    options |= {} if opening is None else {"opening": opening}
    simulation, is_a_tree = Simulation(system, **options), variant == "tree"
    sample = np.unique(np.linspace(0, bodies - 1, min(bodies, CHECKED_BODIES)).astype(int))
    stops = record_steps(steps, record_every)
    last: list[Trajectory] = []

    def read(result: Any) -> Trajectory:
        if not last:
            last.append(simulation.trajectory(result, dt, stops))
        return last[0]

    @cache
    def energy() -> np.ndarray:
        def of(records: slice) -> np.ndarray:
            states = last[0].position[records], last[0].velocity[records]
            return total_energy(system.mass, *states, G, softening, is_a_tree)

        if bodies <= MOST_SUMMED:
            return of(slice(None))
        first = digest_of(system.mass, last[0].position[0], last[0].velocity[0])
        key = ["first energy", first, G, softening, is_a_tree]
        shared = shared_reference(key, lambda: {"energy": of(slice(1))})
        return np.concatenate([shared["energy"], of(slice(1, None))])

    def drift() -> float:
        return _drift(energy(), kinetic=float(system.mass @ (system.velocity**2).sum(axis=1)) / 2)

    @_once_for_each_state
    def exact(position: np.ndarray) -> np.ndarray:
        return plain_acceleration(system.mass, position, G, softening, sample)

    @_once_for_each_state
    def own(position: np.ndarray) -> np.ndarray:
        there = Bodies(system.mass, position, system.velocity)
        return simulate(there, steps=0, dt=dt, **options).acceleration[sample]

    @cache
    def edges() -> Trajectory:
        replay = np.array([0, 1, max(1, steps - 1)])
        return simulation.trajectory(simulation.advance(dt, replay), dt, replay)

    def check(result: Any) -> Check:
        found = simulation.trajectory(result, dt, stops) if last else read(result)
        tolerance, at_the_end = TOLERANCE[dtype], exact(found.position[-1])
        force = own if is_a_tree else exact
        error = judged_once(
            [options, steps, dt],
            [system.mass, system.position, system.velocity, found.position, found.velocity],
            lambda: _step_error(system, found, edges(), steps, dt, sample, force),
        )
        force_miss = _miss(found.acceleration[sample], at_the_end)
        if is_a_tree:  # Its steps must be as right as ever, while its forces may be rough.
            allowed = tolerance + _tree_tolerance(options.get("opening", DEFAULT_OPENING))
            error, tolerance = error * (allowed / tolerance if error > tolerance else 1), allowed
            if force_miss > allowed:  # Where pulls cancel, the error goes by their own sizes.
                sizes = _uncancelled(G * system.mass, found.position[-1], softening, sample)
                force_miss = _miss(found.acceleration[sample], at_the_end, sizes / 10)
        error = float(np.max([error, force_miss]))
        notes = _about_the_energy(drift(), system.mass)
        if bodies > CHECKED_BODIES:
            notes.append(f"Checked on {CHECKED_BODIES} of the bodies.")
        return Check(error, tolerance=tolerance, note=" ".join(notes))

    def metrics(result: Any) -> dict[str, float | str]:
        found = read(result)
        return {
            "momentum_drift": _momentum_drift(system.mass, found),
            "energy_drift": drift(),
            "force_error": _force_error(found.acceleration[sample], exact(found.position[-1])),
        }

    def outputs(result: Any) -> dict[str, Output]:
        found, dims = read(result), ["time", "body", "component"]
        labels = dict(COMPONENT)
        if names:
            labels |= coordinate("body", names, summary=False)
            labels |= coordinate("shown_body", names[:SHOWN_BODIES])
        return labels | {
            "time": Output(found.time, ["time"], units="time", summary=True),
            "position": Output(found.position, dims, units="length"),
            "velocity": Output(found.velocity, dims, units="length/time"),
            "mass": Output(system.mass, ["body"], units="mass"),
            "energy": Output(energy(), ["time"], units="mass length²/time²", summary=True),
            "orbit": Output(
                found.position[:, :SHOWN_BODIES],
                ["time", "shown_body", "component"],
                units="length",
                summary=True,
            ),
        }

    pairs = bodies * (bodies - 1) * steps
    return Trial(
        run=lambda: simulation.advance(dt, stops),
        check=check,
        outputs=outputs,
        metrics=metrics,
        rates={"pairs_per_second": pairs},
        elements=bodies,
        operations=None if is_a_tree else OPERATIONS_PER_PAIR * pairs,
        bytes_moved=13 * bodies * steps * np.dtype(dtype).itemsize,
        working_set_bytes=10 * bodies * np.dtype(dtype).itemsize,
    )


def _once_for_each_state(force: Force) -> Force:
    known: dict[str, np.ndarray] = {}

    def remembered(position: np.ndarray) -> np.ndarray:
        if (key := digest_of(position)) not in known:
            known[key] = force(position)
        return known[key]

    return remembered


def _miss(found: np.ndarray, known: np.ndarray, *scales: np.ndarray) -> float:
    size = max(np.linalg.norm(values) for values in (known, *scales))
    return float(np.linalg.norm(found - known) / (size or 1.0))


def _step_error(
    system: Bodies,
    timed: Trajectory,
    edges: Trajectory,
    steps: int,
    dt: float,
    sample: np.ndarray,
    force: Force,
) -> float:
    """Orbits are chaotic, so no whole trajectory can be compared: single steps can."""

    def step_errors(x0: np.ndarray, v0: np.ndarray, x1: np.ndarray, v1: np.ndarray) -> list[float]:
        kicked = v0[sample].astype(np.float64) + dt / 2 * force(x0)
        return [
            _miss(x1[sample], x0[sample] + dt * kicked),
            _miss(v1[sample], kicked + dt / 2 * force(x1), kicked),
        ]

    before = 2 if steps > 1 else 0
    errors = [
        _miss(timed.position[0].astype(np.float64), system.position),
        _miss(timed.velocity[0].astype(np.float64), system.velocity),
        *step_errors(timed.position[0], timed.velocity[0], edges.position[1], edges.velocity[1]),
        *step_errors(
            edges.position[before], edges.velocity[before], timed.position[-1], timed.velocity[-1]
        ),
    ]
    return float(np.max(errors))


def _uncancelled(
    pull: np.ndarray, position: np.ndarray, softening: float, sample: np.ndarray
) -> np.ndarray:
    """For each of the sample, the sum of the sizes of the accelerations that act on it."""
    sizes = []
    for body in sample:
        squared = ((position - position[body]) ** 2).sum(axis=1, dtype=np.float64)
        sizes.append(
            pull @ (np.sqrt(squared) / np.where(squared, squared + softening**2, 1) ** 1.5)
        )
    return np.array(sizes)


def _tree_tolerance(opening: float) -> float:
    """The first term that is left out is the octupole, and the sums are in float32."""
    return 3e-6 + 0.03 * opening**3 * max(1, opening) ** 5


def _force_error(found: np.ndarray, exact: np.ndarray) -> float:
    """The rms of each body's relative error. A body on which the forces cancel has none."""
    sizes = np.linalg.norm(exact, axis=1)
    counts = sizes > 1e-12 * np.median(sizes)
    errors = np.linalg.norm(found - exact, axis=1)[counts] / sizes[counts]
    return float(np.sqrt(np.mean(errors**2))) if counts.any() else 0.0


def _drift(energy: np.ndarray, kinetic: float) -> float:
    """A parabolic orbit has no total energy to compare with. Massless bodies have none at all."""
    scale = max(abs(energy[0]), kinetic / 10)
    return float(np.abs(energy - energy[0]).max() / scale) if scale else math.nan


def _about_the_energy(drift: float, mass: np.ndarray) -> list[str]:
    notes = []
    if drift > MOST_DRIFT:
        notes.append(
            f"The energy changed by {drift:.2g} times its size, so these orbits are not to be "
            "trusted: use a smaller dt, or more softening."
        )
    if mass.min() <= LIGHT * mass.max():
        notes.append(
            "Very light bodies hardly count in the energy, so it cannot show if dt suits them."
        )
    return notes


def _momentum_drift(mass: np.ndarray, found: Trajectory) -> float:
    """Relative to the sum of the magnitudes, because the total is often zero."""
    velocity = found.velocity.astype(np.float64)
    change = np.linalg.norm(mass @ velocity - mass @ velocity[0], axis=1).max()
    return float(change / ((np.linalg.norm(velocity, axis=2) @ mass).max() or 1.0))


def _resolve(values: dict[str, Any]) -> dict[str, Any]:
    require_jax_for_gpu(values)
    from_file = isinstance(values["initial"], Path)
    softening = values["softening"]
    if softening is None:
        softening = 0.0 if from_file else 0.01
    count = values["bodies"] or 1024
    if from_file:
        with naming("initial", values["initial"]):
            system = Bodies(*read_bodies(values["initial"]))
            require_apart(system.position, softening)
            count = len(system.mass)
            if values["bodies"] not in (None, count):
                raise ValueError(f"holds {count} bodies, but bodies = {values['bodies']}")
    steps = step_count(values["steps"], values["dt"], values["duration"], DEFAULT_STEPS)
    if values["duration"] is None:  # Or else the steps follow dt, and would split its contest.
        values = values | {"steps": steps}
    opening = DEFAULT_OPENING if values["opening"] is None else values["opening"]
    opening = opening if values["variant"] == "tree" else None
    return values | {"bodies": count, "softening": softening, "opening": opening}


def _memory_bytes(values: dict[str, Any]) -> float:
    steps = step_count(values["steps"], values["dt"], values["duration"], DEFAULT_STEPS)
    records = record_count(values | {"steps": steps})
    return float((6 * records + 17) * values["bodies"] * np.dtype(values["dtype"]).itemsize)


STUDY = Study(
    approximations=["dt", "opening"],
    limits={"energy_drift": MOST_DRIFT, "force_error": MOST_FORCE_ERROR},
    plain={"variant": "pow"},
    size="bodies",
    units={
        "elements": "bodies",
        "pairs_per_second": "1/s",
        "dt": "time",
        "duration": "time",
        "softening": "length",
    },
    resolve=_resolve,
    memory_bytes=_memory_bytes,
)
