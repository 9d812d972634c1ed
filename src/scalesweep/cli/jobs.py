"""What `scalesweep status` says of the jobs that a run would submit."""

from collections.abc import Mapping, Sequence

from scalesweep.core.wording import aligned, counted, listing, number
from scalesweep.engine.planning.pending import Pending
from scalesweep.engine.planning.sweeps import runtime_minutes
from scalesweep.engine.specs import JobSpec
from scalesweep.pipeline.resources import cluster_resources, nodes_of

MOST_LISTED = 40


def describe_further_points(pending: Pending) -> list[str]:
    """A line for each sweep that goes on choosing points."""
    said = {c.sweep: c.strategy.outlook(c.exploration) for c in pending.exploring if c.exploration}
    return [f"{sweep}: {outlook}" for sweep, outlook in said.items() if outlook]


def describe_jobs(specs: list[JobSpec], estimates: Mapping[str, Sequence[float | None]]) -> str:
    """`estimates` are by id: the seconds of each round that is due. Whole nodes are paid for."""
    rows, allowed, expected = [], 0.0, list[float | None]()
    for spec in specs:
        cores = nodes_of(spec) * (spec.node_cores or 0)
        minutes = runtime_minutes(cluster_resources(spec)) or float("nan")
        hours = cores * minutes / 60
        points = {case.id for case in spec.cases}
        title = listing((contest.title for contest in spec.contests), 1)
        rows.append([title, str(len(points)), str(nodes_of(spec)), f"{minutes:g}", number(hours)])
        allowed += hours
        expected += [s and cores * s / 3600 for key in points for s in estimates.get(key, ())]
    table = aligned([["job", "points", "nodes", "minutes", "core-hours"], *rows[:MOST_LISTED]])
    total = f"{counted(len(specs), 'job')}, asking for at most {number(allowed)} core-hours."
    if all(expected) and not any(spec.cells for spec in specs):
        total += f" Going by earlier runs, they use about {number(sum(filter(None, expected)))}."
    return "\n".join([table + ("\n…" if rows[MOST_LISTED:] else ""), total])
