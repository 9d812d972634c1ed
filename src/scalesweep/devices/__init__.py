"""Meshes of JAX devices with MPI-style ranks and groups, and halo exchange."""

from typing import TYPE_CHECKING

from scalesweep.lazy import lazy_names

if TYPE_CHECKING:
    from scalesweep.devices.halo import exchange_halo, reduce_halo
    from scalesweep.devices.mesh import (
        Placement,
        axis_group,
        axis_members,
        axis_rank,
        axis_size,
        make_mesh,
        placement,
        placement_table,
    )

__all__ = [
    "Placement",
    "axis_group",
    "axis_members",
    "axis_rank",
    "axis_size",
    "exchange_halo",
    "make_mesh",
    "placement",
    "placement_table",
    "reduce_halo",
]
__getattr__ = lazy_names(
    __name__, {name: "halo" if name.endswith("_halo") else "mesh" for name in __all__}
)
