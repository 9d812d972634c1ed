"""Whether the same point gives another answer than it did, or than it does elsewhere."""

from collections.abc import Sequence
from dataclasses import replace

from scalesweep.core.report import Status, agree
from scalesweep.core.rounds import Round, RoundsById, judge

ANOTHER_ANSWER = "another answer"


def are_comparable(old: Sequence[Round], new: Sequence[Round]) -> bool:
    """An answer that changes from call to call cannot show what a change of the code did."""
    answers = [each.answer for each in old if each.answer]
    repeats = all(agree(answers[0], each) for each in answers[1:] if not old[0].transcripts)
    return repeats and all(rounds[0].answer and rounds[0].repeatable for rounds in (old, new))


def answers_differ(old: Sequence[Round], new: Sequence[Round], tolerance: float | None) -> bool:
    """`tolerance` is the sweep's. A command's is already in its answer."""
    if not are_comparable(old, new):
        return False
    known, answer = old[0].answer, new[0].answer
    assert known is not None and answer is not None
    allowed = answer.tolerance if new[0].transcripts else known.tolerance
    if not new[0].transcripts and (new[0].error is not None or tolerance):
        allowed = max(allowed, (new[0].tolerance or 0 if tolerance is None else tolerance) / 2)
    return not agree(known, answer, allowed)


def prints_otherwise(old: Sequence[Round], new: Sequence[Round]) -> bool:
    """True if a command with `digest` printed one thing in every run, and now prints another."""
    was, now = ({d for r in side if r.printout for d in r.printout.digests} for side in (old, new))
    return len(was) == 1 and bool(now) and now != was


def answer_has_changed(old: Sequence[Round], new: Sequence[Round], tolerance: float | None) -> bool:
    """A study with a check of its own may have many right answers, as a compressor has."""
    has_a_check = old[0].own_check or new[0].own_check
    return prints_otherwise(old, new) or (not has_a_check and answers_differ(old, new, tolerance))


def across_environments(
    problem: RoundsById, axis: str, plain: object, tolerance: float | None
) -> RoundsById:
    """Holds each checked point's answer against that of its twin in the first environment."""

    def setting(rounds: Sequence[Round]) -> str:
        return repr([value for name, value in rounds[0].parameters.items() if name != axis])

    ran = {
        key: own for key, own in problem.items() if own and judge(own[0], tolerance)[0] == Status.OK
    }
    twins = {setting(own): own for own in ran.values() if own[0].parameters[axis] == plain}
    judged = dict(problem)
    words = f"Its answer differs from that of {axis}={plain}, though both pass their check."
    for key, own in ran.items():
        if own[0].error is not None and answers_differ(
            twins.get(setting(own), own), own, tolerance
        ):
            judged[key] = [replace(r, warnings=r.warnings | {ANOTHER_ANSWER: words}) for r in own]
    return judged
