"""Comparing a result with its expected value, and choosing what to store of it."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from scalesweep.interface import Check, Output, Trial
from scalesweep.measure.waiting import leaves, to_host

_TOLERANCE_BY_BITS = {16: 1e-2, 32: 1e-4, 64: 1e-9}
_BLOCK = 1 << 20
_NOT_IN_ZARR = {np.longdouble: np.float64, np.clongdouble: np.complex128}


def _numeric(leaf: Any) -> Any:
    """The leaf as an array, or None if it holds no numbers. Spread arrays stay on their devices."""
    if not getattr(leaf, "is_fully_addressable", True):
        return leaf
    array = np.asarray(to_host(leaf))
    if array.dtype.name == "bfloat16":
        return array.astype(np.float32)
    return array if array.dtype.kind in "biufc" else None


def _blocks(array: Any) -> Iterator[tuple[Any, np.ndarray]]:
    """The parts of an array that this process holds."""
    if isinstance(array, np.ndarray):
        yield ..., array
    else:
        yield from ((shard.index, np.asarray(shard.data)) for shard in array.addressable_shards)


def relative_error(result: Any, expected: Any) -> float:
    """Relative L2 error, or the absolute one where all of `expected` is zero."""
    result, expected = np.ravel(result), np.ravel(expected)
    miss = size = 0.0
    for start in range(0, result.size, _BLOCK):
        found, known = (array[start : start + _BLOCK] for array in (result, expected))
        known = known.astype(np.result_type(known, np.float64))
        miss, size = math.hypot(miss, _norm(found - known)), math.hypot(size, _norm(known))
    return miss / size if size else miss


def _norm(values: np.ndarray) -> float:
    """Scaled first, so that 1e200 does not overflow and 1e-200 does not vanish."""
    scale = float(np.abs(values).max())
    return scale * float(np.linalg.norm(values / scale)) if 0 < scale < math.inf else scale


def _parts(value: Any) -> dict[Any, Any]:
    return {path: leaf if (a := _numeric(leaf)) is None else a for path, leaf in leaves(value)}


def _compare(result: Any, expected: Any) -> Check:
    """The worst error among the parts of a nested result."""
    found, known = _parts(result), _parts(expected)
    if found.keys() != known.keys() and () in found.keys() | known.keys():
        with suppress(ValueError):  # Nested lists beside an array.
            found, known = ({(): np.asarray(to_host(value))} for value in (result, expected))
    if found.keys() != known.keys():
        return Check(math.inf, note="The result and the expected value have different parts.")
    errors = [0.0]
    for path, part in found.items():
        if np.shape(part) != np.shape(known[path]):
            shapes = f"{np.shape(part)}, and the expected value {np.shape(known[path])}"
            return Check(math.inf, note=f"The result has shape {shapes}.")
        if _numeric(part) is None or _numeric(known[path]) is None:
            errors.append(0.0 if np.all(part == known[path]) else math.inf)
        else:
            errors += [relative_error(block, known[path][at]) for at, block in _blocks(part)]
    return Check(float(np.max(errors)))


def _arrays(result: Any) -> dict[tuple[str, ...], Any]:
    return {path: a for path, leaf in leaves(result) if (a := _numeric(leaf)) is not None}


def _default_tolerance(result: Any, dtype: Any) -> float:
    """By the precision that was asked for, so that a silent fall to float32 fails."""
    asked = dtype in ("float16", "float32", "float64", "complex64", "complex128")
    kinds = [np.dtype(dtype)] if asked else [array.dtype for array in _arrays(result).values()]
    bits = min([np.finfo(kind).bits for kind in kinds if kind.kind in "fc"] + [64])
    return _TOLERANCE_BY_BITS[bits]


def check(trial: Trial, result: Any, dtype: Any) -> Check | None:
    """None if the study offers no check and the result is at least free of NaN."""
    if trial.check is not None:
        verdict = trial.check(result)
        verdict = verdict if isinstance(verdict, Check) else Check(float(verdict))
    elif trial.expected is not None:
        verdict = _compare(result, trial.expected())
    elif any(np.isnan(b).any() for array in _arrays(result).values() for _, b in _blocks(array)):
        verdict = Check(math.nan)
    else:
        return None
    tolerance = (
        _default_tolerance(result, dtype) if verdict.tolerance is None else verdict.tolerance
    )
    return replace(verdict, error=abs(float(verdict.error)), tolerance=float(tolerance))


def outputs_to_store(trial: Trial, result: Any, level: str) -> dict[str, Output]:
    if level == "none":
        return {}
    if trial.outputs is not None:
        given = dict(trial.outputs(result))
    else:
        given = {"_".join(("result", *path)): array for path, array in _arrays(result).items()}
    stored: dict[str, Output] = {}
    lengths: dict[str, int] = {"sample": -1}
    for given_name, output in given.items():
        name = re.sub(r"\W", "_", given_name)
        if not isinstance(output, Output):
            dims = [f"{name}_axis{axis}" for axis in range(np.ndim(to_host(output)))]
            output = Output(output, dims, summary=not dims)
        if level == "all" or output.summary:
            if name in stored or name.startswith("sample_"):
                raise ValueError(f"the output name '{given_name}' is taken")
            stored[name] = _storable(name, output, lengths)
    return stored


def _storable(name: str, output: Output, lengths: dict[str, int]) -> Output:
    """Refuses here what would give a store that does not open."""
    data = _numeric(output.data)
    if data is None or data.ndim != len(output.dims):
        raise ValueError(f"output '{name}' must be a numeric array with one name per dimension")
    if data.dtype.type in _NOT_IN_ZARR:
        data = data.astype(_NOT_IN_ZARR[data.dtype.type])
    for dim, length in zip(output.dims, output.shape or data.shape, strict=True):
        if lengths.setdefault(dim, length) != length:
            raise ValueError(f"output '{name}': dimension '{dim}' is in use with another length")
    return replace(output, data=data)
