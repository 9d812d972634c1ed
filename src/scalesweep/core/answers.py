"""Whether the same point gives another answer than it did, or than it does elsewhere."""

import math
from collections.abc import Sequence
from dataclasses import replace

from scalesweep.core.report import Status, agree
from scalesweep.core.rounds import Round, RoundsById, judge

ANOTHER_ANSWER = "another answer"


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


def answer_has_changed(old: Sequence[Round], new: Sequence[Round], tolerance: float | None) -> bool:
    """A study with a check of its own may have many right answers, as a compressor has."""
    return not (old[0].own_check or new[0].own_check) and answers_differ(old, new, tolerance)


def across_environments(
    problem: RoundsById, axis: str, plain: object, tolerance: float | None
) -> RoundsById:
    """Holds each point's answer against that of its twin in the first environment."""

    def setting(rounds: Sequence[Round]) -> str:
        return repr([value for name, value in rounds[0].parameters.items() if name != axis])

    ran = {
        key: own for key, own in problem.items() if own and judge(own[0], tolerance)[0] == Status.OK
    }
    twins = {setting(own): own for own in ran.values() if own[0].parameters[axis] == plain}
    judged = dict(problem)
    for key, own in ran.items():
        if answers_differ(twins.get(setting(own), own), own, tolerance):
            judged[key] = [_with_another_answer(found, f"{axis}={plain}") for found in own]
    return judged


def _with_another_answer(found: Round, other: str) -> Round:
    words = f"Its answer differs from that of {other}"
    if found.error is not None:
        words += ", though both pass their check."
        return replace(found, warnings=found.warnings | {ANOTHER_ANSWER: words})
    words += ". If both are right, give the study an `expected`, or seed its random inputs."
    return replace(found, error=math.inf, message=words)
