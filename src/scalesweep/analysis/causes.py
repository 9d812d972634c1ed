"""Why a point is slow, or scales badly. docs/causes.md gives the rules in words."""

import statistics
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from scalesweep.analysis.ceilings import Share
from scalesweep.analysis.columns import TIME_COLUMN
from scalesweep.analysis.results import PointResult, grouped, seconds, values_of
from scalesweep.analysis.table import SweepTable
from scalesweep.core.points import is_number
from scalesweep.core.report import COLLECTIVE_BYTES, ResourceUsage
from scalesweep.core.rounds import BUSY
from scalesweep.identity.sources import built_in_studies
from scalesweep.stats.ratios import GOOD_EFFICIENCY

SHORTEST_SECONDS = 0.03
"""Of all timed calls together. The system divides its time by ticks of several milliseconds."""
WORKING_SHARE = 0.1
"""A thread that is busy for this share of the time takes part in the work."""


LARGE_SHARE = 0.25

SLOWEST_FAULT = 1e-3
"""Seconds. Clearing a huge page takes less, so more system time than this has another source."""

USUAL_FAULT = 5e-6

ONE_CORE = (0.7, 1.15)

FULL_USE = 0.8

NEAR_THE_CEILING = 0.6

MANY_WAITS = 2_000
"""Context switches in a second that count as many."""

MOST_CAUSES = 200

LONG_ENOUGH_RUN = 0.1
"""Seconds. In a shorter run of a program, its start is most of what is counted."""

SLOW_LAYOUT = 1.5


@dataclass(frozen=True)
class SlowLayout:
    """A layout of devices that takes far longer than another."""

    slow: PointResult
    fast: PointResult


def slow_layouts(table: SweepTable) -> Iterator[SlowLayout]:
    if table.roles.layout not in table.varying:
        return
    for results in grouped(table.ok, table.others(table.roles.layout)):
        slow = max(results, key=seconds)
        # As many devices, where there is such a point: the layout is then all that differs.
        devices = slow.allocation.devices
        alike = [r for r in results if r is not slow and r.allocation.devices == devices]
        fast = min(alike or results, key=seconds)
        ratio = table.ratio(slow, fast, TIME_COLUMN)
        if ratio.outcome(table.sweep.precision) == "slower" and ratio.value >= SLOW_LAYOUT:
            yield SlowLayout(slow, fast)


@dataclass(frozen=True, kw_only=True)
class Evidence:
    call_seconds: float
    cores_used: float
    system_share: float
    """The system's share of the CPU time."""
    compile_share: float
    """The share of the wall time that went into compiling."""
    faults: float
    waits: float
    preemptions: float
    """Faults, waits and preemptions are counts for one call."""
    is_brief: bool
    """True if all calls together are too short for the system's share to be known."""
    python_threads: int | None
    busy: list[float]
    """The shares of the threads that work, the largest first."""
    queued: float
    has_helper_processes: bool


def evidence_of(result: PointResult) -> Evidence | None:
    rounds = [round_ for round_ in result.rounds if BUSY not in round_.flags]
    usages = [round_.usage for round_ in rounds if round_.usage]

    def total(part: Callable[[ResourceUsage], float]) -> float:
        return sum(map(part, usages))

    wall, calls = total(lambda e: e.wall_seconds), total(lambda e: e.calls)
    if result.times.is_busy or not wall:
        return None
    seen = [round_.threads for round_ in rounds if round_.threads]
    elsewhere = statistics.median([threads.in_other_processes for threads in seen] or [0.0])
    cpu, is_command = total(lambda e: e.cpu_seconds), bool(rounds[0].transcripts)
    return Evidence(
        call_seconds=wall / calls,
        # A pool's processes are still alive, so their time is not yet in their parent's.
        cores_used=cpu / wall + (0.0 if is_command else elsewhere),
        system_share=total(lambda e: e.system_seconds) / max(cpu, wall / 2),
        compile_share=total(lambda e: e.compile_seconds) / wall,
        faults=total(lambda e: e.page_faults) / calls,
        waits=total(lambda e: e.waits) / calls,
        preemptions=total(lambda e: e.preemptions) / calls,
        is_brief=wall < SHORTEST_SECONDS,
        python_threads=usages[0].python_threads,
        busy=[share for threads in seen[:1] for share in threads.busy if share >= WORKING_SHARE],
        queued=statistics.median([threads.queued for threads in seen] or [0.0]),
        has_helper_processes=elsewhere >= WORKING_SHARE and not is_command,
    )


MOSTLY_TIMED = 0.8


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
    chooses_its_threads: bool
    """Its code is known to use several cores where the problem is large enough."""
    fewer_devices_are_faster: bool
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
    def works_on_its_cores(self) -> bool:
        """Only then does its use of them tell anything. A GPU's host is meant to wait."""
        machine = self.result.machine
        return not machine.gpus and machine.nodes == 1

    @property
    def should_be_parallel(self) -> bool:
        """A study gets all cores unless it says otherwise, so having them shows nothing."""
        tries = self.scales_badly or (self.efficiency is None and len(self.evidence.busy) > 1)
        return self.result.cores > 1 and tries and self.works_on_its_cores


@dataclass(frozen=True)
class Rule:
    name: str
    holds: Callable[[Symptoms], bool]
    useful_share: Callable[[Symptoms], float] = lambda _: 0
    """The least share of its time that would remain without the cause."""
    needs_counts: bool = True
    """True if it goes by what the system counted over whole calls."""
    needs_long_calls: bool = True


def _share_of_its_cores(point: Symptoms) -> float:
    return point.evidence.cores_used / point.result.cores


def _recompiles(point: Symptoms) -> bool:
    return point.evidence.compile_share >= LARGE_SHARE


def _communication(point: Symptoms) -> bool:
    if point.slow_layout:
        sides = point.slow_layout.slow, point.slow_layout.fast
        slow, fast = (result.metrics.get(COLLECTIVE_BYTES) for result in sides)
        if isinstance(slow, int | float) and isinstance(fast, int | float) and slow > 2 * fast:
            return True
    if point.reported_communication is not None:
        return point.result.cores > 1 and point.reported_communication >= LARGE_SHARE
    evidence = point.evidence
    is_spread = evidence.has_helper_processes or (
        point.result.allocation.ranks > 1 and point.scales_badly
    )
    is_chatty = evidence.waits / evidence.call_seconds >= MANY_WAITS
    return (
        point.counts_what_is_timed
        and is_spread
        and is_chatty
        and evidence.system_share >= LARGE_SHARE
    )


def _oversubscribed(point: Symptoms) -> bool:
    if point.result.machine.simulated_devices and not point.fewer_devices_are_faster:
        return False  # They always queue, and the section Health says so.
    evidence, count = point.evidence, point.result.cores
    is_full = evidence.cores_used >= FULL_USE * count
    return point.works_on_its_cores and is_full and evidence.queued >= FULL_USE * count


def _waiting(point: Symptoms) -> bool:
    evidence = point.evidence
    is_idle = evidence.cores_used + evidence.queued < 0.5 and evidence.waits >= 0.5
    is_idle = is_idle and evidence.preemptions <= evidence.waits  # Or it waited for a CPU.
    return is_idle and not point.result.machine.gpus and not point.result.machine.device


def _page_faults(point: Symptoms) -> bool:
    evidence = point.evidence
    system_seconds = evidence.system_share * evidence.cores_used * evidence.call_seconds
    explains_it = evidence.faults >= max(1, system_seconds / SLOWEST_FAULT)
    if point.result.machine.simulated_devices:  # Their threads wake each other through the system.
        explains_it &= evidence.faults >= system_seconds / USUAL_FAULT
    return evidence.system_share >= LARGE_SHARE and explains_it


def _memory_bound(point: Symptoms) -> bool:
    share = point.ceiling
    if share is None or share.bound != "memory":
        return False
    return share.is_out_of_cache and share.share >= NEAR_THE_CEILING


def _serial(point: Symptoms) -> bool:
    """A library's own threads may take turns for reasons that nobody can see from here."""
    evidence = point.evidence
    if len(evidence.busy) > 1:
        is_explained = evidence.python_threads != 1 and not point.result.machine.simulated_devices
    else:
        is_explained = not point.chooses_its_threads
    uses_one_core = ONE_CORE[0] <= evidence.cores_used <= ONE_CORE[1]
    return point.should_be_parallel and uses_one_core and is_explained


def _imbalance(point: Symptoms) -> bool:
    """Threads that hand a lock to and fro also leave cores idle, but they wait far more often."""
    evidence, count = point.evidence, point.result.cores
    is_partly_idle = ONE_CORE[1] < evidence.cores_used < FULL_USE * count
    is_uneven = (
        evidence.waits / evidence.call_seconds < MANY_WAITS and evidence.queued < LARGE_SHARE
    )
    has_cores_to_fill = point.scales_badly or len(evidence.busy) >= count
    return point.should_be_parallel and has_cores_to_fill and is_partly_idle and is_uneven


RULES = (
    Rule("recompiles", _recompiles, lambda point: 1 - point.evidence.compile_share),
    Rule("communication", _communication, needs_counts=False),
    Rule("oversubscribed", _oversubscribed),
    Rule("waiting", _waiting, lambda point: point.evidence.cores_used, needs_long_calls=False),
    Rule("page_faults", _page_faults, lambda point: 1 - point.evidence.system_share),
    Rule("memory_bound", _memory_bound, needs_counts=False),
    Rule("serial", _serial, _share_of_its_cores),
    Rule("imbalance", _imbalance, _share_of_its_cores),
)
"""The first that holds is the cause, since each can bring on the signs of the later ones."""


@dataclass(frozen=True)
class Cause:
    rule: str
    point: Symptoms
    gain: float
    """The factor by which the point could be faster without it."""


def causes_in(table: SweepTable, ceiling_shares: Iterable[Share] = ()) -> list[Cause]:
    """Those that cost the most come first. Where the evidence is weak, a point has none."""
    causes = []
    for point in _symptoms(table, {share.result: share for share in ceiling_shares}):
        if rule := next((r for r in RULES if _can_judge(r, point) and r.holds(point)), None):
            standing = table.standing(point.result) if table.objective.is_time else None
            behind = max(standing.relative.value if standing else 1, 1 / (point.efficiency or 1.0))
            causes.append(
                Cause(rule.name, point, min(behind, 1 / max(rule.useful_share(point), 1e-9)))
            )
    return sorted(causes, key=lambda each: (-each.gain, -each.point.result.seconds))[:MOST_CAUSES]


def _can_judge(rule: Rule, point: Symptoms) -> bool:
    """The single call of `once` is meant to hold the compilation, which then hides all else."""
    first, evidence = point.result.rounds[0], point.evidence
    if first.identity.once and evidence.compile_share >= LARGE_SHARE:
        return False
    is_a_start = bool(first.transcripts) and evidence.call_seconds < LONG_ENOUGH_RUN
    if rule.needs_long_calls and (evidence.is_brief or is_a_start):
        return False
    return point.counts_what_is_timed or not rule.needs_counts


def _symptoms(table: SweepTable, ceilings: Mapping[PointResult, Share]) -> Iterator[Symptoms]:
    layouts = {each.slow: each for each in slow_layouts(table)}
    reading, is_ours = table.sweep.study.reading, table.sweep.study.name in built_in_studies()
    known = {result: evidence for result in table.ok if (evidence := evidence_of(result))}
    parallel = {
        repr(values_of(r, table.setting_names)) for r in known if known[r].cores_used > ONE_CORE[1]
    }
    hurt_by_devices = set(_slower_than_fewer_devices(table))
    for result, evidence in known.items():
        yield Symptoms(
            result=result,
            evidence=evidence,
            efficiency=result.gain.efficiency.value if result.gain else None,
            ceiling=ceilings.get(result),
            slow_layout=layouts.get(result),
            has_own_clock=bool(reading and reading.time) or result.rounds[0].own_clock,
            chooses_its_threads=is_ours or repr(values_of(result, table.setting_names)) in parallel,
            fewer_devices_are_faster=result in hurt_by_devices,
            reported_communication=_reported_communication(table, result),
        )


def _slower_than_fewer_devices(table: SweepTable) -> Iterator[PointResult]:
    if table.roles.layout in table.varying:
        for layouts in grouped(table.ok, table.others(table.roles.layout)):
            fastest = min(layouts, key=lambda result: result.seconds)
            yield from (r for r in layouts if r.allocation.devices > fastest.allocation.devices)


def _reported_communication(table: SweepTable, result: PointResult) -> float | None:
    """From `comm_seconds`, or from `comm_time` in the unit of the program's own clock."""
    reading, spent, total = table.sweep.study.reading, result.value("comm_seconds"), result.seconds
    if not is_number(spent) and (not reading or reading.time):
        spent = result.value("comm_time")
        total = result.value(reading.time) if reading and reading.time else total
    return spent / total if is_number(spent) and is_number(total) and spent < total else None
