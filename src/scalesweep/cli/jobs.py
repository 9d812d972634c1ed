"""What `scalesweep status` says of the jobs that a run would submit."""

from collections.abc import Mapping, Sequence

from scalesweep.engine.planning.pending import Pending
from scalesweep.engine.specs import JobSpec
from scalesweep.model.revisions import Revisions
from scalesweep.model.states import Search
from scalesweep.pipeline.resources import cluster_resources, nodes_of
from scalesweep.wording import aligned, counted, listing, number

MOST_LISTED = 40


def describe_further_points(pending: Pending) -> list[str]:
    """A line for each sweep whose search or find goes on."""
    lines = {}
    for contest in pending.exploring:
        assert contest.exploration is not None
        aim, most = contest.exploration.aim, contest.exploration.most_points
        if isinstance(aim, Revisions):
            if aim.is_range:
                lines[contest.sweep] = f"{contest.sweep}: each step adds a bisection's commits."
            continue
        budget = f"up to {counted(most, 'point')}"
        if isinstance(aim, Search) and aim.minutes:
            budget = f"up to {aim.minutes:g} minutes"
        lines[contest.sweep] = (
            f"{contest.sweep}: the {contest.strategy} chooses its points as it goes, and spends "
            f"{budget} on a problem."
        )
    return list(lines.values())


def describe_jobs(specs: list[JobSpec], estimates: Mapping[str, Sequence[float | None]]) -> str:
    """`estimates` are by id: the seconds of each round that is due. Whole nodes are paid for."""
    rows, allowed, expected = [], 0.0, list[float | None]()
    for spec in specs:
        cores = nodes_of(spec) * (spec.node_cores or 0)
        minutes = str(cluster_resources(spec)["runtime"])
        hours = cores * float(minutes) / 60 if minutes.isdecimal() else float("nan")
        points = {case.id for case in spec.cases}
        title = listing((contest.title for contest in spec.contests), 1)
        rows.append([title, str(len(points)), str(nodes_of(spec)), minutes, number(hours)])
        allowed += hours
        expected += [s and cores * s / 3600 for key in points for s in estimates.get(key, ())]
    table = aligned([["job", "points", "nodes", "minutes", "core-hours"], *rows[:MOST_LISTED]])
    total = f"{counted(len(specs), 'job')}, asking for at most {number(allowed)} core-hours."
    if all(expected) and not any(spec.explorers for spec in specs):
        total += f" Going by earlier runs, they use about {number(sum(filter(None, expected)))}."
    return "\n".join([table + ("\n…" if rows[MOST_LISTED:] else ""), total])
