"""How far an array is off in its worst cell and slice, which one norm over all would hide."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any

from scalesweep.worker.plain_arrays import np

LOCAL_SLACK = 50
"""A single cell, row or column may be off by so many times the tolerance."""
ROUNDING = 8
"""Units in the last place of the largest value, which may reach any cell, as in an FFT."""
_LEAKAGE = 10
"""A small slice may be off by so many times as much as a larger one, whose error may reach it."""
_LONGEST_SLICED, _MOST_FIELDS, _FEWEST_IN_A_FIELD = 1 << 16, 16, 8
_CHUNK, _MOST_NAMED = 1 << 20, 4
CANCELLATION = 1e-11
"""The same at least, as a share of that value. Centring leaves that much of a large mean."""
DOUBLE = 2.0**-52

Borders = Sequence[Sequence[int]]
"""For each axis, the indices at which a shard begins or ends. Empty for an axis that is whole."""


def _chunks(shape: tuple[int, ...]) -> Iterator[tuple[slice, ...]]:
    axis = shape.index(max(shape))
    step = max(1, _CHUNK * shape[axis] // math.prod(shape))
    for start in range(0, shape[axis], step):
        yield tuple(
            slice(start, start + step) if at == axis else slice(0, None) for at in range(len(shape))
        )


def may_be_fields(length: int, size: int) -> bool:
    """True for an axis so short that its slices may be quantities of their own."""
    return 1 < length <= min(_MOST_FIELDS, size / _FEWEST_IN_A_FIELD)


def widened(values: np.ndarray) -> np.ndarray:
    kind = np.result_type(values, np.float64) if values.dtype.kind in "fc" else np.float64
    return values.astype(kind, copy=False)


class Deviation:
    """Of two arrays of one shape. `rounding` is the relative step of the asked precision."""

    def __init__(self, found: np.ndarray, known: np.ndarray, norm: float, rounding: float) -> None:
        self._found, self._known, self._floor = found, known, max(ROUNDING * rounding, CANCELLATION)
        self._scale = (
            max(float(self._finite(known[at]).max()) for at in _chunks(known.shape)) or 1.0
        )
        self._typical = norm / self._scale / math.sqrt(known.size) or 1.0
        self._worst_slice: tuple[float, int, int] = (0.0, 0, 0)
        """Its relative error, its axis and its index."""

    @staticmethod
    def _finite(values: np.ndarray) -> np.ndarray:
        return np.nan_to_num(np.abs(widened(values)), nan=0.0, posinf=0.0)

    def _pieces(self) -> Iterator[tuple[tuple[slice, ...], np.ndarray, np.ndarray]]:
        """Each with its misses and sizes, as shares of the largest value."""
        for at in _chunks(self._known.shape):
            found, known = widened(self._found[at]), widened(self._known[at])
            with np.errstate(invalid="ignore"):
                yield (
                    at,
                    self._finite(found - known) / self._scale,
                    self._finite(known) / self._scale,
                )

    def error(self) -> float:
        """The relative error of the worst cell or slice, over their slack."""
        shape, worst = self._known.shape, 0.0
        axes = [
            at for at, n in enumerate(shape) if 1 < n <= min(_LONGEST_SLICED, self._known.size / 2)
        ]
        squares = {axis: np.zeros((2, shape[axis])) for axis in axes}
        for at, miss, size in self._pieces():
            worst = max(
                worst, float(((miss - self._floor) / np.maximum(size, self._typical)).max())
            )
            for axis in axes:
                every = list(range(len(shape)))
                squares[axis][:, at[axis]] += [
                    np.einsum(v, every, v, every, [axis]) for v in (miss, size)
                ]
        for axis in axes:
            miss, size = np.sqrt(squares[axis] * shape[axis] / self._known.size)
            errors = self._errors_of_slices(axis, miss, size)
            self._worst_slice = max(
                self._worst_slice, (float(errors.max()), axis, int(errors.argmax()))
            )
        return max(worst, self._worst_slice[0]) / LOCAL_SLACK

    def _errors_of_slices(self, axis: int, miss: np.ndarray, size: np.ndarray) -> np.ndarray:
        order = np.argsort(-size)
        larger = np.searchsorted(-size[order], -2 * size)
        leaked = np.concatenate([[0.0], np.maximum.accumulate(miss[order])])[larger]
        is_own = miss > self._floor + _LEAKAGE * leaked
        measure = np.where(size > self._floor, np.maximum(size, miss), self._typical)
        errors = np.where(is_own, miss / measure, 0.0)
        if may_be_fields(len(size), self._known.size):
            for index in np.flatnonzero((miss == size) & (size > ROUNDING * DOUBLE)):
                errors[index] = max(errors[index], self._is_zeroed(axis, int(index), size[index]))
        return errors

    def _is_zeroed(self, axis: int, index: int, size: float) -> bool:
        """True if it is all zeros where more than noise is expected. Noise changes its sign."""
        found, known = (np.take(each, index, axis) for each in (self._found, self._known))
        step = np.finfo(known.dtype).eps if known.dtype.kind in "fc" else DOUBLE
        real = widened(known).real
        has_one_sign = ((real > 0).all() or (real < 0).all()) and (
            size > CANCELLATION or np.ptp(real) > 0
        )
        return not found.any() and bool(size > max(ROUNDING * step, CANCELLATION) or has_one_sign)

    def wrong_cells(self, tolerance: float) -> Iterator[tuple[tuple[slice, ...], np.ndarray]]:
        """For each piece, how far its wrong cells are off, with zeros for the others."""
        error, axis, index = self._worst_slice
        for at, miss, size in self._pieces():
            is_wrong = miss > tolerance * np.maximum(size, self._typical)
            within = index - at[axis].start
            if (
                error > LOCAL_SLACK * tolerance
                and 0 <= within < miss.shape[axis]
                and not is_wrong.any()
            ):
                np.moveaxis(is_wrong, axis, 0)[within] = True
            yield at, miss * is_wrong


def unequal_cells(same: np.ndarray) -> Iterator[tuple[tuple[slice, ...], np.ndarray]]:
    return ((at, ~same[at]) for at in _chunks(same.shape))


def where_wrong(
    place: str,
    sides: tuple[np.ndarray, np.ndarray],
    pieces: Iterator[tuple[tuple[slice, ...], np.ndarray]],
    borders: Borders,
    origin: Sequence[int],
) -> str:
    """Sentences on the wrong cells. `origin` is where the two sides begin within a larger array."""
    shape, count, worst, depth = sides[0].shape, 0, (0.0, ()), 0.0
    touched = [np.zeros(length, bool) for length in shape]
    cut = [(axis, np.array(each) - 0.5 - origin[axis]) for axis, each in enumerate(borders) if each]
    for at, off in pieces:
        indices = [each + part.start for each, part in zip(np.nonzero(off), at, strict=True)]
        if not len(indices[0]):
            continue
        count += len(indices[0])
        largest: Any = tuple(int(each[off[off != 0].argmax()]) for each in indices)
        worst = max(worst, (float(off.max()), largest), key=lambda pair: pair[0])
        for axis, each in enumerate(indices):
            touched[axis][each] = True
        if cut:
            distances = [abs(indices[axis] - border) for axis, each in cut for border in each]
            depth = max(depth, float(np.min(distances, axis=0).max()) + 0.5)
    if not count:
        return ""
    cell = np.add(worst[1], origin).tolist()
    found, known = (_shown(side[worst[1]]) for side in sides)
    text = f"{place}{cell} is {found} where {known} is expected."
    if count > 1:
        spans = ", ".join(_runs(each, start) for each, start in zip(touched, origin, strict=True))
        some = f"{count:,} of {math.prod(shape):,} cells are wrong, within [{spans}]."
        text += f" All {count:,} cells are wrong." if count == math.prod(shape) else f" {some}"
    if cut:
        narrowest = min(np.diff(each).min() for _, each in cut)
        is_at_a_border = depth <= max(1, narrowest / 4) and count < math.prod(shape)
        text += (
            f" All that is wrong lies within {depth:.0f} of the shards' borders, as when "
            "a halo is too narrow or stale."
            if is_at_a_border
            else " That is not only at the shards' borders."
        )
    return text


def _shown(value: Any) -> str:
    value = value.item() if hasattr(value, "item") else value
    return f"{value:.10g}" if isinstance(value, float | complex) else f"{value!r:.60}"


def _runs(touched: np.ndarray, start: int) -> str:
    """Such as `3`, `0:2 and 30:34`, or `:` for all."""
    if touched.all() and not start:
        return ":"
    edges = np.flatnonzero(np.diff(touched, prepend=False, append=False)) + start
    runs = [(edges[0], edges[-1])] if len(edges) > 2 * _MOST_NAMED else edges.reshape(-1, 2)
    return " and ".join(str(low) if high == low + 1 else f"{low}:{high}" for low, high in runs)
