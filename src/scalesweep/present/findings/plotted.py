"""The answer of a sweep with no setting to choose, whose point is its results and not its time."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scalesweep.analysis.columns import Column
from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable
from scalesweep.core.goals import SECONDS
from scalesweep.core.points import is_number
from scalesweep.core.wording import counted, listing
from scalesweep.present.answers import MOST_LINES, Answer, Line
from scalesweep.present.findings.growth import faulty_lines, not_recommended
from scalesweep.present.words import Words

MOST_IN_A_HEADLINE = 3
SOUND_DIGITS = 12
"""A difference beyond these is taken for the rounding of float64."""
SOUND_DIGITS_OF_FLOAT32 = 6


def leading_columns(table: SweepTable, plotted: Sequence[str]) -> list[Column]:
    """Those of `report.plot` that the sweep has, unless it has settings to choose from."""
    if any(problem[1:] for problem in table.problems):
        return []
    names = (name for name in dict.fromkeys(plotted) if name not in (SECONDS, *table.parameters))
    return [each for each in map(table.column, names) if any(r.has(each) for r in table.ok)]


def of_the_results(columns: list[Column], of_the_time: Answer, words: Words) -> Answer:
    table, (first, *others) = words.table, columns[:MOST_IN_A_HEADLINE]
    results = _in_order([result for result in table.ok if result.has(first)], table)
    shown = [*results[: -1 : -(-len(results) // (MOST_LINES - 1))], results[-1]]
    lines = [
        Line(
            name=words.place(result, table.varying),
            value=_value(result, first, shown, words),
            note=", ".join(
                f"{words.label(each.noun)} {_value(result, each, shown, words)}"
                for each in others
                if result.has(each)
            ),
            result=result,
        )
        for result in (results if len(results) <= MOST_LINES else shown)
    ]
    lines += [replace(line, value="") for line in faulty_lines(words)]
    courses = [_course(column, words) for column in (first, *others)]
    warnings, caveats = not_recommended(words)
    for column in (first, *others):
        if lacking := [result for result in table.ok if not result.has(column)]:
            where = listing((words.place(result, table.varying) for result in lacking), 3, "; ")
            warnings.append(f"{len(lacking):,} without {words.label(column.noun)}")
            caveats.append(f"The {words.label(column.noun)} is no number with {where}.")
    return Answer(
        sentence=" ".join(f"The {course}." for course in courses),
        use="nothing to choose",
        gain=courses[0],
        warnings=warnings,
        caveats=caveats,
        details=[of_the_time.sentence],
        lines=lines if table.results[1:] else [],
        values_are=words.label(first.noun),
    )


def _in_order(results: list[PointResult], table: SweepTable) -> list[PointResult]:
    names = table.varying
    if len(names) == 1 and all(is_number(result[names[0]]) for result in results):
        return sorted(results, key=lambda result: result[names[0]])
    return results


def _value(result: PointResult, column: Column, beside: list[PointResult], words: Words) -> str:
    """With as many digits as tell it from the others."""
    value = column.of(result)
    others = [column.of(r) for r in beside if r.has(column) and _differ(column.of(r), value)]
    text = words.amount(column, value, others, 3)
    if any(words.amount(column, other, [value], 3) == text for other in others):
        style = ",.0f" if _is_a_count(value) else f",.{SOUND_DIGITS + 1}g"
        return f"{value:{style}} {column.unit}".rstrip()
    return text


def _is_a_count(value: float) -> bool:
    return abs(value) < 2**53 and float(value).is_integer()


def _differ(one: float, other: float) -> bool:
    if _is_a_count(one) and _is_a_count(other):
        return one != other
    with np.errstate(over="ignore"):
        are_single = all(float(np.float32(each)) == each for each in (one, other))
    digits = SOUND_DIGITS_OF_FLOAT32 if are_single else SOUND_DIGITS
    return not math.isclose(one, other, rel_tol=10**-digits)


def _course(column: Column, words: Words) -> str:
    """From one end of the sweep to the other if it is monotonic, or else between its extremes."""
    table, noun = words.table, words.label(column.noun)
    results = _in_order([result for result in table.ok if result.has(column)], table)
    values = list(map(column.of, results))
    ends, verb = [min(results, key=column.of), max(results, key=column.of)], "ranges"
    if not _differ(min(values), max(values)):
        constant = f"{noun} is {_value(results[0], column, [], words)}"
        if results[1:]:
            return f"{constant} at {counted(len(results), 'point')}"
        place = words.place(results[0], table.varying)
        return f"{constant} with {place}" if place else constant
    if len(table.varying) == 1 and is_number(results[0][table.varying[0]]):
        for steady, order in (("rises", values), ("falls", values[::-1])):
            if order == sorted(order):
                ends, verb = [results[0], results[-1]], steady
    places = (
        f"{_value(r, column, ends, words)} with {words.place(r, table.varying)}" for r in ends
    )
    return f"{noun} {verb} from {' to '.join(places)}"
