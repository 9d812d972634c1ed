"""Why a point is slow: the evidence, and then a remedy."""

from collections.abc import Callable

from scalesweep.findings.causes import Cause, Symptoms
from scalesweep.report.phrases.costs import traffic
from scalesweep.report.phrases.statement import Statement, capitalised, sentence, times, word
from scalesweep.tables.table import SweepTable
from scalesweep.wording import byte_count, counted, listing, number

_UNEVEN = 1.3


def _cores(point: Symptoms) -> str:
    return f"{point.evidence.cores_used:.2f} of {counted(point.result.cores, 'core')}"


def _page_faults(point: Symptoms) -> str:
    remedy = "Reuse large arrays, with `out=` or a donated buffer, in place of allocating new ones."
    if point.result.rounds[0].transcripts:
        remedy = "Allocate large arrays once. To leave out the program's start, rank by its `time`."
    return (
        f"each call takes {number(point.evidence.faults)} page faults, and the system takes "
        f"{min(1, point.evidence.system_share):.0%} of its CPU time. {remedy}"
    )


def _serial(point: Symptoms) -> str:
    if (working := len(point.evidence.busy)) > 1:
        return (
            f"its {working} threads work one at a time, and keep {_cores(point)} busy. They share "
            "a lock, such as Python's GIL: use processes, or compiled code that releases it."
        )
    return (
        f"one thread does the work, and keeps {_cores(point)} busy. Make its main loop parallel, "
        "check that it is not held by Python's GIL, or give it one core."
    )


def _imbalance(point: Symptoms) -> str:
    busy, threads = point.evidence.busy, ""
    if busy and busy[0] > _UNEVEN * busy[-1]:  # In a pool the large piece goes to each in turn.
        shares = listing(f"{min(1, share):.0%}" for share in busy)
        threads = f" Its threads work for {shares} of the time."
    return (
        f"some threads finish early, so it keeps only {_cores(point)} busy.{threads} Cut the work "
        "into equal or smaller pieces, and shorten what one thread does alone."
    )


def _oversubscribed(point: Symptoms) -> str:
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


def _waiting(point: Symptoms) -> str:
    return (
        f"it computes for only {point.evidence.cores_used:.0%} of the time, and otherwise sleeps "
        "or waits for I/O. Move that out of the timed part, or overlap it with the work."
    )


def _recompiles(point: Symptoms) -> str:
    return (
        f"compiling takes {min(1, point.evidence.compile_share):.0%} of its timed calls. Compile "
        "once, in `prepare`, and keep shapes and static arguments the same from call to call."
    )


def _memory_bound(point: Symptoms) -> str:
    assert point.ceiling is not None
    return (
        f"memory sets its pace: it moves {byte_count(point.ceiling.bytes_per_second)}/s, and the "
        f"machine reaches {byte_count(point.ceiling.bandwidth)}/s. Only moving fewer bytes helps, "
        "by fused passes, tiles or a smaller type."
    )


def _communication(point: Symptoms) -> str:
    metrics = point.result.metrics
    if (
        point.slow_layout
        and {"collectives", "collective_bytes", "temporary_bytes"} <= metrics.keys()
    ):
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


_WORDS: dict[str, Callable[[Symptoms], str]] = {
    "page_faults": _page_faults,
    "serial": _serial,
    "imbalance": _imbalance,
    "oversubscribed": _oversubscribed,
    "waiting": _waiting,
    "recompiles": _recompiles,
    "memory_bound": _memory_bound,
    "communication": _communication,
}


@word.register
def _cause(found: Cause, table: SweepTable) -> Statement:
    point = found.symptoms
    text, standing = _WORDS[found.name](point), point.result.standing
    if standing and standing.verdict == "slower":
        text = f"it takes {times(standing.relative)} as long as the best. {capitalised(text)}"
        if found.factor**2 < standing.relative.value:
            text += " That explains only part of the gap."
    text = sentence(point.result, table.varying, text)
    data = {"id": point.result.id, "cause": found.name, "evidence": vars(point.evidence)}
    return Statement("cause", text, data)
