"""One sweep as several machines measured it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from scalesweep.model.sweeps import RISK
from scalesweep.stats.ratios import Ratio, ratio_apart
from scalesweep.store.columns import PREFIX
from scalesweep.tables.results import PointResult
from scalesweep.tables.table import SweepTable, grouped, seconds
from scalesweep.worker.report import Status


@dataclass(frozen=True)
class Gathered:
    title: str
    parts: list[SweepTable]
    """One for each machine. Settings are ranked within these."""
    whole: SweepTable
    """For figures and tables. Of several parts, its first axis is the machine."""


@dataclass(frozen=True)
class FasterMachine:
    """The best points of the two best machines, in one problem."""

    fast: PointResult
    slow: PointResult
    ratio: Ratio


def gather(tables: list[SweepTable]) -> list[Gathered]:
    """Sweeps that choose their own points have too few in common to be drawn together."""
    alike: dict[object, list[SweepTable]] = {}
    for table in tables:
        sweep = table.sweep
        key = sweep.name, frozenset(table.parameters), table.machine if sweep.explores else None
        alike.setdefault(key, []).append(table)
    several_machines = len({table.machine for table in tables}) > 1
    found: list[Gathered] = []
    for parts in alike.values():
        title = parts[0].sweep.name
        if several_machines and (len(parts) == 1 or title in (each.title for each in found)):
            title += f" on {', '.join(part.machine for part in parts)}"
        found.append(Gathered(title, parts, _joined(parts) if parts[1:] else parts[0]))
    return found


def _joined(parts: list[SweepTable]) -> SweepTable:
    first = parts[0]
    axis = PREFIX + "machine" if "machine" in first.parameters else "machine"

    def on(machine: str, result: PointResult) -> PointResult:
        parameters = {axis: machine} | result.point.parameters
        return replace(result, point=replace(result.point, parameters=parameters))

    problems = [[on(part.machine, r) for r in each] for part in parts for each in part.problems]
    results = [result for problem in problems for result in problem]
    unswept = [name for name in first.parameters if name not in first.sweep.swept]
    differing = [name for name in unswept if len({result[name] for result in results}) > 1]
    settings = dict.fromkeys(name for part in parts for name in part.sweep.study.settings)
    sweep = replace(
        first.sweep,
        axes=[[axis], *first.sweep.axes, *([name] for name in differing)],
        points=[result.point for result in results],
        study=replace(first.sweep.study, settings=list(settings)),
    )
    return SweepTable(sweep, results, problems)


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
        ratio = ratio_apart(slow.times, fast.times, RISK)
        is_clear = ratio.outcome(whole.sweep.precision) == "slower"
        if place == 0 or (is_clear and fast[axis] not in winners):
            yield FasterMachine(fast, slow, ratio)
        if is_clear:
            winners.add(fast[axis])
