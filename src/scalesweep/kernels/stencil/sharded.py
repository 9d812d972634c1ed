"""A difference compiled for one shape and mesh."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Literal

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from scalesweep.devices.caches import streaming_pays
from scalesweep.devices.forks import refuse_inherited
from scalesweep.devices.halo import exchange_halo, halo_parts
from scalesweep.devices.layouts import Layout, fitted_layout
from scalesweep.devices.mesh import from_blocks, make_mesh, require_dtype, split_over
from scalesweep.devices.threads import threads_per_device
from scalesweep.kernels.stencil.scheme import Scheme

Program = Callable[[jax.Array, jax.Array | None], jax.Array]


def _never_retraced(jitted: Program, like: jax.ShapeDtypeStruct) -> Program:
    """Like a compiled program, it keeps its precision and refuses other arguments."""
    has_x64 = jax.config.read("jax_enable_x64")

    def call(field: jax.Array, buffer: jax.Array | None) -> jax.Array:
        with jax.enable_x64(has_x64):
            fits = np.shape(field) == like.shape and jnp.result_type(field) == like.dtype
            if isinstance(field, jax.core.Tracer) or not fits:
                raise TypeError(f"the field must be {like.dtype} of shape {like.shape}: use `put`")
            return jitted(field, buffer)

    return call


class Difference:
    """Call it on a field from `put`, and read the result with `get`.

    On the devices each axis is padded at its end to a multiple of the layout. The `tuned` variant
    writes each result into the buffer of the one before, which is then no longer valid, unless it
    is the field. On a CPU it bypasses the cache when the field and the result do not fit there.
    """

    def __init__(
        self,
        shape: Sequence[int],
        layout: Layout = 1,
        *,
        axis: int = 0,
        scheme: Scheme = Scheme(),  # noqa: B008  (frozen)
        dtype: Any = "float64",
        variant: Literal["compiler", "halo", "tuned"] = "tuned",
        platform: str = "cpu",
    ) -> None:
        self.shape, self._dtype = tuple(shape), require_dtype(dtype)
        self._axis, self._scheme = range(len(shape))[axis], scheme
        self._mesh = make_mesh(fitted_layout(layout, len(shape)), platform)
        self._sharding = sharding = split_over(self._mesh)
        counts = self._mesh.devices.shape
        self._padded = tuple(-(-n // count) * count for n, count in zip(shape, counts, strict=True))
        traffic = 2 * math.prod(self._padded) // self._mesh.size * self._dtype.itemsize
        is_on_host = variant == "tuned" and platform == "cpu"
        self._may_stream = is_on_host and streaming_pays(traffic, len(self._mesh.local_devices))
        by_block = jax.shard_map(
            self._of_block,
            mesh=self._mesh,
            in_specs=sharding.spec,
            out_specs=sharding.spec,
            check_vma=False,
        )
        kernel = {"compiler": self._of_whole, "halo": by_block, "tuned": by_block}[variant]
        field = jax.ShapeDtypeStruct(self._padded, self._dtype, sharding=sharding)
        self._reuses_buffer = variant == "tuned"
        self._buffer: jax.Array | None = None
        jitted = jax.jit(
            lambda field, buffer: kernel(field),
            in_shardings=sharding,
            out_shardings=sharding,
            # A fresh output costs several times the arithmetic, in page faults.
            donate_argnums=1,
            keep_unused=True,
        )
        self.compiled = jitted.lower(field, field if self._reuses_buffer else None).compile()
        # A compiled program that calls into Python has no fast dispatch, but `jit` has.
        self._program = _never_retraced(jitted, field) if self._may_stream else self.compiled

    def __call__(self, field: jax.Array) -> jax.Array:
        refuse_inherited("JAX")
        if not self._reuses_buffer:
            return self._program(field, None)
        is_free = self._buffer is not None and self._buffer is not field
        self._buffer = self._program(field, self._buffer if is_free else jnp.zeros_like(field))
        return self._buffer

    def put(self, field: Any) -> jax.Array:
        """`field` is an array, or anything with a `shape` that gives blocks when sliced."""
        if tuple(field.shape) != self.shape:
            raise ValueError(f"the field has shape {field.shape}, not {self.shape}")

        def block(index: tuple[slice, ...]) -> np.ndarray:
            inside = np.asarray(field[index], self._dtype)
            missing = [at.stop - at.start - n for at, n in zip(index, inside.shape, strict=True)]
            return np.pad(inside, [(0, cells) for cells in missing])

        return from_blocks(self._padded, self._sharding, block)

    def get(self, result: jax.Array) -> np.ndarray:
        return np.array(np.asarray(result)[tuple(map(slice, self.shape))])

    def _weighted(self, extended: jax.Array) -> jax.Array:
        before, after = self._scheme.reach
        length = extended.shape[self._axis] - before - after

        def shifted(offset: int) -> jax.Array:
            return lax.slice_in_dim(
                extended, before + offset, before + offset + length, axis=self._axis
            )

        first, *rest = (  # The sign goes into the difference, or equal values would give -0.
            abs(weight) * (shifted(k) - shifted(0) if weight > 0 else shifted(0) - shifted(k))
            for k, weight in self._scheme.weights.items()
        )
        return sum(rest, first)

    def _of_whole(self, padded: jax.Array) -> jax.Array:
        """As people first write it: the compiler decides what to communicate."""
        field, scheme, axis = padded[tuple(map(slice, self.shape))], self._scheme, self._axis
        if scheme.order == 1 and not scheme.periodic:
            zeros = jnp.zeros_like(lax.slice_in_dim(field, 0, 1, axis=axis))
            result = jnp.diff(field, axis=axis, prepend=zeros) / scheme.spacing
        else:
            widths = [scheme.reach if other == axis else (0, 0) for other in range(field.ndim)]
            result = self._weighted(
                jnp.pad(field, widths, "wrap" if scheme.periodic else "constant")
            )
        return jnp.pad(result, [(0, p - n) for p, n in zip(self._padded, self.shape, strict=True)])

    def _of_block(self, block: jax.Array) -> jax.Array:
        axis, name = self._axis, self._mesh.axis_names[self._axis]
        periodic, divides = self._scheme.periodic, self._padded[axis] == self.shape[axis]
        result = self._streamed(block, name, periodic and divides) if self._may_stream else None
        if result is None:
            extended = exchange_halo(
                block, self._scheme.reach, name, axis=axis, periodic=periodic and divides
            )
            result = self._weighted(extended)
        return self._add_wrap(block, result, name) if periodic and not divides else result

    def _streamed(self, block: jax.Array, name: str, periodic: bool) -> jax.Array | None:
        from scalesweep.kernels.stencil.streamed import can_stream, streamed_difference

        axis, scheme = self._axis, self._scheme
        if not can_stream(block, axis, scheme):
            return None
        leading, trailing = halo_parts(block, scheme.reach, name, axis, periodic)
        start = lax.slice_in_dim(block, 0, sum(scheme.reach), axis=axis)
        end = lax.slice_in_dim(block, -sum(scheme.reach), None, axis=axis)
        first = self._weighted(jnp.concatenate([*leading, start], axis))
        last = self._weighted(jnp.concatenate([end, *trailing], axis))
        threads = threads_per_device(len(self._mesh.local_devices))
        return streamed_difference(block, (first, last), axis, scheme, threads)

    def _add_wrap(self, block: jax.Array, result: jax.Array, name: str) -> jax.Array:
        """Padding lies between the two ends, so the terms that wrap round are added apart."""
        length, reach = self.shape[self._axis], max(self._scheme.reach)
        edge = sorted({row % length for row in range(-reach, reach)})
        coupling = np.zeros((len(edge), len(edge)), self._dtype)
        for target, row in enumerate(edge):
            for offset, weight in self._scheme.weights.items():
                if not 0 <= row + offset < length:
                    coupling[target, edge.index((row + offset) % length)] += weight
        held = block.shape[self._axis]
        local = jnp.array(edge) - lax.axis_index(name) * held
        local = jnp.where(local < 0, held, local)
        rows = lax.psum(jnp.take(block, local, self._axis, mode="fill", fill_value=0), name)
        terms = jnp.tensordot(coupling, rows, (1, self._axis), precision="highest")
        place = (*[slice(None)] * self._axis, local)
        return result.at[place].add(jnp.moveaxis(terms, 0, self._axis), mode="drop")
