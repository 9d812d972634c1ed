"""What every analysis is made from: findings, groups of like points, and "beyond noise"."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from scalesweep.analysis.table import Row, Table
from scalesweep.wording import assignments

ONE_ROUND_DOUBT = 0.05
"""One round cannot show how processes differ, so its interval is widened to this much each way."""


@dataclass(frozen=True)
class Finding:
    kind: str
    text: str
    data: dict[str, Any] = field(default_factory=dict)
    supported: bool = True
    """False where the data allow no claim. The text then names the sweep that would."""


def grouped(rows: Iterable[Row], names: Sequence[str]) -> list[list[Row]]:
    groups: dict[tuple[Any, ...], list[Row]] = {}
    for row in rows:
        groups.setdefault(tuple(row[name] for name in names), []).append(row)
    return list(groups.values())


def others(table: Table, *varied: str) -> list[str]:
    return [name for name in table.varying if name not in varied]


def problem_names(table: Table) -> list[str]:
    return others(table, *table.sweep.study.settings)


def values_of(row: Row, names: Iterable[str]) -> dict[str, Any]:
    return {name: row[name] for name in names}


def lead(row: Row, names: Sequence[str]) -> str:
    """The start of a sentence about a group."""
    return f"With {assignments(values_of(row, names))}: " if names else ""


def sentence(start: str, text: str) -> str:
    return start + text if start or "=" in text.split()[0] else text[0].upper() + text[1:]


def bounds(row: Row) -> tuple[float, float]:
    doubt = 1 + ONE_ROUND_DOUBT * (row["measured_rounds"] == 1)
    return min(row["seconds_low"], row["seconds"] / doubt), max(
        row["seconds_high"], row["seconds"] * doubt
    )


def clearly_faster(one: Row, other: Row) -> bool:
    return bounds(one)[1] < bounds(other)[0]


def threads_idle(table: Table, one: Row, other: Row) -> bool:
    """Two single rounds differ only in threads, which went unused: any gap is between processes."""
    alike = all(one[name] == other[name] for name in others(table, "threads"))
    single = min(one["measured_rounds"], other["measured_rounds"]) == 1
    return alike and single and abs(one["cpu_ratio"] - other["cpu_ratio"]) < 0.05


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and not math.isnan(value)


def seconds(row: Row) -> float:
    return float(row["seconds"])
