"""Each cause: when it holds, and its evidence and remedy in words."""

from collections.abc import Callable
from dataclasses import dataclass

from scalesweep.analysis.causes import Symptoms
from scalesweep.core.wording import byte_count, counted, listing, number
from scalesweep.present.findings.slow_layouts import PROGRAM_METRICS
from scalesweep.present.words import traffic

LARGE_SHARE = 0.25
SLOWEST_FAULT = 1e-3
"""Seconds. Clearing a huge page takes less, so more system time than this has another source."""
USUAL_FAULT = 5e-6
ONE_CORE = (0.7, 1.15)
FULL_USE = 0.8
NEAR_THE_CEILING = 0.6
MANY_WAITS = 2_000
"""In a second."""
_UNEVEN = 1.3


@dataclass(frozen=True)
class Rule:
    name: str
    holds: Callable[[Symptoms], bool]
    words: Callable[[Symptoms], str]
    useful_share: Callable[[Symptoms], float] = lambda _: 0
    """Of its time: the least that would remain without the cause."""
    needs_counts: bool = True
    """It goes by what the system counted over whole calls."""
    needs_long_calls: bool = True


def _cores(point: Symptoms) -> str:
    return f"{point.evidence.cores_used:.2f} of {counted(point.result.cores, 'core')}"


def _share_of_its_cores(point: Symptoms) -> float:
    return point.evidence.cores_used / point.result.cores


def _recompiles(point: Symptoms) -> bool:
    return point.evidence.compile_share >= LARGE_SHARE


def _of_recompiles(point: Symptoms) -> str:
    return (
        f"compiling takes {min(1, point.evidence.compile_share):.0%} of its timed calls. Compile "
        "once, in `prepare`, and keep shapes and static arguments the same from call to call."
    )


def _communication(point: Symptoms) -> bool:
    if point.slow_layout:
        sides = point.slow_layout.slow, point.slow_layout.fast
        slow, fast = (result.metrics.get("collective_bytes") for result in sides)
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


def _of_communication(point: Symptoms) -> str:
    metrics = point.result.metrics
    if point.slow_layout and metrics.keys() >= PROGRAM_METRICS:
        evidence = f"each device's program has {traffic(metrics)}"
    elif point.reported_communication is not None:
        evidence = f"by its own count that takes {point.reported_communication:.0%} of its time"
    else:
        evidence = (
            f"each call waits {number(point.evidence.waits)} times for another process, and the "
            f"system takes {min(1, point.evidence.system_share):.0%} of its CPU time"
        )
    return (
        f"communication holds it back: {evidence}. Send fewer and larger messages, exchange only "
        "borders, or give each part more work."
    )


def _oversubscribed(point: Symptoms) -> bool:
    if point.result.machine.simulated_devices and not point.fewer_devices_are_faster:
        return False  # They always queue, and the section Health says so.
    evidence, count = point.evidence, point.result.cores
    is_full = evidence.cores_used >= FULL_USE * count
    return point.works_on_its_cores and is_full and evidence.queued >= FULL_USE * count


def _of_oversubscribed(point: Symptoms) -> str:
    if point.result.machine.simulated_devices:
        return (
            f"its {point.result.machine.devices} simulated devices queue for "
            f"{counted(point.result.cores, 'core')}: on average {number(point.evidence.queued)} "
            "threads wait. Use no more devices than cores."
        )
    return (
        f"it runs more threads than its {counted(point.result.cores, 'core')}: on average "
        f"{number(point.evidence.queued)} stand in the queue. Start one thread or process for each "
        "core, and do not nest pools."
    )


def _waiting(point: Symptoms) -> bool:
    evidence = point.evidence
    is_idle = evidence.cores_used + evidence.queued < 0.5 and evidence.waits >= 0.5
    is_idle = is_idle and evidence.preemptions <= evidence.waits  # Or it waited for a CPU.
    return is_idle and not point.result.machine.gpus and not point.result.machine.device


def _of_waiting(point: Symptoms) -> str:
    return (
        f"it computes for only {point.evidence.cores_used:.0%} of the time, and otherwise sleeps "
        "or waits for I/O. Move that out of the timed part, or overlap it with the work."
    )


def _page_faults(point: Symptoms) -> bool:
    evidence = point.evidence
    system_seconds = evidence.system_share * evidence.cores_used * evidence.call_seconds
    explains_it = evidence.faults >= max(1, system_seconds / SLOWEST_FAULT)
    if point.result.machine.simulated_devices:  # Their threads wake each other through the system.
        explains_it &= evidence.faults >= system_seconds / USUAL_FAULT
    return evidence.system_share >= LARGE_SHARE and explains_it


def _of_page_faults(point: Symptoms) -> str:
    remedy = "Reuse large arrays, with `out=` or a donated buffer, in place of allocating new ones."
    if point.result.rounds[0].transcripts:
        remedy = "Allocate large arrays once. To leave out the program's start, rank by its `time`."
    return (
        f"each call takes {number(point.evidence.faults)} page faults, and the system takes "
        f"{min(1, point.evidence.system_share):.0%} of its CPU time. {remedy}"
    )


def _memory_bound(point: Symptoms) -> bool:
    share = point.ceiling
    if share is None or share.bound != "memory":
        return False
    return share.is_out_of_cache and share.share >= NEAR_THE_CEILING


def _of_memory_bound(point: Symptoms) -> str:
    assert point.ceiling is not None
    return (
        f"memory sets its pace: it moves {byte_count(point.ceiling.bytes_per_second)}/s, and the "
        f"machine reaches {byte_count(point.ceiling.bandwidth)}/s. Only moving fewer bytes helps, "
        "by fused passes, tiles or a smaller type."
    )


def _serial(point: Symptoms) -> bool:
    """A library's own threads may take turns for reasons that nobody can see from here."""
    evidence = point.evidence
    if len(evidence.busy) > 1:
        is_explained = evidence.python_threads != 1 and not point.result.machine.simulated_devices
    else:
        is_explained = not point.chooses_its_threads
    uses_one_core = ONE_CORE[0] <= evidence.cores_used <= ONE_CORE[1]
    return point.should_be_parallel and uses_one_core and is_explained


def _of_serial(point: Symptoms) -> str:
    if (working := len(point.evidence.busy)) > 1:
        return (
            f"its {working} threads work one at a time, and keep {_cores(point)} busy. They share "
            "a lock, such as Python's GIL: use processes, or compiled code that releases it."
        )
    return (
        f"one thread does the work, and keeps {_cores(point)} busy. Give it one core. If it is "
        "meant to be parallel, check that nothing holds it back, such as Python's GIL."
    )


def _imbalance(point: Symptoms) -> bool:
    """Threads that hand a lock to and fro also leave cores idle, but they wait far more often."""
    evidence, count = point.evidence, point.result.cores
    is_partly_idle = ONE_CORE[1] < evidence.cores_used < FULL_USE * count
    is_uneven = (
        evidence.waits / evidence.call_seconds < MANY_WAITS and evidence.queued < LARGE_SHARE
    )
    has_cores_to_fill = point.scales_badly or len(evidence.busy) >= count
    return point.should_be_parallel and has_cores_to_fill and is_partly_idle and is_uneven


def _of_imbalance(point: Symptoms) -> str:
    busy, threads = point.evidence.busy, ""
    if busy and busy[0] > _UNEVEN * busy[-1]:  # In a pool the large piece goes to each in turn.
        shares = listing(f"{min(1, share):.0%}" for share in busy)
        threads = f" Its threads work for {shares} of the time."
    return (
        f"some threads finish early, so it keeps only {_cores(point)} busy.{threads} Cut the work "
        "into equal or smaller pieces, and shorten what one thread does alone."
    )


RULES = (
    Rule("recompiles", _recompiles, _of_recompiles, lambda point: 1 - point.evidence.compile_share),
    Rule("communication", _communication, _of_communication, needs_counts=False),
    Rule("oversubscribed", _oversubscribed, _of_oversubscribed),
    Rule(
        "waiting",
        _waiting,
        _of_waiting,
        lambda point: point.evidence.cores_used,
        needs_long_calls=False,
    ),
    Rule(
        "page_faults", _page_faults, _of_page_faults, lambda point: 1 - point.evidence.system_share
    ),
    Rule("memory_bound", _memory_bound, _of_memory_bound, needs_counts=False),
    Rule("serial", _serial, _of_serial, _share_of_its_cores),
    Rule("imbalance", _imbalance, _of_imbalance, _share_of_its_cores),
)
"""The first that holds is the cause, since each can bring on the signs of the later ones."""
