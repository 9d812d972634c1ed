"""One sweep as several machines measured it, or with cold and with warm caches."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from scalesweep.analysis.change import Change, change_between
from scalesweep.analysis.results import grouped
from scalesweep.analysis.table import SweepTable, with_parameters
from scalesweep.core.goals import Risk
from scalesweep.core.sweeps import PREFIX


@dataclass(frozen=True)
class Gathered:
    title: str
    parts: list[SweepTable]
    """One for each machine. Settings are ranked within these."""
    whole: SweepTable
    """For figures and tables. Of several parts, its first axis is the machine."""
    warm: SweepTable | None = None
    """For a cold sweep: the warm one that has most of its points."""


def gather(tables: list[SweepTable]) -> list[Gathered]:
    """Sweeps that choose their own points have too few in common to be drawn together."""
    alike: dict[object, list[SweepTable]] = {}
    for table in tables:
        sweep = table.sweep
        key = sweep.name, frozenset(table.parameters), table.machine if sweep.explores else None
        alike.setdefault(key, []).append(table)
    several_machines = len({table.machine for table in tables}) > 1
    gathered: list[Gathered] = []
    for parts in alike.values():
        title = parts[0].sweep.name
        if several_machines and (len(parts) == 1 or title in (each.title for each in gathered)):
            title += f" on {', '.join(part.machine for part in parts)}"
        if parts[1:]:
            gathered.append(
                Gathered(title, parts, joined({t.machine: t for t in parts}, "machine"))
            )
        else:
            gathered.append(Gathered(title, parts, parts[0], _warm_twin(parts[0], tables)))
    return gathered


def _warm_twin(cold: SweepTable, tables: list[SweepTable]) -> SweepTable | None:
    def points(table: SweepTable) -> set[str]:
        what = [table.machine, table.sweep.study.name]
        return {repr([what, sorted(result.values.items())]) for result in table.timed}

    if not cold.sweep.is_cold:
        return None
    shared = {t: len(points(t) & points(cold)) for t in tables if not t.sweep.is_cold}
    return max((t for t in shared if shared[t]), key=shared.__getitem__, default=None)


def joined(named: dict[str, SweepTable], axis: str) -> SweepTable:
    """Their names become the values of a new first axis."""
    first, *_ = parts = list(named.values())
    axis = PREFIX + axis if axis in first.parameters else axis

    problems = [
        [with_parameters(result, {axis: name} | result.point.parameters) for result in problem]
        for name, table in named.items()
        for problem in table.problems
    ]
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


def leads_between_machines(whole: SweepTable) -> Iterator[Change]:
    """From the best machine's winner to the next one's, in a table that joins several machines.

    It gives the longest problem that they share, and the longest that each other machine wins.
    """
    (axis,) = whole.sweep.axes[0]
    winners = [r for each in whole.decisions if each.winner for r in each.settings[each.winner]]
    groups = grouped(winners, [name for name in whole.problem_names if name != axis])
    shared = [sorted(group, key=whole.cost) for group in groups if len(group) > 1]
    shared.sort(key=lambda group: (len(group), group[0].seconds), reverse=True)
    ahead, names = set(), [whole.objective.name]
    for place, (best, second, *_) in enumerate(shared):
        change = change_between(best, second, names, whole.sweep.precision, Risk(), is_apart=True)
        is_clear = bool(change.main and change.main.is_worse)
        if change.ratio and (place == 0 or (is_clear and best[axis] not in ahead)):
            yield change
        if is_clear:
            ahead.add(best[axis])
