"""Why a point is slow: the evidence, and then a remedy."""

from collections.abc import Callable

from scalesweep.findings.causes import Case, Cause
from scalesweep.report.phrases.costs import traffic
from scalesweep.report.phrases.statement import Statement, capitalised, sentence, times, word
from scalesweep.tables.table import Table
from scalesweep.wording import byte_count, counted, listing, number

_UNEVEN = 1.3


def _cores(case: Case) -> str:
    return f"{case.evidence.cores_used:.2f} of {counted(case.result.cores, 'core')}"


def _page_faults(case: Case) -> str:
    remedy = "Reuse large arrays, with `out=` or a donated buffer, in place of allocating new ones."
    if case.result.rounds[0].transcripts:
        remedy = "Allocate large arrays once. To leave out the program's start, rank by its `time`."
    return (
        f"each call takes {number(case.evidence.faults)} page faults, and the system takes "
        f"{min(1, case.evidence.system_share):.0%} of its CPU time. {remedy}"
    )


def _serial(case: Case) -> str:
    if (working := len(case.evidence.busy)) > 1:
        return (
            f"its {working} threads work one at a time, and keep {_cores(case)} busy. They share a "
            "lock, such as Python's GIL: use processes, or compiled code that releases it."
        )
    return (
        f"one thread does the work, and keeps {_cores(case)} busy. Make its main loop parallel, "
        "check that it is not held by Python's GIL, or give it one core."
    )


def _imbalance(case: Case) -> str:
    busy, threads = case.evidence.busy, ""
    if busy and busy[0] > _UNEVEN * busy[-1]:  # In a pool the large piece goes to each in turn.
        shares = listing(f"{min(1, share):.0%}" for share in busy)
        threads = f" Its threads work for {shares} of the time."
    return (
        f"some threads finish early, so it keeps only {_cores(case)} busy.{threads} Cut the work "
        "into equal or smaller pieces, and shorten what one thread does alone."
    )


def _oversubscribed(case: Case) -> str:
    if case.result.machine.simulated_devices:
        return (
            f"its {case.result.machine.devices} simulated devices queue for "
            f"{counted(case.result.cores, 'core')}: on average {number(case.evidence.queued)} "
            "threads wait. Use no more devices than cores."
        )
    return (
        f"it runs more threads than its {counted(case.result.cores, 'core')}: on average "
        f"{number(case.evidence.queued)} stand in the queue. Start one thread or process for each "
        "core, and do not nest pools."
    )


def _waiting(case: Case) -> str:
    return (
        f"it computes for only {case.evidence.cores_used:.0%} of the time, and otherwise sleeps or "
        "waits for I/O. Move that out of the timed part, or overlap it with the work."
    )


def _recompiles(case: Case) -> str:
    return (
        f"compiling takes {min(1, case.evidence.compile_share):.0%} of its timed calls. Compile "
        "once, in `prepare`, and keep shapes and static arguments the same from call to call."
    )


def _memory_bound(case: Case) -> str:
    assert case.ceiling is not None
    return (
        f"memory sets its pace: it moves {byte_count(case.ceiling.bytes_per_second)}/s, and the "
        f"machine reaches {byte_count(case.ceiling.bandwidth)}/s. Only moving fewer bytes helps, "
        "by fused passes, tiles or a smaller type."
    )


def _communication(case: Case) -> str:
    metrics = case.result.metrics
    if (
        case.slow_layout
        and {"collectives", "collective_bytes", "temporary_bytes"} <= metrics.keys()
    ):
        evidence = f"each device's program has {traffic(metrics)}"
    elif case.reported_communication is not None:
        evidence = f"by its own count that takes {case.reported_communication:.0%} of its time"
    else:
        evidence = (
            f"each call waits {number(case.evidence.waits)} times for another process, and the "
            f"system takes {min(1, case.evidence.system_share):.0%} of its CPU time"
        )
    return (
        f"communication holds it back: {evidence}. Send fewer and larger messages, exchange only "
        "borders, or give each part more work."
    )


_WORDS: dict[str, Callable[[Case], str]] = {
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
def _cause(found: Cause, table: Table) -> Statement:
    case = found.case
    text, standing = _WORDS[found.name](case), case.result.standing
    if standing and standing.verdict == "slower":
        text = f"it takes {times(standing.relative)} as long as the best. {capitalised(text)}"
        if found.factor**2 < standing.relative.value:
            text += " That explains only part of the gap."
    text = sentence(case.result, table.varying, text)
    data = {"id": case.result.id, "cause": found.name, "evidence": vars(case.evidence)}
    return Statement("cause", text, data)
