"""From how a round's processes ended to its status."""

import signal
from dataclasses import replace

from scalesweep.core.report import OUTSIDE_SIGNALS, Status
from scalesweep.core.rounds import Measurement
from scalesweep.core.wording import compilers_error

STARTING = "starting"
"""The phase before any of the user's code has run."""
_SRUN_OUT_OF_MEMORY = 253
_SIGNS_OF_A_FULL_DISK = ("no space left on device", "disk quota exceeded")
_SIGNS_OF_A_HELD_RESOURCE = (
    "address already in use",
    "resource busy",
    "resource temporarily unavailable",
    "busy or unavailable",
    "database is locked",
)


def outcome(
    reports: list[Measurement], codes: list[int | None], processes: int, phase: str
) -> Measurement:
    """`reports` are what the ranks wrote, and `codes` those of the ranks or of their one srun."""
    if len(reports) == processes and all(report.status == Status.OK for report in reports):
        ranks = [rank for report in reports for rank in report.machine.ranks]
        return replace(reports[0], machine=replace(reports[0].machine, ranks=ranks))
    through_srun = len(codes) < processes
    if through_srun and codes == [_SRUN_OUT_OF_MEMORY]:
        message = f"SLURM ended it for want of memory while {phase}. Raise measure.memory_gb."
        return Measurement(status=Status.OUT_OF_MEMORY, message=message)
    signals = [number for code in codes if (number := _signal_behind(code))]
    failures = [report for report in reports if report.status != Status.OK]
    if failures and (through_srun or not signals):
        return failures[0]
    if not signals:
        code = next((code for code in codes if code is not None), 0)
        message = f"The process ended with exit code {code} and no result, while {phase}."
        if phase == STARTING:  # A Python that gets SIGINT while it starts ends with code 1.
            message += " The next run tries again."
        return Measurement(status=Status.CRASHED, message=message, interrupted=phase == STARTING)
    interrupted = any(found in OUTSIDE_SIGNALS for found in signals)
    message = f"Killed by {signal.Signals(signals[0]).name} while {phase}."
    if interrupted:
        message += " That signal comes from outside, so the next run measures this point again."
    return Measurement(status=Status.CRASHED, message=message, interrupted=interrupted)


def blaming_a_full_disk(found: Measurement, log: str) -> Measurement:
    said = (found.message + log[-10_000:]).lower()
    has_failed = found.status in (Status.ERROR, Status.CRASHED)
    if has_failed and any(sign in said for sign in _SIGNS_OF_A_FULL_DISK):
        message = f"A disk was full, so the next run measures this point again. {found.message}"
        return replace(found, status=Status.ERROR, message=message, interrupted=True)
    return found


def with_the_compilers_error(found: Measurement, log: str) -> Measurement:
    """It may lie beyond the end of a long message, or be printed by a compiler that was called."""
    is_unexplained = found.status == Status.ERROR and not compilers_error(found.message)
    if is_unexplained and (error := compilers_error(log)):
        return replace(found, message=f"{found.message}\n{error}")
    return found


def may_be_the_rivals_fault(found: Measurement) -> bool:
    """Stopped rivals keep their memory, ports and locks, and a GPU that takes only one process."""
    held = any(sign in found.message.lower() for sign in _SIGNS_OF_A_HELD_RESOURCE)
    return found.status in (Status.OUT_OF_MEMORY, Status.SKIPPED) or (
        found.status == Status.ERROR and held
    )


def may_pass_alone(found: Measurement, was_idle: bool) -> bool:
    """Being stopped breaks heartbeats, and a stopped rival holds on to its locks."""
    if found.status == Status.TIMEOUT:
        return was_idle
    return found.status in (Status.ERROR, Status.CRASHED) and not found.interrupted


def _signal_behind(code: int | None) -> int | None:
    if code is None:
        return None
    number = -code if code < 0 else code - 128  # srun passes a signal on as 128 plus its number.
    return number if number in list(signal.Signals) else None
