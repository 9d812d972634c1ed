"""The inner loops of `tuned`, as LLVM IR. Numba takes longer to type such loops than to build them.

Both take `tuned`'s `bodies` and `out`, and `base`, the flat index of the worker's row of `out`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from scalesweep.devices import simd
from scalesweep.devices.lanes import Lanes, Place, Variable
from scalesweep.kernels.nbody.inverse_cube import inverse_cube
from scalesweep.kernels.nbody.triples import Triple, minus, plus_scaled, softened_square


@dataclass(frozen=True)
class _Rows:
    builder: Any
    position: list[Place]
    pull: Place
    acceleration: list[Place]
    scratch: Place
    softening2: Lanes

    def point(self, body: Any) -> Triple:
        return [(row + body).spread() for row in self.position]

    def sums(self) -> list[Variable]:
        return [Variable(self.softening2.filled(0)) for _ in range(3)]

    def loop(self, first: Any, stop: Any, step: int) -> Any:
        """Gives the index, and the number of turns so far."""
        return cgutils.for_range_slice(self.builder, first, stop, first.type(step))

    def slots(self, turn: Any) -> list[Place]:
        """Of scratch space, for two vectors."""
        width = self.softening2.width
        first = self.scratch + self.builder.mul(turn, turn.type(2 * width))
        return [first, first + width]


def _load(rows: list[Place], at: Any) -> Triple:
    return [(row + at).load() for row in rows]


def _store(rows: list[Place], at: Any, vectors: Triple) -> None:
    for row, part in zip(rows, vectors, strict=True):
        (row + at).store(part)


def _accumulate(sums: list[Variable], factor: Lanes, offset: Triple) -> None:
    for total, part in zip(sums, offset, strict=True):
        total.set(total.get().plus_product(factor, part))


def _for_numba(write: Callable[..., None]) -> Any:
    @intrinsic
    def call(_: Any, bodies: Any, softening2: Any, out: Any, base: Any, indices: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            given = context.make_array(bodies)(context, builder, arguments[0])
            results = context.make_array(out)(context, builder, arguments[2])
            stride = builder.extract_value(given.shape, 1)
            width = simd.VECTOR_BYTES * 8 // bodies.dtype.bitwidth
            *position, pull = Place(builder, given.data, width).rows(stride, 4)
            own_row = Place(builder, results.data, width) + arguments[3]
            *acceleration, scratch = own_row.rows(stride, 4)
            softened = Lanes(builder, simd.everywhere(builder, arguments[1], width))
            rows = _Rows(builder, position, pull, acceleration, scratch, softened)
            write(rows, *cgutils.unpack_tuple(builder, arguments[4]))

        return types.void(bodies, bodies.dtype, out, types.intp, indices), emit

    return call


@_for_numba
def within_vector(rows: _Rows, first: Any, stop: Any) -> None:
    """Sets the accelerations that the bodies of one vector give each other."""
    targets, sums = _load(rows.position, first), rows.sums()
    with rows.loop(first, stop, 1) as (body, lane):
        offset = minus(rows.point(body), targets)
        # A body's offset from itself is zero, so any finite distance gives it no force.
        squared = softened_square(offset, rows.softening2).with_lane(lane, 1)
        _accumulate(sums, inverse_cube(squared, 0) * (rows.pull + body).spread(), offset)
    _store(rows.acceleration, first, [total.get() for total in sums])


@_for_numba
def pair_off(rows: _Rows, one: Any, two: Any, first: Any, stop: Any) -> None:
    """Two bodies against a range of others, with the reactions on those.

    Three short loops beat one: a pair's whole chain of dependent operations is longer than the
    processor looks ahead.
    """
    width, points = rows.softening2.width, [rows.point(one), rows.point(two)]
    with rows.loop(first, stop, width) as (at, turn):
        others = _load(rows.position, at)
        for slot, point in zip(rows.slots(turn), points, strict=True):
            slot.store(softened_square(minus(others, point), rows.softening2))
    with rows.loop(first, stop, width) as (_, turn):
        for way, slot in enumerate(rows.slots(turn)):
            slot.store(inverse_cube(slot.load(), way))
    pushes, sums = [-(rows.pull + body).spread() for body in (one, two)], [rows.sums(), rows.sums()]
    with rows.loop(first, stop, width) as (at, turn):
        others, pulls = _load(rows.position, at), (rows.pull + at).load()
        reaction = _load(rows.acceleration, at)
        for slot, point, push, on_body in zip(rows.slots(turn), points, pushes, sums, strict=True):
            factor, offset = slot.load(), minus(others, point)
            _accumulate(on_body, factor * pulls, offset)
            reaction = plus_scaled(reaction, factor * push, offset)
        _store(rows.acceleration, at, reaction)
    for body, on_body in zip((one, two), sums, strict=True):
        for row, total in zip(rows.acceleration, on_body, strict=True):
            (row + body).add_total(total.get())
