"""Choosing a variant, and running it with records."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from scalesweep.kernels.gpe.engine import Engine
from scalesweep.kernels.gpe.problem import Problem
from scalesweep.kernels.recording import record_steps

Variant = Literal["numpy", "reikna", "tuned", "vkfft", "jax"]
OPENCL_VARIANTS = ("reikna", "tuned", "vkfft")


@dataclass(frozen=True)
class Evolution:
    psi: np.ndarray
    """The final state."""
    time: np.ndarray
    density: np.ndarray
    norm: np.ndarray
    energy: np.ndarray
    """One entry per record, from the initial state to the final one."""


def make_engine(
    problem: Problem,
    variant: Variant = "tuned",
    device: int | str | None = None,
    platform: str = "cpu",
) -> Engine:
    if len(problem.shape) != 2 or min(problem.shape) < 2:
        raise ValueError(f"the grid has shape {problem.shape}, but needs two lengths of at least 2")
    if variant == "numpy":
        from scalesweep.kernels.gpe.numpy_engine import NumpyEngine

        return NumpyEngine(problem)
    if variant == "jax":
        from scalesweep.kernels.gpe.jax_engine import JaxEngine

        return JaxEngine(problem, platform)
    from scalesweep.devices.opencl import choose_device, is_cpu
    from scalesweep.kernels.gpe.fused_engine import FusedEngine
    from scalesweep.kernels.gpe.grouped_engine import GroupedEngine
    from scalesweep.kernels.gpe.library_engines import ReiknaEngine, VkFftEngine

    chosen = choose_device(device, gpu=platform == "gpu", double=problem.real is np.float64)
    tuned = FusedEngine if is_cpu(chosen) else GroupedEngine
    kind = {"tuned": tuned, "reikna": ReiknaEngine, "vkfft": VkFftEngine}[variant]
    engine: Engine = kind(problem, chosen)
    return engine


def states_at(engine: Engine, initial: np.ndarray, stops: np.ndarray) -> Iterator[np.ndarray]:
    engine.upload(initial)
    for count in np.diff(stops, prepend=0):
        engine.advance(int(count))
        yield engine.download()


def evolution_through(
    problem: Problem, states: Iterable[np.ndarray], stops: np.ndarray
) -> Evolution:
    density, norm, energy = np.empty((len(stops), *problem.shape), problem.real), [], []
    for index, psi in enumerate(states):
        density[index] = np.abs(psi) ** 2
        norm.append(problem.norm(psi))
        energy.append(problem.energy(psi))
    return Evolution(psi, stops * problem.dt, density, np.array(norm), np.array(energy))


def record(
    engine: Engine, initial: np.ndarray, steps: int, record_every: int | None = None
) -> Evolution:
    stops = record_steps(steps, record_every)
    return evolution_through(engine.problem, states_at(engine, initial, stops), stops)


def evolve(
    problem: Problem,
    initial: np.ndarray,
    *,
    steps: int,
    record_every: int | None = None,
    variant: Variant = "tuned",
    device: int | str | None = None,
    platform: str = "cpu",
) -> Evolution:
    return record(make_engine(problem, variant, device, platform), initial, steps, record_every)
