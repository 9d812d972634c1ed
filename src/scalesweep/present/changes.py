"""A change in words, for `compare`, for a history of revisions and for a suite's settings."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator

from scalesweep.analysis.change import Change, Excuse, Kind, Movement
from scalesweep.analysis.columns import Column
from scalesweep.core.report import Status
from scalesweep.core.wording import SECONDS_IN, gist, has_prefixes, listing
from scalesweep.present.answers import Line, Tone, bar_of
from scalesweep.present.reasons import (
    beyond_its_limit,
    disagreement,
    flaw_in_words,
    obstacle_in_words,
)
from scalesweep.present.words import Words, sureness, times
from scalesweep.stats.ratios import Ratio

_KINDS = {
    Kind.WRONG: "wrong",
    Kind.FAILED: "failed",
    Kind.ANOTHER_ANSWER: "changed outputs",
    Kind.BEYOND_A_LIMIT: "beyond a limit",
    Kind.NOT_COMPARABLE: "not comparable",
    Kind.FIXED: "fixed",
    Kind.INCONCLUSIVE: "inconclusive",
    Kind.SAME: "same",
    Kind.SKIPPED: "skipped",
    Kind.ONLY_IN_OLD: "only in old",
    Kind.ONLY_IN_NEW: "only in new",
}
_EXCUSES = {
    Excuse.NOT_REPEATABLE: "they do so from call to call",
    Excuse.BOTH_PASS: "both pass the study's check",
    Excuse.SAME_RESULT: "the checked result is the same",
}


def verdict_on(change: Change) -> str:
    """Such as `slower`, `wrong` or `worse in packed`."""
    if change.kind in _KINDS:
        return _KINDS[change.kind]
    first, is_worse = change.deciding[0].column, change.kind is Kind.WORSE
    if first.is_time:
        return "slower" if is_worse else "faster"
    if change.result.is_a_quantity:
        return (("better", "worse") if first.is_maximized else ("smaller", "larger"))[is_worse]
    word = "changed" if first.better is None else "worse" if is_worse else "better"
    return f"{word} in {first.name}"


def worst_first(changes: Iterable[Change]) -> list[Change]:
    return sorted(changes, key=lambda change: (change.kind, -change.size))


def verdict_counts(changes: Iterable[Change]) -> dict[str, int]:
    return Counter(map(verdict_on, worst_first(changes)))


def tally(changes: Iterable[Change]) -> str:
    counts = Counter(
        (each.kind is Kind.ANOTHER_ANSWER, verdict_on(each)) for each in worst_first(changes)
    )
    return ", ".join(
        f"{n:,} {'with ' * is_a_noun}{word}" for (is_a_noun, word), n in counts.items()
    )


def tone_of(change: Change) -> Tone:
    if change.kind <= Kind.NOT_COMPARABLE:
        return "poor" if change.kind >= Kind.WORSE else "bad"
    return "good" if change.kind <= Kind.BETTER else ""


def new_over_old(movement: Movement | None) -> Ratio | None:
    """The ratio of the two values that are shown, and not of their costs."""
    if not (movement and movement.ratio and movement.ratio.is_a_factor):
        return None
    return movement.ratio.turned() if movement.column.is_maximized else movement.ratio


def line_of(change: Change, name: str, words: Words) -> Line:
    """A change as a line of the small table. A fault has no ratio."""
    telling = change.telling
    ratio, sides = telling.ratio if telling else None, list(filter(None, [change.old]))
    message = gist(change.result.message, with_remedies=False) * (change.kind <= Kind.FAILED)
    return Line(
        name=name,
        value=words.precise(change.result, sides, telling.column if telling else None),
        ratio=bar_of(ratio),
        note=verdict_on(change)
        + (f" ({sureness(ratio)})" if ratio else message and f": {message}"),
        tone=tone_of(change),
        result=change.result,
    )


def movement_in_words(movement: Movement, change: Change) -> str:
    column, ratio = movement.column, movement.ratio
    if not (change.old and change.new and ratio):
        return f"{column.name} has no value any more."
    was, now = column.of(change.old), column.of(change.new)
    text = (
        f"{'The time' if column.is_time else column.name} goes from {in_full(column, was)} to "
        f"{in_full(column, now)}"
    )
    if ratio.is_a_factor and movement.wants_rounds is None:
        text += f", {times(ratio.turned() if column.is_maximized else ratio)}"
    text += (
        ", which these rounds cannot tell from noise."
        if movement.outcome == "inconclusive"
        else "."
    )
    if column.better is None and movement.is_clear:
        text += f" Either way counts, unless the sweep has `minimize` or `maximize: {column.name}`."
    return f"{text} {disagreement(ratio)}".rstrip()


def in_full(column: Column, value: float) -> str:
    """A value without a prefix for its unit has all the digits in which two may differ."""
    is_brief = has_prefixes(column.unit) or column.unit in SECONDS_IN
    return column.shown(value) if is_brief else f"{value:.7g} {column.unit}".strip()


def notes_on(change: Change) -> Iterator[str]:
    """Sentences on all but the column that is shown."""
    old, new = change.old, change.new
    if change.is_unreached:
        yield "It runs no changed code."
        return
    if old and new and old.status != new.status:
        yield f"Status changed from {old.status} to {new.status}."
    elif old and new and not new.is_timed:
        yield f"No times: {new.status} in both."
    if failing := next((each for each in (new, old) if each and each.status != Status.OK), None):
        yield from filter(None, [gist(failing.message, with_remedies=False)])
    for name, side in (("New", new), ("Old", old)):
        if side and side.flaw:
            yield f"{name}: {flaw_in_words(side)}."
            break
    if old and new and change.obstacle:
        yield f"Not compared: {obstacle_in_words(change.obstacle, [old, new])}."
    if new and change.crosses_a_limit:
        yield f"Now {beyond_its_limit(new)}." if new.misses else "It is within the limits again."
    if differing := change.outputs.differing:
        gaps = {
            n: "" if gap != gap else " (shape)" if gap == math.inf else f" (by {gap:.2g})"
            for n, gap in differing.items()
        }
        excuse = change.outputs.excuse
        opening = f"Outputs differ, but {_EXCUSES[excuse]}" if excuse else "Outputs changed"
        yield f"{opening}: {listing(name + gap for name, gap in gaps.items())}."
    for each in change.movements:
        is_telling = each.is_clear or (each.counts and each.outcome == "inconclusive")
        if is_telling and (each is not change.main or each.ratio is None):
            yield movement_in_words(each, change)
