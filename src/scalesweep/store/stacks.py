"""The outputs of many stores as one array each, which is read only where it is indexed."""

import json
import zipfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
import zarr
from xarray.backends import BackendArray
from xarray.core import indexing
from zarr.storage import ZipStore

from scalesweep.store.format import StoreError, stamp
from scalesweep.store.rounds import noticing_damage

OUTPUT = "output_"
"""It stands before a name that the sweep has already."""
_SAMPLES = "sample"
_LARGEST_EXACT = 2**53
_Place = tuple[int, ...]


@dataclass(frozen=True)
class _Stored:
    """One array of one store."""

    path: Path
    stamp: list[int]
    name: str
    dims: tuple[str, ...]
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    attributes: dict[str, Any]
    is_a_coordinate: bool
    content: object
    """Equal for equal values. It comes from the zip's checksums, so no value is read for it."""

    def read(self, key: Any = ...) -> np.ndarray:
        if not self.path.exists() or stamp(self.path)[:2] != self.stamp[:2]:
            raise StoreError(f"{self.path} has changed since the sweep was opened. Open it again.")
        with noticing_damage(self.path), ZipStore(self.path, mode="r") as store:
            return np.asarray(zarr.open_array(store, path=self.name, mode="r", zarr_format=2)[key])


def _arrays_in(path: Path) -> Iterator[_Stored]:
    """Zarr's own listing would take a hundred times as long."""
    with noticing_damage(path), zipfile.ZipFile(path) as archive:
        chunks: dict[str, list[tuple[str, int]]] = {}
        for member in archive.infolist():
            name, _, part = member.filename.rpartition("/")
            if name and not part.endswith("attrs"):
                chunks.setdefault(name, []).append((part, member.CRC))
        layouts, attributes = (
            {name: json.loads(archive.read(f"{name}/{part}")) for name in chunks}
            for part in (".zarray", ".zattrs")
        )
    listed = " ".join(each.pop("coordinates", "") for each in attributes.values()).split()
    for name, layout in layouts.items():
        dims = tuple(attributes[name].pop("_ARRAY_DIMENSIONS"))
        if _SAMPLES not in dims:
            yield _Stored(
                path=path,
                stamp=stamp(path),
                name=name,
                dims=dims,
                shape=tuple(layout["shape"]),
                dtype=np.dtype(layout["dtype"]),
                attributes=attributes[name],
                is_a_coordinate=name in listed or dims == (name,),
                content=tuple(sorted(chunks[name])),
            )


class _Stack(BackendArray):
    """Where a point has no such array, or a shorter one, the rest is NaN."""

    def __init__(self, parts: dict[_Place, _Stored], cells: _Place, lengths: _Place) -> None:
        self._parts, self._axes, self.shape = parts, len(cells), cells + lengths
        self.dtype = np.result_type(*{part.dtype for part in parts.values()})
        if len(parts) < np.prod(cells) or any(p.shape != lengths for p in parts.values()):
            self.dtype = (
                np.result_type(self.dtype, "f4") if self.dtype.kind in "biu" else self.dtype
            )

    def __getitem__(self, key: Any) -> Any:
        support = indexing.IndexingSupport.OUTER
        return indexing.explicit_indexing_adapter(key, self.shape, support, self._read)

    def _read(self, key: tuple[Any, ...]) -> np.ndarray:
        wanted = [np.arange(length)[part] for length, part in zip(self.shape, key, strict=True)]
        cells, inner = (
            [np.atleast_1d(at) for at in own]
            for own in (wanted[: self._axes], wanted[self._axes :])
        )
        blank = {"f": np.nan, "c": np.nan, "M": "NaT", "m": "NaT", "U": ""}.get(self.dtype.kind, 0)
        values = np.full([len(at) for at in (*cells, *inner)], blank, self.dtype)
        for cell in np.ndindex(values.shape[: self._axes]):
            place = tuple(int(along[at]) for along, at in zip(cells, cell, strict=True))
            if part := self._parts.get(place):
                inside = [at < length for at, length in zip(inner, part.shape, strict=True)]
                found = _at(part, [at[kept] for at, kept in zip(inner, inside, strict=True)])
                _require_exact(found, self.dtype, part)
                values[(*cell, ...)][np.ix_(*inside)] = found
        return values.reshape([len(at) for at in wanted if np.ndim(at)])


def _require_exact(values: np.ndarray, dtype: np.dtype[Any], part: _Stored) -> None:
    is_converted = values.dtype.kind in "iu" and dtype.kind not in "iu" and values.size
    if is_converted and max(int(values.max()), -int(values.min())) > _LARGEST_EXACT:
        raise StoreError(
            f"'{part.name}' holds integers that padding with NaN would round. With the third "
            "argument of open_sweep, choose points that all have it, in one shape."
        )


def _at(part: _Stored, places: list[np.ndarray]) -> np.ndarray:
    """It reads the box around them."""
    if not all(map(len, places)):
        return np.empty(list(map(len, places)), part.dtype)
    box = part.read(tuple(slice(at.min(), at.max() + 1) for at in places))
    return box[np.ix_(*(at - at.min() for at in places))]


def outputs_over(stores: xr.DataArray, taken: Collection[str]) -> xr.Dataset:
    """`stores` has a path or nothing for each cell of a sweep, whose own names are `taken`."""
    groups: dict[tuple[str, tuple[str, ...]], dict[_Place, _Stored]] = {}
    for place, path in np.ndenumerate(stores.values):
        for part in _arrays_in(Path(path)) if path else ():
            groups.setdefault((part.name, part.dims), {})[place] = part
    lengths: dict[str, int] = {}
    for part in (part for parts in groups.values() for part in parts.values()):
        for dim, length in zip(part.dims, part.shape, strict=True):
            lengths[dim] = max(length, lengths.get(dim, 0))
    used, free = {*taken, *lengths, *(name for name, _ in groups)}, {}
    for name in sorted(used.intersection(taken)):
        free[name] = _unused(name, used, OUTPUT + "{}")
    variables, coordinates = dict[str, xr.Variable](), dict[str, xr.Variable]()
    for (name, dims), parts in groups.items():
        first, name = next(iter(parts.values())), free.get(name, name)
        if sum(other == first.name for other, _ in groups) > 1:
            name = _unused(f"{name}_{len(dims)}d", used, "{}_")
        own_dims, shape = [free.get(dim, dim) for dim in dims], tuple(lengths[d] for d in dims)
        attributes = {
            key: value
            for key, value in first.attributes.items()
            if all(repr(part.attributes.get(key)) == repr(value) for part in parts.values())
            and (key, value) != ("units", "")  # xarray could not save dates that have it.
        }
        is_shared = first.shape == shape and len({part.content for part in parts.values()}) == 1
        if first.is_a_coordinate and is_shared:
            coordinates[name] = xr.Variable(own_dims, first.read(), attributes)
        else:
            lazy = indexing.LazilyIndexedArray(_Stack(parts, stores.shape, shape))
            variable = xr.Variable([*stores.dims, *own_dims], lazy, attributes)
            (coordinates if first.is_a_coordinate else variables)[name] = variable
    return xr.Dataset(variables, xr.Coordinates(coordinates, indexes={}))


def _unused(name: str, used: set[str], pattern: str) -> str:
    while name in used:
        name = pattern.format(name)
    used.add(name)
    return name
