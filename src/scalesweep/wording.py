"""Values, numbers and lists as people read them."""

import math
from collections.abc import Mapping, Sequence

from scalesweep.worker.wording import assignments, counted, label, listing, suggestion

__all__ = [
    "aligned",
    "assignments",
    "byte_count",
    "counted",
    "duration",
    "label",
    "listing",
    "number",
    "suggestion",
]

REMEDY = "To mend that,"
"""A line of a message that begins so is never left out."""


def number(value: float) -> str:
    """Three significant digits, with an exponent only where it helps."""
    if not math.isfinite(value):
        return str(value)
    return f"{value:,.0f}" if 99.95 <= abs(value) < 1e7 else f"{value:.3g}"


def _with_prefix(value: float, units: Mapping[str, float]) -> str:
    fitting = [unit for unit, scale in units.items() if abs(value) >= 0.9995 * scale]
    unit = fitting[-1] if fitting else next(iter(units))
    return f"{number(value / units[unit])} {unit}"


def duration(seconds: float) -> str:
    if seconds == 0:
        return "0 s"
    return _with_prefix(seconds, {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1, "h": 3600})


def byte_count(count: float) -> str:
    return _with_prefix(count, {"B": 1, "kB": 1e3, "MB": 1e6, "GB": 1e9, "TB": 1e12})


def aligned(rows: Sequence[Sequence[str]], indent: str = "") -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    padded = ((text.ljust(width) for text, width in zip(row, widths, strict=True)) for row in rows)
    return "\n".join(indent + "  ".join(texts).rstrip() for texts in padded)


def gist(message: str, with_remedies: bool = True) -> str:
    """One line. A first line that leads up to some output gets the end of that."""
    first, *rest = message.strip().splitlines() or [""]
    parts = [first, rest[-1].strip()] if rest and first.endswith(":") else [first]
    parts = [part[:250] + "…" * (len(part) > 250) for part in parts]
    return " ".join(parts + remedies(message) * with_remedies)


def remedies(message: str) -> list[str]:
    return [line for line in message.splitlines()[1:] if line.startswith(REMEDY)]
