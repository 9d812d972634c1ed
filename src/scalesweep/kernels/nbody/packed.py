"""The leapfrog for few bodies, unrolled for their number, with the state in registers.

Bodies lie in groups of one vector each. A group meets another through shuffles of its lanes, so
nearly every lane holds a pair of its own: with eight lanes, the 45 pairs of ten bodies take seven
vectors. A short last group is repeated until it fills its vector.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from scalesweep.devices import simd
from scalesweep.devices.lanes import Lanes, Place, Variable
from scalesweep.kernels.nbody.inverse_cube import inverse_cube
from scalesweep.kernels.nbody.triples import Triple, minus, plus, plus_scaled, softened_square

MOST_BODIES = 32
"""The code grows with the pairs, and so does the time to compile it."""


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
        offset = minus(other.position, one.position)
        factor = inverse_cube(softened_square(offset, self._softening2), next(self._turns))
        return (
            plus_scaled(on_one, factor * other.pull, offset),
            plus_scaled(on_other, -(factor * one.pull), offset),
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
            on_group = plus(on_group, _shuffled(reaction, swap))
        # Each repeat has met other bodies. This gives all of them the same sum, to the last bit.
        while period < self._width:
            on_group = plus(on_group, _shuffled(on_group, self._swap(period)))
            period *= 2
        return on_group

    def _meet_itself(self, group: _Group, period: int, on_group: Triple) -> Triple:
        for shift in range(1, period // 2 + 1):
            turned = group.shuffled(self._rotation(shift))
            on_group, reaction = self._meet(group, turned, on_group, self._zero)
            if 2 * shift < period:  # Half a turn holds each pair twice.
                on_group = plus(on_group, _shuffled(reaction, self._rotation(-shift)))
        return on_group

    def _swap(self, flip: int) -> list[int]:
        return [lane ^ flip for lane in range(self._width)]

    def _rotation(self, shift: int) -> list[int]:
        return [(lane + shift) % self._width for lane in range(self._width)]


class _Rows:
    """Three rows of an array, held in registers from construction until `write_back`."""

    def __init__(self, rows: list[Place], groups: int) -> None:
        self._places = [[row + group * row.width for row in rows] for group in range(groups)]
        self._held = [[Variable(at.load()) for at in group] for group in self._places]

    def get(self) -> list[Triple]:
        return [[part.get() for part in group] for group in self._held]

    def set(self, groups: list[Triple]) -> None:
        for held, part in zip(itertools.chain(*self._held), itertools.chain(*groups), strict=True):
            held.set(part)

    def add(self, factor: Lanes, rates: "_Rows") -> None:
        pairs = zip(self.get(), rates.get(), strict=True)
        self.set([plus_scaled(now, factor, rate) for now, rate in pairs])

    def write_back(self) -> None:
        for at, held in zip(
            itertools.chain(*self._places), itertools.chain(*self._held), strict=True
        ):
            at.store(held.get())


@cache
def stepper(periods: tuple[int, ...]) -> Any:
    """Takes what the steppers of `leapfrog` take."""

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
            rows, group_count = Place(builder, bodies.data, width).rows(stride, 7), len(periods)
            position, velocity = _Rows(rows[:3], group_count), _Rows(rows[4:], group_count)
            pulls = [(rows[3] + group * width).load() for group in range(group_count)]
            acceleration = _Rows(Place(builder, results.data, width).rows(stride, 3), group_count)
            forces = _Forces(Lanes(builder, simd.everywhere(builder, arguments[3], width)))
            whole = Lanes(builder, simd.everywhere(builder, arguments[4], width))
            half = whole * whole.filled(0.5)
            with cgutils.for_range(builder, arguments[5]):
                velocity.add(half, acceleration)
                position.add(whole, velocity)
                groups = list(map(_Group, position.get(), pulls))
                acceleration.set(forces.accelerations(groups, periods))
                velocity.add(half, acceleration)
            for held in (position, velocity, acceleration):
                held.write_back()

        return types.void(state, out, count, state.dtype, state.dtype, types.intp), emit

    return take_steps
