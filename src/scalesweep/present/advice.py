"""What `scalesweep.best` reads: each problem's setting, or why it has none."""

from pathlib import Path
from typing import Any

from scalesweep.analysis.decision import Decision
from scalesweep.analysis.edges import EdgeDecision
from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable, read_tables
from scalesweep.masking.secrets import masks_in
from scalesweep.present.decisions import answer_to
from scalesweep.present.findings.edges import EdgeWords
from scalesweep.present.words import Words


def advice_in(results: Path) -> dict[str, Any]:
    return advice_of(read_tables(results))


def advice_of(tables: list[SweepTable]) -> dict[str, Any]:
    return {
        table.sweep.name: {
            "across": table.sweep.goal.across,
            "measured_on": measured_on([table]),
            "is_a_first_look": table.sweep.is_quick,
            "problems": [_entry(decision, table) for decision in table.decisions],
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


def _entry(decision: Decision, table: SweepTable) -> dict[str, Any]:
    """The whole setting has those values too that the sweep held fixed."""
    study, roles, words = table.sweep.study, table.roles, Words(table)
    usual = {
        roles.threads,
        roles.ranks,
        roles.variant,
        roles.layout,
        roles.platform,
        roles.processes,
    }
    unswept = {*usual, *study.plain, *study.approximations} - set(table.sweep.swept)
    settings = {*study.settings, *unswept} - {study.size}
    settings |= {decision.edge.aim.along} if isinstance(decision, EdgeDecision) else set()
    given = decision.first.point.parameters
    problem = {n: v for n, v in given.items() if n not in {*settings, *table.sweep.goal.across}}
    usable = [_setting_of(each, settings) for each in _usable(decision)]
    unfit = (each for each in decision.exclusions if each.rounds and not each.was_given_up)
    entry = {
        "problem": problem,
        "setting": None,
        "usable": [each for each in usable if not masks_in(repr(each))],
        "unfit": [_setting_of(each, settings) for each in unfit],
    }
    if decision.winner is None:
        answer = (
            EdgeWords(decision.edge, words).answer
            if isinstance(decision, EdgeDecision)
            else answer_to(decision, words)
        )
        return entry | {"reason": answer.sentence}
    if masks_in(repr(setting := usable[0])):
        reason = (
            f"The best setting, {setting}, holds a secret, which is not stored. Move that to `env`."
        )
        return entry | {"reason": reason}
    return entry | {"setting": setting}


def _usable(decision: Decision) -> list[PointResult]:
    """The settings that may be used, the winner first."""
    return list(
        dict.fromkeys([*filter(None, [decision.winner]), *decision.standings, *decision.settings])
    )


def _setting_of(result: PointResult, names: set[str | None]) -> dict[str, Any]:
    return {name: value for name, value in result.point.parameters.items() if name in names}
