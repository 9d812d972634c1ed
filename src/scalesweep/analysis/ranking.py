"""The fastest correct setting for each problem."""

import math
from collections.abc import Iterator
from typing import Any

from scalesweep.analysis.evidence import (
    Finding,
    clearly_faster,
    grouped,
    is_number,
    lead,
    problem_names,
    seconds,
    sentence,
    threads_idle,
    values_of,
)
from scalesweep.analysis.table import Row, Table
from scalesweep.store.tasks import device_count
from scalesweep.wording import assignments, counted, duration, label, listing, number


def setting_names(table: Table) -> list[str]:
    return [name for name in table.varying if name in table.sweep.study.settings]


def limits_for(table: Table, rows: list[Row]) -> dict[str, float]:
    """Where settings trade accuracy for time, passing the check is not enough."""
    study = table.sweep.study
    traded = any(len({row[name] for row in rows}) > 1 for name in study.approximations)
    return study.limits if traded else {}


def eligible(table: Table, rows: list[Row]) -> list[Row]:
    limits = limits_for(table, rows)
    within = (
        row for row in rows if all(row.get(name, math.nan) <= most for name, most in limits.items())
    )
    return [row for row in within if row["status"] == "ok"]


def plain_row(table: Table, rows: list[Row]) -> Row:
    """The study's plain values, then the first variant, on the fewest threads and devices."""
    declared = {name: label(value) for name, value in table.sweep.study.plain.items()}
    wanted = {"variant": rows[0].get("variant")} | declared

    def distance(row: Row) -> tuple[Any, ...]:
        differences = [row[name] != value for name, value in wanted.items() if name in row]
        return (
            *differences,
            row["threads"],
            device_count(row.get("layout", "1")),
            row.get("processes", 1),
        )

    return min(rows, key=distance)


def fastest(table: Table) -> Iterator[Finding]:
    problem, setting = problem_names(table), setting_names(table)
    for rows in grouped(table.rows, problem):
        start = lead(rows[0], problem)
        data: dict[str, Any] = {"problem": values_of(rows[0], problem)}
        candidates = eligible(table, rows)
        if not candidates:
            reason = _why_none(table, rows)
            data["reason"] = sentence("", reason)
            yield Finding("fastest", sentence(start, reason), data, supported=False)
            continue
        best = min(candidates, key=seconds)
        tied = [
            row
            for row in candidates
            if row is not best and (threads_idle(table, best, row) or not clearly_faster(best, row))
        ]
        plain = plain_row(table, [row for row in rows if row["status"] == "ok"])
        checked, gain = is_number(best["error"]), seconds(plain) / seconds(best)
        chosen = assignments(values_of(best, setting))
        if len(rows) == 1:
            text = f"the only setting takes {duration(seconds(best))}"
        else:
            kind = "correct" if checked else "(unchecked)"
            text = f"the fastest {kind} setting is {chosen}, at {duration(seconds(best))}"
        if plain is not best:
            text += f", {number(gain)}x the speed of {assignments(values_of(plain, setting))}"
        text += f"; {counted(len(tied), 'other')} tied within noise." if tied else "."
        if not checked:
            text += " Its answer is unchecked."
        coarse = [r for r in rows if r["status"] == "ok" and seconds(r) < seconds(best)]
        if coarse:
            text += (
                f" Faster but too coarse ({_limits(table, rows)}): "
                f"{listing((assignments(values_of(r, setting)) for r in coarse), 3, '; ')}."
            )
        data |= {
            "id": best["id"],
            "setting": values_of(best, setting),
            "seconds": seconds(best),
            "checked": checked,
            "settings_tried": len(rows),
            "plain": {
                "id": plain["id"],
                "setting": values_of(plain, setting),
                "seconds": seconds(plain),
            },
            "gain": gain,
            "tied": [values_of(row, setting) for row in sorted(tied, key=seconds)],
        }
        yield Finding("fastest", sentence(start, text), data)


def _limits(table: Table, rows: list[Row]) -> str:
    return "limits: " + ", ".join(
        f"{name} ≤ {most:g}" for name, most in limits_for(table, rows).items()
    )


def _why_none(table: Table, rows: list[Row]) -> str:
    if any(row["status"] == "ok" for row in rows):
        finer = listing(name for name in table.sweep.study.approximations if name in table.varying)
        return (
            f"no setting is shown to be accurate enough ({_limits(table, rows)}). Sweep finer "
            f"values of {finer}."
        )
    statuses = listing(dict.fromkeys(row["status"] for row in rows))
    return f"no setting gave a correct answer ({statuses}), so none is recommended."
