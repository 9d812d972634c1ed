"""What a sweep comes to as a whole. It answers what the sweep varies."""

from collections import Counter

from scalesweep.findings.base import Analysis
from scalesweep.findings.fastest import Fastest, Winner, gain_in_words, withheld
from scalesweep.findings.phrases import disagreement, named, sentence, times
from scalesweep.findings.warnings import warnings_of
from scalesweep.findings.weak_scaling import WeakScaling
from scalesweep.model.rounds import BUSY
from scalesweep.tables.results import PointResult
from scalesweep.tables.sizes import axis_of_the_size, magnitude, size_name
from scalesweep.tables.spans import Span, span
from scalesweep.tables.table import SweepTable, values_of
from scalesweep.wording import counted, duration, listing
from scalesweep.worker.report import Status

_MOST_IN_A_VERDICT = 2


def verdict(analysis: Analysis) -> str:
    table, findings = analysis.table, analysis.findings
    if not findings:
        return f"Nothing is measured yet. Pending: {counted(len(table.pending), 'point')}."
    said = _answer(analysis)
    return " ".join([said, *warnings_of(table.problems, table, said)])


def _answer(analysis: Analysis) -> str:
    table, findings = analysis.table, analysis.findings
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
    if ends := span(table):
        return _span_in_words(ends, table)
    if len(ranked) == 1:
        return ranked[0].text
    won = {each.winner.best: each for each in ranked if each.winner}
    if not (won and table.problem_names == [size := size_name(table)]):
        return _overview(table, ranked)
    *smaller, largest = sorted(won, key=lambda best: magnitude(best, size or ""))
    texts = [won[largest].text]
    if upsets := [best for best in smaller if _loses(largest, won[best], table)]:
        where, setting = (named(upsets[-1], n) for n in (table.problem_names, table.setting_names))
        texts.append(f"With {where}, the best is {setting}.")
    elif smaller:
        texts.append("No other setting clearly beats it at a smaller size.")
    if without := [each.problem for each in ranked if not each.winner]:
        sizes = listing((named(problem[0], table.problem_names) for problem in without), 3)
        texts.append(f"With {sizes}, no setting is recommended ({_faults(without)}).")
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


def _faults(problems: list[list[PointResult]]) -> str:
    faults = dict[str, None]()
    for problem in problems:
        statuses = ("too coarse" if r.status == Status.OK else r.status for r in problem)
        faults |= dict.fromkeys(["the machine stayed busy"] if withheld(problem) else statuses)
    return listing(faults)


def _overview(table: SweepTable, ranked: list[Fastest]) -> str:
    """Of several problems, none of which stands for the others."""
    winners, problems = [each.winner for each in ranked if each.winner], len(ranked)
    without = [each.problem for each in ranked if not each.winner]
    if not winners:
        return (
            f"No setting is recommended in any of the {problems:,} problems ({_faults(without)})."
        )
    kind = "correct" if all(winner.best.is_checked for winner in winners) else "(unchecked)"
    texts = [
        f"Of the {problems:,} problems, the fastest {kind} setting is {_wins(table, winners)}."
    ]
    longest = max(winners, key=lambda winner: (bool(winner.yardstick), winner.best.seconds))
    best = longest.best
    text = f"{named(best, table.setting_names)} takes {duration(best.seconds)}"
    texts.append(sentence(best, table.problem_names, text + gain_in_words(longest, table)))
    if undecided := sum(bool(winner.undecided) for winner in winners):
        texts.append(f"In {undecided:,}, a close setting is undecided.")
    if without:
        texts.append(
            f"In {len(without):,} of them, no setting is recommended ({_faults(without)})."
        )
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


def _span_in_words(found: Span, table: SweepTable) -> str:
    first, last, varied = found.first, found.last, table.others(*found.held)
    if first is last:
        interval = " to ".join(map(duration, first.interval or ())) or _without_interval(first)
        answer = "is correct" if first.is_checked else "is unchecked"
        text = f"it takes {duration(first.seconds)} ({interval}), and its answer {answer}."
        text = sentence(first, table.varying, text)
    else:
        text = sentence(first, found.held, _from_to(first, last, varied, table))
        text = f"{text} {disagreement(table.ratio(last, first), last, first)}".rstrip()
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
    one, other = (f"{duration(r.seconds)} with {named(r, varied)}" for r in (first, last))
    outcome = ratio.outcome(table.sweep.precision)
    if outcome in ("faster", "slower"):
        return f"the time goes from {one} to {other}, which is {times(ratio)} as long."
    if outcome == "inconclusive" and not ratio.is_fit_to_quote:
        why = "The machine was too busy" if ratio.busy else "These rounds are too few or too uneven"
        return (
            f"the time is {one}, and {other}, which is {times(ratio)} as long. {why} to tell "
            "how much of that is real."
        )
    opening = "hardly depends on" if outcome == "same" else "is not shown to depend on"
    return (
        f"the time {opening} {listing(varied)}. It is {one}, and {other}, which is "
        f"{times(ratio)} as long."
    )


def _without_interval(result: PointResult) -> str:
    count = len(result.times.counted)
    return "from one round" if count == 1 else f"from {count} rounds that scatter widely"
