"""The size from which threads pay."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from scalesweep.analysis.hardware import Resource, series
from scalesweep.analysis.results import PointResult
from scalesweep.analysis.sizes import elements, is_largest
from scalesweep.analysis.table import SweepTable, grouped, seconds, values_of
from scalesweep.present.findings.base import Analysis, Finding
from scalesweep.present.words import sentence, times
from scalesweep.stats.ratios import Ratio


@dataclass(frozen=True)
class _Pair:
    """The fewest threads, and the best of the larger counts, at one size."""

    few: PointResult
    many: PointResult
    speedup: Ratio


class ThreadThreshold(Finding, kind="thread_threshold"):
    @classmethod
    def find(cls, analysis: Analysis) -> Iterator[Finding]:
        table = analysis.table.by_time
        size, name = table.sweep.size, table.roles.threads
        if size is None or name not in table.varying:
            return
        held = table.others(name, size)
        threads = Resource([name], "thread", lambda result: result.allocation.threads)
        many = {line[0]: min(line[1:], key=seconds) for line in series(table, threads)}
        for ladder in grouped(many, held):
            if len(ladder) > 1:
                ladder.sort(key=lambda result: elements(table, result))
                pairs = [_Pair(few, many[few], table.ratio(few, many[few])) for few in ladder]
                yield _in_words(pairs, size, held, table)


def _in_words(pairs: list[_Pair], size: str, held: list[str], table: SweepTable) -> Finding:
    hurting = [pair for pair in pairs if table.is_faster(pair.few, pair.many)]
    helping = itertools.takewhile(lambda pair: table.is_faster(pair.many, pair.few), pairs[::-1])
    first, helps, parts = pairs[0].few, [None, *helping][-1], []
    if hurting:
        pair = hurting[0]
        parts.append(
            f"hurt at {size}={pair.few[size]}, where {pair.many.allocation.threads} run at "
            f"{times(pair.speedup)} the speed of {pair.few.allocation.threads}"
        )
    if helps is None and not is_largest(table, pairs[-1].few):
        parts.append(
            f"do not clearly help at {size}={pairs[-1].few[size]}. The larger sizes are left out, "
            "since a point there failed or the machine stayed busy"
        )
    elif helps is None:
        parts.append(
            f"do not clearly help at the largest size, {size}={pairs[-1].few[size]}; sweep "
            "larger ones, or raise measure.rounds"
        )
    else:
        smallest = ", the smallest size compared" if helps is pairs[0] else ""
        parts.append(
            f"clearly help from {size}={helps.few[size]}{smallest}, where "
            f"{helps.many.allocation.threads} run at {times(helps.speedup)} the speed"
        )
    data = {
        "held": values_of(first, held),
        "hurt_at": [pair.few[size] for pair in hurting],
        "help_from": None if helps is None else helps.few[size],
    }
    text = f"threads {', and '.join(parts)}."
    weight = 3.5 if helps and helps is not pairs[0] else 0.9
    return ThreadThreshold(sentence(first, held, text), data, weight=weight, topic="strong_scaling")
