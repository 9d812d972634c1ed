"""The warnings that stand in a verdict."""

from collections.abc import Iterator

from scalesweep.findings.phrases import named
from scalesweep.model.rounds import BY_THE_MEAN, SLOW_FIRST_CALL
from scalesweep.tables.results import PointResult
from scalesweep.tables.table import SweepTable
from scalesweep.wording import counted
from scalesweep.worker.report import Status


def warnings_of(
    problems: list[list[PointResult]], table: SweepTable, said: str = ""
) -> Iterator[str]:
    """One of each kind, unless the text that is `said` has one already."""
    by_flag: dict[str, list[str]] = {}
    for problem in problems:
        correct = [result for result in problem if result.status == Status.OK]
        fastest = min((result.seconds for result in correct), default=0.0)
        for result in sorted(correct, key=lambda result: result.seconds):
            for flag, words in result.warnings.items():
                if _could_mislead(flag, result, fastest):
                    who = named(result, table.varying)
                    by_flag.setdefault(flag, []).append(f"Warning{who and ' on '}{who}: {words}")
    for sentences in by_flag.values():
        if not any(sentence in said for sentence in sentences):
            yield sentences[0]
            if more := len(sentences) - 1:
                yield f"The same holds for {counted(more, 'other point')}."


def _could_mislead(flag: str, result: PointResult, fastest: float) -> bool:
    """Some only flatter a point, which does not matter if it loses anyway."""
    if result.standing is None or result.standing.verdict != "slower":
        return True
    return result.median_seconds < fastest if flag in BY_THE_MEAN else flag != SLOW_FIRST_CALL
