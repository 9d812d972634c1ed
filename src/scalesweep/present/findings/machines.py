"""Which of several machines is the faster."""

from collections.abc import Iterator
from dataclasses import dataclass

from scalesweep.analysis.costs import cost_ratio
from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable, grouped, values_of
from scalesweep.core.goals import Risk
from scalesweep.core.report import Status
from scalesweep.present.answers import NO_WINNER, Answer, Words, sureness
from scalesweep.present.findings.base import Finding
from scalesweep.present.findings.fastest import has_the_value
from scalesweep.present.findings.limits import unmet_limit
from scalesweep.present.words import best_setting, compared, named, sentence
from scalesweep.stats.ratios import Ratio


@dataclass(frozen=True, eq=False, kw_only=True)
class FasterMachine(Finding, kind="machines"):
    fast: PointResult
    slow: PointResult
    ratio: Ratio


def answer_over_machines(found: list[FasterMachine], words: Words) -> Answer:
    if not found:
        return Answer(sentence="No problem has a correct point on two machines.", use=NO_WINNER)
    table, first = words.table, found[0]
    (axis,) = table.sweep.axes[0]
    fast, slow = str(first.fast[axis]), str(first.slow[axis])
    value, sure = words.named_value(words.value(first.fast)), sureness(first.ratio)
    gain = {"slower": words.gain(first.ratio, slow), "same": f"tied with {slow}"}.get(
        first.ratio.outcome(table.sweep.precision), f"not shown to beat {slow}"
    )
    held = [name for name in table.problem_names if name != axis]
    return Answer(
        sentence=words.about(first.fast, held, f"machine {fast} leads: {value}, {gain} ({sure})."),
        use=f"machine {fast}",
        gain=f"{value}, {gain}",
        sureness=sure,
        caveats=[each.text for each in found[1:]],
    )


def faster_machines(whole: SweepTable) -> Iterator[FasterMachine]:
    """In the longest problem that they share, and in the longest that each other one wins."""
    (axis,) = whole.sweep.axes[0]
    bests = [
        result
        for problem in whole.problems
        for result in problem
        if result.status == Status.OK
        and result.has_a_cost
        and (len(problem) == 1 or (result.standing and result.standing.verdict == "best"))
    ]
    groups = grouped(bests, [name for name in whole.problem_names if name != axis])
    shared = [sorted(group, key=whole.cost) for group in groups if len(group) > 1]
    shared.sort(key=lambda group: (len(group), group[0].seconds), reverse=True)
    winners = set()
    for place, (fast, slow, *_) in enumerate(shared):
        ratio = cost_ratio(slow.costs, fast.costs, Risk(), is_apart=True)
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
    best = best_setting(table.objective, "machine")
    opening = {
        "slower": f"{best} is {fast[axis]}",
        "same": f"the machines {fast[axis]} and {slow[axis]} are tied",
    }.get(ratio.outcome(table.sweep.precision), f"none is shown to be {best}")
    settings = [
        f" with {text}" if (text := named(r, table.setting_names)) else "" for r in (fast, slow)
    ]
    text = (
        f"{opening}. On {fast[axis]} {has_the_value(fast, table)}{settings[0]}, and on "
        f"{slow[axis]}{settings[1]} it {compared(ratio, table.objective)}."
    )
    if not (fast.is_checked and slow.is_checked):
        text += " The answers are unchecked."
    text = " ".join([text, *unmet_limit(fast, table)])
    data = {
        "problem": values_of(fast, held),
        "machines": [fast[axis], slow[axis]],
        "ratio": ratio.value,
        "low": ratio.low,
        "high": ratio.high,
    }
    return FasterMachine(
        sentence(fast, held, text), data, weight=0, fast=fast, slow=slow, ratio=ratio
    )
