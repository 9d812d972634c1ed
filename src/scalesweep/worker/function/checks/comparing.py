"""Comparing a result with its expected value, part by part."""

from __future__ import annotations

import cmath
import math
import reprlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

from scalesweep.interface import Check
from scalesweep.worker.function.checks.deviations import (
    CANCELLATION,
    LOCAL_SLACK,
    Borders,
    Deviation,
    unequal_cells,
    where_wrong,
    widened,
)
from scalesweep.worker.function.checks.parts import (
    FINEST,
    STEPS,
    TOLERANCES,
    Record,
    Row,
    blocks,
    is_floating,
    is_labelled,
    is_masked,
    is_of,
    is_sparse,
    is_spread,
    plain,
    type_name,
    unit_of,
)
from scalesweep.worker.plain_arrays import is_array_like, np

NOTHING_COMPARED = (
    "Neither the result nor the expected value holds anything to compare. `run` and `expected` "
    "must return what they compute; a call such as x.sort() returns None."
)
_ODD_VALUES = "{} and its expected value differ in infinities or NaNs."
_COARSER = " It is {}, and is held to {}. If that is meant, declare a `dtype` or a `tolerance`."
_SMALL_BESIDE = 1e-4
_BLOCK = 1 << 20


_Pair = tuple[Any, Any]


class _Mismatch(Exception):
    """A difference that no tolerance excuses."""


@dataclass(frozen=True)
class _Miss:
    """Of one floating part."""

    place: str
    error: float
    tolerance: float
    where: str = ""


@dataclass(frozen=True)
class Standard:
    """What a result is held to. Its own type has no say in that."""

    asked: object = None
    """The declared `dtype`."""
    has_single_inputs: bool = False
    """A reference in double precision then allows a result the rounding of its data."""
    borders_of: Callable[[tuple[int, ...]], Borders] = lambda shape: []

    def precision(self, found: str, known: str) -> str:
        if str(self.asked) in TOLERANCES:
            return str(self.asked)
        is_single = self.has_single_inputs and found not in ("float64", "complex128")
        own = known if known in TOLERANCES else "float64"
        return max([own, "float32"] if is_single else [own], key=TOLERANCES.__getitem__)


def compare(result: Any, expected: Any, standard: Standard | None = None) -> Check:
    """Both are `plain`. The error is the largest of any part, whatever its own tolerance."""
    comparison = _Comparison(standard or Standard())
    try:
        comparison.add("result", result, expected)
    except _Mismatch as mismatch:
        return Check(math.inf, tolerance=FINEST, note=str(mismatch))
    if not comparison.values:
        raise ValueError(NOTHING_COMPARED)
    if comparison.values == comparison.nans:
        return Check(math.nan, tolerance=FINEST, note="So does the expected value, and no number.")
    misses = comparison.misses or [_Miss("result", 0.0, FINEST)]
    if broken := next((miss for miss in misses if math.isnan(miss.error)), None):
        note = "" if broken.place == "result" else f"It is in {broken.place}."
        return Check(math.nan, tolerance=broken.tolerance, note=note)
    largest = max(misses, key=lambda miss: (miss.error, miss.tolerance))
    worst = max(misses, key=lambda miss: miss.error / miss.tolerance)
    if worst.error <= worst.tolerance:
        return Check(largest.error, tolerance=largest.tolerance)
    note = "" if worst.place == "result" else f"{worst.place} is off by {worst.error:.2g}."
    is_placed = worst.where.startswith(worst.place)
    note = worst.where if is_placed else f"{note}{worst.where}".strip()
    return Check(largest.error, tolerance=worst.tolerance, note=note)


class _Comparison:
    def __init__(self, standard: Standard) -> None:
        self._standard = standard
        self.misses: list[_Miss] = []
        self.values = self.nans = 0

    def add(self, place: str, found: Any, known: Any) -> None:
        if found is None or known is None:
            _require(found is known, place, found, known)
        elif is_labelled(found) or is_labelled(known):
            self._labelled(place, found, known)
        elif isinstance(found, dict) or isinstance(known, dict):
            self._named(place, found, known)
        elif isinstance(found, Row) and isinstance(known, Row):
            self._rows(place, found, known)
        elif isinstance(found, list) and isinstance(known, list):
            _require_shape(place, (len(found),), (len(known),))
            for index, pair in enumerate(zip(found, known, strict=True)):
                self.add(f"{place}[{index}]", *pair)
        elif is_sparse(found) or is_sparse(known):
            self._sparse(place, found, known)
        elif is_masked(found) or is_masked(known):
            self._masked(place, np.ma.asarray(found), np.ma.asarray(known))
        else:
            if unit_of(found) is not None and unit_of(known) is not None:
                known = known.to(unit_of(found))
            if is_array_like(found) or is_array_like(known):
                self._arrays(place, _as_array(place, found), _as_array(place, known))
            else:
                _require_shape(place, _shape(found), _shape(known))
                self._items(place, [(found, known)], lambda _: place)

    def _named(self, place: str, found: Any, known: Any) -> None:
        _require(isinstance(found, dict) and isinstance(known, dict), place, found, known)
        for key in sorted(found.keys() ^ known.keys(), key=repr):
            side = "the result" if key in found else "the expected value"
            raise _Mismatch(f"Only {side} has {place.removeprefix('result')}[{key!r}].")
        for key in found:
            self.add(f"{place}[{key!r}]", found[key], known[key])

    def _rows(self, place: str, found: Row, known: Row) -> None:
        _require_shape(place, (len(found),), (len(known),))
        floating = self._items(place, zip(found, known, strict=True), lambda at: f"{place}[{at}]")
        if isinstance(found, Record):
            self._each_for_itself(place, floating)

    def _items(self, place: str, pairs: Iterable[_Pair], name: Callable[[int], str]) -> list[_Pair]:
        """Their floats are one vector, whose finite pairs it returns. The rest must be equal."""
        floating, indices = [], []
        for index, (found, known) in enumerate(pairs):
            if _are_floats(found, known):
                floating.append((found, known))
                indices.append(index)
            else:
                if not found == known:  # noqa: SIM201  (A class may define only this.)
                    _require(False, name(index), found, known)
                self.values += found is not None
        finite = [pair for pair in floating if cmath.isfinite(pair[0]) and cmath.isfinite(pair[1])]
        if floating:
            self._note_miss(place, self._error_of_floats(place, floating, finite))
        if floating and (last := self.misses[-1]).error > last.tolerance:
            gaps = [_size(a - b) if cmath.isfinite(b) else 0 for a, b in floating]
            at = gaps.index(max(gaps))
            found, known = floating[at]
            where = f"{name(indices[at])} is {found:.10g} where {known:.10g} is expected."
            self.misses[-1] = replace(last, where=where)
        return finite

    def _error_of_floats(self, place: str, pairs: list[_Pair], finite: list[_Pair]) -> float:
        """As `_relative_error`, for Python's own numbers."""
        self.values += len(pairs)
        if len(finite) < len(pairs):
            if any(found != found and known == known for found, known in pairs):
                return math.nan
            odd = [pair for pair in pairs if not all(map(cmath.isfinite, pair))]
            if any(found != known and found == found for found, known in odd):
                raise _Mismatch(_ODD_VALUES.format(place))
            self.nans += sum(known != known for _, known in odd)
        miss = math.hypot(*(_size(found - known) for found, known in finite))
        size = math.hypot(*(_size(known) for _, known in finite))
        typical = size / math.sqrt(len(finite) or 1)
        if len(finite) <= LOCAL_SLACK**2 or not (miss and size):
            return miss / size if size else miss
        floor = CANCELLATION * max(_size(known) for _, known in finite)
        cells = ((_size(a - b) - floor) / max(_size(b), typical) for a, b in finite)
        return max(miss / size, max(cells) / LOCAL_SLACK)

    def _each_for_itself(self, place: str, pairs: list[_Pair]) -> None:
        """A huge item hides no miss in a small one, beyond what could be its rounding."""
        if least := _SMALL_BESIDE * max((_size(known) for _, known in pairs), default=0):
            misses = (_size(found - known) / max(_size(known), least) for found, known in pairs)
            self._note_miss(place, max(misses))

    def _note_miss(self, place: str, error: float) -> None:
        self.misses.append(
            _Miss(place, error, TOLERANCES[self._standard.precision("float", "float64")])
        )

    def _labelled(self, place: str, found: Any, known: Any) -> None:
        if is_of(found, "xarray", "Dataset") or is_of(known, "xarray", "Dataset"):
            self._named(place, *(_variables(side) for side in (found, known)))
        elif all(is_of(side, "xarray", "DataArray") for side in (found, known)):
            _require(set(found.dims) == set(known.dims), f"{place}.dims", found.dims, known.dims)
            known = known.transpose(*found.dims)
            labels = [{n: plain(c.values) for n, c in s.coords.items()} for s in (found, known)]
            self._labels(f"{place}.coords", *labels)
            self.add(place, plain(found.values), plain(known.values))
        elif all(is_of(side, "pandas", "DataFrame", "Series") for side in (found, known)):
            self._pandas(place, found, known)
        else:  # One side has no labels to hold the other to.
            self.add(
                place, *(plain(np.asarray(s)) if is_labelled(s) else s for s in (found, known))
            )

    def _pandas(self, place: str, found: Any, known: Any) -> None:
        _require_shape(place, found.shape, known.shape)
        for name, one, other in zip(("index", "columns"), found.axes, known.axes, strict=False):
            if not one.equals(other):
                self._labels(f"{place}.{name}", plain(one.to_numpy()), plain(other.to_numpy()))
        if found.ndim == 2:
            for at, name in enumerate(found.columns):
                self._pandas(f"{place}[{name!r}]", found.iloc[:, at], known.iloc[:, at])
            return
        present = found.notna().to_numpy()
        if not np.array_equal(present, known.notna()):
            raise _Mismatch(f"{place} has missing values in other places than expected.")
        self.add(place, *(plain(side[present].to_numpy()) for side in (found, known)))

    def _labels(self, place: str, found: Any, known: Any) -> None:
        """Labels must agree, but they are no answer."""
        counts = self.values, self.nans
        self.add(place, found, known)
        for key in found if isinstance(found, dict) else ():
            self._labels(f"{place}[{key!r}]", found[key], known[key])
        if all(
            getattr(side, "dtype", None) == np.float64 and side.size > 1 for side in (found, known)
        ):
            # Times since 1970 are so large that a whole step would pass for rounding.
            slack = 1e-6 * np.ptp(known) + 4 * np.spacing(np.abs(known))
            if (np.abs(found - known) > slack).any():
                raise _Mismatch(f"{place} has other labels than expected.")
        self.values, self.nans = counts

    def _sparse(self, place: str, found: Any, known: Any) -> None:
        """By the values wherever either has one, so that the storage does not count."""
        from scipy.sparse import csr_array

        found, known = (s if is_sparse(s) else _as_array(place, s) for s in (found, known))
        _require_shape(place, found.shape, known.shape)
        found, known = (csr_array(side.reshape(-1, side.shape[-1])) for side in (found, known))
        rows, columns = ((found != 0) + (known != 0)).nonzero()
        self.values += min(1, math.prod(found.shape))
        if len(rows):
            self._arrays(place, found[rows, columns], known[rows, columns])

    def _masked(self, place: str, found: Any, known: Any) -> None:
        _require_shape(place, found.shape, known.shape)
        if found.dtype.names or known.dtype.names:
            self._fields(place, found, known)
            return
        if not np.array_equal(np.ma.getmaskarray(found), np.ma.getmaskarray(known)):
            raise _Mismatch(f"{place} has another mask than expected.")
        self.add(place, plain(found.compressed()), plain(known.compressed()))

    def _fields(self, place: str, found: np.ndarray, known: np.ndarray) -> None:
        tables = ({n: plain(side[n]) for n in side.dtype.names or ()} for side in (found, known))
        self._named(place, *tables)

    def _arrays(self, place: str, found: Any, known: Any) -> None:
        _require_shape(place, found.shape, known.shape)
        if found.dtype.names or known.dtype.names:
            self._fields(place, found, known)
        elif _are_floating(found, known):
            self._floating(place, found, known)
        else:
            for at, block in blocks(found):
                self._exact(place, block, known[at], found.shape, _origin(at, block))

    def _exact(
        self,
        place: str,
        found: np.ndarray,
        known: np.ndarray,
        shape: tuple[int, ...],
        origin: list[int],
    ) -> None:
        self.values += found.size
        same = np.asarray(found == known)
        if found.dtype.kind in "mM" and known.dtype.kind in "mM":
            same |= np.isnat(found) & np.isnat(known)
        if not same.all():
            _require(bool(found.ndim), place, found.item(0), known.item(0))
            borders = self._standard.borders_of(shape)
            raise _Mismatch(
                where_wrong(place, (found, known), unequal_cells(same), borders, origin)
            )

    def _floating(self, place: str, found: Any, known: Any) -> None:
        own = type_name(found.dtype)
        precision = self._standard.precision(own, type_name(known.dtype))
        tolerance = TOLERANCES[precision]
        for at, block in blocks(found):
            sides, where = (block, np.asarray(known[at])), ""
            error, size = self._relative_error(place, *map(np.ravel, sides))
            if block.ndim and error > 0:
                deviation = Deviation(*sides, size, STEPS[precision])
                if (error := max(error, deviation.error() if size else 0)) > tolerance:
                    borders, cells = (
                        self._standard.borders_of(found.shape),
                        deviation.wrong_cells(tolerance),
                    )
                    where = where_wrong(place, sides, cells, borders, _origin(at, block))
            if tolerance < error <= TOLERANCES.get(own, 0):
                where += _COARSER.format(own, precision)
            self.misses.append(_Miss(place, error, tolerance, where))

    def _relative_error(
        self, place: str, result: np.ndarray, expected: np.ndarray
    ) -> tuple[float, float]:
        """In the L2 norm, or absolute where only zeros are expected. Then the expected norm."""
        self.values += result.size
        miss = size = 0.0
        for start in range(0, result.size, _BLOCK):
            found, known = (widened(array[start : start + _BLOCK]) for array in (result, expected))
            finite = np.isfinite(found) & np.isfinite(known)
            if not finite.all():
                if (np.isnan(found) & ~np.isnan(known)).any():
                    return math.nan, size
                if not np.array_equal(found[~finite], known[~finite], equal_nan=True):
                    raise _Mismatch(_ODD_VALUES.format(place))
                self.nans += int(np.isnan(known).sum())
                found, known = found[finite], known[finite]
            miss, size = math.hypot(miss, norm(found - known)), math.hypot(size, norm(known))
        return miss / size if size else miss, size


def _origin(at: Any, block: np.ndarray) -> list[int]:
    return [0] * block.ndim if at is ... else [part.start or 0 for part in at]


def norm(values: np.ndarray) -> float:
    """Scaled first, so that 1e200 does not overflow and 1e-200 does not vanish."""
    scale = float(np.abs(values).max(initial=0))
    return scale * float(np.linalg.norm(values / scale)) if 0 < scale < math.inf else scale


def _size(number: complex) -> float:
    """`abs` raises where this gives infinity."""
    return math.hypot(number.real, number.imag)


def _are_floats(found: Any, known: Any) -> bool:
    """One is floating and the other a number, unless the reference holds a count as a float."""
    if isinstance(found, float | complex):
        return isinstance(known, int | float | complex)
    is_count = type(found) is int and type(known) is float and known.is_integer()
    is_count = is_count and abs(known) < 2**53
    return isinstance(found, int) and isinstance(known, float | complex) and not is_count


def _are_floating(found: Any, known: Any) -> bool:
    """One is floating, and the other holds numbers. A huge integer is an object to NumPy."""

    def holds_numbers(array: Any) -> bool:
        if array.dtype == object:
            return all(isinstance(value, Integral) for value in array.flat)
        return array.dtype.kind in "biu" or is_floating(array.dtype)

    is_count = found.dtype.kind in "iu" and type(known) is np.ndarray and known.dtype == np.float64
    if is_count and (np.abs(known) < 2**53).all() and (known == known.round()).all():
        return False  # Counts, though the reference holds them as floats.
    sides = (found, known)
    return any(is_floating(side.dtype) for side in sides) and all(map(holds_numbers, sides))


def _variables(value: Any) -> Any:
    return dict(value.data_vars) if is_of(value, "xarray", "Dataset") else value


def _as_array(place: str, value: Any) -> Any:
    if is_spread(value):
        return value
    if isinstance(value, str | bytes):  # NumPy's own text drops NULs at the end.
        return np.array(value, object)
    try:
        return np.asarray(value)
    except ValueError:
        raise _Mismatch(
            f"{place} is an array on one side, and uneven lists on the other."
        ) from None


def _shape(value: Any) -> tuple[int, ...]:
    """Of nested lists, going by their first items."""
    return (len(value), *_shape(next(iter(value), None))) if isinstance(value, list) else ()


def _require_shape(place: str, found: tuple[int, ...], known: tuple[int, ...]) -> None:
    if found != known:
        raise _Mismatch(f"{place} has shape {found}, and the expected value {known}.")


def _require(agree: bool, place: str, found: Any, known: Any) -> None:
    if not agree:
        raise _Mismatch(
            f"{place} is {reprlib.repr(found)} where {reprlib.repr(known)} is expected."
        )
