"""The warnings that stand in a verdict."""

from collections.abc import Iterator

from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable
from scalesweep.core.report import SLOW_FIRST_CALL, Status
from scalesweep.core.rounds import BY_THE_MEAN, TWO_MODES
from scalesweep.core.wording import counted
from scalesweep.present.words import named
from scalesweep.stats.samples import LARGE_PAUSE_SHARE


def misleading(problems: list[list[PointResult]], table: SweepTable) -> dict[str, list[str]]:
    """Sentences, by flag."""
    by_flag: dict[str, list[str]] = {}
    for problem in problems:
        correct = [result for result in problem if result.status == Status.OK]
        fastest = min((result.seconds for result in correct), default=0.0)
        for result in sorted(correct, key=lambda result: result.seconds):
            for flag, words in result.warnings.items():
                is_quoted = bool(result.standing or result.rounds[1:] or not table.results[2:])
                if _could_mislead(flag, result, fastest, is_quoted):
                    who = named(result, table.varying)
                    by_flag.setdefault(flag, []).append(f"Warning{who and ' on '}{who}: {words}")
    return by_flag


def warnings_of(
    problems: list[list[PointResult]], table: SweepTable, said: str = ""
) -> Iterator[str]:
    """One of each kind, unless the text that is `said` has one already."""
    for sentences in misleading(problems, table).values():
        if not any(sentence in said for sentence in sentences):
            more = len(sentences) - 1
            yield sentences[0] + f" The same holds for {counted(more, 'other point')}." * bool(more)


def _could_mislead(flag: str, result: PointResult, fastest: float, is_quoted: bool) -> bool:
    """Some only flatter a point, and uneven calls matter only where the median says otherwise."""
    is_slower = result.standing is not None and result.standing.verdict == "slower"
    if flag not in BY_THE_MEAN:
        return flag != SLOW_FIRST_CALL or not is_slower
    if is_slower:
        return result.median_seconds < fastest
    gap = abs(result.seconds / result.median_seconds - 1)
    return is_quoted and (flag == TWO_MODES or gap > LARGE_PAUSE_SHARE)
