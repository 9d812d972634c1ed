"""Latency and bandwidth of one collective, checked against the rank and group table."""

import math
import time
from typing import Any, Literal

import numpy as np

from scalesweep import Check, Output, Study, Trial
from scalesweep.devices.layouts import layout_shape, ranks_and_groups
from scalesweep.studies._parameters import Count, Natural, Platform
from scalesweep.studies._temporaries import temporaries

Operation = Literal["all-reduce", "all-gather", "all-to-all", "shift"]
_BYTES = 4


def _message(position: int, length: int) -> np.ndarray:
    """Whole numbers, so that float32 sums over up to 4,096 devices are exact."""
    return np.random.default_rng(position).integers(1, 4096, length).astype(np.float32)


def _received(operation: Operation, messages: list[np.ndarray], rank: int) -> np.ndarray:
    if operation == "all-reduce":
        return np.asarray(np.sum(messages, axis=0))
    if operation == "all-gather":
        return np.concatenate(messages)
    if operation == "all-to-all":
        return np.concatenate([np.split(message, len(messages))[rank] for message in messages])
    return messages[rank - 1]


def prepare(
    layout: str = "2x2",
    axis: Natural = 0,
    operation: Operation = "all-reduce",
    size: Count = 1024,
    platform: Platform = "cpu",
) -> Trial:
    import jax
    from jax import lax

    from scalesweep.devices.mesh import from_blocks, local_blocks, make_mesh, split_over

    mesh = make_mesh(layout, platform)
    shape, name, sharding = mesh.devices.shape, mesh.axis_names[axis], split_over(mesh)
    members, last = shape[axis], len(shape)
    length = -(-size // members) * members if operation == "all-to-all" else size
    positions = np.arange(mesh.size).reshape(shape)
    ranks, groups = ranks_and_groups(shape, axis)
    ring = [(rank, (rank + 1) % members) for rank in range(members)]
    communicate = {
        "all-reduce": lambda block: lax.psum(block, name),
        "all-gather": lambda block: lax.all_gather(block, name, axis=last, tiled=True),
        "all-to-all": lambda block: lax.all_to_all(block, name, last, last, tiled=True),
        "shift": lambda block: lax.ppermute(block, name, ring),
    }[operation]
    sent = from_blocks(
        (*shape, length),
        sharding,
        lambda index: _message(positions[index[:-1]].item(), length).reshape(*[1] * last, -1),
    )
    started = time.perf_counter()
    mapped = jax.shard_map(communicate, mesh=mesh, in_specs=sharding.spec, out_specs=sharding.spec)
    compiled = jax.jit(mapped).lower(sent).compile()
    compile_seconds = time.perf_counter() - started

    def check(result: Any) -> Check:
        errors = []
        for index, block in local_blocks(result):
            group = positions[groups == groups[index[:-1]].item()]
            messages = [_message(position, length) for position in group]
            expected = _received(operation, messages, ranks[index[:-1]].item())
            errors.append(np.linalg.norm(block.ravel() - expected) / np.linalg.norm(expected))
        return Check(float(np.max(errors)), tolerance=0.0)

    # What must cross one device's link under the best algorithm, as in NCCL's "bus bandwidth".
    others = (members - 1) / members
    share = {"all-reduce": 2 * others, "all-gather": members - 1, "all-to-all": others}
    crossing = _BYTES * length * share.get(operation, members > 1)
    dims = list(mesh.axis_names)
    return Trial(
        run=lambda: compiled(sent),
        check=check,
        outputs=lambda result: {
            "result": Output(result, [*dims, "element"]),
            "rank": Output(ranks, dims, summary=True),
            "group": Output(groups, dims, summary=True),
        },
        metrics=lambda _: {"message_bytes": _BYTES * length, **temporaries(compiled)},
        rates={"bandwidth": crossing},
        elements=length,
        compile_seconds=compile_seconds,
    )


def _resolve(values: dict[str, Any]) -> dict[str, Any]:
    if values["axis"] >= (axes := len(layout_shape(values["layout"]))):
        raise ValueError(
            f"axis = {values['axis']}: layout {values['layout']} has axes 0 to {axes - 1}"
        )
    return values


STUDY = Study(
    size="size",
    units={
        "size": "float32 values per device",
        "bandwidth": "B/s",
        "elements": "values",
        **dict.fromkeys(("message_bytes", "temporary_bytes"), "B"),
    },
    resolve=_resolve,
    memory_bytes=lambda p: 2 * _BYTES * p["size"] * math.prod(layout_shape(p["layout"])),
)
