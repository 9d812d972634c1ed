"""Particle-mesh cosmology, checked against a one-device run whose force is checked in turn."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Ge, Le, Lt, MinLen

from scalesweep import Study, Trial
from scalesweep.devices.layouts import layout_shape
from scalesweep.inputs.arrays import checked_shape, open_array
from scalesweep.inputs.spectra import read_spectrum
from scalesweep.kernels.particle_mesh.cosmology import Cosmology
from scalesweep.kernels.particle_mesh.setup import Integrator, Setup, split_layout
from scalesweep.studies._parameters import (
    Count,
    Natural,
    Platform,
    Positive,
    Precision,
    collapsed,
    expanded,
    lengths_check,
    naming,
    require_jax_for_gpu,
)

Cells = Annotated[int, Ge(4)]
ScaleFactor = Annotated[Positive, Le(1)]
DEFAULT_CELL = 2.0


def prepare(
    mesh: Annotated[Cells | tuple[Cells, ...], lengths_check(3)] | None = None,
    box: Annotated[Positive | tuple[Positive, ...], lengths_check(3)] | None = None,
    layout: str = "1x1",
    halo: Natural | Literal["auto"] = "auto",
    omega_c: Annotated[float, Ge(0)] = 0.25,
    omega_b: Positive = 0.0486,
    h: Positive = 0.6774,
    n_s: float = 0.9667,
    sigma8: Positive | None = None,
    seed: Annotated[Natural, Lt(2**63)] = 0,
    lpt_order: Literal[1, 2] = 2,
    a_start: ScaleFactor = 0.1,
    snapshots: Annotated[tuple[ScaleFactor, ...], MinLen(1)] = (1.0,),
    integrator: Integrator = "bullfrog",
    steps: Count = 16,
    rtol: Positive = 1e-3,
    atol: Positive = 1e-3,
    converged_steps: Natural = 128,
    dtype: Precision = "float32",
    variant: Literal["jax", "xla", "numba"] = "jax",
    initial_field: Path | None = None,
    power_spectrum: Path | None = None,
    weights: Literal["centre"] | Path | None = None,
    threads: int | None = None,
    platform: Platform = "cpu",
    gradient: bool = False,
) -> Trial:
    setup = _setup(locals())
    from scalesweep.studies._particle_mesh_check import Assessment

    field = None if initial_field is None else open_array(initial_field)
    masses = open_array(weights) if isinstance(weights, Path) else weights and _centre(setup.mesh)
    compiled = None
    if variant != "numba":
        from scalesweep.kernels.particle_mesh.halo_search import compile_run

        run = compiled = compile_run(
            setup,
            layout,
            halo,
            initial_field=field,
            weights=masses,
            platform=platform,
            pure_xla=variant == "xla",
        )
    else:
        from scalesweep.kernels.particle_mesh.threaded import ThreadedSimulation

        simulation = ThreadedSimulation(setup, threads)
        field, masses = (
            None if a is None else np.array(a, dtype, order="C") for a in (field, masses)
        )
        run = lambda: simulation.run(field, masses)  # type: ignore[assignment]  # noqa: E731
    inputs = [
        initial_field is not None,
        power_spectrum is not None,
        "file" if isinstance(weights, Path) else weights,
    ]
    assessment = Assessment(setup, compiled, field, masses, inputs, converged_steps, platform)
    particles = math.prod(setup.mesh)
    # A step must read and write each particle's position and velocity, and write and read a mesh.
    traffic = 14 * particles * np.dtype(dtype).itemsize
    fixed_steps = 0 if integrator == "tsit5" else int(setup.step_counts().sum())
    trial = Trial(
        run=run,
        check=assessment.check,
        outputs=assessment.outputs,
        metrics=assessment.metrics,
        elements=particles,
        bytes_moved=traffic * fixed_steps or None,
        working_set_bytes=traffic / 2,
        # Two real FFTs, then painting, gradient, reading and the update.
        operations=particles * (4 * math.log2(particles) + 90) * fixed_steps or None,
        compile_seconds=compiled.compile_seconds if compiled else None,
    )
    if not gradient:
        return trial
    from scalesweep.studies._particle_mesh_gradient import Gradient

    differentiated = Gradient(assessment)
    return Trial(
        run=differentiated.run,
        check=differentiated.check,
        outputs=differentiated.outputs,
        metrics=differentiated.metrics,
        elements=particles,
        compile_seconds=differentiated.compile_seconds,
    )


def _centre(mesh: tuple[int, ...]) -> np.ndarray:
    """Triple weight in the middle half of y and z."""
    y, z = ((n // 4 <= np.arange(n)) & (np.arange(n) < 3 * n // 4) for n in mesh[1:])
    return np.broadcast_to(np.where(y[:, None] & z, 3.0, 1.0), mesh)


def _setup(values: dict[str, Any]) -> Setup:
    mesh, table = expanded(values["mesh"], 3), None
    if values["power_spectrum"]:
        with naming("power_spectrum", values["power_spectrum"]):
            table = read_spectrum(values["power_spectrum"])
    cosmology = Cosmology(
        **{name: values[name] for name in ("omega_c", "omega_b", "h", "n_s", "sigma8")}
    )
    names = (
        "seed",
        "lpt_order",
        "a_start",
        "snapshots",
        "integrator",
        "steps",
        "rtol",
        "atol",
        "dtype",
    )
    setup = Setup(
        mesh=mesh,  # type: ignore[arg-type]
        cell=expanded(values["box"], 3)[0] / mesh[0],
        cosmology=cosmology,
        **{name: values[name] for name in names},
    )
    return replace(setup, spectrum=table)


def _resolve(values: dict[str, Any]) -> dict[str, Any]:
    require_jax_for_gpu(values)
    mesh = values["mesh"] and expanded(values["mesh"], 3)
    for key in ("initial_field", "weights"):
        if isinstance(values[key], Path):
            mesh = checked_shape(
                key, values[key], dimensions=[3], dtype=values["dtype"], shape=mesh
            )
    mesh = mesh or (32, 32, 32)
    if min(mesh) < 4:
        raise ValueError(f"mesh = {list(mesh)}: each length must be at least 4")
    box = expanded(values["box"] or tuple(DEFAULT_CELL * n for n in mesh), 3)
    if not np.allclose(np.divide(box, mesh), box[0] / mesh[0], rtol=1e-6, atol=0):
        fitting = [round(box[0] / mesh[0] * n, 6) for n in mesh]
        raise ValueError(
            f"box = {values['box']}: cells must be cubes. For this mesh use box = {fitting}"
        )
    layout = split_layout(mesh, values["layout"])
    if values["variant"] == "numba" and math.prod(layout_shape(layout)) > 1:
        raise ValueError(
            f"variant = numba runs on one host's threads, not on layout = {layout}. Use "
            "`exclude` or `zip`"
        )
    if values["gradient"] and (values["variant"] == "numba" or values["integrator"] == "tsit5"):
        raise ValueError(
            "gradient = true needs variant = jax or xla, and an integrator with fixed steps, whose "
            "gradient finite differences can check. Use `exclude` or `zip`"
        )
    values = values | {
        "mesh": collapsed(mesh, 3),
        "box": collapsed(box, 3),
        "layout": layout,
        "snapshots": tuple(sorted(set(values["snapshots"]))),
        "sigma8": values["sigma8"] or (None if values["power_spectrum"] else 0.8),
    }
    _setup(values)
    return values


def _memory_bytes(values: dict[str, Any]) -> float:
    mesh, counts = expanded(values["mesh"], 3), layout_shape(values["layout"])
    halo = 0 if values["halo"] == "auto" else values["halo"]
    padded = mesh[2] * math.prod(
        n + 2 * halo * c * (c > 1) for n, c in zip(mesh, counts, strict=False)
    )
    reals = (10 + len(values["snapshots"])) * math.prod(mesh) + 3 * padded
    return float(reals * np.dtype(values["dtype"]).itemsize)


STUDY = Study(
    settings=["halo", "converged_steps"],
    approximations=["integrator", "steps", "rtol", "atol"],
    limits={"displacement_error": 0.005, "power_error": 0.005},
    plain={"variant": "jax", "layout": "1x1", "halo": "auto", "integrator": "tsit5"},
    size="mesh",
    units={
        **dict.fromkeys(("mesh", "halo", "halo_used", "halo_needed"), "cells"),
        "temporary_bytes": "B",
        "box": "Mpc/h",
        "trusted_k": "h/Mpc",
        "escaped": "particles",
        "elements": "particles",
    },
    resolve=_resolve,
    memory_bytes=_memory_bytes,
)
