"""Strong and weak scaling, and where threads pay."""

from scalesweep.analysis.scaling import (
    ScalingUnknown,
    ScalingWithheld,
    StrongScaling,
    ThreadThreshold,
    WeakScaling,
)
from scalesweep.analysis.table import Table, values_of
from scalesweep.report.phrases.statement import Statement, sentence, word
from scalesweep.wording import counted, number


@word.register
def _strong(found: StrongScaling, table: Table) -> Statement:
    counts, efficiencies, first = found.counts, found.efficiencies, found.series[0]
    text = (
        f"{counted(counts[-1], found.noun)} run at {number(found.speedups[-1])}x the speed of "
        f"{counts[0]} (efficiency {efficiencies[-1]:.0%})"
    )
    if found.loses:
        text += ", a loss."
    elif not found.gains:
        text += ", which these rounds cannot tell from no gain."
    elif efficiencies[-1] > 1:
        text += ". More than 100% is noise or added cache, which Amdahl's law does not cover."
    else:
        untested = " A third count would test the fit." if len(counts) == 2 else ""
        text += f"; Amdahl's law puts the serial share at {found.serial_share:.0%}.{untested}"
    data = {
        "held": values_of(first, found.held),
        "of": found.noun,
        "counts": counts,
        "speedups": found.speedups,
        "efficiencies": efficiencies,
        "serial_share": found.serial_share,
    }
    return Statement("strong_scaling", sentence(first, found.held, text), data)


@word.register
def _unknown(found: ScalingUnknown, table: Table) -> Statement:
    text = (
        "Scaling with cores is unknown: add `threads: [1, 2, 4]`, up to your cores, to this "
        "sweep's grid."
    )
    return Statement("strong_scaling", text, supported=False)


@word.register
def _withheld(found: ScalingWithheld, table: Table) -> Statement:
    text = (
        f"The machine was busy during {counted(len(found.busy), 'point')}, so nothing is claimed "
        "about their scaling. Measure them again when it is quiet, with `--config retry=true`."
    )
    data = {"ids": [result.id for result in found.busy]}
    return Statement("strong_scaling", text, data, supported=False)


@word.register
def _weak(found: WeakScaling, table: Table) -> Statement:
    first = found.series[0]
    text = (
        f"at equal size per {found.noun}, the efficiency is {found.efficiencies[-1]:.0%} on "
        f"{counted(found.counts[-1], found.noun)}, against {found.counts[0]}."
    )
    held = values_of(first, found.held)
    data = {"held": held, "counts": found.counts, "efficiencies": found.efficiencies}
    return Statement("weak_scaling", sentence(first, found.held, text), data)


@word.register
def _threshold(found: ThreadThreshold, table: Table) -> Statement:
    size, first, helps, parts = found.size, found.pairs[0].few, found.helps_from, []
    if found.hurting:
        pair = found.hurting[0]
        parts.append(
            f"hurt at {size}={pair.few[size]} ({pair.many.allocation.threads} take "
            f"{number(1 / pair.speedup)}x as long as {pair.few.allocation.threads})"
        )
    if helps is None:
        parts.append(
            f"do not clearly help at the largest size, {size}={found.pairs[-1].few[size]}; sweep "
            "larger ones, or raise measure.rounds"
        )
    else:
        smallest = ", the smallest size tried" if helps is found.pairs[0] else ""
        parts.append(
            f"help from {size}={helps.few[size]}{smallest} ({number(helps.speedup)}x on "
            f"{helps.many.allocation.threads})"
        )
    data = {
        "held": values_of(first, found.held),
        "hurt_at": [pair.few[size] for pair in found.hurting],
        "help_from": None if helps is None else helps.few[size],
    }
    text = f"threads {' and '.join(parts)}."
    return Statement("thread_threshold", sentence(first, found.held, text), data)
