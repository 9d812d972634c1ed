"""Building a mesh, and each device's rank and group, on the host and inside `shard_map`."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from scalesweep.devices.forks import refuse_inherited
from scalesweep.devices.layouts import Layout, layout_shape, ranks_and_groups


def make_mesh(
    layout: Layout | Mapping[str, int],
    platform: str = "cpu",
    *,
    devices: Sequence[Any] | None = None,
) -> Mesh:
    """A mesh from `2x4` (axes x, y, z) or `{"dp": 2, "tp": 4}`, filled in row-major order.

    CPU devices are simulated. They are made here if JAX has not started yet.
    """
    if isinstance(layout, Mapping):
        names, shape = tuple(layout), layout_shape(list(layout.values()))
    else:
        shape = layout_shape(layout)
        names = tuple("xyz"[axis] if axis < 3 else f"axis{axis}" for axis in range(len(shape)))
    count = math.prod(shape)
    if devices is None:
        if platform == "cpu" and count > 1 and jax.config.jax_num_cpu_devices < 1:  # type: ignore[attr-defined]
            _simulate_devices(count)
        devices = jax.devices(platform)
    if len(devices) < count:
        raise ValueError(
            f"layout {layout} needs {count} devices, but JAX has {len(devices)}. "
            "For simulated ones, set JAX_NUM_CPU_DEVICES before JAX starts."
        )
    return Mesh(np.array(list(devices[:count]), object).reshape(shape), names)


def _simulate_devices(count: int) -> None:
    try:
        jax.config.update("jax_num_cpu_devices", count)
    except RuntimeError:
        return  # JAX has started; the caller finds out whether it has enough.


def require_dtype(dtype: Any) -> np.dtype:
    """Every JAX kernel starts here."""
    refuse_inherited("JAX")
    if jax.dtypes.canonicalize_dtype(dtype) != np.dtype(dtype):
        raise ValueError(
            f"JAX would round {np.dtype(dtype)} to single precision. "
            'First call jax.config.update("jax_enable_x64", True).'
        )
    return np.dtype(dtype)


@dataclass(frozen=True)
class Placement:
    """A device's part in the communication along one axis."""

    rank: int
    group: int
    size: int
    members: tuple[Any, ...]
    """The devices of the group, in rank order."""


def _axis_number(mesh: Mesh, axis: str | int) -> int:
    if axis in mesh.axis_names:
        return int(mesh.axis_names.index(axis))
    if isinstance(axis, int) and 0 <= axis < len(mesh.axis_names):
        return axis
    raise ValueError(f"the mesh has no axis {axis!r}: its axes are {mesh.axis_names}")


def placement(mesh: Mesh, axis: str | int, device: Any) -> Placement:
    number = _axis_number(mesh, axis)
    ranks, groups = ranks_and_groups(mesh.devices.shape, number)
    here = mesh.devices == device
    if not here.any():
        raise ValueError(f"{device} is not in the mesh")
    group = int(groups[here][0])
    members = tuple(mesh.devices[groups == group])
    return Placement(int(ranks[here][0]), group, len(members), members)


def placement_table(mesh: Mesh, axis: str | int) -> jax.Array:
    """Shape (*mesh shape, 3), sharded so that each device holds its own rank, group and size."""
    number = _axis_number(mesh, axis)
    ranks, groups = ranks_and_groups(mesh.devices.shape, number)
    table = np.stack([ranks, groups, np.full_like(ranks, ranks.shape[number])], -1).astype(np.int32)
    return from_blocks(table.shape, split_over(mesh), lambda index: table[index])


def axis_size(mesh: Mesh, axis: str | int) -> int:
    return int(mesh.devices.shape[_axis_number(mesh, axis)])


def axis_rank(mesh: Mesh, axis: str | int) -> jax.Array:
    """Inside `shard_map`."""
    return jax.lax.axis_index(mesh.axis_names[_axis_number(mesh, axis)])


def axis_group(mesh: Mesh, axis: str | int) -> jax.Array:
    """Inside `shard_map`."""
    group = jnp.zeros((), jnp.int32)
    for number, name in enumerate(mesh.axis_names):
        if number != _axis_number(mesh, axis):
            group = group * mesh.shape[name] + jax.lax.axis_index(name)
    return group


def axis_members(mesh: Mesh, axis: str | int) -> jax.Array:
    """Inside `shard_map`: the ids of the devices of this group, in rank order."""
    ids = np.moveaxis(mesh.device_ids, _axis_number(mesh, axis), -1)
    return jnp.asarray(ids.reshape(-1, ids.shape[-1]))[axis_group(mesh, axis)]


def split_over(mesh: Mesh) -> NamedSharding:
    """Splits an array's leading axes over the mesh's axes, in order."""
    return NamedSharding(mesh, PartitionSpec(*mesh.axis_names))


def from_blocks(
    shape: Sequence[int], sharding: NamedSharding, block: Callable[[tuple[slice, ...]], np.ndarray]
) -> jax.Array:
    """A sharded array of which each process makes only its own blocks."""
    return jax.make_array_from_callback(
        tuple(shape), sharding, lambda at: block(_bounded(at, shape))
    )


def local_blocks(array: jax.Array) -> Iterator[tuple[tuple[slice, ...], np.ndarray]]:
    for shard in array.addressable_shards:
        yield _bounded(shard.index, array.shape), np.asarray(shard.data)


def _bounded(index: Any, shape: Sequence[int]) -> tuple[slice, ...]:
    return tuple(slice(*part.indices(n)[:2]) for part, n in zip(index, shape, strict=True))
