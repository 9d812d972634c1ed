"""The arrays and metrics that a round stores."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

from scalesweep.core.report import Metric
from scalesweep.interface import Output, Trial
from scalesweep.worker.function.checks.labelled import (
    safe_name,
    variables_among,
    with_its_coordinates,
)
from scalesweep.worker.function.checks.parts import is_of, is_spread, numeric
from scalesweep.worker.function.waiting import leaves, to_host
from scalesweep.worker.plain_arrays import is_array_like, np

LONGEST_NAME = 200
"""In bytes. A metric's name is a folder in its sweep's Zarr."""
LONGEST_TEXT = 10_000
_NOT_IN_ZARR = {"bfloat16": "float32", "float128": "float64", "complex256": "complex128"}


def outputs_to_store(trial: Trial, result: Any, level: str) -> dict[str, Output]:
    if level == "none":
        return {}
    given = dict(variables_among(_named_parts(trial, result)))
    stored: dict[str, Output] = {}
    lengths: dict[str, int] = {"sample": -1}
    for given_name, value in given.items():
        name = safe_name(given_name)
        output = value if isinstance(value, Output) else _as_an_output(name, value)
        if level == "all" or output.summary:
            if name in stored or name.startswith("sample_"):
                raise ValueError(f"the output name '{given_name}' is taken")
            parts = {name: output}
            if _is_labelled(output.data) and tuple(output.dims) == output.data.dims:
                parts = with_its_coordinates(name, output, stored, set(map(safe_name, given)))
            stored |= {key: _storable(key, part, lengths) for key, part in parts.items()}
    return stored


def _is_labelled(value: Any) -> bool:
    return is_of(value, "xarray", "DataArray")


def _named_parts(trial: Trial, result: Any) -> Mapping[str, Any]:
    if trial.outputs is not None:
        given = trial.outputs(result)
        return {"": given} if is_of(given, "xarray", "Dataset") else dict(given)
    if is_of(result, "xarray", "Dataset"):
        return {"result": result}
    return {
        "_".join(("result", *path)): leaf if _is_labelled(leaf) else array
        for path, leaf in leaves(result)
        if (array := numeric(leaf)) is not None
    }


def _as_an_output(name: str, value: Any) -> Output:
    if _is_labelled(value):
        return Output(value, value.dims, summary=not value.dims)
    if (array := numeric(value)) is None:  # It is refused at the levels that would store it.
        return Output(value, [], summary=not (isinstance(value, list) or is_array_like(value)))
    return Output(array, [f"{name}_axis{at}" for at in range(array.ndim)], summary=not array.ndim)


def copied(arrays: Mapping[str, Output]) -> dict[str, Output]:
    """Out of the way of further calls, which may write to the same memory."""
    return {
        name: replace(each, data=each.data.copy()) if is_of(each.data, "numpy", "ndarray") else each
        for name, each in arrays.items()
    }


def _storable(name: str, output: Output, lengths: dict[str, int]) -> Output:
    """Refuses here what would give a store that does not open."""
    data = numeric(output.data)
    if output.coordinate and data is None:
        data = np.asarray(output.data)
        data = data if data.dtype.kind in "Mm" else np.asarray(output.data, str)
    if data is None or data.ndim != len(output.dims):
        raise ValueError(f"output '{name}' must be a numeric array with one name per dimension")
    if data.dtype.name in _NOT_IN_ZARR:
        data = data.astype(_NOT_IN_ZARR[data.dtype.name])
    for dim, length in zip(output.dims, output.shape or data.shape, strict=True):
        if lengths.setdefault(dim, length) != length:
            raise ValueError(f"output '{name}': dimension '{dim}' is in use with another length")
    return replace(output, data=data)


def metrics_to_store(given: Mapping[Any, Any]) -> tuple[dict[str, Metric], list[str]]:
    """Those that fit a table's cell, and a sentence on each of the others."""
    if not hasattr(given, "items"):
        raise TypeError(f"metrics and rates must be values by name, not {given!r:.100}")
    kept, refusals = {}, []
    for name, value in given.items():
        try:
            kept[_name(name)] = _metric(value)
        except (TypeError, ValueError, OverflowError) as error:
            refusals.append(f"The metric {name!r:.60} is left out: {error}.")
    return kept, refusals


def rates_to_store(given: Mapping[Any, Any]) -> tuple[dict[str, float], list[str]]:
    kept, refusals = metrics_to_store(given)
    amounts = {name: float(v) for name, v in kept.items() if isinstance(v, int | float)}
    others = [
        f"The rate {name!r} is left out: it is no number." for name in kept if name not in amounts
    ]
    return amounts, refusals + others


def _name(given: Any) -> str:
    name = str(given)
    if not name.isprintable() or name[:1] in ("", ".") or len(name.encode()) > LONGEST_NAME:
        raise ValueError("its name must be short, printable, and not start with a dot")
    return name


def _metric(value: Any) -> Metric:
    value = value if is_spread(value) else to_host(value)
    if getattr(value, "size", None) == 1 and hasattr(value, "item"):
        value = value.item()
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        if len(value) > LONGEST_TEXT:
            raise ValueError(f"it has more than {LONGEST_TEXT:,} characters")
        return value.encode(errors="backslashreplace").decode()
    if isinstance(value, Integral) and abs(int(value)) < 2**63:
        return int(value)
    if isinstance(value, complex) or hasattr(value, "__len__") or not hasattr(value, "__float__"):
        raise TypeError(f"it must be one real number or a text, not {type(value).__name__}")
    return float(value)
