"""What the text of a compiled XLA program says of its operations."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

COLLECTIVE_KINDS = (
    *("all-gather", "all-reduce", "all-to-all", "collective-permute"),
    *("reduce-scatter", "collective-broadcast"),
)
_COMPUTATION = re.compile(r"^(?:ENTRY )?%?([\w.-]+) \(.*\{\n((?: .*\n)*)\}", re.MULTILINE)
_OPERATION = re.compile(r"^ +(?:ROOT )?%?([\w.-]+) = (.*?) ([a-z][\w-]*)\((.*)", re.MULTILINE)
_WHOLE_COLLECTIVE = re.compile(rf" ({'|'.join(COLLECTIVE_KINDS)})(-done)?\(")
_ARRAY = re.compile(r"\b(?:pred|[a-z]+(?P<bits>\d+))\[(?P<shape>[\d,]*)\]")
_FREE = {"parameter", "constant", "bitcast", "broadcast", "tuple", "get-tuple-element"}
_COSTLY = re.compile(r"sine|cosine|tanh?|exp.*|log.*|power|atan2|erf|r?sqrt|cbrt|divide|dot")

Location = tuple[str, str, int]
"""A function, its file and a line."""


@dataclass(frozen=True, kw_only=True)
class Operation:
    opcode: str
    result: str
    """Its type and shape on one device."""
    traced_as: str
    """JAX's name for what it came from, such as `jit(step)/jit(diff)/sub`."""
    frame: int
    body: str
    """The computation that a fusion holds."""

    @property
    def kind(self) -> str:
        """The same for the two halves of an asynchronous operation."""
        return self.opcode.removesuffix("-start").removesuffix("-done")

    @property
    def bytes(self) -> int:
        """The first half also holds its operand, so only the second counts."""
        arrays = () if self.opcode.endswith("-start") else _ARRAY.finditer(self.result)
        return sum(
            math.prod(int(length) for length in array["shape"].split(",") if length)
            * int(array["bits"] or 8)
            // 8
            for array in arrays
        )


class Program:
    def __init__(self, text: str) -> None:
        self._text = re.sub(r"/\*.*?\*/", "", text)

    @cached_property
    def operations(self) -> dict[str, Operation]:
        return {name: each for body in self._bodies.values() for name, each in body.items()}

    @cached_property
    def _bodies(self) -> dict[str, dict[str, Operation]]:
        return {n: dict(_operations_in(lines)) for n, lines in _COMPUTATION.findall(self._text)}

    @property
    def collectives(self) -> list[Operation]:
        """As they stand in the text: one inside a loop counts once."""
        lines = filter(_WHOLE_COLLECTIVE.search, self._text.splitlines())
        return [
            each for _, each in _operations_in("\n".join(lines)) if each.kind in COLLECTIVE_KINDS
        ]

    def origin_of(self, operation: Operation) -> Operation:
        """A fusion goes by the line that has the costliest part of it, and not by its last."""
        parts = self._bodies.get(operation.body, {}).values()
        traced = [each for each in parts if each.frame and each.opcode not in _FREE]
        costs = Counter[int]()
        for each in traced:
            costs[each.frame] += 10 if _COSTLY.fullmatch(each.opcode) else 1
        return max(reversed(traced), key=lambda each: costs[each.frame], default=operation)

    def stack_of(self, operation: Operation) -> list[Location]:
        """The calls in which it was traced, the outermost first."""
        stack, frame = list[Location](), operation.frame
        while frame in self._frames and len(stack) < len(self._frames):
            location, frame = self._frames[frame]
            stack.insert(0, location)
        # XLA puts an inlined body's whole stack on top of its call's, so a part comes twice.
        for at in reversed(range(len(stack))):
            if at < len(stack) and (first := stack.index(stack[at])) < at:
                del stack[first:at]
        return stack

    @cached_property
    def _frames(self) -> dict[int, tuple[Location, int]]:
        files, functions = (
            dict(re.findall(r'^(\d+) "(.*)"$', self._table(title), re.MULTILINE))
            for title in ("FileNames", "FunctionNames")
        )
        row = r"(\d+) \{file_name_id=(\d+) function_name_id=(\d+) line=(\d+)"
        locations = {
            key: (functions[function], _unescaped(files[file]), int(line))
            for key, file, function, line in re.findall(row, self._table("FileLocations"))
        }
        row = r"(\d+) \{file_location_id=(\d+) parent_frame_id=(\d+)"
        rows = re.findall(row, self._table("StackFrames"))
        shift = int(rows[0][2]) if rows else 0  # The first has no parent, yet XLA may print a 1.
        return {int(key): (locations[at], int(parent) - shift) for key, at, parent in rows}

    def _table(self, title: str) -> str:
        return self._text.partition(f"\n{title}\n")[2].partition("\n\n")[0]


def _operations_in(lines: str) -> Iterator[tuple[str, Operation]]:
    for name, result, opcode, rest in _OPERATION.findall(lines):
        yield (
            name,
            Operation(
                opcode=opcode,
                result=result,
                traced_as=_first(r'op_name="([^"]*)"', rest),
                frame=int(_first(r"stack_frame_id=(\d+)", rest) or 0),
                body=_first(r"calls=%?([\w.-]+)", rest) if opcode == "fusion" else "",
            ),
        )


def _first(pattern: str, text: str) -> str:
    return match[1] if (match := re.search(pattern, text)) else ""


def _unescaped(path: str) -> str:
    """XLA writes bytes beyond ASCII as C does."""
    return path.encode().decode("unicode_escape").encode("latin-1").decode(errors="replace")
