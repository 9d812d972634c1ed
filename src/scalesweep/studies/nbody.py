"""Gravity by direct sums or a tree, checked on its forces and on its first and last steps."""

from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Ge, Le

from scalesweep import Study, Trial
from scalesweep.inputs.tables import read_bodies, read_body_names
from scalesweep.kernels.nbody.bodies import (
    Bodies,
    plummer,
    require_apart,
    uniform,
)
from scalesweep.kernels.nbody.simulation import Simulation, Variant
from scalesweep.kernels.nbody.tree.rules import DEFAULT_OPENING, WIDEST_OPENING
from scalesweep.kernels.recording import record_steps
from scalesweep.studies._nbody_check import MOST_DRIFT, Assessment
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

DEFAULT_STEPS = 10
MOST_FORCE_ERROR = 1e-2
# Per ordered pair, where each is computed once: half of 3 differences, 6 for r², 3 for r⁻³ and 14
# for both bodies' sums.
OPERATIONS_PER_PAIR = 13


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
    assert bodies is not None and softening is not None, "planning fills these in"
    steps, names = step_count(steps, dt, duration, DEFAULT_STEPS), []
    if isinstance(initial, Path):
        system, names = Bodies(*read_bodies(initial)), read_body_names(initial)
    else:
        system = plummer(bodies, seed, G) if initial == "plummer" else uniform(bodies, seed)
    options: dict[str, Any] = {"G": G, "softening": softening, "dtype": dtype, "variant": variant}
    options |= {"threads": threads, "platform": platform}
    options |= {} if opening is None else {"opening": opening}
    simulation, stops = Simulation(system, **options), record_steps(steps, record_every)
    assessment = Assessment(system, names, simulation, options, steps, dt, stops)
    pairs = bodies * (bodies - 1) * steps
    return Trial(
        run=lambda: simulation.advance(dt, stops),
        check=assessment.check,
        outputs=assessment.outputs,
        metrics=assessment.metrics,
        rates={"pairs_per_second": pairs},
        elements=bodies,
        operations=None if variant == "tree" else OPERATIONS_PER_PAIR * pairs,
        bytes_moved=13 * bodies * steps * np.dtype(dtype).itemsize,
        working_set_bytes=10 * bodies * np.dtype(dtype).itemsize,
    )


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
