"""What `scalesweep.best` reads: each problem's setting, or why it has none."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scalesweep.analysis.choices import choices
from scalesweep.analysis.decision import ranked_among
from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable, read_tables
from scalesweep.masking.secrets import masks_in
from scalesweep.present.findings.fastest import why_no_winner
from scalesweep.present.findings.limits import why_none_qualifies
from scalesweep.present.findings.overall import why_no_choice
from scalesweep.present.words import sentence

Advice = tuple[PointResult, list[PointResult] | str]
"""Any result of a problem, with the chosen setting's results or the reason that there are none."""


def by_the_ranking(table: SweepTable) -> Iterator[Advice]:
    if table.sweep.goal.across or table.sweep.goal.is_a_trade_off:
        for choice in choices(table):
            leader, front = choice.ranking.leader, choice.ranking.front
            key = leader if leader in front else next(iter(front), None)
            yield choice.first, choice.results[key] if key else why_no_choice(choice, table)
        return
    for problem in table.problems:
        best = [r for r in problem if r.standing and r.standing.leads]
        alone = [r for r in problem if not problem[1:] and r.is_timed]
        best = best or [r for r in alone if ranked_among([r.times], r.rules)]
        yield problem[0], best[:1] or why_no_winner(problem, table)


def advice_in(results: Path) -> dict[str, Any]:
    return advice_of(read_tables(results))


def advice_of(tables: list[SweepTable]) -> dict[str, Any]:
    return {
        table.sweep.name: {
            "across": table.sweep.goal.across,
            "measured_on": measured_on([table]),
            "problems": [_entry(*each, table) for each in table.sweep.strategy.advice(table)],
        }
        for table in tables
    }


def measured_on(tables: list[SweepTable]) -> dict[str, str]:
    """For each processor, the whole hardware in words."""
    machines = (each.machine for t in tables for result in t.results for each in result.rounds)
    return {
        machine.processor: " with ".join(filter(None, [machine.processor, machine.device]))
        for machine in sorted(machines, key=lambda machine: machine.device or "")
        if machine.processor
    }


def _entry(
    example: PointResult, chosen: list[PointResult] | str, table: SweepTable
) -> dict[str, Any]:
    """The whole setting has those values too that the sweep held fixed."""
    study, roles = table.sweep.study, table.roles
    usual = [
        roles.threads,
        roles.ranks,
        roles.variant,
        roles.layout,
        roles.platform,
        roles.processes,
    ]
    unswept = {*usual, *study.plain, *study.approximations} - set(table.sweep.swept)
    settings = {*study.settings, *unswept} - {study.size} | {*table.sweep.strategy.chooses()}
    given = example.point.parameters
    problem = {n: v for n, v in given.items() if n not in {*settings, *table.sweep.goal.across}}
    if not isinstance(chosen, str) and (beyond := [result for result in chosen if result.misses]):
        problem_of_it = next(each for each in table.problems if beyond[0] in each)
        correct = [result for result in problem_of_it if result.is_timed and result.misses]
        chosen = why_none_qualifies(correct, table)
    if isinstance(chosen, str):
        reason = chosen if chosen[0].isupper() else sentence(example, table.group_names, chosen)
        return {"problem": problem, "setting": None, "reason": reason}
    setting = {n: v for n, v in chosen[0].point.parameters.items() if n in settings}
    if masks_in(repr(setting)):
        reason = (
            f"The best setting, {setting}, holds a secret, which is not stored. Move that to `env`."
        )
        return {"problem": problem, "setting": None, "reason": reason}
    return {"problem": problem, "setting": setting}
