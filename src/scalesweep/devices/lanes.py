"""Vector arithmetic that writes LLVM IR as it is carried out, so that Python's loops unroll."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from scalesweep.devices import simd

_INT32 = ir.IntType(32)


@dataclass(frozen=True)
class Lanes:
    """A vector register. Only `plus_product` may fuse, so equal inputs always round alike."""

    builder: Any
    value: Any

    @property
    def width(self) -> int:
        return int(self.value.type.count)

    @property
    def bits(self) -> int:
        return 64 if isinstance(self.value.type.element, ir.DoubleType) else 32

    def filled(self, number: float) -> "Lanes":
        return Lanes(self.builder, ir.Constant(self.value.type, [float(number)] * self.width))

    def __add__(self, other: "Lanes") -> "Lanes":
        return Lanes(self.builder, self.builder.fadd(self.value, other.value))

    def __sub__(self, other: "Lanes") -> "Lanes":
        return Lanes(self.builder, self.builder.fsub(self.value, other.value))

    def __mul__(self, other: "Lanes") -> "Lanes":
        return Lanes(self.builder, self.builder.fmul(self.value, other.value))

    def __truediv__(self, other: "Lanes") -> "Lanes":
        return Lanes(self.builder, self.builder.fdiv(self.value, other.value))

    def __neg__(self) -> "Lanes":
        return Lanes(self.builder, self.builder.fneg(self.value))

    def plus_product(self, left: "Lanes", right: "Lanes") -> "Lanes":
        return self._call(
            f"llvm.fmuladd.v{self.width}f{self.bits}", left.value, right.value, self.value
        )

    def sqrt(self) -> "Lanes":
        return self._call(f"llvm.sqrt.v{self.width}f{self.bits}", self.value)

    def rsqrt_estimate(self) -> "Lanes":
        """Good to ESTIMATE_BITS. AVX2 has it only for float32, whose range doubles must keep."""
        if simd.INSTRUCTIONS == "avx512":
            name = f"llvm.x86.avx512.rsqrt14.{'pd' if self.bits == 64 else 'ps'}.512"
            return self._call(name, self.value, self.value, ir.IntType(self.width)(-1))
        if self.bits == 32:
            return self._call("llvm.x86.avx.rsqrt.ps.256", self.value)
        single = self.builder.fptrunc(self.value, ir.VectorType(ir.FloatType(), 4))
        estimate = simd.call(self.builder, "llvm.x86.sse.rsqrt.ps", single.type, single)
        return Lanes(self.builder, self.builder.fpext(estimate, self.value.type))

    def shuffled(self, sources: Iterable[int]) -> "Lanes":
        mask = ir.Constant(ir.VectorType(_INT32, self.width), list(sources))
        return Lanes(self.builder, self.builder.shuffle_vector(self.value, self.value, mask))

    def with_lane(self, index: Any, number: float) -> "Lanes":
        """`index` is known only when the code runs."""
        element = self.value.type.element(float(number))
        return Lanes(self.builder, self.builder.insert_element(self.value, element, index))

    def _call(self, name: str, *arguments: Any) -> "Lanes":
        return Lanes(self.builder, simd.call(self.builder, name, self.value.type, *arguments))


class Variable:
    """A register that a loop changes."""

    def __init__(self, start: Lanes) -> None:
        self._builder = start.builder
        self._slot = cgutils.alloca_once_value(start.builder, start.value)

    def get(self) -> Lanes:
        return Lanes(self._builder, self._builder.load(self._slot))

    def set(self, lanes: Lanes) -> None:
        self._builder.store(lanes.value, self._slot)


@dataclass(frozen=True)
class Place:
    """The address of an array's element, where a vector of `width` lanes starts."""

    builder: Any
    address: Any
    width: int

    def __add__(self, elements: Any) -> "Place":
        offset = cgutils.intp_t(elements) if isinstance(elements, int) else elements
        return Place(self.builder, self.builder.gep(self.address, [offset]), self.width)

    def rows(self, stride: Any, count: int) -> list["Place"]:
        return [self + self.builder.mul(stride, stride.type(row)) for row in range(count)]

    def load(self) -> Lanes:
        return Lanes(self.builder, self.builder.load(self._of_vector(), align=1))

    def store(self, lanes: Lanes) -> None:
        self.builder.store(lanes.value, self._of_vector(), align=1)

    def spread(self) -> Lanes:
        """This one element, in every lane."""
        element = self.builder.load(self.address)
        return Lanes(self.builder, simd.everywhere(self.builder, element, self.width))

    def add_total(self, lanes: Lanes) -> None:
        """Adds all the lanes to this one element."""
        name = f"llvm.vector.reduce.fadd.v{lanes.width}f{lanes.bits}"
        old = self.builder.load(self.address)
        new = simd.call(self.builder, name, old.type, old, lanes.value, fastmath=("reassoc",))
        self.builder.store(new, self.address)

    def _of_vector(self) -> Any:
        vector = ir.VectorType(self.address.type.pointee, self.width)
        return self.builder.bitcast(self.address, vector.as_pointer())
