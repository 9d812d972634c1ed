"""Halo exchange inside `shard_map`, of any width: a halo may reach over several shards."""

import itertools

import jax
import jax.numpy as jnp
from jax import lax

Width = int | tuple[int, int]


def _sides(width: Width) -> tuple[int, int]:
    before, after = (width, width) if isinstance(width, int) else width
    if min(before, after) < 0:
        raise ValueError(f"a halo's width cannot be negative, but is {width}")
    return before, after


def _shifted(block: jax.Array, name: str, hops: int, periodic: bool) -> jax.Array:
    """The block of the device `hops` places before this one; zeros where there is none."""
    count = lax.axis_size(name)
    if periodic and hops % count == 0:
        return block
    pairs = [
        (rank, (rank + hops) % count)
        for rank in range(count)
        if periodic or 0 <= rank + hops < count
    ]
    return lax.ppermute(block, name, pairs) if pairs else jnp.zeros_like(block)


def _reaches(width: int, length: int) -> list[tuple[int, int]]:
    """Hops, and the cells that each contributes, from the nearest shard outwards."""
    return [(hop + 1, min(length, width - hop * length)) for hop in range(-(-width // length))]


def halo_parts(
    block: jax.Array, width: Width, name: str, axis: int, periodic: bool
) -> tuple[list[jax.Array], list[jax.Array]]:
    """The pieces that lie before the block, and those after it, in order."""
    length, (before, after) = block.shape[axis], _sides(width)
    leading = [
        _shifted(lax.slice_in_dim(block, length - cells, length, axis=axis), name, hops, periodic)
        for hops, cells in reversed(_reaches(before, length))
    ]
    trailing = [
        _shifted(lax.slice_in_dim(block, 0, cells, axis=axis), name, -hops, periodic)
        for hops, cells in _reaches(after, length)
    ]
    return leading, trailing


def exchange_halo(
    block: jax.Array, width: Width, name: str, *, axis: int = 0, periodic: bool = True
) -> jax.Array:
    """The block, extended along `axis` by its neighbours' cells on the mesh axis `name`.

    `width` is the cells on each side, or a pair (before, after). Beyond the ends of an array that
    is not periodic the cells are zero.
    """
    leading, trailing = halo_parts(block, width, name, axis, periodic)
    return jnp.concatenate([*leading, block, *trailing], axis)


def reduce_halo(
    padded: jax.Array, width: Width, name: str, *, axis: int = 0, periodic: bool = True
) -> jax.Array:
    """The transpose of `exchange_halo`: adds each halo cell to the cell that it stands for."""
    before, after = _sides(width)
    length = padded.shape[axis] - before - after
    parts = [(0, lax.slice_in_dim(padded, before, before + length, axis=axis))]

    def receive(source: int, cells: int, hops: int, target: int) -> None:
        piece = lax.slice_in_dim(padded, source, source + cells, axis=axis)
        parts.append((target, _shifted(piece, name, hops, periodic)))

    for hops, cells in _reaches(before, length):
        receive(before - (hops - 1) * length - cells, cells, -hops, length - cells)
    for hops, cells in _reaches(after, length):
        receive(before + hops * length, cells, hops, 0)
    return _overlaid(parts, axis)


def _overlaid(parts: list[tuple[int, jax.Array]], axis: int) -> jax.Array:
    """The sum of arrays that each start at their own place along `axis`.

    XLA writes each stretch of a concatenation once. Updates in place cost it several copies.
    """
    edges = {edge for start, part in parts for edge in (start, start + part.shape[axis])}
    stretches = []
    for low, high in itertools.pairwise(sorted(edges)):
        covering = [
            lax.slice_in_dim(part, low - start, high - start, axis=axis)
            for start, part in parts
            if start <= low < start + part.shape[axis]
        ]
        stretches.append(sum(covering[1:], covering[0]))
    return jnp.concatenate(stretches, axis)
