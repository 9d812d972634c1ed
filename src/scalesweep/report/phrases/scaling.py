"""Strong and weak scaling, and where threads pay."""

from scalesweep.findings.growth import size_name
from scalesweep.findings.scaling import (
    GOOD_EFFICIENCY,
    BestSplit,
    ScalingUnknown,
    ScalingWithheld,
    StrongScaling,
    ThreadThreshold,
    WeakScaling,
    largest_efficient,
)
from scalesweep.report.phrases.statement import Statement, named, percent, sentence, times, word
from scalesweep.tables.table import SweepTable, values_of
from scalesweep.wording import counted


@word.register
def _strong(found: StrongScaling, table: SweepTable) -> Statement:
    counts, efficiencies, first = found.counts, found.efficiencies, found.series[0]
    efficiency = found.ratios[-1].times(counts[0] / counts[-1])
    text = (
        f"{counted(counts[-1], found.noun)} run at {times(found.ratios[-1])} the speed of "
        f"{counts[0]}, an efficiency of {percent(efficiency)}"
    )
    if found.loses:
        text += ". That is a loss."
    elif not found.gains:
        text += ". These rounds cannot tell that from no gain."
    elif efficiency.low > 1:
        text += ". More than 100% comes from added cache, which Amdahl's law does not cover."
    elif found.serial_share is not None and efficiency.high < 1:
        text += f". Amdahl's law puts the serial share at {found.serial_share:.0%}."
    else:
        text += "."
    text += _where_it_stays_efficient(counts, efficiencies, found.noun)
    data = {
        "largest_efficient": largest_efficient(counts, efficiencies),
        "held": values_of(first, found.held),
        "of": found.noun,
        "counts": counts,
        "speedups": found.speedups,
        "speedups_low": [ratio.low for ratio in found.ratios],
        "speedups_high": [ratio.high for ratio in found.ratios],
        "efficiencies": efficiencies,
        "serial_share": found.serial_share,
    }
    return Statement("strong_scaling", sentence(first, found.held, text), data)


def _where_it_stays_efficient(counts: list[int], efficiencies: list[float], noun: str) -> str:
    if len(counts) < 3:
        return ""
    largest = largest_efficient(counts, efficiencies)
    which = {counts[0]: ", the smallest measured", counts[-1]: ", the largest measured"}
    return (
        f" The largest count that keeps {GOOD_EFFICIENCY:.0%} efficiency is "
        f"{counted(largest, noun)}{which.get(largest, '')}."
    )


@word.register
def _split(found: BestSplit, table: SweepTable) -> Statement:
    best, ratio, held = found.best, found.ratio, table.others(*found.names)
    one, other = named(best, found.names), named(found.second, found.names)
    outcome = ratio.outcome(table.sweep.precision)
    if outcome == "slower":
        text = f"the best split is {one}. The next, {other}, takes {times(ratio)} as long."
    elif outcome == "same":
        text = f"the best split is {one}, tied with {other}."
    else:
        text = f"the best split so far is {one}. {other} is undecided, at {times(ratio)} its time."
    data = {
        "held": values_of(best, held),
        "cores": best.cores,
        "id": best.id,
        "split": values_of(best, found.names),
        "clear": outcome == "slower",
    }
    return Statement("best_split", sentence(best, held, f"on {best.cores} cores, {text}"), data)


@word.register
def _unknown(found: ScalingUnknown, table: SweepTable) -> Statement:
    name = table.roles.ranks or table.roles.threads
    text = (
        f"Scaling with cores is unknown: add `{name}: [1, 2, 4]`, "
        "up to your cores, to this sweep's grid."
    )
    return Statement("strong_scaling", text, supported=False)


@word.register
def _withheld(found: ScalingWithheld, table: SweepTable) -> Statement:
    text = (
        f"The machine was busy during {counted(len(found.busy), 'point')}, so nothing is claimed "
        "about their scaling. Measure them again when it is quiet, with `--config retry=true`."
    )
    data = {"ids": [result.id for result in found.busy]}
    return Statement("strong_scaling", text, data, supported=False)


@word.register
def _weak(found: WeakScaling, table: SweepTable) -> Statement:
    first = found.series[0]
    work = "size" if found.power == 1 else f"{size_name(table)}{'²³'[found.power - 2]}"
    text = (
        f"at equal {work} per {found.noun}, the efficiency is {percent(found.ratios[-1])} on "
        f"{counted(found.counts[-1], found.noun)}, against {found.counts[0]}."
    )
    text += _where_it_stays_efficient(found.counts, found.efficiencies, found.noun)
    if not all(result.is_checked for result in found.series):
        text += " The answers are unchecked."
    data = {
        "held": values_of(first, found.held),
        "counts": found.counts,
        "efficiencies": found.efficiencies,
        "largest_efficient": largest_efficient(found.counts, found.efficiencies),
    }
    return Statement("weak_scaling", sentence(first, found.held, text), data)


@word.register
def _threshold(found: ThreadThreshold, table: SweepTable) -> Statement:
    size, first, helps, parts = found.size, found.pairs[0].few, found.helps_from, []
    if found.hurting:
        pair = found.hurting[0]
        parts.append(
            f"hurt at {size}={pair.few[size]}, where {pair.many.allocation.threads} run at "
            f"{times(pair.speedup)} the speed of {pair.few.allocation.threads}"
        )
    if helps is None:
        parts.append(
            f"do not clearly help at the largest size, {size}={found.pairs[-1].few[size]}; sweep "
            "larger ones, or raise measure.rounds"
        )
    else:
        smallest = ", the smallest size tried" if helps is found.pairs[0] else ""
        parts.append(
            f"help from {size}={helps.few[size]}{smallest}, where "
            f"{helps.many.allocation.threads} run at {times(helps.speedup)} the speed"
        )
    data = {
        "held": values_of(first, found.held),
        "hurt_at": [pair.few[size] for pair in found.hurting],
        "help_from": None if helps is None else helps.few[size],
    }
    text = f"threads {', and '.join(parts)}."
    return Statement("thread_threshold", sentence(first, found.held, text), data)
