"""A result's numbers as one row, in which a list and an array look alike."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Sequence
from functools import cache
from operator import mul
from typing import Any

from scalesweep.core.report import Numbers
from scalesweep.worker.function.checks.comparing import norm
from scalesweep.worker.function.checks.deviations import may_be_fields, widened
from scalesweep.worker.plain_arrays import np

_STRETCH, _MOST_STRETCHES = 1 << 13, 256
_MOST_AXES = 16


@cache
def _signs() -> bytes:
    """They follow no pattern that a shifted or shuffled result could share."""
    bits = hashlib.shake_128(b"signs").digest(_STRETCH)
    return bits.translate(bytes([1, 255] * 128))


class NumberRow:
    def __init__(self) -> None:
        self.form, self.rest = hashlib.sha256(), hashlib.sha256()
        self._count, self._fields = 0, list[list[float]]()
        self._norms: list[float] = []
        self._sums: list[float] = []

    def add_plain(self, values: Sequence[Any]) -> None:
        while values:
            start = self._count % _STRETCH
            piece = [float(v) if math.isfinite(v) else 0.0 for v in values[: _STRETCH - start]]
            signs = memoryview(_signs()).cast("b")[start:]
            self._add(len(piece), math.hypot(*piece), sum(map(mul, piece, signs)))
            values = values[len(piece) :]

    def add_array(self, array: np.ndarray) -> None:
        values, done = array.ravel(), 0
        while done < values.size:
            start = self._count % _STRETCH
            piece = widened(
                values[done : done + max(1, (_STRETCH - start) // (1 + (array.dtype.kind == "c")))]
            )
            done += len(piece)
            piece = np.nan_to_num(
                np.ascontiguousarray(piece, complex if piece.dtype.kind == "c" else float).view(
                    float
                ),
                posinf=0,
                neginf=0,
            )
            signs = np.frombuffer(_signs() * 2, np.int8)[start : start + len(piece)]
            self._add(len(piece), norm(piece), float((piece * signs).sum()))
        for axis, length in enumerate(array.shape if len(self._fields) < _MOST_AXES else ()):
            if may_be_fields(length, array.size):
                slices = (widened(each) for each in np.moveaxis(array, axis, 0))
                self._fields.append(
                    [norm(np.nan_to_num(each, posinf=0, neginf=0)) for each in slices]
                )

    def _add(self, count: int, size: float, total: float) -> None:
        at = self._count // _STRETCH % _MOST_STRETCHES
        if at == len(self._norms):
            self._norms.append(0.0)
            self._sums.append(0.0)
        self._norms[at] = math.hypot(self._norms[at], size)
        self._sums[at] += total
        self._count += count

    def finish(self) -> Numbers:
        return Numbers(
            form=self.form.hexdigest()[:16],
            rest=f"{self._count} {self.rest.hexdigest()[:16]}",
            norms=self._norms,
            sums=self._sums,
            fields=self._fields,
        )
