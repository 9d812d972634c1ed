"""Limits, in words."""

import math
from collections.abc import Iterator, Sequence

from scalesweep.analysis.limits import Miss
from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable
from scalesweep.analysis.values import MEASURED
from scalesweep.core.conditions import names_used
from scalesweep.core.goals import PERCENTILES, SECONDS
from scalesweep.core.points import is_number
from scalesweep.core.wording import listing, suggestion
from scalesweep.present.words import named
from scalesweep.stats.quantities import is_left_unranked


def _values(miss: Miss, table: SweepTable) -> str:
    def shown(name: str, value: object) -> str:
        return table.quantity(name).shown(float(str(value))) if is_number(value) else repr(value)

    if list(miss.values) == [SECONDS] and SECONDS not in names_used(miss.limit):
        return f"usual time is already {shown(SECONDS, miss.values[SECONDS])}"
    said = listing(f"{table.quantity(n).name} is {shown(n, v)}" for n, v in miss.values.items())
    return said + " in some runs" * miss.is_occasional


def _lacking(column: str, result: PointResult) -> str:
    if column in PERCENTILES:
        calls = sum(found.single_call_count for found in result.rounds)
        return (
            f"{column} takes {PERCENTILES[column][1]} single calls, and there were {calls}: raise "
            "measure.timeout, and leave out measure.once"
        )
    if column in result.metrics or column in MEASURED:
        return f"{column} is no finite number"
    return f"it has no column {column}"


def why_not_ranked(result: PointResult, table: SweepTable) -> str:
    """Of a correct point."""
    if result.gives_another_answer:
        return "its answer differs from the base's"
    for miss in result.misses[:1]:
        if miss.lacking:
            return _lacking(miss.lacking[0], result)
        if texts := [name for name, value in miss.values.items() if isinstance(value, str)]:
            return f"{texts[0]} is the text {miss.values[texts[0]]!r}, which fails {miss.limit}"
        return f"{_values(miss, table)}, beyond the limit {miss.limit}"
    lacking = [each.column for each in table.objectives if math.isnan(each.of(result))]
    return _lacking(lacking[0], result) if lacking else "it is not ranked"


def briefly(result: PointResult, table: SweepTable) -> str:
    """Its setting, with what keeps it out."""
    miss, name = next(iter(result.misses), None), named(result, table.setting_names)
    reason = _values(miss, table) if miss and not miss.lacking else why_not_ranked(result, table)
    return f"{name} ({reason})"


def limits_among(results: Sequence[PointResult]) -> str:
    return listing(dict.fromkeys(miss.limit for result in results for miss in result.misses), 3)


def unmet_limit(result: PointResult, table: SweepTable, whose: str = "Its") -> Iterator[str]:
    """For a point that is handed out though it is beyond a limit."""
    for miss in result.misses[:1]:
        names = table.sweep.study.approximations
        approximations = listing([n for n in names if result.values.get(n) is not None] or names, 2)
        remedy = f" Sweep {approximations} to meet it." * bool(
            miss.is_the_studys and approximations
        )
        yield f"{whose} {_values(miss, table)}, beyond the limit {miss.limit}.{remedy}"
    for name, most in table.sweep.study.limits.items():
        value, quantity = table.quantity(name).of(result), table.quantity(name)
        if name not in result.rules.limits and value > most:
            yield (
                f"{whose} {name} is {quantity.shown(value)}, beyond the study's own limit of "
                f"{quantity.shown(most)}, which the sweep has widened."
            )


def nearest(correct: Sequence[PointResult]) -> PointResult:
    return min(correct, key=lambda r: max((miss.shortfall for miss in r.misses), default=math.inf))


def why_none_qualifies(correct: Sequence[PointResult], table: SweepTable) -> str:
    """None of these is ranked."""
    if all(is_left_unranked(result.rounds, table.sweep.goal) for result in correct):
        return "nothing is ranked, since this benchmark has no time. Make `value` the objective."
    closest = nearest(correct)
    known = [*closest.point.parameters, *(n for r in correct for n in r.metrics), *MEASURED]
    named_columns = table.sweep.goal.columns - {"speedup", "efficiency"}
    for column in sorted(named_columns):
        if column.removeprefix("metric_").removeprefix("scalesweep_") not in known:
            hint = suggestion(column, dict.fromkeys(known))
            return f"nothing is ranked, since no point has a column '{column}'. {hint}"
    if not closest.misses or closest.misses[0].lacking:
        return f"nothing is ranked: {why_not_ranked(closest, table)}."
    if not table.setting_names:
        return f"it is not recommended: {why_not_ranked(closest, table)}."
    text = f"no setting is within the limits ({limits_among(correct)})."
    finer = listing(name for name in table.sweep.study.approximations if name in table.varying)
    return f"{text} The nearest is {briefly(closest, table)}." + (
        finer and f" Sweep finer values of {finer}."
    )
