"""Values, numbers and lists as people read them."""

import difflib
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

_TIME_UNITS = {
    1e-9: "ns nsec nsecs nanosecond nanoseconds",
    1e-6: "us µs μs usec usecs microsecond microseconds",
    1e-3: "ms msec msecs millisecond milliseconds",
    1: "s sec secs second seconds",
    60: "m min mins minute minutes",
    3600: "h hr hrs hour hours",
    86400: "d day days",
}
SECONDS_IN = {name: seconds for seconds, names in _TIME_UNITS.items() for name in names.split()}

REMEDY = "To mend that,"
"""A line of a message that begins so is never left out."""
_COMPILERS_ERROR = re.compile(
    r"^((?:.{1,300}?: )?(?:[Ff]atal )?[Ee]rror(?: ?[#\[][\w-]+]?)?: .{1,2000}"
    r"|.{0,300}undefined reference to .+)"
    r"|Failed in \w+ mode pipeline \(step: [^)]*\)\n(?!Failed in)(.+)",
    re.MULTILINE,
)
"""As GCC, Clang, nvcc, rustc, ld and OpenCL's drivers word it, and then as Numba does."""


def number(value: float) -> str:
    """Three significant digits, with an exponent only where it helps."""
    if not math.isfinite(value):
        return str(value)
    return f"{value:,.0f}" if 99.95 <= abs(value) < 1e7 else f"{value + 0.0:.3g}"


def rounded(value: float, digits: int = 2) -> float:
    return float(f"{value:.{digits}g}")


def factor(value: float) -> str:
    """Two digits, or three near 1, where the second alone would be most of the difference."""
    if 0.95 <= value < 1.25:
        return "1.0×" if f"{value:.2f}" == "1.00" else f"{value:.2f}×"
    return f"{number(rounded(value))}×"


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


_WITH_OWN_UNIT: dict[str, Callable[[float], str]] = {
    "s": duration,
    "B": byte_count,
    "MB": lambda value: byte_count(value * 1e6),
    "B/s": lambda value: f"{byte_count(value)}/s",
    "share": lambda value: f"{value:.1%}",
}


def has_prefixes(unit: str) -> bool:
    """Then each amount must carry its own."""
    return unit in _WITH_OWN_UNIT


def amount(value: float, unit: str, digits: int | None = None) -> str:
    if digits:
        scale = 3600 if unit == "s" and value >= 3600 else 1
        value = scale * rounded(value / scale, digits)
    if has_prefixes(unit):
        return _WITH_OWN_UNIT[unit](value)
    return number(value) + (unit[1:] if unit.startswith("1/") else f" {unit}".rstrip())


def time_left(seconds: float) -> str:
    amount = f"{max(1, seconds):.0f} s" if seconds < 100 else f"{seconds / 60:.0f} min"
    return f"about {f'{seconds / 3600:.1f} h' if seconds > 6000 else amount} left"


def aligned(rows: Sequence[Sequence[str]], indent: str = "") -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    padded = ((text.ljust(width) for text, width in zip(row, widths, strict=True)) for row in rows)
    return "\n".join(indent + "  ".join(texts).rstrip() for texts in padded)


def gist(message: str, with_remedies: bool = True) -> str:
    """One line: the first, with a compiler's error or the end of the output that it leads up to."""
    first, *rest = message.strip().splitlines() or [""]
    parts = [first, rest[-1].strip()] if rest and first.endswith(":") else [first]
    if (error := compilers_error(message)) and error not in first:
        parts = [first, error]
    parts = [part[:250] + "…" * (len(part) > 250) for part in parts]
    return " ".join(parts + remedies(message) * with_remedies)


def compilers_error(output: str) -> str:
    """The first one, since later errors tend to follow from it. Empty if there is none."""
    found = _COMPILERS_ERROR.search(output)
    return (found[1] or found[2]).strip() if found else ""


def remedies(message: str) -> list[str]:
    return [line for line in message.splitlines()[1:] if line.startswith(REMEDY)]


def label(value: Any) -> Any:
    """A parameter's value as one table cell: lengths become `64x128`."""
    if isinstance(value, list | tuple):
        if value and all(type(item) is int for item in value):
            return value[0] if len(value) == 1 else "x".join(map(str, value))
        return "[" + ", ".join(str(label(item)) for item in value) + "]"
    return str(value) if isinstance(value, dict) else value


def assignments(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={label(value)}" for name, value in values.items())


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listing(items: Iterable[Any], most: int = 6, separator: str = ", ") -> str:
    texts = [str(item) for item in items]
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return separator.join(texts[:most]) + more


def suggestion(typed: Any, known: Iterable[Any]) -> str:
    """The nearest name to a typo, or else all the names."""
    names = [str(name) for name in known]
    nearest = difflib.get_close_matches(str(typed).lower(), names, n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {listing(names, 30)}."
