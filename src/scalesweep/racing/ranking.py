"""A race names one winner for all its problems, so one that fails in any is ranked in none."""

from dataclasses import replace

from scalesweep.analysis.decision import standings
from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable
from scalesweep.core.report import Status
from scalesweep.present.words import named
from scalesweep.targets.command.keys import VARIANT


def has_failed(result: PointResult) -> bool:
    return result.status not in (Status.OK, Status.SKIPPED)


def ranked_for_a_race(table: SweepTable) -> SweepTable:
    """A problem in which all fail, as when its `setup` does, counts against none."""
    wrong = {result[VARIANT] for result in table.results if result.status == Status.INACCURATE}
    posed = (r for problem in table.problems if any(r.is_timed for r in problem) for r in problem)
    failed = {named(result, table.setting_names) for result in posed if has_failed(result)}

    def may_win(result: PointResult) -> bool:
        is_out = result[VARIANT] in wrong or named(result, table.setting_names) in failed
        return result.status == Status.OK and not is_out

    problems = []
    for problem in table.problems:
        found = standings([result.times for result in problem if may_win(result)], table.rules)
        problems.append([replace(result, standing=found.get(result.id)) for result in problem])
    return table.sweep.strategy.table(table.sweep, problems)
