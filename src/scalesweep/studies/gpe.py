"""Split-step Gross-Pitaevskii, checked against NumPy and timed by three clocks."""

import importlib.util
import math
import time
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Ge, Len
from pydantic import AfterValidator

from scalesweep import Check, Output, Skip, Study, Trial, shared_reference
from scalesweep.devices.opencl import describe, is_cpu
from scalesweep.inputs.arrays import checked_shape, open_array
from scalesweep.kernels.gpe import problem as fields
from scalesweep.kernels.gpe.clocks import Clocks, read_clocks
from scalesweep.kernels.gpe.engine import Engine
from scalesweep.kernels.gpe.evolution import (
    OPENCL_VARIANTS,
    Evolution,
    Variant,
    evolution_through,
    make_engine,
    states_at,
)
from scalesweep.kernels.gpe.problem import Problem, reference_steps
from scalesweep.kernels.recording import record_steps
from scalesweep.studies._coordinates import coordinate
from scalesweep.studies._judged import judged_once
from scalesweep.studies._parameters import (
    Count,
    Natural,
    Platform,
    Positive,
    record_count,
    step_count,
)

TOLERANCE = {"complex128": 1e-10, "complex64": 1e-3}
MOST_DRIFT = 1e-2
"""The default step changes the energy by 0.6% beside the sharp wall of the box."""
DEFAULT_STEPS = 100
CHECKED_STEPS = 100
CLOCKED_STEPS, STEPS_FOR_A_MEDIAN = 500, 9
Shape = Annotated[
    tuple[Annotated[int, Ge(2)], ...], Len(1, 2), AfterValidator(lambda given: (given * 2)[:2])
]


def prepare(
    shape: Shape | None = None,
    dx: Positive = 0.4,
    dt: Positive | None = None,
    steps: Count | None = None,
    g: float = 1.0,
    dtype: Literal["complex128", "complex64"] = "complex128",
    splitting: Literal["lie", "strang"] = "lie",
    potential: Literal["box", "harmonic", "zero"] | Path = "box",
    trap_frequency: Positive = 1.0,
    initial: Literal["box", "vortex_pair"] | Path = "box",
    imaginary_time: bool = False,
    record_every: Count | None = None,
    variant: Variant = "tuned",
    device: Natural | str | None = None,
    platform: Platform = "cpu",
    norm: Positive | None = None,
    duration: Positive | None = None,
) -> Trial:
    assert shape is not None and dt is not None, "planning fills these in"
    steps = step_count(steps, dt, duration, DEFAULT_STEPS)
    built_in = {
        "box": lambda: fields.box_potential(shape),
        "harmonic": lambda: fields.harmonic_potential(shape, dx, trap_frequency),
        "zero": lambda: np.zeros(shape),
    }
    values = (
        np.array(open_array(potential), float)
        if isinstance(potential, Path)
        else built_in[potential]()
    )
    problem = Problem(
        potential=values,
        dx=dx,
        dt=dt,
        g=g,
        splitting=splitting,
        imaginary_time=imaginary_time,
        dtype=dtype,
    )
    if isinstance(initial, Path):
        start = np.array(open_array(initial), dtype, order="C")
    else:
        start = (
            fields.inside_rim(shape) if initial == "box" else fields.vortex_pair(shape, dx)
        ).astype(dtype)
    if norm is not None:
        start *= math.sqrt(norm / problem.norm(start))
    engine, compile_seconds = _compiled_engine(problem, start, variant, device, platform)
    opencl_device = getattr(engine, "device", None)
    on_host = opencl_device is None or is_cpu(opencl_device)
    if platform == "cpu" and device is None and not on_host:
        raise Skip(
            f"The only working OpenCL device is {describe(opencl_device)}, which is no CPU. "
            "Set `platform: gpu`, or name it as `device`."
        )
    sources = ["file" if isinstance(source, Path) else source for source in (potential, initial)]
    key = [shape, dx, dt, steps, g, dtype, splitting, trap_frequency, imaginary_time, sources, norm]
    final: list[np.ndarray] = []

    def check(_: None) -> Check:
        psi = engine.download()
        final[:] = final or [psi]
        return _check(engine, start, psi, steps, key)

    @cache
    def clocks_of(count: int) -> Clocks:
        return read_clocks(engine, start, count)

    def outputs(_: None) -> dict[str, Output]:
        stops = record_steps(steps, record_every)
        states = [start, final[0]] if len(stops) == 2 else states_at(engine, start, stops)
        clocks = clocks_of(min(steps, CLOCKED_STEPS if engine.has_a_queue else STEPS_FOR_A_MEDIAN))
        recorded = evolution_through(problem, states, stops)
        return _outputs(final[0], recorded, clocks) | _coordinates(problem)

    def metrics(_: None) -> dict[str, Any]:
        clocks = clocks_of(min(steps, STEPS_FOR_A_MEDIAN))
        found = _metrics(problem, start, final[0], clocks)
        if opencl_device is not None:
            found["opencl_device"] = describe(opencl_device)
        if variant == "tuned":
            found["device_bytes"] = engine.device_bytes  # type: ignore[attr-defined]
        return found

    cells = math.prod(shape)
    return Trial(
        run=lambda: engine.advance(steps),
        reset=lambda: engine.upload(start),
        wait=lambda _: engine.finish(),
        check=check,
        metrics=metrics,
        outputs=outputs,
        rates={"steps_per_second": steps},
        elements=cells,
        # Two passes that each read and write ψ, and one read of the potential.
        bytes_moved=4.5 * start.nbytes * steps if on_host else None,
        working_set_bytes=1.5 * start.nbytes,
        # Two FFTs at the split-radix count, three complex products and the density.
        operations=cells * (8 * math.log2(cells) + 10) * steps if on_host else None,
        compile_seconds=compile_seconds,
        # By the name that CUDA gives it too, so that it gets its ceilings.
        device=opencl_device.name.strip() if opencl_device and not on_host else None,
    )


def _compiled_engine(
    problem: Problem, start: np.ndarray, variant: Variant, device: Any, platform: str
) -> tuple[Engine, float]:
    if variant == "vkfft" and importlib.util.find_spec("pyvkfft") is None:
        raise Skip(
            "pyvkfft is not installed. Install the `vkfft` extra, which needs OpenCL headers."
        )
    started = time.perf_counter()
    engine = make_engine(problem, variant, device, platform)
    built, steps = time.perf_counter() - started, []
    engine.upload(start)
    for _ in range(2):  # Drivers finish compiling at a kernel's first launch.
        started = time.perf_counter()
        engine.advance(1)
        engine.finish()
        steps.append(time.perf_counter() - started)
    return engine, 0.0 if variant == "numpy" else built + max(0.0, steps[0] - steps[1])


def _check(engine: Engine, start: np.ndarray, final: np.ndarray, steps: int, key: Any) -> Check:
    """A long run is chaotic, so NumPy joins it for its last steps only."""
    problem, tolerance = engine.problem, TOLERANCE[engine.problem.dtype]

    def miss(expected: np.ndarray) -> float:
        return float(np.linalg.norm(final - expected) / np.linalg.norm(expected))

    def of_the_last_steps() -> float:
        engine.upload(start)
        engine.advance(steps - CHECKED_STEPS)
        drift = abs(problem.norm(final) / problem.norm(start) - 1) * CHECKED_STEPS / steps
        expected = reference_steps(problem, engine.download(), CHECKED_STEPS)
        return float(np.max([miss(expected), drift]))

    if steps <= CHECKED_STEPS:
        known = shared_reference(key, lambda: {"psi": reference_steps(problem, start, steps)})
        return Check(miss(known["psi"]), tolerance=tolerance)
    error = judged_once([key, type(engine).__name__], [final], of_the_last_steps)
    note = f"Checked on the last {CHECKED_STEPS} steps, and on the norm."
    return Check(error, tolerance=tolerance, note=note)


def _metrics(
    problem: Problem, start: np.ndarray, final: np.ndarray, clocks: Clocks
) -> dict[str, Any]:
    before, after = problem.energy(start), problem.energy(final)
    # In imaginary time the energy is meant to fall.
    drift = max(after - before, 0.0) if problem.imaginary_time else abs(after - before)
    return {
        "norm_drift": abs(problem.norm(final) / problem.norm(start) - 1),
        "final_energy": after,
        "chemical_potential": problem.chemical_potential(final),
        "energy_drift": drift / (abs(before) or 1.0),
        "step_enqueue_seconds": np.median(clocks.enqueue),
        "step_finish_seconds": np.median(clocks.finished),
        "step_device_seconds": np.median(sum(clocks.kernels.values())) if clocks.kernels else None,
        "upload_seconds": clocks.upload,
        "readback_seconds": clocks.readback,
    }


def _preview_stride(shape: tuple[int, ...]) -> int:
    return -(-max(shape) // 256)


def _coordinates(problem: Problem) -> dict[str, Output]:
    found: dict[str, Output] = {}
    stride = _preview_stride(problem.shape)
    for dim, places in zip("yx", fields.coordinates(problem.shape, problem.dx), strict=True):
        found |= coordinate(dim, places.ravel(), "length", summary=False)
        found |= coordinate(f"preview_{dim}", places.ravel()[::stride], "length")
    return found


def _outputs(final: np.ndarray, found: Evolution, clocks: Clocks) -> dict[str, Output]:
    stride = _preview_stride(final.shape)
    series = {"enqueue_seconds": clocks.enqueue, "finish_seconds": clocks.finished}
    series |= {f"device_seconds_{name}": values for name, values in clocks.kernels.items()}
    return {
        "psi": Output(final, ["y", "x"]),
        "psi_preview": Output(final[::stride, ::stride], ["preview_y", "preview_x"], summary=True),
        "density": Output(found.density, ["time", "y", "x"]),
        **{
            name: Output(getattr(found, name), ["time"], summary=True)
            for name in ("time", "norm", "energy")
        },
        **{
            name: Output(values, ["step"], units="s", summary=True, timing=True)
            for name, values in series.items()
        },
    }


def _resolve(values: dict[str, Any]) -> dict[str, Any]:
    shape, real = values["shape"], np.finfo(values["dtype"]).dtype.name
    for key, dtype in (("potential", real), ("initial", values["dtype"])):
        if isinstance(values[key], Path):
            shape = checked_shape(key, values[key], dimensions=[2], dtype=dtype, shape=shape)
    shape = shape or (128, 128)
    if isinstance(values["initial"], Path):
        if min(shape) < 2 or not np.any(open_array(values["initial"])):
            raise ValueError(
                f"initial = {values['initial']}: needs two rows and columns, not all zero"
            )
    elif min(shape) <= 2 * fields.RIM:
        raise ValueError(
            f"shape = {list(shape)} leaves nothing inside the rim: lengths start at "
            f"{2 * fields.RIM + 1}"
        )
    if (values["platform"], values["variant"]) == ("gpu", "numpy"):
        raise ValueError(
            "variant = numpy cannot run on platform = gpu. Zip the two, or use `exclude`"
        )
    # Rounded, so that typing the default gives the same point.
    dt = values["dt"] or float(f"{0.1 * values['dx'] ** 2:.14g}")
    steps = step_count(values["steps"], dt, values["duration"], DEFAULT_STEPS)
    # With a duration the steps follow dt, and would split its contest.
    return values | {"shape": shape, "dt": dt, "steps": None if values["duration"] else steps}


def _memory_bytes(values: dict[str, Any]) -> float:
    steps = step_count(values["steps"], values["dt"], values["duration"], DEFAULT_STEPS)
    records = record_count(values | {"steps": steps})
    return float(
        (4 + records / 2) * math.prod(values["shape"]) * np.dtype(values["dtype"]).itemsize
    )


STUDY = Study(
    settings=["device"],
    approximations=["dt"],
    limits={"energy_drift": MOST_DRIFT},
    plain={"variant": "numpy"},
    size="shape",
    units={"elements": "cells", "shape": "cells", "steps_per_second": "1/s", "device_bytes": "B"},
    resolve=_resolve,
    memory_bytes=_memory_bytes,
    needs_opencl=lambda values: values["variant"] in OPENCL_VARIANTS,
)
