"""One sweep as several machines measured it, or with cold and with warm caches."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from scalesweep.analysis.levels import Setting, ratio_of, value_of_a_setting
from scalesweep.analysis.results import values_of
from scalesweep.analysis.table import SweepTable, with_parameters
from scalesweep.core.goals import Risk
from scalesweep.core.sweeps import PREFIX
from scalesweep.stats.ratios import Ratio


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


@dataclass(frozen=True)
class Lead:
    """The best machine's winner in one problem, beside that of the next machine."""

    best: Setting
    second: Setting
    ratio: Ratio
    """The second's cost over the best's."""


def leads_between_machines(whole: SweepTable) -> Iterator[Lead]:
    """The lead in the longest shared problem, and in the longest that each other machine wins."""
    (axis,), column = whole.sweep.axes[0], whole.objective
    held, problems = [n for n in whole.problem_names if n != axis], dict[str, list[Setting]]()
    for winner in (each.settings[each.winner] for each in whole.decisions if each.winner):
        problems.setdefault(repr([values_of(r, held) for r in winner]), []).append(winner)
    sign, ahead = column.sign, set()
    shared = [
        sorted(each, key=lambda s: sign * value_of_a_setting(s, column))
        for each in problems.values()
        if each[1:]
    ]
    shared.sort(key=lambda winners: (len(winners), winners[0][0].seconds), reverse=True)
    for place, (best, second, *_) in enumerate(shared):
        ratio = ratio_of(second, best, column, Risk(), is_apart=True)
        is_clear = ratio.outcome(whole.sweep.precision) == "slower"
        if place == 0 or (is_clear and best[0][axis] not in ahead):
            yield Lead(best, second, ratio)
        if is_clear:
            ahead.add(best[0][axis])
