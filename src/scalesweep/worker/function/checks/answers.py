"""A few numbers that stand for a result, so that points can be told to solve the same problem."""

from __future__ import annotations

import hashlib
import math
import sys
from collections.abc import Sequence
from contextlib import suppress
from operator import mul
from typing import Any

from scalesweep.core.report import TIMING_NAME, Sketch
from scalesweep.worker.function.checks.comparing import norm
from scalesweep.worker.function.checks.parts import (
    FINEST,
    Record,
    is_floating,
    is_masked,
    is_of,
    is_sparse,
    is_spread,
    plain,
    tolerance_of,
    type_name,
)
from scalesweep.worker.function.checks.rows import NumberRow
from scalesweep.worker.function.waiting import children_of
from scalesweep.worker.plain_arrays import PlainArray, is_array_like, np

_SLOTS = 8
_MOST_PARTS = 20_000
_BLOCK = 1 << 16


def sketch_of(result: Any, asked: object, own_seconds: float | None = None) -> Sketch | None:
    """None for a result that holds nothing, or something that has no such summary.

    It leaves out what a clock has read: `own_seconds`, and numbers that are named as times.
    """
    with suppress(Exception):  # It is only a hint, and must not fail a point.
        sketcher = _Sketcher(asked, own_seconds)
        if _is_a_modest_tree(result):
            sketcher.add(plain(result))
            return sketcher.finish()
    return None


def _is_a_modest_tree(result: Any) -> bool:
    """Objects that point at each other have more paths than could be walked."""
    waiting = [result]
    for _ in range(_MOST_PARTS):
        if not waiting or len(waiting) > _MOST_PARTS:
            return not waiting
        children = (children_of(waiting.pop()) or {}).values()
        waiting += [child for child in children if not isinstance(child, int | float | str)]
    return False


def _is_one_float(part: Any) -> bool:
    return isinstance(part, float) or is_of(part, "numpy", "floating")


def _has_odd_text(part: Any) -> bool:
    """NumPy has its own reading of an enum of texts, and drops NULs at the end."""
    return any(
        isinstance(item, str) and (type(item) is not str or item.endswith("\0"))
        for item in (part if isinstance(part, list) else [part])
    )


class _Sketcher:
    """Floating parts keep their norm and a weighted sum. All else goes into a digest."""

    def __init__(self, asked: object, own_seconds: float | None) -> None:
        self._asked, self._own_seconds, self._exact = asked, own_seconds, hashlib.sha256()
        self._norms, self._sums = [0.0] * _SLOTS, [0.0] * _SLOTS
        self._values = self._floating_parts = 0
        self._tolerance, self._row = FINEST, NumberRow()

    def finish(self) -> Sketch | None:
        used = min(self._floating_parts, _SLOTS)
        sketch = Sketch(
            exact=self._exact.hexdigest()[:16],
            norms=self._norms[:used],
            sums=self._sums[:used],
            tolerance=self._tolerance,
            numbers=self._row.finish(),
        )
        return sketch if self._values else None

    def add(self, part: Any) -> None:
        if is_spread(part):
            raise TypeError("no process holds all of it")
        if (
            isinstance(part, dict)
            or is_of(part, "pandas", "DataFrame")
            or hasattr(part, "data_vars")
        ):
            for key in sorted(part, key=repr):
                self._add_text(repr(key))
                if not (TIMING_NAME.search(str(key)) and _is_one_float(part[key])):
                    self.add(part[key])
        elif _is_one_float(part) and part == self._own_seconds:
            return
        elif self._has_separate_items(part):
            for item in part:
                self.add(item)
        elif is_sparse(part):
            matrix = part.tocoo(copy=True)
            matrix.sum_duplicates()
            matrix.eliminate_zeros()
            self.add([np.array(matrix.shape), *matrix.coords, matrix.data])
        elif is_masked(part):
            self.add([np.ma.getmaskarray(part), part.compressed()])
        elif is_array_like(part) or _has_odd_text(part):
            self._add_array(np.asarray(part))
        elif part is not None:
            self._add_plain(part)

    def _add_text(self, text: str) -> None:
        self._exact.update(text.encode())
        self._row.rest.update(text.encode())

    def _note_form(self, shape: tuple[int, ...], kind: str) -> None:
        self._row.form.update(repr((shape, kind in "fc", kind in "biu")).encode())

    def _has_separate_items(self, part: Any) -> bool:
        if isinstance(part, Record) and self._own_seconds is not None:
            return True
        return isinstance(part, list) and (type(part) is list or len(set(map(type, part))) > 1)

    def _add_plain(self, part: Any) -> None:
        """As `_add_array` would take one of Python's own values, or a list of one kind of them."""
        items, numbers = part if isinstance(part, list) else [part], PlainArray.of(part)
        kind = numbers.dtype.kind if numbers else "O"
        self._exact.update(repr((len(part),) if items is part else ()).encode())
        is_nothing = bool(items) and all(item is None for item in items)
        self._values += 0 if is_nothing else len(items)
        self._note_form((len(part),) if items is part else (), kind)
        if numbers and kind in "biufc":
            self._row.add_plain(numbers.reals() if kind in "fc" else items)
        if numbers and kind in "fc":
            self._add_floats(numbers.reals())
        elif kind in "biu":
            self._exact.update(b"".join((n % 2**64).to_bytes(8, sys.byteorder) for n in items))
        elif not is_nothing:
            self._add_text(repr(part.rstrip(b"\0") if type(part) is bytes else part))

    def _add_floats(self, values: Sequence[float]) -> None:
        slot = self._next_slot("float64")
        weights = [math.cos(at**2) for at in range(min(len(values), _BLOCK))]
        for index, start in enumerate(range(0, len(values), _BLOCK)):
            block = [v if math.isfinite(v) else 0.0 for v in values[start : start + _BLOCK]]
            self._add_block(slot, index, math.hypot(*block), sum(map(mul, block, weights)))

    def _add_array(self, array: np.ndarray) -> None:
        self._exact.update(repr(array.shape).encode())
        self._values += array.size
        self._note_form(array.shape, "f" if is_floating(array.dtype) else array.dtype.kind)
        if is_floating(array.dtype) or array.dtype.kind in "biu":
            self._row.add_array(array)
        if array.dtype.names:
            self.add({name: array[name] for name in array.dtype.names})
        elif is_floating(array.dtype):
            self._add_floating(array.ravel())
        elif array.dtype.kind in "biu":
            for start in range(0, array.size, _BLOCK):
                self._exact.update(array.flat[start : start + _BLOCK].astype(np.int64).tobytes())
        elif all(item is None for item in array.flat):
            self._values -= array.size
        else:
            self._add_text(repr(array.tolist()))

    def _add_floating(self, values: np.ndarray) -> None:
        slot = self._next_slot(type_name(values.dtype))
        # They follow no pattern that a shifted or shuffled result could share.
        weights = np.cos(np.arange(min(2 * values.size, 2 * _BLOCK), dtype=float) ** 2)
        for index, start in enumerate(range(0, values.size, _BLOCK)):
            block = values[start : start + _BLOCK]
            block = block.astype(complex if block.dtype.kind == "c" else float).view(float)
            block[~np.isfinite(block)] = 0
            self._add_block(slot, index, norm(block), float(block @ weights[: block.size]))

    def _next_slot(self, precision: str) -> int:
        self._floating_parts += 1
        self._tolerance = max(self._tolerance, tolerance_of(precision, self._asked))
        return (self._floating_parts - 1) % _SLOTS

    def _add_block(self, slot: int, index: int, size: float, weighted_sum: float) -> None:
        self._norms[slot] = math.hypot(self._norms[slot], size)
        self._sums[slot] += math.cos(index**2) * weighted_sum
