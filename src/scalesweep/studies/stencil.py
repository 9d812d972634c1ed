"""Finite differences along one axis of a sharded array, checked against NumPy."""

import math
import time
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np

from scalesweep import Check, Output, Study, Trial
from scalesweep.devices.layouts import fitted_layout
from scalesweep.inputs.arrays import checked_shape, open_array
from scalesweep.kernels.stencil.plain import interior_difference
from scalesweep.kernels.stencil.scheme import Scheme
from scalesweep.studies._coordinates import coordinate
from scalesweep.studies._parameters import (
    Count,
    Natural,
    Platform,
    Positive,
    Precision,
    collapsed,
    expanded,
    lengths_check,
)
from scalesweep.studies._temporaries import temporaries

TOLERANCE = {"float64": 1e-11, "float32": 1e-4}


class RoughField:
    """A seeded field of which any block can be made alone, and in which no two rows are alike."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.shape = shape
        generator = np.random.default_rng(0)
        self._profiles = [generator.uniform(0.5, 1.5, (2, length)) for length in shape]

    def __getitem__(self, index: tuple[Any, ...]) -> np.ndarray:
        parts = [profile[:, at] for profile, at in zip(self._profiles, index, strict=True)]
        factors, terms = (np.ix_(*(part[which] for part in parts)) for which in (0, 1))
        return np.asarray(math.prod(factors) + sum(terms))


def prepare(
    size: Annotated[Count | tuple[Count, ...], lengths_check(2, 3)] | None = None,
    layout: str = "1x1",
    axis: Natural = 0,
    derivative: Literal[1, 2] = 1,
    order: Literal[1, 2, 4, 6, 8] | None = None,
    spacing: Positive = 1.0,
    boundary: Literal["zero", "periodic"] = "zero",
    dtype: Precision = "float64",
    variant: Literal["compiler", "halo", "tuned"] = "tuned",
    field: Path | None = None,
    platform: Platform = "cpu",
) -> Trial:
    from scalesweep.kernels.stencil.sharded import Difference

    shape = expanded(size, 2)
    scheme = Scheme(
        derivative=derivative,
        order=order or derivative,
        spacing=spacing,
        periodic=boundary == "periodic",
    )
    source = open_array(field) if field else RoughField(shape)
    started = time.perf_counter()
    difference = Difference(
        shape, layout, axis=axis, scheme=scheme, dtype=dtype, variant=variant, platform=platform
    )
    compile_seconds = time.perf_counter() - started
    values = difference.put(source)
    cells, dims = math.prod(shape), "xyz"[: len(shape)]
    traffic = 2 * cells * np.dtype(dtype).itemsize

    def outputs(result: Any) -> dict[str, Output]:
        found = {"result": Output(result, list(dims), shape=shape)}
        for dim, length in zip(dims, shape, strict=True):
            found |= coordinate(dim, spacing * np.arange(length), "length", summary=False)
        return found

    return Trial(
        run=lambda: difference(values),
        check=lambda result: Check(
            _error(result, source, axis, scheme), tolerance=TOLERANCE[dtype]
        ),
        outputs=outputs,
        metrics=lambda _: temporaries(difference.compiled),
        rates={"cells_per_second": cells},
        elements=cells,
        bytes_moved=traffic,
        working_set_bytes=traffic,
        operations=cells * len(scheme.weights),
        compile_seconds=compile_seconds,
    )


def _error(result: Any, source: Any, axis: int, scheme: Scheme) -> float:
    """Block by block, so that no process needs the whole field."""
    from scalesweep.devices.mesh import local_blocks

    miss = size = 0.0
    (before, after), length = scheme.reach, source.shape[axis]
    for index, block in local_blocks(result):
        rows = np.arange(index[axis].start - before, index[axis].stop + after)
        extended = source[(*index[:axis], rows % length, *index[axis + 1 :])]
        extended = np.asarray(extended, block.dtype).astype(np.float64)
        if not scheme.periodic:
            np.moveaxis(extended, axis, 0)[(rows < 0) | (rows >= length)] = 0
        inside = tuple(
            slice(max(0, n - at.start)) for at, n in zip(index, source.shape, strict=True)
        )
        expected = interior_difference(extended, axis, scheme)[inside]
        miss = math.hypot(miss, np.linalg.norm(block[inside] - expected))
        size = math.hypot(size, np.linalg.norm(expected))
    return miss / size if size else miss


def _resolve(values: dict[str, Any]) -> dict[str, Any]:
    shape = expanded(values["size"] or 1024, 2)
    if values["field"]:
        asked = shape if values["size"] else None
        shape = checked_shape(
            "field", values["field"], dimensions=(2, 3), dtype=values["dtype"], shape=asked
        )
    if values["axis"] >= len(shape):
        raise ValueError(f"axis = {values['axis']}: the field has axes 0 to {len(shape) - 1}")
    order = values["order"] or values["derivative"]
    Scheme(derivative=values["derivative"], order=order)
    layout = fitted_layout(values["layout"], len(shape))
    return values | {"size": collapsed(shape, 2), "order": order, "layout": layout}


STUDY = Study(
    plain={"variant": "compiler"},
    size="size",
    units={
        "size": "cells",
        "elements": "cells",
        "cells_per_second": "1/s",
        "temporary_bytes": "B",
    },
    resolve=_resolve,
    memory_bytes=lambda p: 2 * math.prod(expanded(p["size"], 2)) * np.dtype(p["dtype"]).itemsize,
)
