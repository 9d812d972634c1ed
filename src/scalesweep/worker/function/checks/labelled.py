"""xarray's arrays as outputs, with their dimensions, coordinates and attributes."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from scalesweep.interface import Output
from scalesweep.worker.function.checks.parts import is_of, numeric
from scalesweep.worker.plain_arrays import np

_OF_THE_SAMPLES = ("sample_seconds", "sample_return_seconds")


def variables_among(given: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """A dataset gives each of its variables, with its attributes. Text becomes a coordinate."""
    for name, value in given.items():
        if is_of(value, "xarray", "Dataset"):
            labels = [key for key, array in value.items() if numeric(array) is None]
            for key, array in value.set_coords(labels).items():
                whole = f"{name}_{key}" if name else str(key)
                yield whole, array.assign_attrs(value.attrs | array.attrs)
        else:
            yield name, value


def with_its_coordinates(
    name: str, output: Output, stored: Mapping[str, Output], names: set[str]
) -> dict[str, Output]:
    """A label that is in use with another meaning gets the output's name in front.

    `stored` are the outputs so far, and `names` those of all the study's own.
    """
    array = output.data
    lengths = {
        d: n for each in stored.values() for d, n in zip(each.dims, each.data.shape, strict=True)
    }
    labels: dict[Any, str] = {}

    def dims_of(part: Any) -> list[str]:
        return [labels.get(dim, safe_name(dim)) for dim in part.dims]

    def is_free(key: Any, label: str) -> bool:
        if label in names or label == "sample" or label in _OF_THE_SAMPLES:
            return False
        if key in array.dims and lengths.get(label, array.sizes[key]) != array.sizes[key]:
            return False
        if label not in stored:
            return key in array.dims or label not in lengths
        known, own = stored[label], array[key]
        has_its_place = list(known.dims) == ([label] if key in array.dims else dims_of(own))
        return has_its_place and _values(own).tolist() == known.data.tolist()

    for key in dict.fromkeys([*array.dims, *array.coords]):
        label = safe_name(key)
        while not is_free(key, label):
            label = f"{name}_{label}"
        labels[key] = label

    def described(part: Any, values: Any) -> Output:
        units = str(part.attrs.get("units") or "")
        return Output(
            values, dims_of(part), units=units, summary=output.summary, attributes=part.attrs
        )

    own = described(array, array.values)
    outputs = {
        name: replace(
            output,
            data=own.data,
            dims=own.dims,
            units=output.units or own.units,
            attributes={**array.attrs, **(output.attributes or {})},
        )
    }
    for key, part in array.coords.items():
        outputs[labels[key]] = replace(described(part, _values(part)), coordinate=True)
    return outputs


def _values(coordinate: Any) -> Any:
    values = coordinate.values
    if values.dtype.kind in "biufcMmU":
        return values
    return np.array([str(each) for each in values.flat], str).reshape(values.shape)


def safe_name(given: Any) -> str:
    return re.sub(r"\W", "_", str(given))
