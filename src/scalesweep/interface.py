"""What a study gives to scalesweep. docs/own-kernels.md is the guide."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any

REFERENCE_FOLDER_VARIABLE = "SCALESWEEP_REFERENCES"
MEMORY_LIMIT_VARIABLE = "SCALESWEEP_MEMORY_LIMIT"


class Skip(Exception):
    """Raise from `prepare` when this machine cannot run the point. Say what would help."""


@dataclass(frozen=True)
class Check:
    """The verdict of a study's own check."""

    error: float
    _: KW_ONLY
    tolerance: float | None = None
    """The default for this point. A sweep's `tolerance` replaces it."""
    note: str = ""


@dataclass(frozen=True)
class Output:
    """An array to store, with named dimensions."""

    data: Any
    dims: Sequence[str]
    _: KW_ONLY
    units: str = ""
    summary: bool = False
    """Small enough to keep under `outputs: summary`."""
    timing: bool = False
    """Differs from run to run, so `scalesweep compare` leaves it out."""
    shape: Sequence[int] | None = None
    """The part to keep of an array that was padded at the end of its axes."""
    coordinate: bool = False
    """Labels its dimensions, with numbers, dates or text."""
    attributes: Mapping[str, Any] | None = None
    """Stored with the array, as JSON."""


@dataclass(frozen=True)
class Trial:
    """One prepared point. Only `run` and the wait for its result are timed."""

    run: Callable[[], Any]
    expected: Callable[[], Any] | None = None
    """Called once, before the first run."""
    _: KW_ONLY
    check: Callable[[Any], Check | float | bool | None] | None = None
    """Replaces `expected`: from the last result to its error, or True or False. It may assert."""
    reset: Callable[[], Any] | None = None
    """Called before every run, outside the timed region."""
    wait: Callable[[Any], Any] | None = None
    """Blocks until a result is finished. JAX, PyOpenCL, CuPy and PyTorch results need none."""
    seconds: Callable[[Any], float] | None = None
    """From a result to the kernel's own time for that call, which then replaces the wall clock."""
    outputs: Callable[[Any], Mapping[str, Any]] | None = None
    """Arrays or `Output`s to store. The default is the result itself."""
    metrics: Callable[[Any], Mapping[str, float | str]] | None = None
    rates: Mapping[str, float] = field(default_factory=dict)
    """Amounts per run. Each becomes a column, divided by `seconds`."""
    elements: int | None = None
    """The problem's size as one count, for scaling laws."""
    bytes_moved: float | None = None
    """The least that one run must read plus write."""
    working_set_bytes: float | None = None
    """The memory that this traffic goes to. It selects the cache level of the ceiling."""
    operations: float | None = None
    """The least number of floating-point operations in one run."""
    compile_seconds: float | None = None
    """Time spent compiling. The default is what JAX, Numba and PyOpenCL report."""
    device: str | None = None
    """The name of the device, where it is neither the host nor JAX's."""


@dataclass(frozen=True, kw_only=True)
class Study:
    """Optional facts about a study, given as `STUDY = Study(...)` beside `prepare`."""

    settings: Sequence[str] = ()
    """Parameters that say how a problem is run, beyond the usual five."""
    plain: Mapping[str, Any] = field(default_factory=dict)
    """The setting that gains are measured against."""
    size: str | None = None
    """The parameter that sets the problem's size."""
    approximations: Sequence[str] = ()
    """Settings that trade accuracy for time."""
    limits: Mapping[str, float] = field(default_factory=dict)
    """Metrics and their bounds, which a point must meet where `approximations` are swept."""
    units: Mapping[str, str] = field(default_factory=dict)
    resolve: Callable[[dict[str, Any]], dict[str, Any]] | None = None
    """Called at planning: fills in derived parameters, and raises ValueError for bad ones."""
    memory_bytes: Callable[[dict[str, Any]], float] | None = None
    """A lower bound, so that a point which cannot fit is told so before it allocates."""
    needs_opencl: Callable[[dict[str, Any]], bool] | None = None
    """The default is true for a study that imports PyOpenCL."""


def memory_limit_bytes() -> float:
    """This process's share of the point's limit."""
    return float(os.environ.get(MEMORY_LIMIT_VARIABLE, "inf"))


refused_bytes: list[float] = []


def fits_in_memory(count: float) -> bool:
    """A no is recorded, so that the point is measured again once its limit is raised."""
    fits = count < memory_limit_bytes()
    if not fits:
        refused_bytes.append(count)
    return fits


def _as_json(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else os.fspath(value)


def shared_reference(key: Any, compute: Callable[[], Mapping[str, Any]]) -> dict[str, Any]:
    """Arrays that are computed once for all points with the same `key`, source and input files."""
    # Imported here, because every round pays for what this module imports.
    import hashlib
    import json
    import uuid
    import zipfile

    import numpy as np

    folder = os.environ.get(REFERENCE_FOLDER_VARIABLE)
    if folder is None:
        return {name: np.asarray(value) for name, value in compute().items()}
    digest = hashlib.sha256(json.dumps(key, sort_keys=True, default=_as_json).encode())
    path = Path(folder) / f"{digest.hexdigest()[:24]}.npz"
    with (
        suppress(FileNotFoundError, EOFError, ValueError, zipfile.BadZipFile),
        np.load(path) as kept,
    ):
        return dict(kept)
    arrays: dict[str, Any] = {name: np.asarray(value) for name, value in compute().items()}
    partial = path.with_name(f"{uuid.uuid4().hex}.npz")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(partial, **arrays)
        partial.replace(path)
    except OSError:  # Only a cache: a full disk must not become the kernel's failure.
        with suppress(OSError):
            partial.unlink()
    return arrays
