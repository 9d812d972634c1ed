"""Whether the same point gives another answer than it did."""

from collections.abc import Sequence
from dataclasses import replace

from scalesweep.model.rounds import Round
from scalesweep.worker.report import agree


def are_comparable(old: Sequence[Round], new: Sequence[Round]) -> bool:
    """An answer that changes from call to call cannot show what a change of the code did."""
    return all(rounds[0].answer and rounds[0].repeatable for rounds in (old, new))


def answers_differ(old: Sequence[Round], new: Sequence[Round], tolerance: float | None) -> bool:
    """`tolerance` is the sweep's. A command's is already in its answer."""
    if not are_comparable(old, new):
        return False
    answer = new[0].answer
    if answer and not new[0].transcripts and new[0].error is not None:
        allowed = new[0].tolerance if tolerance is None else tolerance
        answer = replace(answer, tolerance=max(answer.tolerance, (allowed or 0) / 2))
    return not agree(old[0].answer, answer)
