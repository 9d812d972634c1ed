"""A sweep as a whole, and its undeclared parameters."""

from collections import Counter

from scalesweep.findings.influence import Influence
from scalesweep.findings.overview import AtTheLargest, InferredSettings, NotRanked, Overview, Span
from scalesweep.model.rounds import BUSY, PAUSES
from scalesweep.report.phrases.statement import Statement, named, sentence, times, word
from scalesweep.tables.results import PointResult
from scalesweep.tables.table import SweepTable, values_of
from scalesweep.wording import duration, listing
from scalesweep.worker.report import Status

_WORTH_NAMING = 0.05


def _key(names: list[str]) -> str:
    return f"`settings: [{', '.join(names)}]`"


@word.register
def _inferred(found: InferredSettings, table: SweepTable) -> Statement:
    text = (
        f"The answers agree across {listing(found.names)}, so that is ranked as a setting. Add "
        f"{_key(found.names)} to the sweep to confirm it, or `settings: []` to rule it out."
    )
    return Statement("settings", text, {"inferred": found.names})


@word.register
def _not_ranked(found: NotRanked, table: SweepTable) -> Statement:
    text = (
        f"The values of {listing(found.names)} are not ranked, because their answers are not seen "
        f"to agree. If they are ways to run one problem, add {_key(found.names)} to the sweep."
    )
    return Statement("settings", text, {"not_ranked": found.names}, supported=False)


@word.register
def _influence(found: Influence, table: SweepTable) -> Statement:
    first = found.results[0]
    text = sentence(first, table.problem_names, what_matters(found.shares))
    data = {"problem": values_of(first, table.problem_names), "importance": found.shares}
    return Statement("importance", text, data)


def what_matters(shares: dict[str, float]) -> str:
    large = [f"{name} ({share:.0%})" for name, share in shares.items() if share >= _WORTH_NAMING]
    small = [name for name, share in shares.items() if share < _WORTH_NAMING]
    text = f"the differences in time come from {listing(large)}"
    return f"{text}, and hardly from {listing(small)}." if small else f"{text}."


@word.register
def _at_the_largest(found: AtTheLargest, table: SweepTable) -> Statement:
    text = word(found.largest, table).text
    if found.upsets:
        best = found.upsets[-1].best
        where, setting = named(best, table.problem_names), named(best, table.setting_names)
        text += f" With {where}, the best is {setting}."
    elif found.smaller:
        text += " No other setting clearly beats it at a smaller size."
    if found.without:
        problems = [each.problem for each in found.without]
        sizes = listing((named(problem[0], table.problem_names) for problem in problems), 3)
        statuses = listing(dict.fromkeys(_fault(r.status) for each in problems for r in each))
        text += f" With {sizes}, no setting is recommended ({statuses})."
    return Statement("fastest", text)


def _fault(status: Status) -> str:
    return "too coarse" if status == Status.OK else status


@word.register
def _span(found: Span, table: SweepTable) -> Statement:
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
    return Statement("fastest", text)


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


@word.register
def _overview(found: Overview, table: SweepTable) -> Statement:
    problems, winners = f"{found.problems:,} problems", found.winners
    if not winners:
        return Statement("fastest", f"No setting is recommended in any of the {problems}.")
    sentences = [_winners(found, table)]
    if without := found.problems - len(winners):
        sentences.append(f"In {without:,} of them, no setting is recommended.")
    if any(BUSY in winner.best.flags for winner in winners):
        sentences.append("The machine was busy with other work.")
    return Statement("fastest", " ".join(sentences))


def _winners(found: Overview, table: SweepTable) -> str:
    kind = "correct" if all(winner.best.is_checked for winner in found.winners) else "(unchecked)"
    opening = f"Of the {found.problems:,} problems, the fastest {kind} setting is"
    if found.always_good and found.wins[1:]:
        setting = named(found.always_good, table.setting_names)
        text = f"{opening} {setting}, or tied with it, in {len(found.winners):,}."
    else:
        counts = (f"{named(best, table.setting_names)} in {wins:,}" for best, wins in found.wins)
        text = f"{opening} {listing(counts, 3, '; ')}."
    if undecided := sum(bool(winner.undecided) for winner in found.winners):
        text += f" In {undecided:,}, a close setting is undecided."
    return text
