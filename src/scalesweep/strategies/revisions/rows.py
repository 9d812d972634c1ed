"""A row for each revision of each point. Revisions with the same code repeat one result."""

from dataclasses import replace

from scalesweep.analysis.decision import Standing
from scalesweep.analysis.results import PointResult
from scalesweep.analysis.values import PREFIX
from scalesweep.core.answers import answer_has_changed
from scalesweep.core.report import Status
from scalesweep.core.states import SearchState
from scalesweep.core.sweeps import Sweep
from scalesweep.core.terms import Revision
from scalesweep.stats.ratios import SAME_TIME

_AXIS = "revision"


def by_revision(
    sweep: Sweep, listed: list[Revision], problems: list[list[PointResult]]
) -> tuple[Sweep, list[list[PointResult]]]:
    """The sweep gets the revision as a parameter, which is its only setting."""
    results = [result for problem in problems for result in problem]
    taken = {name for result in results for name in (*result.point.parameters, *result.metrics)}
    axis = PREFIX + _AXIS if _AXIS in taken else _AXIS
    pairs = zip(sweep.states, problems, strict=True)
    rows = [_rows(listed, state, _judged(state, problem, sweep), axis) for state, problem in pairs]
    expanded = replace(
        sweep,
        points=[result.point for problem in rows for result in problem],
        axes=[*sweep.axes, [axis]],
        study=replace(sweep.study, settings=[axis]),
    )
    return expanded, rows


def _judged(state: SearchState, problem: list[PointResult], sweep: Sweep) -> list[PointResult]:
    """Ranked without the revisions whose answer is not that of the first correct one."""
    by_id = {result.id: result for result in problem if result.status == Status.OK}
    keys = [key for _, (key,) in sorted(state.ids_by_place().items()) if key in by_id]
    changed = {
        key
        for key in keys[1:]
        if answer_has_changed(by_id[keys[0]].rounds, by_id[key].rounds, sweep.tolerance)
    }
    if not changed:
        return problem
    found = sweep.strategy.standings([r for r in problem if r.id not in changed], problem[0].rules)
    return [
        replace(result, standing=found.get(result.id), gives_another_answer=result.id in changed)
        for result in problem
    ]


def _rows(
    listed: list[Revision], state: SearchState, problem: list[PointResult], axis: str
) -> list[PointResult]:
    by_id, rows = {result.id: result for result in problem}, list[PointResult]()
    # A parameter may have come or gone.
    usual = {name: value for result in problem for name, value in result.point.parameters.items()}
    for place, (key,) in state.ids_by_place().items():
        result, name = by_id[key], listed[place].name
        point = replace(result.point, parameters=usual | result.point.parameters | {axis: name})
        standing = result.standing
        if standing is None and result.status == Status.OK and len(problem) == 1:
            standing = Standing("best", SAME_TIME, leads=True)
        if standing and standing.verdict == "best" and any(row.id == key for row in rows):
            standing = Standing("tied", SAME_TIME)
        rows.append(replace(result, point=point, place=place, standing=standing))
    return rows
