"""All that is done with a particle-mesh result after the timing: check, metrics and outputs."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from scalesweep import Check, Output, shared_reference
from scalesweep.interface import fits_in_memory
from scalesweep.kernels.particle_mesh import plain
from scalesweep.kernels.particle_mesh.setup import Result, Setup
from scalesweep.kernels.particle_mesh.spectrum import linear_power
from scalesweep.studies._coordinates import COMPONENT, coordinate
from scalesweep.studies._temporaries import temporaries

if TYPE_CHECKING:
    from scalesweep.kernels.particle_mesh.diagnostics import Diagnostics
    from scalesweep.kernels.particle_mesh.halo_search import CompiledRun
    from scalesweep.kernels.particle_mesh.sharded import ShardedSimulation

# Rounding differences grow along orbits in collapsed regions, so these are far above one ulp.
TOLERANCE = {"float32": 1e-3, "float64": 1e-8}
CHECK_BYTES_PER_PARTICLE = 400
"""The result, a one-device run and the plain force, all at once."""
_SAMPLED_CELLS = 4


@dataclass
class Assessment:
    """JAX is imported only on use, so that it is no part of the Numba variant's peak memory."""

    setup: Setup
    compiled: "CompiledRun | None"
    field: Any
    weights: Any
    inputs: list[Any]
    """Which optional inputs are given. Their content is in every reference's key already."""
    converged_steps: int
    platform: str

    def check(self, result: Result) -> Check:
        self._result = result
        tolerance = TOLERANCE[self.setup.dtype]
        if self.setup.integrator == "tsit5":  # Rounding moves the adaptive steps.
            tolerance = max(tolerance, min(self.setup.rtol, 10 * tolerance))
        errors: list[Any]
        if self.reference_fits:
            errors = [*self._against_reference.values(), self._reference["plain_error"]]
            note = ""
        else:
            errors = [self._lost_mass, self._mean_displacement(), *self._sampled_density_errors()]
            note = (
                "A one-device run would not fit in memory: only mass, momentum and sample cells "
                "are checked."
            )
        error = float(np.max(np.abs(errors)))
        if escaped := int(result.escaped):
            note = (
                f"{escaped:,} particles left the halo; it needs {self._halo_needed} cells. {note}"
            )
            return Check(max(error, np.finfo(float).tiny), tolerance=0.0, note=note.strip())
        return Check(error, tolerance=tolerance, note=note)

    def metrics(self, result: Result) -> dict[str, Any]:
        found: dict[str, Any] = {"escaped": int(result.escaped), "halo_needed": self._halo_needed}
        found |= {"halo_used": self._simulation.halo, "lost_mass": self._lost_mass}
        found["trusted_k"] = self.setup.trusted_k
        found |= {
            "accepted_steps": int(result.accepted_steps),
            "rejected_steps": int(result.rejected_steps),
        }
        if self.reference_fits:
            found["field_error"] = self._against_reference["density"]
            found["power_error_one_device"] = self._power_error(self._reference["power"])
        if self.reference_fits and self.converged_steps:
            converged = self._converged()
            found["displacement_error"] = self._distance(
                result.displacement, converged["displacement"]
            )
            found["power_error"] = self._power_error(converged["power"])
        if self.compiled:
            found |= temporaries(self.compiled.program)
        return found

    def outputs(self, result: Result) -> dict[str, Output]:
        import jax

        setup, cells, plane = self.setup, ["x", "y", "z"], ["x", "y"]
        k, power = self._power
        growth = (
            setup.cosmology.growth(np.array(setup.snapshots)).first
            / setup.cosmology.growth(1.0).first
        )
        linear = growth[:, None] ** 2 * linear_power(setup.cosmology, k, setup.spectrum)
        paint, project = jax.jit(self._simulation.paint), self._diagnostics.projection
        density = self._snapshots
        summary = {
            "a": Output(np.array(setup.snapshots), ["snapshot"], coordinate=True),
            "k": Output(k, ["k"], units="h/Mpc"),
            "power": Output(power, ["snapshot", "k"], units="(Mpc/h)^3"),
            "linear_power": Output(linear, ["snapshot", "k"], units="(Mpc/h)^3"),
            "projection": Output(np.stack([project(one) for one in density]), ["snapshot", *plane]),
            "accepted_steps": Output(np.asarray(result.accepted_steps), []),
            "rejected_steps": Output(np.asarray(result.rejected_steps), []),
        }
        for dim, length in zip(cells, setup.mesh, strict=True):
            summary |= coordinate(dim, setup.cell * np.arange(length), "Mpc/h")
        summary |= COMPONENT
        if self.reference_fits:
            summary["reference_projection"] = Output(
                self._reference["density"][-1].mean(axis=-1), plane
            )
        if self.weights is not None:
            summary["unweighted_projection"] = Output(
                project(paint(self._sharded(result.displacement))), plane
            )
        return {name: replace(output, summary=True) for name, output in summary.items()} | {
            "initial_field": Output(result.initial_field, cells),
            "lpt_displacement": Output(
                result.lpt_displacement, [*cells, "component"], units="cells"
            ),
            "lpt_density": Output(
                paint(self._sharded(result.lpt_displacement)), cells, units="particles per cell"
            ),
            "displacement": Output(result.displacement, [*cells, "component"], units="cells"),
            "density": Output(result.density, ["snapshot", *cells], units="particles per cell"),
        }

    @cached_property
    def _simulation(self) -> "ShardedSimulation":
        from scalesweep.kernels.particle_mesh.sharded import ShardedSimulation

        return (
            self.compiled.simulation
            if self.compiled
            else ShardedSimulation(self.setup, pure_xla=True)
        )

    @cached_property
    def _diagnostics(self) -> "Diagnostics":
        from scalesweep.kernels.particle_mesh.diagnostics import Diagnostics

        return Diagnostics(self._simulation)

    @property
    def reference_fits(self) -> bool:
        scale = np.dtype(self.setup.dtype).itemsize / 4
        return fits_in_memory(CHECK_BYTES_PER_PARTICLE * scale * math.prod(self.setup.mesh))

    def _sharded(self, array: Any) -> Any:
        return self._simulation.put(array) if isinstance(array, np.ndarray) else array

    @cached_property
    def _snapshots(self) -> list[Any]:
        return [
            self._sharded(self._result.density[index]) for index in range(len(self.setup.snapshots))
        ]

    def key(self, purpose: str, setup: Setup, *more: Any) -> list[Any]:
        return [purpose, repr(replace(setup, spectrum=None)), self.inputs, *more]

    @cached_property
    def _reference(self) -> dict[str, np.ndarray]:
        return shared_reference(
            self.key("one device", self.setup, self.platform), self._one_device_run
        )

    def _one_device_run(self) -> dict[str, Any]:
        import jax

        from scalesweep.devices.mesh import make_mesh
        from scalesweep.kernels.particle_mesh.halo_search import compile_run

        mesh = make_mesh("1x1", devices=jax.local_devices(backend=self.platform))
        run = compile_run(
            self.setup, mesh, initial_field=self.field, weights=self.weights, pure_xla=True
        )
        result = run()
        force = np.asarray(jax.jit(run.simulation.force)(result.displacement))
        found = jax.tree.map(np.asarray, result)
        errors = [
            _relative(force, plain.force(found.displacement)),
            _relative(
                found.lpt_displacement, plain.lpt_displacement(self.setup, found.initial_field)
            ),
            _relative(
                found.density[-1],
                plain.paint(found.displacement, 1.0 if self.weights is None else self.weights),
            ),
        ]
        return {
            "lpt_displacement": found.lpt_displacement,
            "displacement": found.displacement,
            "density": found.density,
            "power": _power_on_one_device(self.setup, found.density, self.platform),
            "plain_error": np.max(errors),
        }

    def _converged(self) -> dict[str, np.ndarray]:
        """Many BullFrog steps, by the faster variant. Always several times the point's own."""
        steps = max(self.converged_steps, 4 * self.setup.steps, len(self.setup.snapshots))
        setup = replace(self.setup, integrator="bullfrog", steps=steps, rtol=1, atol=1)

        def compute() -> dict[str, Any]:
            from scalesweep.kernels.particle_mesh.threaded import ThreadedSimulation

            result = ThreadedSimulation(setup).run(self.field, self.weights)
            return {
                "displacement": result.displacement,
                "power": _power_on_one_device(setup, result.density, self.platform),
            }

        return shared_reference(self.key("converged", setup), compute)

    @cached_property
    def _halo_needed(self) -> int:
        """A run whose particles escaped went astray, so this comes from one where none did."""
        if not int(self._result.escaped):
            return int(self._result.halo_needed)
        from scalesweep.kernels.particle_mesh.halo_search import compile_run

        mesh = self._simulation.mesh

        def compute() -> dict[str, Any]:
            return {"needed": compile_run(self.setup, mesh, initial_field=self.field)().halo_needed}

        if (
            mesh.is_multi_process
        ):  # All processes must take part, whoever has found it in the cache.
            return int(compute()["needed"])
        return int(
            shared_reference(self.key("halo", self.setup, mesh.devices.shape), compute)["needed"]
        )

    def _distance(self, found: Any, known: np.ndarray) -> float:
        return _relative(self._sharded(found), self._sharded(known))

    @cached_property
    def _against_reference(self) -> dict[str, float]:
        names = ("lpt_displacement", "displacement")
        errors = {
            name: self._distance(getattr(self._result, name), self._reference[name])
            for name in names
        }
        pairs = zip(self._snapshots, self._reference["density"], strict=True)
        return errors | {"density": float(np.max([self._distance(*pair) for pair in pairs]))}

    @cached_property
    def _power(self) -> tuple[np.ndarray, np.ndarray]:
        spectra = [self._diagnostics.power(density) for density in self._snapshots]
        return spectra[0][0], np.stack([power for _, power in spectra])

    def _power_error(self, known: np.ndarray) -> float:
        """The worst shell up to half Nyquist, at the last snapshot."""
        shells = max(1, min(self.setup.mesh) // 4)
        with np.errstate(invalid="ignore", divide="ignore"):
            return float(np.abs(self._power[1][-1, :shells] / known[-1, :shells] - 1).max())

    @cached_property
    def _lost_mass(self) -> float:
        given: Any = 1.0 if self.weights is None else self._sharded(self.weights)
        total = float(given.mean()) if self.weights is not None else 1.0
        return float((given - self._snapshots[-1]).mean()) / (total or 1.0)

    def _mean_displacement(self) -> float:
        """Zero, because the force conserves momentum."""
        displacement = self._sharded(self._result.displacement)
        return float(abs(displacement.mean(axis=(0, 1, 2))).max() / (displacement.std() + 1e-30))

    def _sampled_density_errors(self) -> list[float]:
        """A few cells' density, summed directly over all particles."""
        import jax
        import jax.numpy as jnp

        @jax.jit
        def miss(cell: Any, displacement: Any, weights: Any, density: Any) -> Any:
            share, is_cell = weights, True
            for axis, length in enumerate(self.setup.mesh):
                home = jax.lax.broadcasted_iota(jnp.int32, self.setup.mesh, axis) - cell[axis]
                gap = (home + displacement[..., axis] + length / 2) % length - length / 2
                share, is_cell = share * jnp.maximum(0, 1 - jnp.abs(gap)), is_cell & (home == 0)
            return (jnp.sum(share) - jnp.sum(density * is_cell)) / jnp.maximum(jnp.sum(share), 1)

        weights = 1.0 if self.weights is None else self._sharded(self.weights)
        cells = np.random.default_rng(0).integers(
            self.setup.mesh, size=(_SAMPLED_CELLS, 3), dtype=np.int32
        )
        displacement = self._sharded(self._result.displacement)
        return [float(miss(cell, displacement, weights, self._snapshots[-1])) for cell in cells]


def _relative(found: Any, known: Any) -> float:
    """For host arrays, and for sharded ones, which stay where they are."""
    miss, size = float(((found - known) ** 2).sum()), float((known**2).sum())
    return math.sqrt(miss / (size or 1.0))


def _power_on_one_device(setup: Setup, density: np.ndarray, platform: str) -> np.ndarray:
    import jax

    from scalesweep.devices.mesh import make_mesh
    from scalesweep.kernels.particle_mesh.diagnostics import Diagnostics
    from scalesweep.kernels.particle_mesh.sharded import ShardedSimulation

    simulation = ShardedSimulation(
        setup, make_mesh("1x1", devices=jax.local_devices(backend=platform))
    )
    diagnostics = Diagnostics(simulation)
    return np.stack([diagnostics.power(simulation.put(one))[1] for one in density])
