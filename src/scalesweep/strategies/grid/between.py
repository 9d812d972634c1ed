"""Ratios that a sweep quotes between its problems: the span of its times, and weak scaling.

Such points are no rivals, but their ratio is only good if they take turns too.
"""

from dataclasses import replace
from pathlib import Path

from scalesweep.analysis.spans import span
from scalesweep.analysis.table import SweepTable, make_table
from scalesweep.core.contests import Contest, History, Proposal, Why, stored_rounds
from scalesweep.core.goals import ENOUGH_ROUNDS
from scalesweep.core.report import Status
from scalesweep.core.sweeps import Sweep
from scalesweep.store.format import store_name, study_folder
from scalesweep.strategies import race


def may_quote_between(sweep: Sweep, problems: int) -> bool:
    roles = sweep.study.roles
    hardware = {roles.threads, roles.ranks, roles.processes, roles.layout}
    is_weak = any(axis[1:] and not hardware.isdisjoint(axis) for axis in sweep.axes)
    is_quoted = problems == len(sweep.points) or (is_weak and problems > 1)
    is_quoted = is_quoted and not sweep.goal.across
    return sweep.rounds == "auto" and is_quoted and not (sweep.benchmarks or sweep.is_brief)


def propose(contest: Contest, sweep: Sweep, history: History) -> Proposal | None:
    """It waits for the first rounds, which belong to the contests of the problems."""
    if not all(map(all, history.values())) or not race.may_race(contest, history):
        return None
    table, cases = _table(sweep, history), {case.id: case for case in contest.cases}
    weak = (series for series in table.series if series.power)
    quoted = [(each.line[0], result, each.column) for each in weak for result in each.line[1:]]
    if ends := span(table):
        quoted.append((ends.first, ends.last, table.objective))
    counts, stores = {key: len(rounds) for key, rounds in history.items()}, dict[str, bool]()
    for one, other, column in quoted:
        ratio = None if one is other else table.ratio(one, other, column)
        if race.is_unfit_to_quote(ratio, (cases[one.id], cases[other.id]), history):
            # One that has had its rounds only paces a newcomer, so that its results stay.
            most = max(ENOUGH_ROUNDS - 1, min(counts[one.id], counts[other.id]))
            stores |= {r.id: stores.get(r.id, False) or counts[r.id] <= most for r in (one, other)}
    requests = [race.next_request(cases[key], history) for key in stores]
    requests = [each if stores[each.case.id] else replace(each, round=None) for each in requests]
    return Proposal(requests, reference=requests[0].case, why=Why.QUOTED) if requests else None


def _table(sweep: Sweep, history: History) -> SweepTable:
    rounds, folder = stored_rounds(history), study_folder(sweep.study.name)
    points = [
        replace(point, rounds=tuple(range(len(rounds[point.id]))))
        if point.id in rounds
        else replace(point, unmeasured=(Status.SKIPPED, ""))
        for point in sweep.points
    ]
    by_store = {store_name(folder, r.id, r.round): r for own in rounds.values() for r in own}
    return make_table(replace(sweep, points=points), by_store.__getitem__, Path())
