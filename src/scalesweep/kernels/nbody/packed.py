"""The leapfrog for few bodies, unrolled for their number, with the state in registers.

Bodies lie in groups of one vector each. A group meets another through shuffles of its lanes, so
nearly every lane holds a pair of its own: with eight lanes, the 45 pairs of ten bodies take seven
vectors. A short last group is repeated until it fills its vector.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from scalesweep.devices import simd
from scalesweep.devices.lanes import Lanes
from scalesweep.kernels.nbody.inverse_cube import inverse_cube

MOST_BODIES = 32
"""The code grows with the pairs, and so does the time to compile it."""

Triple = list[Lanes]


def periods(count: int, width: int) -> tuple[int, ...]:
    """For each group, the power of two after which its lanes repeat."""
    sizes = [min(width, count - first) for first in range(0, count, width)]
    return tuple(1 << (size - 1).bit_length() for size in sizes)


def columns(count: int, width: int) -> np.ndarray:
    """The body in each lane of all groups. Those from `count` on are padding."""
    lanes = np.arange(width)
    return np.concatenate(
        [n * width + lanes % period for n, period in enumerate(periods(count, width))]
    )


@dataclass(frozen=True)
class _Group:
    position: Triple
    pull: Lanes

    def shuffled(self, sources: Sequence[int]) -> "_Group":
        return _Group(_shuffled(self.position, sources), self.pull.shuffled(sources))


def _shuffled(vectors: Triple, sources: Sequence[int]) -> Triple:
    return [part.shuffled(sources) for part in vectors]


def _plus(left: Triple, right: Triple) -> Triple:
    return [a + b for a, b in zip(left, right, strict=True)]


def _plus_scaled(sums: Triple, factor: Lanes, vectors: Triple) -> Triple:
    return [total.plus_product(factor, part) for total, part in zip(sums, vectors, strict=True)]


class _Forces:
    def __init__(self, softening2: Lanes) -> None:
        self._softening2, self._turns = softening2, itertools.count()
        self._width = softening2.width
        self._zero = [softening2.filled(-0.0)] * 3  # Adding -0, unlike 0, is no operation at all.

    def accelerations(self, groups: list[_Group], periods: Sequence[int]) -> list[Triple]:
        sums: list[Triple] = []
        for index, (group, period) in enumerate(zip(groups, periods, strict=True)):
            on_group = self._meet_earlier(group, period, groups[:index], sums)
            sums.append(self._meet_itself(group, period, on_group))
        return sums

    def _meet(
        self, one: _Group, other: _Group, on_one: Triple, on_other: Triple
    ) -> tuple[Triple, Triple]:
        """Lane by lane."""
        offset = [far - near for far, near in zip(other.position, one.position, strict=True)]
        squared = self._softening2
        for part in offset:
            squared = squared.plus_product(part, part)
        factor = inverse_cube(squared, next(self._turns))
        return (
            _plus_scaled(on_one, factor * other.pull, offset),
            _plus_scaled(on_other, -(factor * one.pull), offset),
        )

    def _meet_earlier(
        self, group: _Group, period: int, earlier: list[_Group], sums: list[Triple]
    ) -> Triple:
        """Adds to the earlier groups' `sums`, and gives their pull on this one."""
        on_group = self._zero
        for flip in range(period):
            swap = self._swap(flip)
            swapped, reaction = group.shuffled(swap), self._zero
            for index, other in enumerate(earlier):
                sums[index], reaction = self._meet(other, swapped, sums[index], reaction)
            on_group = _plus(on_group, _shuffled(reaction, swap))
        # Each repeat has met other bodies. This gives all of them the same sum, to the last bit.
        while period < self._width:
            on_group = _plus(on_group, _shuffled(on_group, self._swap(period)))
            period *= 2
        return on_group

    def _meet_itself(self, group: _Group, period: int, on_group: Triple) -> Triple:
        for shift in range(1, period // 2 + 1):
            turned = group.shuffled(self._rotation(shift))
            on_group, reaction = self._meet(group, turned, on_group, self._zero)
            if 2 * shift < period:  # Half a turn holds each pair twice.
                on_group = _plus(on_group, _shuffled(reaction, self._rotation(-shift)))
        return on_group

    def _swap(self, flip: int) -> list[int]:
        return [lane ^ flip for lane in range(self._width)]

    def _rotation(self, shift: int) -> list[int]:
        return [(lane + shift) % self._width for lane in range(self._width)]


class _Rows:
    """Three rows of an array, held in registers from construction until `write_back`."""

    def __init__(self, builder: Any, places: list[list[Any]]) -> None:
        self._builder, self._places = builder, places
        self._held = [
            [cgutils.alloca_once_value(builder, builder.load(at)) for at in group]
            for group in places
        ]

    def get(self) -> list[Triple]:
        return [
            [Lanes(self._builder, self._builder.load(at)) for at in group] for group in self._held
        ]

    def set(self, groups: list[Triple]) -> None:
        self._store(groups, self._held)

    def add(self, factor: Lanes, rates: "_Rows") -> None:
        pairs = zip(self.get(), rates.get(), strict=True)
        self.set([_plus_scaled(now, factor, rate) for now, rate in pairs])

    def write_back(self) -> None:
        self._store(self.get(), self._places)

    def _store(self, groups: list[Triple], places: list[list[Any]]) -> None:
        for part, at in zip(itertools.chain(*groups), itertools.chain(*places), strict=True):
            self._builder.store(part.value, at)


def _places(
    builder: Any, data: Any, stride: Any, groups: int, rows: range, vector: Any
) -> Iterator[list[Any]]:
    starts = [builder.gep(data, [builder.mul(stride, stride.type(row))]) for row in rows]
    for group in range(groups):
        column = stride.type(group * vector.count)
        yield [
            builder.bitcast(builder.gep(start, [column]), vector.as_pointer()) for start in starts
        ]


@cache
def stepper(periods: tuple[int, ...]) -> Any:
    """Takes what the steppers of `leapfrog` take. Its arrays must be aligned to whole vectors."""

    @intrinsic
    def take_steps(
        _: Any, state: Any, out: Any, count: Any, softening2: Any, dt: Any, steps: Any
    ) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            simd.align_stack(builder)
            bodies = context.make_array(state)(context, builder, arguments[0])
            results = context.make_array(out)(context, builder, arguments[1])
            stride = builder.extract_value(bodies.shape, 1)
            width = simd.VECTOR_BYTES * 8 // state.dtype.bitwidth
            vector = ir.VectorType(context.get_value_type(state.dtype), width)

            def places(array: Any, rows: range) -> list[list[Any]]:
                return list(_places(builder, array.data, stride, len(periods), rows, vector))

            position = _Rows(builder, places(bodies, range(3)))
            pulls = [Lanes(builder, builder.load(at)) for (at,) in places(bodies, range(3, 4))]
            velocity = _Rows(builder, places(bodies, range(4, 7)))
            acceleration = _Rows(builder, places(results, range(3)))
            forces = _Forces(Lanes(builder, simd.everywhere(builder, arguments[3], width)))
            whole = Lanes(builder, simd.everywhere(builder, arguments[4], width))
            half = whole * whole.filled(0.5)
            with cgutils.for_range(builder, arguments[5]):
                velocity.add(half, acceleration)
                position.add(whole, velocity)
                groups = list(map(_Group, position.get(), pulls))
                acceleration.set(forces.accelerations(groups, periods))
                velocity.add(half, acceleration)
            for rows in (position, velocity, acceleration):
                rows.write_back()

        return types.void(state, out, count, state.dtype, state.dtype, types.intp), emit

    return take_steps
