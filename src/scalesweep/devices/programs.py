"""What a compiled JAX program communicates and allocates."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

_COLLECTIVE = re.compile(
    r"= (?P<result>[^=\n]*?) (?P<kind>all-gather|all-reduce|all-to-all|collective-permute"
    r"|reduce-scatter|collective-broadcast)(?:-done)?\("
)
_ARRAY = re.compile(r"\b(?:pred|[a-z]+(?P<bits>\d+))\[(?P<shape>[\d,]*)\]")


@dataclass(frozen=True)
class Collective:
    kind: str
    bytes: int
    """The size of the result on one device."""


def collectives(compiled: Any) -> list[Collective]:
    """As they stand in the program's text: one inside a loop counts once."""
    text = re.sub(r"/\*.*?\*/", "", compiled.as_text())
    return [
        Collective(found["kind"], sum(map(_bytes, _ARRAY.finditer(found["result"]))))
        for found in _COLLECTIVE.finditer(text)
    ]


def _bytes(array: re.Match[str]) -> int:
    cells = math.prod(int(length) for length in array["shape"].split(",") if length)
    return cells * int(array["bits"] or 8) // 8


def program_facts(compiled: Any) -> dict[str, Any]:
    """Metrics from which the report explains a slow layout. Bytes are per device."""
    found = collectives(compiled)
    counts = Counter(collective.kind for collective in found)
    return {
        "collectives": ", ".join(f"{n} {kind}" for kind, n in sorted(counts.items())) or "none",
        "collective_bytes": sum(collective.bytes for collective in found),
        "temporary_bytes": compiled.memory_analysis().temp_size_in_bytes,
    }
