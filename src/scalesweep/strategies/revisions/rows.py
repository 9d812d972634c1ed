"""A row for each revision of each point. Revisions with the same code repeat one result."""

from dataclasses import replace

from scalesweep.model.states import Course
from scalesweep.model.sweeps import Sweep
from scalesweep.stats.ratios import SAME_TIME
from scalesweep.store.columns import PREFIX
from scalesweep.tables.results import Result
from scalesweep.tables.standings import Standing

_AXIS = "revision"


def by_revision(sweep: Sweep, problems: list[list[Result]]) -> tuple[Sweep, list[list[Result]]]:
    """The sweep gets the revision as a parameter, which is its only setting."""
    results = [result for problem in problems for result in problem]
    taken = {name for result in results for name in (*result.point.parameters, *result.metrics)}
    axis = PREFIX + _AXIS if _AXIS in taken else _AXIS
    pairs = zip(sweep.courses, problems, strict=True)
    rows = [_rows(sweep, course, problem, axis) for course, problem in pairs]
    expanded = replace(
        sweep,
        points=[result.point for problem in rows for result in problem],
        axes=[*sweep.axes, [axis]],
        study=replace(sweep.study, settings=[axis]),
    )
    return expanded, rows


def _rows(sweep: Sweep, course: Course, problem: list[Result], axis: str) -> list[Result]:
    assert sweep.revisions is not None
    by_id, rows = {result.id: result for result in problem}, list[Result]()
    # A parameter may have come or gone.
    usual = {name: value for result in problem for name, value in result.point.parameters.items()}
    for place, (key,) in course.ids_by_place().items():
        result, name = by_id[key], sweep.revisions.listed[place].name
        point = replace(result.point, parameters=usual | result.point.parameters | {axis: name})
        standing = result.standing
        if standing is None and result.status == "ok" and len(problem) == 1:
            standing = Standing("best", SAME_TIME)
        if standing and standing.verdict == "best" and any(row.id == key for row in rows):
            standing = Standing("tied", SAME_TIME)
        rows.append(replace(result, point=point, place=place, standing=standing))
    return rows
