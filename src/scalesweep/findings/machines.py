"""Which of several machines is the faster."""

from collections.abc import Iterator

from scalesweep.findings.base import Finding
from scalesweep.findings.phrases import named, sentence, times
from scalesweep.model.risks import Risk
from scalesweep.stats.ratios import Ratio, ratio_apart
from scalesweep.tables.results import PointResult
from scalesweep.tables.table import SweepTable, grouped, seconds, values_of
from scalesweep.wording import duration
from scalesweep.worker.report import Status


class FasterMachine(Finding, kind="machines", heading="Machines"):
    pass


def faster_machines(whole: SweepTable) -> Iterator[FasterMachine]:
    """In the longest problem that they share, and in the longest that each other one wins."""
    (axis,) = whole.sweep.axes[0]
    bests = [
        result
        for problem in whole.problems
        for result in problem
        if result.status == Status.OK
        and (len(problem) == 1 or (result.standing and result.standing.verdict == "best"))
    ]
    groups = grouped(bests, [name for name in whole.problem_names if name != axis])
    shared = [sorted(group, key=seconds) for group in groups if len(group) > 1]
    shared.sort(key=lambda group: (len(group), group[0].seconds), reverse=True)
    winners = set()
    for place, (fast, slow, *_) in enumerate(shared):
        ratio = ratio_apart(slow.times, fast.times, Risk())
        is_clear = ratio.outcome(whole.sweep.precision) == "slower"
        if place == 0 or (is_clear and fast[axis] not in winners):
            yield _in_words(fast, slow, ratio, whole)
        if is_clear:
            winners.add(fast[axis])


def _in_words(
    fast: PointResult, slow: PointResult, ratio: Ratio, table: SweepTable
) -> FasterMachine:
    (axis,) = table.sweep.axes[0]
    held = [name for name in table.problem_names if name != axis]
    opening = {
        "slower": f"the fastest machine is {fast[axis]}",
        "same": f"the machines {fast[axis]} and {slow[axis]} are tied",
    }.get(ratio.outcome(table.sweep.precision), "no machine is shown to be the fastest")
    settings = [
        f" with {text}" if (text := named(r, table.setting_names)) else "" for r in (fast, slow)
    ]
    text = (
        f"{opening}. On {fast[axis]} it takes {duration(fast.seconds)}{settings[0]}, and on "
        f"{slow[axis]}{settings[1]} {times(ratio)} as long."
    )
    if not (fast.is_checked and slow.is_checked):
        text += " The answers are unchecked."
    data = {
        "problem": values_of(fast, held),
        "machines": [fast[axis], slow[axis]],
        "ratio": ratio.value,
        "low": ratio.low,
        "high": ratio.high,
    }
    return FasterMachine(sentence(fast, held, text), data, weight=0)
