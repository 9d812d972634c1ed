"""Explicit SIMD for Numba: a vector type with arithmetic, for the processor that Numba targets.

NUMBA_CPU_NAME=generic selects the portable path, which is also the one that Arm takes.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, njit, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_FEATURES = (get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES).split(
    ","
)
INSTRUCTIONS = (
    "avx512" if "+avx512f" in _FEATURES else "avx2" if "+avx2" in _FEATURES else "portable"
)
VECTOR_BYTES = 64 if INSTRUCTIONS == "avx512" else 32
ESTIMATE_BITS = {"avx512": 14, "avx2": 12, "portable": None}[INSTRUCTIONS]
"""The accuracy of `rsqrt_estimate`, where the processor has it."""

_INT32 = ir.IntType(32)

inlined = njit(
    forceinline=True,
    error_model="numpy",
    fastmath={"contract"},
    _nrt=False,  # Counting references would cost more than a short loop does.
    no_cpython_wrapper=True,  # The wrappers take longer to compile than the function.
    no_cfunc_wrapper=True,
)
"""For a helper that allocates nothing, and that only compiled code calls."""


class Vector(types.Type):
    def __init__(self, element: Any, lanes: int) -> None:
        self.element, self.lanes = element, lanes
        super().__init__(name=f"Vector({element}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        element = manager.lookup(kind.element).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.lanes))


def call(builder: Any, name: str, returns: Any, *arguments: Any, **options: Any) -> Any:
    kind = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(
        cgutils.get_or_insert_function(builder.module, kind, name), arguments, **options
    )


def align_stack(builder: Any) -> None:
    """Gives the function an aligned frame of its own, so it is never inlined.

    A spilt register could otherwise straddle two pages, and a loop take half as long again.
    """
    builder.function.attributes.add("noinline")
    builder.function.attributes.alignstack = VECTOR_BYTES


def _suffix(kind: Vector) -> str:
    return f"v{kind.lanes}f{kind.element.bitwidth}"


def _pointer(context: Any, builder: Any, array_type: Any, arguments: Any, kind: Vector) -> Any:
    array, index = arguments[:2]
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), context.get_value_type(kind).as_pointer())


def _broadcast(context: Any, builder: Any, value: Any, given: Any, kind: Vector) -> Any:
    if isinstance(given, Vector):
        return value
    return everywhere(builder, context.cast(builder, value, given, kind.element), kind.lanes)


def everywhere(builder: Any, number: Any, lanes: int) -> Any:
    empty = ir.Constant(ir.VectorType(number.type, lanes), ir.Undefined)
    first = builder.insert_element(empty, number, _INT32(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(_INT32, lanes), None))


def _loader(lanes_of: Callable[[Any], int]) -> Any:
    @intrinsic
    def load_vector(_: Any, array: Any, index: Any) -> Any:
        kind = Vector(array.dtype, lanes_of(array.dtype))

        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.load(_pointer(context, builder, array, arguments, kind), align=1)

        return kind(array, types.intp), emit

    return load_vector


load = _loader(lambda element: VECTOR_BYTES * 8 // element.bitwidth)
"""load(array, index): a register of elements from a flat index of a C-ordered array, unchecked."""
load2, load4, load8 = _loader(lambda _: 2), _loader(lambda _: 4), _loader(lambda _: 8)


@intrinsic
def halves(_: Any, vector: Any) -> Any:
    half = Vector(vector.element, vector.lanes // 2)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        parts = []
        for start in (0, half.lanes):
            mask = ir.Constant(
                ir.VectorType(_INT32, half.lanes), [*range(start, start + half.lanes)]
            )
            parts.append(builder.shuffle_vector(arguments[0], arguments[0], mask))
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(half, 2)(vector), emit


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _pointer(context, builder, array, arguments, vector), align=1)

    return types.void(array, types.intp, vector), emit


@intrinsic
def stream(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """A store that bypasses the cache. Its address must be a multiple of VECTOR_BYTES."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        place = _pointer(context, builder, array, arguments, vector)
        stored = builder.store(arguments[2], place, align=VECTOR_BYTES)
        stored.set_metadata("nontemporal", builder.module.add_metadata([_INT32(1)]))

    return types.void(array, types.intp, vector), emit


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Starts to fetch an element into the second-level cache. Any index is safe."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        place = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        to_read, second_level, as_data = map(_INT32, (0, 2, 1))
        call(builder, "llvm.prefetch.p0", ir.VoidType(), place, to_read, second_level, as_data)

    return types.void(array, types.intp), emit


@intrinsic
def finish_streaming(_: Any) -> Any:
    """Other threads see streamed stores only after this."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        if INSTRUCTIONS == "portable":
            builder.fence("seq_cst")
        else:
            call(builder, "llvm.x86.sse.sfence", ir.VoidType())

    return types.void(), emit


@intrinsic
def lanes(_: Any, array: Any) -> Any:
    """How many elements `load` takes, as a constant."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.get_constant(types.intp, VECTOR_BYTES * 8 // array.dtype.bitwidth)

    return types.intp(array), emit


@intrinsic
def filled(_: Any, like: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _broadcast(context, builder, arguments[1], value, like)

    return like(like, value), emit


@intrinsic
def lane(_: Any, vector: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.extract_element(*arguments)

    return vector.element(vector, types.intp), emit


@intrinsic
def total(_: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        element = context.get_value_type(vector.element)
        name = f"llvm.vector.reduce.fadd.{_suffix(vector)}"
        return call(builder, name, element, element(-0.0), arguments[0], fastmath=("reassoc",))

    return vector.element(vector), emit


@intrinsic
def floor(_: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return call(builder, f"llvm.floor.{_suffix(vector)}", arguments[0].type, arguments[0])

    return vector(vector), emit


@intrinsic
def store_indices(_: Any, array: Any, index: Any, vector: Any, limit: Any) -> Any:
    """Stores whole numbers in a 32-bit array. What is not in [0, limit), NaN too, becomes 0."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        values, zeros = arguments[2], ir.Constant(arguments[2].type, None)
        inside = builder.and_(
            builder.fcmp_ordered(">", values, zeros), builder.fcmp_ordered("<", *arguments[2:])
        )
        indices = builder.fptosi(
            builder.select(inside, values, zeros), ir.VectorType(_INT32, vector.lanes)
        )
        place = _pointer(context, builder, array, arguments, Vector(array.dtype, vector.lanes))
        builder.store(indices, place, align=1)

    return types.void(array, types.intp, vector, limit), emit


@intrinsic
def clipped(_: Any, vector: Any, low: Any, high: Any) -> Any:
    """NaN stays NaN."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value, least, most = arguments
        value = builder.select(builder.fcmp_ordered("<", value, least), least, value)
        return builder.select(builder.fcmp_ordered(">", value, most), most, value)

    return vector(vector, low, high), emit


def _define(python_operator: Any, instruction: str) -> None:
    """Either operand may be a number, which then stands for a vector of it."""

    @type_callable(python_operator)
    def result_type(_: Any) -> Any:
        return lambda left, right: next((k for k in (left, right) if isinstance(k, Vector)), None)

    @lower_builtin(python_operator, Vector, Vector)
    @lower_builtin(python_operator, Vector, types.Number)
    @lower_builtin(python_operator, types.Number, Vector)
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        operands = [
            _broadcast(context, builder, value, given, signature.return_type)
            for value, given in zip(arguments, signature.args, strict=True)
        ]
        # `contract` allows fused multiply-add, and nothing else that changes a result.
        return getattr(builder, instruction)(*operands, flags=("contract",))


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
