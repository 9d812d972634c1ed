"""What the system counted for a point, over its rounds, as rates that name a fault."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass

from scalesweep.analysis.ceilings import Share
from scalesweep.analysis.results import PointResult
from scalesweep.core.report import ResourceUsage
from scalesweep.core.rounds import BUSY
from scalesweep.present.findings.slow_layouts import SlowLayout
from scalesweep.stats.ratios import GOOD_EFFICIENCY

SHORTEST_SECONDS = 0.03
"""Of all timed calls together. The system divides its time by ticks of several milliseconds."""
WORKING_SHARE = 0.1
"""A thread that is busy for this share of the time takes part in the work."""


@dataclass(frozen=True, kw_only=True)
class Evidence:
    call_seconds: float
    cores_used: float
    system_share: float
    """Of its CPU time."""
    compile_share: float
    """Of its wall time."""
    faults: float
    waits: float
    preemptions: float
    """All three in one call."""
    is_brief: bool
    """Its calls together are too short for the system's own share to be known."""
    python_threads: int | None
    busy: list[float]
    """The shares of the threads that work, the largest first."""
    queued: float
    has_helper_processes: bool


def evidence_of(result: PointResult) -> Evidence | None:
    rounds = [found for found in result.rounds if BUSY not in found.flags]
    usages = [found.usage for found in rounds if found.usage]

    def total(part: Callable[[ResourceUsage], float]) -> float:
        return sum(map(part, usages))

    wall, calls = total(lambda e: e.wall_seconds), total(lambda e: e.calls)
    if result.times.is_busy or not wall:
        return None
    seen = [found.threads for found in rounds if found.threads]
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
