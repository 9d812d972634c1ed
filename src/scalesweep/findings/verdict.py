"""What a sweep comes to as a whole. It answers what the sweep varies."""

from collections import Counter
from dataclasses import dataclass

from scalesweep.findings.base import Analysis
from scalesweep.findings.fastest import Fastest, Winner
from scalesweep.findings.phrases import named, sentence, times
from scalesweep.findings.weak_scaling import WeakScaling
from scalesweep.model.rounds import BUSY, PAUSES
from scalesweep.tables.results import PointResult
from scalesweep.tables.sizes import axis_of_the_size, magnitude, size_name
from scalesweep.tables.table import SweepTable, values_of
from scalesweep.wording import counted, duration, listing
from scalesweep.worker.report import Status

_MOST_IN_A_VERDICT = 2


def verdict(analysis: Analysis) -> str:
    table, findings = analysis.table, analysis.findings
    if not findings:
        return f"Nothing is measured yet. Pending: {counted(len(table.pending), 'point')}."
    answers = [each for each in findings if each.is_an_answer and not isinstance(each, Fastest)]
    answers.sort(key=lambda each: analysis.kinds.index(type(each)))
    weak = [each for each in findings if isinstance(each, WeakScaling)]
    if all(len(problem) == 1 for problem in table.problems):
        answers += weak
    if not answers:
        return _of_the_ranking(table, analysis.of(Fastest), weak)
    texts = [each.text for each in answers[:_MOST_IN_A_VERDICT]]
    if more := len(answers[_MOST_IN_A_VERDICT:]):
        texts.append(f"The report has {more:,} more.")
    return " ".join(texts)


def _of_the_ranking(table: SweepTable, ranked: list[Fastest], weak: list[WeakScaling]) -> str:
    """The only problem, or the largest where they differ only in size. No other speaks for all."""
    if table.ok and all(len(problem) == 1 for problem in table.problems):
        return _span_in_words(_span(table), table)
    if len(ranked) == 1:
        return ranked[0].text
    won = {each.winner.best: each for each in ranked if each.winner}
    if not (won and table.problem_names == [size := size_name(table)]):
        return _overview(table, [each.winner for each in ranked if each.winner], len(ranked))
    *smaller, largest = sorted(won, key=lambda best: magnitude(best, size or ""))
    texts = [won[largest].text]
    if upsets := [best for best in smaller if _loses(largest, won[best], table)]:
        where, setting = (named(upsets[-1], n) for n in (table.problem_names, table.setting_names))
        texts.append(f"With {where}, the best is {setting}.")
    elif smaller:
        texts.append("No other setting clearly beats it at a smaller size.")
    if without := [each.problem for each in ranked if not each.winner]:
        sizes = listing((named(problem[0], table.problem_names) for problem in without), 3)
        statuses = listing(dict.fromkeys(_fault(r.status) for each in without for r in each))
        texts.append(f"With {sizes}, no setting is recommended ({statuses}).")
    if len(axis_of_the_size(table)) > 1:
        texts += [each.text for each in weak if largest in each.series.results][:1]
    return " ".join(texts)


def _loses(best: PointResult, elsewhere: Fastest, table: SweepTable) -> bool:
    """A setting that is zipped with the size has no rival value."""
    winner, zipped = elsewhere.winner, axis_of_the_size(table)
    assert winner is not None
    names = [name for name in table.setting_names if name not in zipped]
    close = [winner.best, *winner.tied, *winner.undecided]
    return all(values_of(result, names) != values_of(best, names) for result in close)


def _fault(status: Status) -> str:
    return "too coarse" if status == Status.OK else status


def _overview(table: SweepTable, winners: list[Winner], problems: int) -> str:
    """Of several problems, none of which stands for the others."""
    if not winners:
        return f"No setting is recommended in any of the {problems:,} problems."
    kind = "correct" if all(winner.best.is_checked for winner in winners) else "(unchecked)"
    texts = [
        f"Of the {problems:,} problems, the fastest {kind} setting is {_wins(table, winners)}."
    ]
    if undecided := sum(bool(winner.undecided) for winner in winners):
        texts.append(f"In {undecided:,}, a close setting is undecided.")
    if without := problems - len(winners):
        texts.append(f"In {without:,} of them, no setting is recommended.")
    if any(BUSY in winner.best.flags for winner in winners):
        texts.append("The machine was busy with other work.")
    return " ".join(texts)


def _wins(table: SweepTable, winners: list[Winner]) -> str:
    setting = table.setting_names
    wins = Counter(named(winner.best, setting) for winner in winners)
    good = Counter(named(r, setting) for winner in winners for r in (winner.best, *winner.tied))
    always_good = [name for name, count in good.items() if count == len(winners)]
    if always_good and len(wins) > 1:
        return f"{always_good[0]}, or tied with it, in {len(winners):,}"
    return listing((f"{name} in {count:,}" for name, count in wins.most_common()), 3, "; ")


@dataclass(frozen=True)
class _Span:
    """Where no setting varies: the two points that show what the time depends on."""

    first: PointResult
    last: PointResult
    held: list[str]
    is_steady: bool = True
    """If not, the ends of the range of sizes are not the extremes of the time."""


def _span(table: SweepTable) -> _Span:
    """Where size varies with something else, that is compared at the largest size."""
    size, results = size_name(table), table.ok
    if size:
        results = sorted(results, key=lambda result: magnitude(result, size))
        largest = [result for result in results if result[size] == results[-1][size]]
        if len(largest) == 1:
            return _over_sizes(table, results)
        results = largest
    return _Span(min(results, key=_mean), max(reversed(results), key=_mean), [size] if size else [])


def _over_sizes(table: SweepTable, results: list[PointResult]) -> _Span:
    ends = results[0], results[-1]
    fastest, slowest = min(results, key=_mean), max(results, key=_mean)
    has_a_dip = all(end is not fastest and table.is_faster(fastest, end) for end in ends)
    has_a_peak = all(end is not slowest and table.is_faster(end, slowest) for end in ends)
    if has_a_dip or has_a_peak:
        return _Span(fastest, slowest, held=[], is_steady=False)
    return _Span(*ends, held=[])


def _mean(result: PointResult) -> float:
    return result.times.alone().mean


def _span_in_words(found: _Span, table: SweepTable) -> str:
    first, last, varied = found.first, found.last, table.others(*found.held)
    if first is last:
        interval = f"{duration(first.seconds_low)} to {duration(first.seconds_high)}"
        answer = "is correct" if first.is_checked else "is unchecked"
        text = f"it takes {duration(first.seconds)} ({interval}), and its answer {answer}."
        text = sentence(first, table.varying, text)
    else:
        text = sentence(first, found.held, _from_to(first, last, varied, table))
        if not found.is_steady:
            text += " It does not rise or fall steadily with the size."
        if not (first.is_checked and last.is_checked):
            text += " The answers are unchecked."
    if others := Counter(result.status for result in table.results if result.status != Status.OK):
        text += f" Left out: {listing(f'{count:,} {status}' for status, count in others.items())}."
    if BUSY in first.flags | last.flags:
        text += " The machine was busy with other work."
    return text


def _from_to(first: PointResult, last: PointResult, varied: list[str], table: SweepTable) -> str:
    ratio = table.ratio(last, first)
    one, other = (f"{_counted_time(r)} with {named(r, varied)}" for r in (first, last))
    outcome = ratio.outcome(table.sweep.precision)
    if outcome in ("faster", "slower"):
        return f"the time goes from {one} to {other}, which is {times(ratio)} as long."
    opening = "hardly depends on" if outcome == "same" else "is not shown to depend on"
    return (
        f"the time {opening} {listing(varied)}. It is {one}, and {other}, which is "
        f"{times(ratio)} as long."
    )


def _counted_time(result: PointResult) -> str:
    """The one that its ratios go by."""
    if PAUSES in result.flags:
        return f"a mean of {duration(result.mean_seconds)}"
    return duration(result.seconds)
