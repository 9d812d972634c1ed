"""The tree's inner loops, as LLVM IR: a list of sources on a vector of points, in float32.

`points` has the rows x, y and z, and then the sums: three of the acceleration, and the potential's.
"""

from collections.abc import Callable, Iterator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from scalesweep.devices import simd
from scalesweep.devices.lanes import Lanes, Place, Variable
from scalesweep.kernels.nbody.triples import Triple, minus, plus_scaled, softened_square

BODY, CELL = 4, 12
"""The numbers of one source: x, y, z and G·m, and for a cell its six moments and their trace."""
LISTED = 1536
"""Numbers of sources at a time. They stay in L1, and their sum keeps most of its digits."""
ROOM = LISTED + LISTED // BODY * simd.VECTOR_BYTES // 4
"""With a vector of scratch space for each source."""
Sums = list[Lanes]


@intrinsic
def narrowed(_: Any, vector: Any) -> Any:
    kind = simd.Vector(types.float32, vector.lanes)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fptrunc(arguments[0], ir.VectorType(ir.FloatType(), vector.lanes))

    return kind(vector), emit


@intrinsic
def root(_: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return Lanes(builder, arguments[0]).sqrt().value

    return vector(vector), emit


def _inverse_root(squared: Lanes, is_rough: bool) -> Lanes:
    if simd.ESTIMATE_BITS is None:
        return squared.filled(1) / squared.sqrt()
    estimate = squared.rsqrt_estimate()
    newton = squared.filled(1.5).plus_product(squared * estimate, estimate * squared.filled(-0.5))
    return estimate if is_rough else estimate * newton


def _body(source: Place, offset: Triple, inverse: Lanes, sums: Sums) -> Sums:
    depth = (source + 3).spread() * inverse
    return [*plus_scaled(sums[:3], depth * (inverse * inverse), offset), sums[3] + depth]


def _cell(source: Place, offset: Triple, inverse: Lanes, sums: Sums) -> Sums:
    """As `plain.Walk.of_a_cell`. No power beyond the third is formed, which would overflow."""
    mass, xx, yy, zz, xy, xz, yz, trace = ((source + at).spread() for at in range(3, 11))
    square, number = inverse * inverse, inverse.filled
    x, y, z = scaled = [part * square for part in offset]
    turned = plus_scaled(plus_scaled([xx * x, xy * x, xz * x], y, [xy, yy, yz]), z, [xz, yz, zz])
    along = (turned[0] * scaled[0]).plus_product(turned[1], y).plus_product(turned[2], z)
    shared = number(1).plus_product(trace * number(-1.5), square)
    depth = mass * inverse
    cube = depth * square
    pull = plus_scaled(sums[:3], cube * shared.plus_product(along, number(7.5)), offset)
    factor = number(2 / 3).plus_product(shared, number(1 / 3)).plus_product(along, number(1.5))
    return [*plus_scaled(pull, cube * number(-3), turned), sums[3].plus_product(depth, factor)]


def _summing(add: Callable[[Place, Triple, Lanes, Sums], Sums], numbers: int) -> Any:
    """Two short loops beat one, whose chain of operations outruns the processor's look-ahead."""

    @intrinsic
    def call(
        _: Any, sources: Any, count: Any, points: Any, at: Any, softening2: Any, is_rough: Any
    ) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            width = simd.VECTOR_BYTES // 4
            listed = context.make_array(sources)(context, builder, arguments[0])
            table = context.make_array(points)(context, builder, arguments[2])
            first = Place(builder, table.data, width) + arguments[3]
            rows = first.rows(builder.extract_value(table.shape, 1), 7)
            softened = Lanes(builder, simd.everywhere(builder, arguments[4], width))
            targets = [row.load() for row in rows[:3]]
            sums = [Variable(softened.filled(0)) for _ in rows[3:]]

            def each_source() -> Iterator[tuple[Place, Triple, Place]]:
                with cgutils.for_range(builder, arguments[1]) as loop:
                    start, turn = Place(builder, listed.data, width), loop.index
                    source = start + builder.mul(turn, turn.type(numbers))
                    offset = minus([(source + axis).spread() for axis in range(3)], targets)
                    yield source, offset, start + LISTED + builder.mul(turn, turn.type(width))

            with builder.if_else(arguments[5]) as branches:
                for branch, roughly in zip(branches, (True, False), strict=True):
                    with branch:
                        for _, offset, slot in each_source():
                            slot.store(_inverse_root(softened_square(offset, softened), roughly))
            for source, offset, slot in each_source():
                added = add(source, offset, slot.load(), [each.get() for each in sums])
                for each, value in zip(sums, added, strict=True):
                    each.set(value)
            for row, each in zip(rows[3:], sums, strict=True):
                row.store(each.get())

        return types.void(
            sources, types.intp, points, types.intp, types.float32, types.boolean
        ), emit

    return call


sum_bodies, sum_cells = _summing(_body, BODY), _summing(_cell, CELL)
