"""Why a point is slow, or scales badly. Where the evidence is weak, nothing is said.

docs/causes.md gives the rules in words.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from scalesweep.findings.ceilings import Share
from scalesweep.findings.costs import SlowLayout
from scalesweep.findings.evidence import Evidence, evidence_of
from scalesweep.findings.scaling import GOOD_EFFICIENCY
from scalesweep.model.rounds import BUSY
from scalesweep.tables.hardware import cores, speedups
from scalesweep.tables.results import PointResult
from scalesweep.tables.table import SweepTable

MOST_CAUSES = 200
LARGE_SHARE = 0.25
SLOWEST_FAULT = 1e-3
"""Seconds. Clearing a huge page takes less, so more system time than this has another source."""
LONG_ENOUGH_RUN = 0.1
"""Seconds. In a shorter run of a program, its start is most of what is counted."""
ONE_CORE = (0.7, 1.15)
FULL_USE = 0.8
NEAR_THE_CEILING = 0.6
MOSTLY_TIMED = 0.8
MANY_WAITS = 2_000
"""In a second."""
_COMMUNICATION = re.compile(r"(comm|communication|mpi)(_time|_seconds)?", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Symptoms:
    """A point, with all that may explain it."""

    result: PointResult
    evidence: Evidence
    efficiency: float | None
    """None unless the sweep varies the cores."""
    ceiling: Share | None
    slow_layout: SlowLayout | None
    has_own_clock: bool
    reported_communication: float | None
    """The share of its time that the program itself says it spent on that."""

    @property
    def scales_badly(self) -> bool:
        return self.efficiency is not None and self.efficiency < GOOD_EFFICIENCY

    @property
    def counts_what_is_timed(self) -> bool:
        """The system counts a whole call, of which a program's own clock may cover little."""
        return (
            not self.has_own_clock
            or self.result.seconds >= MOSTLY_TIMED * self.evidence.call_seconds
        )

    @property
    def is_on_quiet_cores(self) -> bool:
        """Only then does its use of them tell anything. A GPU's host is meant to wait."""
        machine = self.result.machine
        return BUSY not in self.result.flags and not machine.gpus and machine.nodes == 1

    @property
    def should_be_parallel(self) -> bool:
        """A study gets all cores unless it says otherwise, so having them shows nothing."""
        tries = self.scales_badly or (self.efficiency is None and len(self.evidence.busy) > 1)
        return self.result.cores > 1 and tries and self.is_on_quiet_cores


@dataclass(frozen=True)
class Cause:
    name: str
    symptoms: Symptoms

    @property
    def factor(self) -> float:
        """How much faster the point could be without it, at the most."""
        evidence = self.symptoms.evidence
        useful_share = {
            "page_faults": 1 - evidence.system_share,
            "recompiles": 1 - evidence.compile_share,
            "waiting": evidence.cores_used,
            "serial": evidence.cores_used / self.symptoms.result.cores,
            "imbalance": evidence.cores_used / self.symptoms.result.cores,
        }.get(self.name, 0)
        return min(how_far_behind(self.symptoms), 1 / max(useful_share, 1e-9))


def _recompiles(symptoms: Symptoms) -> bool:
    return symptoms.evidence.compile_share >= LARGE_SHARE


def _oversubscribed(symptoms: Symptoms) -> bool:
    evidence, count = symptoms.evidence, symptoms.result.cores
    is_full = evidence.cores_used >= FULL_USE * count
    return symptoms.is_on_quiet_cores and is_full and evidence.queued >= FULL_USE * count


def _communication(symptoms: Symptoms) -> bool:
    if symptoms.slow_layout:
        sides = symptoms.slow_layout.slow, symptoms.slow_layout.fast
        slow, fast = (result.metrics.get("collective_bytes") for result in sides)
        if isinstance(slow, int | float) and isinstance(fast, int | float) and slow > 2 * fast:
            return True
    if symptoms.reported_communication is not None:
        return symptoms.result.cores > 1 and symptoms.reported_communication >= LARGE_SHARE
    evidence = symptoms.evidence
    is_spread = evidence.has_helper_processes or (
        symptoms.result.allocation.ranks > 1 and symptoms.scales_badly
    )
    is_chatty = evidence.waits / evidence.call_seconds >= MANY_WAITS
    return (
        symptoms.counts_what_is_timed
        and is_spread
        and is_chatty
        and evidence.system_share >= LARGE_SHARE
    )


def _page_faults(symptoms: Symptoms) -> bool:
    evidence = symptoms.evidence
    system_seconds = evidence.system_share * evidence.cores_used * evidence.call_seconds
    explains_it = evidence.faults >= max(1, system_seconds / SLOWEST_FAULT)
    return evidence.system_share >= LARGE_SHARE and explains_it


def _waiting(symptoms: Symptoms) -> bool:
    evidence = symptoms.evidence
    is_idle = evidence.cores_used + evidence.queued < 0.5 and evidence.waits >= 0.5
    return is_idle and not symptoms.result.machine.gpus and not symptoms.result.machine.device


def _serial(symptoms: Symptoms) -> bool:
    return (
        symptoms.should_be_parallel and ONE_CORE[0] <= symptoms.evidence.cores_used <= ONE_CORE[1]
    )


def _imbalance(symptoms: Symptoms) -> bool:
    """Threads that hand a lock to and fro also leave cores idle, but they wait far more often."""
    evidence, count = symptoms.evidence, symptoms.result.cores
    is_partly_idle = ONE_CORE[1] < evidence.cores_used < FULL_USE * count
    is_uneven = (
        evidence.waits / evidence.call_seconds < MANY_WAITS and evidence.queued < LARGE_SHARE
    )
    has_cores_to_fill = symptoms.scales_badly or len(evidence.busy) >= count
    return symptoms.should_be_parallel and has_cores_to_fill and is_partly_idle and is_uneven


def _memory_bound(symptoms: Symptoms) -> bool:
    share = symptoms.ceiling
    if share is None or share.bound != "memory":
        return False
    return share.is_out_of_cache and share.share >= NEAR_THE_CEILING


_RULES: dict[str, Callable[[Symptoms], bool]] = {
    "recompiles": _recompiles,
    "communication": _communication,
    "oversubscribed": _oversubscribed,
    "waiting": _waiting,
    "page_faults": _page_faults,
    "memory_bound": _memory_bound,
    "serial": _serial,
    "imbalance": _imbalance,
}
"""The first that holds is the cause, since each can bring on the signs of the later ones."""
_WITHOUT_COUNTS = {name: _RULES[name] for name in ("communication", "memory_bound")}


def causes(
    table: SweepTable, shares: Sequence[Share], layouts: Sequence[SlowLayout]
) -> list[Cause]:
    """Those that cost the most come first."""
    found = []
    for symptoms in _all_symptoms(table, shares, layouts):
        rules = _RULES if symptoms.counts_what_is_timed else _WITHOUT_COUNTS
        if name := next((name for name, holds in rules.items() if holds(symptoms)), None):
            found.append(Cause(name, symptoms))
    found.sort(key=lambda cause: (-cause.factor, -cause.symptoms.result.seconds))
    return found[:MOST_CAUSES]


def how_far_behind(symptoms: Symptoms) -> float:
    standing = symptoms.result.standing
    return max(standing.relative.value if standing else 1.0, 1 / (symptoms.efficiency or 1.0))


def _all_symptoms(
    table: SweepTable, shares: Sequence[Share], layouts: Sequence[SlowLayout]
) -> Iterator[Symptoms]:
    ceilings = {share.result: share for share in shares}
    slow_layouts = {found.slow: found for found in layouts}
    gains = speedups(table) if cores(table) else {}
    reading = table.sweep.study.reading
    for result in table.ok:
        evidence = evidence_of(result)
        if evidence and not (reading and evidence.call_seconds < LONG_ENOUGH_RUN):
            yield Symptoms(
                result=result,
                evidence=evidence,
                efficiency=gains[result].efficiency if result in gains else None,
                ceiling=ceilings.get(result),
                slow_layout=slow_layouts.get(result),
                has_own_clock=bool(reading and reading.time) or result.rounds[0].own_clock,
                reported_communication=_reported_communication(table, result),
            )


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
