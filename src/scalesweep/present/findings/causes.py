"""Why a point is slow: each cause's evidence and remedy."""

import math

from scalesweep.analysis.causes import Cause, Symptoms
from scalesweep.core.report import COLLECTIVE_BYTES, COLLECTIVES
from scalesweep.core.wording import byte_count, counted, listing, number
from scalesweep.present.answers import Finding
from scalesweep.present.words import Words, capitalised, times, traffic

_UNEVEN = 1.3


def _cores(point: Symptoms) -> str:
    return f"{point.evidence.cores_used:.2f} of {counted(point.result.cores, 'core')}"


def _of_recompiles(point: Symptoms) -> str:
    return (
        f"compiling takes {min(1, point.evidence.compile_share):.0%} of its timed calls. Compile "
        "once, in `prepare`, and keep shapes and static arguments the same from call to call."
    )


def _of_communication(point: Symptoms) -> str:
    metrics = point.result.metrics
    if point.slow_layout and metrics.keys() >= {COLLECTIVES, COLLECTIVE_BYTES}:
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


def _of_waiting(point: Symptoms) -> str:
    return (
        f"it computes for only {point.evidence.cores_used:.0%} of the time, and otherwise sleeps "
        "or waits for I/O. Move that out of the timed part, or overlap it with the work."
    )


def _of_page_faults(point: Symptoms) -> str:
    remedy = "Reuse large arrays, with `out=` or a donated buffer, in place of allocating new ones."
    if point.result.rounds[0].transcripts:
        remedy = "Allocate large arrays once. To leave out the program's start, rank by its `time`."
    return (
        f"each call takes {number(point.evidence.faults)} page faults, and the system takes "
        f"{min(1, point.evidence.system_share):.0%} of its CPU time. {remedy}"
    )


def _of_memory_bound(point: Symptoms) -> str:
    assert point.ceiling is not None
    return (
        f"memory sets its pace: it moves {byte_count(point.ceiling.bytes_per_second)}/s, and the "
        f"machine reaches {byte_count(point.ceiling.bandwidth)}/s. Only moving fewer bytes helps, "
        "by fused passes, tiles or a smaller type."
    )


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


def _of_imbalance(point: Symptoms) -> str:
    busy, threads = point.evidence.busy, ""
    if busy and busy[0] > _UNEVEN * busy[-1]:  # In a pool the large piece goes to each in turn.
        shares = listing(f"{min(1, share):.0%}" for share in busy)
        threads = f" Its threads work for {shares} of the time."
    return (
        f"some threads finish early, so it keeps only {_cores(point)} busy.{threads} Cut the work "
        "into equal or smaller pieces, and shorten what one thread does alone."
    )


_SENTENCES = {
    "recompiles": _of_recompiles,
    "communication": _of_communication,
    "oversubscribed": _of_oversubscribed,
    "waiting": _of_waiting,
    "page_faults": _of_page_faults,
    "memory_bound": _of_memory_bound,
    "serial": _of_serial,
    "imbalance": _of_imbalance,
}


def cause_finding(cause: Cause, words: Words) -> Finding:
    """What limits the best matters, and otherwise a cause matters by the time that it costs."""
    table, result = words.table, cause.point.result
    text, standing, weight = (
        _SENTENCES[cause.rule](cause.point),
        table.standing(result),
        0.4 + math.log2(cause.gain),
    )
    if not table.objective.scales or table.exclusion(result):
        weight = min(weight, 0.5)  # The sweep is not about its speed.
    elif standing is None or standing.verdict == "best":
        weight = max(2.6, weight)
    elif standing.verdict == "slower" and table.objective.is_time:
        weight = 1.5 + math.log2(cause.gain)
        text = f"it takes {times(standing.relative)} as long as the best. {capitalised(text)}"
        text += " That explains only part of the gap." * (cause.gain**2 < standing.relative.value)
    data = {"id": result.id, "cause": cause.rule, "evidence": vars(cause.point.evidence)}
    text = f"With {who}: {text}" if (who := words.point(result)) else capitalised(text)
    return Finding("cause", text, data, weight=weight, topic=cause.rule)
