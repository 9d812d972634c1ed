"""How the time changes with more cores: strong and weak scaling, splits, and thresholds."""

import itertools
from collections.abc import Iterator
from typing import Any

from scalesweep.analysis.growth import ThreadGain, thread_ladders
from scalesweep.analysis.results import values_of
from scalesweep.analysis.scaling import Series, fastest_by_count, resources_of, series_in
from scalesweep.analysis.table import SweepTable
from scalesweep.core.wording import counted
from scalesweep.present.answers import Answer, Finding, Line
from scalesweep.present.reasons import RETRY
from scalesweep.present.words import (
    Words,
    compared,
    named,
    percent,
    roughly,
    sentence,
    sureness,
    times,
)
from scalesweep.stats.ratios import GOOD_EFFICIENCY


def scaling_findings(words: Words) -> Iterator[Finding]:
    table = words.table
    yield from (_threshold(ladder, table) for ladder in thread_ladders(table))
    yield from (_weak(each, words) for each in table.series if each.power)
    yield from (_strong(each, table) for each in table.series if not each.power)
    # Other work takes more from a point on many cores than from one on few.
    if (busy := [r for r in table.ok if r.times.is_busy]) and resources_of(
        table.results, table.rules
    ):
        text = (
            f"The machine was busy during {counted(len(busy), 'point')}, so nothing is claimed "
            f"about their scaling. {RETRY}"
        )
        yield Finding(
            "strong_scaling", text, {"ids": [r.id for r in busy]}, weight=8, supported=False
        )
    for series in series_in(table.results, table.rules):
        yield from (
            _splits(series, table) if series.resource.parameters[1:] and not series.power else ()
        )


def _series_data(series: Series) -> dict[str, Any]:
    return {
        "held": values_of(series.line[0], series.held),
        "counts": series.counts,
        "efficiencies": [gain.efficiency.value for gain in series.gains],
        "largest_efficient": series.largest_efficient,
    }


def _where_it_stays_efficient(series: Series) -> str:
    counts, largest = series.counts, series.largest_efficient
    which = {counts[0]: ", the smallest measured", counts[-1]: ", the largest measured"}
    return (
        f" The largest count that keeps {GOOD_EFFICIENCY:.0%} efficiency is "
        f"{counted(largest, series.resource.noun)}{which.get(largest, '')}."
    ) * (len(counts) > 2)


def _strong(series: Series, table: SweepTable) -> Finding:
    counts, column, last, serial_share = (
        series.counts,
        series.column,
        series.gains[-1],
        series.serial_share,
    )
    outcome = last.speedup.outcome(table.sweep.precision)
    gain = f"run at {times(last.speedup)} the speed" + f", by {column.name}," * (not column.is_time)
    gain = f"give {times(last.speedup)} the {column.name}" if column.is_maximized else gain
    text = (
        f"{counted(counts[-1], series.resource.noun)} {gain} of {counts[0]}, an efficiency of "
        f"{percent(last.efficiency)}."
    )
    if outcome == "faster":
        text += " That is a loss."
    elif outcome != "slower":
        text += " These rounds cannot tell that from no gain."
    elif last.efficiency.low > 1:
        text += " More than 100% comes from added cache, which Amdahl's law does not cover."
    elif serial_share is not None and last.efficiency.high < 1:
        text += f" Amdahl's law puts the serial share at {roughly(100 * serial_share)}%."
    data = _series_data(series) | {"of": series.resource.noun, "serial_share": serial_share}
    for key, end in (("speedups", "value"), ("speedups_low", "low"), ("speedups_high", "high")):
        data[key] = [getattr(gain.speedup, end) for gain in series.gains]
    text = sentence(series.line[0], series.held, text + _where_it_stays_efficient(series))
    weight = 6 if len(counts) > 2 else 2 if outcome in ("faster", "slower") else 0.5
    return Finding("strong_scaling", text, data, weight=weight)


def _weak(series: Series, words: Words) -> Finding:
    """A weak series, which is also the answer of a sweep with no setting to choose."""
    table, noun, last = words.table, series.resource.noun, series.gains[-1].efficiency
    work = "size" if series.power == 1 else f"{series.size}{'²³'[series.power - 2]}"
    gain = f"{last.value:.0%} efficiency on {counted(series.counts[-1], noun)}"
    text = (
        f"at equal {work} per {noun}, weak scaling keeps {gain}, against {series.counts[0]:,} "
        f"({sureness(last)})."
    )
    is_open = last.has_interval and last.low < GOOD_EFFICIENCY <= last.high
    answer = Answer(
        sentence=words.about(series.line[0], series.held, text),
        use=f"up to {counted(series.largest_efficient, noun)}",
        gain=gain,
        sureness=sureness(last, "efficiency"),
        warnings=[f"{GOOD_EFFICIENCY:.0%} is within the interval"] * is_open,
        lines=[
            Line(
                name=counted(count, noun),
                value=words.precise(r),
                ratio=each.efficiency.value,
                result=r,
            )
            for r, count, each in zip(series.line, series.counts, series.gains, strict=True)
        ],
        ratios_are="efficiency",
    )
    is_first = series is next(each for each in table.series if each.power)
    answers = is_first and not any(decision.is_a_choice for decision in table.decisions)
    text = answer.sentence + _where_it_stays_efficient(series)
    return Finding(
        "weak_scaling", text, _series_data(series), weight=6, answer=answer if answers else None
    )


def _splits(series: Series, table: SweepTable) -> Iterator[Finding]:
    """For each count of cores that was split into ranks and threads in several ways: the best."""
    usable, names = [r for r in series.results if not r.exclusion], series.resource.parameters
    for best in reversed(fastest_by_count(usable, series.resource, series.column)):
        others = [result for result in usable if result.cores == best.cores and result is not best]
        if second := min(others, key=lambda result: result.cost(series.column), default=None):
            ratio, one, other = (
                table.ratio(second, best, series.column),
                named(best, names),
                named(second, names),
            )
            outcome, behind = ratio.outcome(table.sweep.precision), compared(ratio, series.column)
            text = {
                "slower": f"the best split is {one}. The next, {other}, {behind}.",
                "same": f"the best split is {one}, tied with {other}.",
            }.get(outcome, f"the best split so far is {one}. {other} is undecided, and {behind}.")
            data = {"held": values_of(best, series.held), "cores": best.cores, "id": best.id}
            data |= {"split": values_of(best, names), "clear": outcome == "slower"}
            yield Finding(
                "best_split",
                sentence(best, series.held, f"on {best.cores} cores, {text}"),
                data,
                weight=4,
            )


def _threshold(ladder: list[ThreadGain], table: SweepTable) -> Finding:
    """The size from which threads pay."""
    size, precision, parts = str(table.sweep.size), table.sweep.precision, []
    held, largest = table.others(table.roles.threads, size), ladder[-1].few
    hurting = [step for step in ladder if step.speedup.outcome(precision) == "faster"]
    helping = itertools.takewhile(
        lambda step: step.speedup.outcome(precision) == "slower", ladder[::-1]
    )
    helps = [None, *helping][-1]
    for step in hurting[:1]:
        parts.append(
            f"hurt at {size}={step.few[size]}, where {step.many.allocation.threads} run at "
            f"{times(step.speedup)} the speed of {step.few.allocation.threads}"
        )
    if helps is None and not table.is_largest(largest):
        parts.append(
            f"do not clearly help at {size}={largest[size]}. The larger sizes are left out, "
            "since a point there failed or the machine stayed busy"
        )
    elif helps is None:
        parts.append(
            f"do not clearly help at the largest size, {size}={largest[size]}; sweep "
            "larger ones, or raise measure.rounds"
        )
    else:
        smallest = ", the smallest size compared" if helps is ladder[0] else ""
        parts.append(
            f"clearly help from {size}={helps.few[size]}{smallest}, where "
            f"{helps.many.allocation.threads} run at {times(helps.speedup)} the speed"
        )
    data = {
        "held": values_of(largest, held),
        "hurt_at": [step.few[size] for step in hurting],
        "help_from": None if helps is None else helps.few[size],
    }
    text, weight = (
        f"threads {', and '.join(parts)}.",
        3.5 if helps and helps is not ladder[0] else 0.9,
    )
    return Finding(
        "thread_threshold",
        sentence(largest, held, text),
        data,
        weight=weight,
        topic="strong_scaling",
    )
