"""One sweep as several machines measured it."""

from dataclasses import dataclass, replace

from scalesweep.tables.columns import PREFIX
from scalesweep.tables.results import PointResult
from scalesweep.tables.table import SweepTable


@dataclass(frozen=True)
class Gathered:
    title: str
    parts: list[SweepTable]
    """One for each machine. Settings are ranked within these."""
    whole: SweepTable
    """For figures and tables. Of several parts, its first axis is the machine."""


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
