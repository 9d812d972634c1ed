"""The cause of each point. Where the evidence is weak, nothing is said."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from scalesweep.analysis.causes import Symptoms, evidence_of
from scalesweep.analysis.hardware import cores, speedups
from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable, grouped
from scalesweep.identity.sources import built_in_studies
from scalesweep.present.findings.base import Analysis, Basis, Finding
from scalesweep.present.findings.causes.rules import LARGE_SHARE, ONE_CORE, RULES, Rule
from scalesweep.present.findings.slow_layouts import SlowLayout
from scalesweep.present.words import capitalised, named, sentence, times

MOST_CAUSES = 200
LONG_ENOUGH_RUN = 0.1
"""Seconds. In a shorter run of a program, its start is most of what is counted."""
_COMMUNICATION = re.compile(r"(comm|communication|mpi)(_time|_seconds)?", re.IGNORECASE)


@dataclass(frozen=True, eq=False, kw_only=True)
class Cause(Finding, kind="cause"):
    """Its topic is the name of its rule."""

    needs = Basis.RANKING

    point: Symptoms

    @classmethod
    def find(cls, analysis: Analysis) -> Iterator[Finding]:
        """Those that cost the most come first."""
        found = []
        for point in _symptoms(analysis):
            if rule := next((r for r in RULES if _can_judge(r, point) and r.holds(point)), None):
                found.append((rule, point, _most_gained(rule, point)))
        found.sort(key=lambda each: (-each[2], -each[1].result.seconds))
        return (_in_words(*each, analysis.table) for each in found[:MOST_CAUSES])


def _can_judge(rule: Rule, point: Symptoms) -> bool:
    """The single call of `once` is meant to hold the compilation, which then hides all else."""
    first, evidence = point.result.rounds[0], point.evidence
    if first.identity.once and evidence.compile_share >= LARGE_SHARE:
        return False
    is_a_start = bool(first.transcripts) and evidence.call_seconds < LONG_ENOUGH_RUN
    if rule.needs_long_calls and (evidence.is_brief or is_a_start):
        return False
    return point.counts_what_is_timed or not rule.needs_counts


def _most_gained(rule: Rule, point: Symptoms) -> float:
    """The factor by which the point could be faster without the cause."""
    standing = point.result.standing
    by_time = (
        standing.relative.value if standing and point.result.costs is point.result.times else 1
    )
    behind = max(by_time, 1 / (point.efficiency or 1.0))
    return min(behind, 1 / max(rule.useful_share(point), 1e-9))


def _in_words(rule: Rule, point: Symptoms, gain: float, table: SweepTable) -> Finding:
    """What limits the best matters, and otherwise a cause matters by the time that it costs."""
    text, standing, weight = rule.words(point), point.result.standing, 0.4 + math.log2(gain)
    if not table.objective.scales:
        weight = min(weight, 0.5)  # The sweep is not about speed.
    elif point.result.misses and not standing:
        weight = 0.5
    elif standing is None or standing.verdict == "best":
        weight = max(2.6, weight)
    elif standing.verdict == "slower" and table.objective.is_time:
        weight = 1.5 + math.log2(gain)
        text = f"it takes {times(standing.relative)} as long as the best. {capitalised(text)}"
        if gain**2 < standing.relative.value:
            text += " That explains only part of the gap."
    data = {"id": point.result.id, "cause": rule.name, "evidence": vars(point.evidence)}
    text = sentence(point.result, table.varying, text)
    return Cause(text, data, weight=weight, topic=rule.name, point=point)


def _symptoms(analysis: Analysis) -> Iterator[Symptoms]:
    table, ceilings = analysis.table, {share.result: share for share in analysis.shares}
    slow_layouts = {found.slow: found for found in analysis.of(SlowLayout)}
    gains = speedups(table) if cores(table) else {}
    reading, is_ours = table.sweep.study.reading, table.sweep.study.name in built_in_studies()
    known = {result: evidence for result in table.ok if (evidence := evidence_of(result))}
    parallel = {named(r, table.setting_names) for r in known if known[r].cores_used > ONE_CORE[1]}
    hurt_by_devices = set(_slower_than_fewer_devices(table))
    for result, evidence in known.items():
        yield Symptoms(
            result=result,
            evidence=evidence,
            efficiency=gains[result].efficiency if result in gains else None,
            ceiling=ceilings.get(result),
            slow_layout=slow_layouts.get(result),
            has_own_clock=bool(reading and reading.time) or result.rounds[0].own_clock,
            chooses_its_threads=is_ours or named(result, table.setting_names) in parallel,
            fewer_devices_are_faster=result in hurt_by_devices,
            reported_communication=_reported_communication(table, result),
        )


def _slower_than_fewer_devices(table: SweepTable) -> Iterator[PointResult]:
    if table.roles.layout in table.varying:
        for layouts in grouped(table.ok, table.others(table.roles.layout)):
            fastest = min(layouts, key=lambda result: result.seconds)
            yield from (r for r in layouts if r.allocation.devices > fastest.allocation.devices)


def _reported_communication(table: SweepTable, result: PointResult) -> float | None:
    """From a value such as `comm_time`, in the unit of the program's own clock.

    Where a command has no such clock, only a name like `comm_seconds` tells the unit.
    """
    reading = table.sweep.study.reading
    total = result.metrics.get(reading.time) if reading and reading.time else result.seconds
    for name, value in result.metrics.items():
        has_a_unit = not reading or bool(reading.time) or name.lower().endswith("_seconds")
        if has_a_unit and _COMMUNICATION.fullmatch(name) and isinstance(value, int | float):
            return value / total if isinstance(total, int | float) and value < total else None
    return None
