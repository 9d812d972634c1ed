"""All that is done with an N-body result after the timing: check, metrics and outputs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from scalesweep import Check, Output, shared_reference
from scalesweep.kernels.nbody.bodies import Bodies, plain_acceleration
from scalesweep.kernels.nbody.simulation import Simulation, Trajectory, simulate
from scalesweep.kernels.nbody.tree.rules import DEFAULT_OPENING
from scalesweep.studies._coordinates import COMPONENT, coordinate
from scalesweep.studies._judged import digest_of, judged_once

TOLERANCE = {"float64": 1e-13, "float32": 1e-4}
CHECKED_BODIES = 256
SHOWN_BODIES = 12
MOST_DRIFT = 1e-3
LIGHT = 1e-6
"""Of the largest mass."""

Force = Callable[[np.ndarray], np.ndarray]


@dataclass
class Assessment:
    """Each result is checked. The energy, the metrics and the outputs are those of the first."""

    system: Bodies
    names: list[str]
    simulation: Simulation
    options: dict[str, Any]
    """The keywords with which the simulation was made."""
    steps: int
    dt: float
    stops: np.ndarray
    _first: Trajectory | None = None

    def __post_init__(self) -> None:
        system, options, bodies = self.system, self.options, len(self.system.mass)
        self._G, self._softening = options["G"], options["softening"]
        self._is_a_tree = options["variant"] == "tree"
        sample = np.unique(np.linspace(0, bodies - 1, min(bodies, CHECKED_BODIES)).astype(int))

        def exact(position: np.ndarray) -> np.ndarray:
            return plain_acceleration(system.mass, position, self._G, self._softening, sample)

        def own(position: np.ndarray) -> np.ndarray:
            there = Bodies(system.mass, position, system.velocity)
            return simulate(there, steps=0, dt=self.dt, **options).acceleration[sample]

        self._sample, self._exact = sample, _once_for_each_state(exact)
        self._stepping_force = _once_for_each_state(own) if self._is_a_tree else self._exact

    def check(self, result: Any) -> Check:
        system, sample, options = self.system, self._sample, self.options
        found = self._trajectory(result) if self._first else self._read(result)
        tolerance, at_the_end = TOLERANCE[options["dtype"]], self._exact(found.position[-1])
        error = judged_once(
            [options, self.steps, self.dt],
            [system.mass, system.position, system.velocity, found.position, found.velocity],
            lambda: self._step_error(found),
        )
        force_miss = _miss(found.acceleration[sample], at_the_end)
        if self._is_a_tree:  # Its steps must be as right as ever, while its forces may be rough.
            allowed = tolerance + _tree_tolerance(options.get("opening", DEFAULT_OPENING))
            error, tolerance = error * (allowed / tolerance if error > tolerance else 1), allowed
            if force_miss > allowed:  # Where pulls cancel, the error goes by their own sizes.
                pull = self._G * system.mass
                sizes = _uncancelled(pull, found.position[-1], self._softening, sample)
                force_miss = _miss(found.acceleration[sample], at_the_end, sizes / 10)
        error = float(np.max([error, force_miss]))
        notes = _about_the_energy(self._drift(), system.mass)
        if len(system.mass) > CHECKED_BODIES:
            notes.append(f"Checked on {CHECKED_BODIES} of the bodies.")
        return Check(error, tolerance=tolerance, note=" ".join(notes))

    def metrics(self, result: Any) -> dict[str, float | str]:
        found = self._read(result)
        exact = self._exact(found.position[-1])
        return {
            "momentum_drift": _momentum_drift(self.system.mass, found),
            "energy_drift": self._drift(),
            "force_error": _force_error(found.acceleration[self._sample], exact),
        }

    def outputs(self, result: Any) -> dict[str, Output]:
        found, dims = self._read(result), ["time", "body", "component"]
        labels = dict(COMPONENT)
        if self.names:
            labels |= coordinate("body", self.names, summary=False)
            labels |= coordinate("shown_body", self.names[:SHOWN_BODIES])
        return labels | {
            "time": Output(found.time, ["time"], units="time", summary=True),
            "position": Output(found.position, dims, units="length"),
            "velocity": Output(found.velocity, dims, units="length/time"),
            "mass": Output(self.system.mass, ["body"], units="mass"),
            "energy": Output(self._energy, ["time"], units="mass length²/time²", summary=True),
            "orbit": Output(
                found.position[:, :SHOWN_BODIES],
                ["time", "shown_body", "component"],
                units="length",
                summary=True,
            ),
        }

    def _trajectory(self, result: Any) -> Trajectory:
        return self.simulation.trajectory(result, self.dt, self.stops)

    def _read(self, result: Any) -> Trajectory:
        self._first = self._first or self._trajectory(result)
        return self._first

    @cached_property
    def _energy(self) -> np.ndarray:
        from scalesweep.kernels.nbody.energy import MOST_SUMMED, total_energy

        mass, found = self.system.mass, self._first
        assert found is not None
        physics = self._G, self._softening, self._is_a_tree

        def of(records: slice) -> np.ndarray:
            return total_energy(mass, found.position[records], found.velocity[records], *physics)

        if len(mass) <= MOST_SUMMED:
            return of(slice(None))
        key = ["first energy", digest_of(mass, found.position[0], found.velocity[0]), *physics]
        shared = shared_reference(key, lambda: {"energy": of(slice(1))})
        return np.concatenate([shared["energy"], of(slice(1, None))])

    def _drift(self) -> float:
        """A parabolic orbit has no total energy to compare with, so the kinetic one also counts."""
        mass, found = self.system.mass, self._first
        assert found is not None
        if _has_only_test_particles(mass):
            return _drift_of_test_particles(self._G * mass, found, self._softening)
        kinetic = float(mass @ (self.system.velocity**2).sum(axis=1)) / 2
        scale = max(abs(self._energy[0]), kinetic / 10)
        return float(np.abs(self._energy - self._energy[0]).max() / scale)

    @cached_property
    def _edges(self) -> Trajectory:
        """A replay that stops after the first step and before the last."""
        stops = np.array([0, 1, max(1, self.steps - 1)])
        return self.simulation.trajectory(self.simulation.advance(self.dt, stops), self.dt, stops)

    def _step_error(self, timed: Trajectory) -> float:
        """Orbits are chaotic, so no whole trajectory can be compared: single steps can."""
        sample, dt, force, edges = self._sample, self.dt, self._stepping_force, self._edges

        def of_a_step(start: Trajectory, at: int, end: Trajectory, to: int) -> list[float]:
            x0, x1 = start.position[at], end.position[to]
            kicked = start.velocity[at][sample].astype(np.float64) + dt / 2 * force(x0)
            return [
                _miss(x1[sample], x0[sample] + dt * kicked),
                _miss(end.velocity[to][sample], kicked + dt / 2 * force(x1), kicked),
            ]

        errors = [
            _miss(timed.position[0].astype(np.float64), self.system.position),
            _miss(timed.velocity[0].astype(np.float64), self.system.velocity),
            *of_a_step(timed, 0, edges, 1),
            *of_a_step(edges, 2 if self.steps > 1 else 0, timed, -1),
        ]
        return float(np.max(errors))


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


def _has_only_test_particles(mass: np.ndarray) -> bool:
    """True if at most one body has mass. The total energy then says nothing of the others."""
    return bool(np.count_nonzero(mass) < 2)


def _drift_of_test_particles(pull: np.ndarray, found: Trajectory, softening: float) -> float:
    """Each keeps its energy per unit mass, in the frame of the one body that pulls."""
    centre = int(pull.argmax())
    offset, motion = (
        np.delete(each.astype(np.float64) - each[:, [centre]], centre, axis=1)
        for each in (found.position, found.velocity)
    )
    energy = kinetic = (motion**2).sum(axis=2) / 2
    if pull[centre]:
        energy = kinetic - pull[centre] / np.sqrt((offset**2).sum(axis=2) + softening**2)
    scale = np.maximum(np.abs(energy[0]), kinetic[0] / 10).sum()
    return float(np.abs(energy - energy[0]).sum(axis=1).max() / (scale or 1.0))


def _about_the_energy(drift: float, mass: np.ndarray) -> list[str]:
    notes = []
    if drift > MOST_DRIFT:
        notes.append(
            f"The energy changed by {drift:.2g} times its size, so these orbits are not to be "
            "trusted: use a smaller dt, or more softening."
        )
    if mass.min() <= LIGHT * mass.max() and not _has_only_test_particles(mass):
        notes.append(
            "Very light bodies hardly count in the energy, so it cannot show if dt suits them."
        )
    return notes


def _momentum_drift(mass: np.ndarray, found: Trajectory) -> float:
    """Relative to the sum of the magnitudes, because the total is often zero."""
    velocity = found.velocity.astype(np.float64)
    change = np.linalg.norm(mass @ velocity - mass @ velocity[0], axis=1).max()
    return float(change / ((np.linalg.norm(velocity, axis=2) @ mass).max() or 1.0))
