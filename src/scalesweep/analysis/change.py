"""Old against new, point by point: two results folders, or two revisions that took turns."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from scalesweep.analysis.matching import Side, matched, title_of
from scalesweep.analysis.outputs import judge_outputs
from scalesweep.analysis.results import NO_FAULT, PointResult, with_times
from scalesweep.analysis.table import SweepTable
from scalesweep.comparison.columns import ColumnChange, column_changes
from scalesweep.core.goals import Risk
from scalesweep.core.points import ABSENT
from scalesweep.core.report import Status
from scalesweep.core.rounds import BUSY, BY_THE_MEAN
from scalesweep.core.wording import gist, listing, remedies
from scalesweep.present.words import disagreement, times_alone
from scalesweep.stats.quantities import GAINS, LOSSES, in_words, is_a_quantity, shift
from scalesweep.stats.ratios import Ratio, ratio_apart
from scalesweep.stats.samples import PAUSE_SHARE

BUSY_MACHINE = "The machine stayed busy with other work, which may hide a verdict or fake one."
ONE_ROUND = "One round cannot show how processes differ: set measure.rounds to 5 in both runs."
TOO_WIDE = "The interval is too wide to tell: raise measure.rounds in both runs."
AT_THE_CAP = (
    "At the cap of rounds, noise still hides some verdicts. Raise --margin or measure.seconds."
)
ONCE = "With measure.once there is one round, which shows only a factor of more than 3."
NO_BASE = "Where the old side did not run, nothing was compared. --require-verdict fails on that."
SAME_CODE = (
    "A ratio of exactly 1 with no interval means the same code on both sides, measured once."
)
EARLY_TIE = "A benchmark whose first two rounds both lie within half the margin gets no interval."
NOTHING_CHANGED = (
    "No changed file was used: both sides ran the same code, so this says nothing about the change."
)
WRONG, FAILS, CHANGED, BEYOND = FAULTS = "wrong", "failed", "changed outputs", "beyond a limit"
_WORST_FIRST = (*FAULTS, *LOSSES, *GAINS, "inconclusive", "same", "only in old", "only in new")


@dataclass
class Change:
    title: str
    verdict: str
    """faster, slower, same, inconclusive, "only in old" or "only in new". A quantity other than a
    time has the outcome of its `Shift`."""
    old_seconds: float = math.nan
    new_seconds: float = math.nan
    ratio: float = math.nan
    low: float = math.nan
    high: float = math.nan
    notes: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    """Notes that many points share, and that are given once."""
    broken: bool = False
    """Its outputs changed, or it now fails or passes a limit of its sweep."""
    fault: str = ""
    """One of `FAULTS`. It stands in place of the verdict: a wrong answer is never faster."""
    is_skipped: bool = False
    """On both sides, as a point is that wants more cores than there are."""
    ran_the_same_code: bool = False
    values: tuple[str, str] | None = None
    """Shown in place of the times, if the two give another quantity."""
    columns: list[ColumnChange] = field(default_factory=list)

    @property
    def outcome(self) -> str:
        return self.fault or self.verdict

    @property
    def place(self) -> tuple[int, float]:
        """The worst come first."""
        size = abs(math.log(self.ratio)) if self.ratio > 0 else 0
        if self.outcome in _WORST_FIRST[: len(FAULTS)] or not self.is_regression:
            return _WORST_FIRST.index(self.outcome), -size
        return _WORST_FIRST.index("slower"), -size * (self.verdict in LOSSES)

    @property
    def is_regression(self) -> bool:
        is_worse = any(each.counts and each.outcome == "slower" for each in self.columns)
        return self.broken or is_worse or self.verdict in LOSSES

    @property
    def has_verdict(self) -> bool:
        is_open = any(each.counts and each.outcome == "inconclusive" for each in self.columns)
        return (self.verdict != "inconclusive" and not is_open) or self.is_skipped

    def set_columns(self, found: Iterable[ColumnChange]) -> None:
        self.columns = list(found)
        clear = [each for each in self.columns if each.outcome in ("faster", "slower")]
        unclear = [each for each in self.columns if each.counts and each.outcome == "inconclusive"]
        self.notes += [each.words for each in [*clear, *unclear]]

    @property
    def was_timed(self) -> bool:
        return not (math.isnan(self.old_seconds) and math.isnan(self.new_seconds))

    def set_shift(self, old: PointResult, new: PointResult, margin: float) -> None:
        moved = shift(old.rounds, new.rounds, margin, new.rules.goal)
        self.verdict, self.ratio = moved.outcome, moved.ratio
        self.values = in_words(old.rounds), in_words(new.rounds)

    def set_ratio(self, old: PointResult, new: PointResult, ratio: Ratio, margin: float) -> None:
        self.verdict = ratio.outcome(margin)
        self.ratio, self.low, self.high = ratio.value, ratio.low, ratio.high
        if not ratio.has_interval and self.verdict == "same":
            self.remarks.append(EARLY_TIE)
        elif not ratio.has_interval:
            self.notes.append(f"It is {times_alone(ratio)}.")
        self.notes += filter(None, [disagreement(ratio, new, old)])
        is_skewed = abs(new.seconds / new.median_seconds - 1) > PAUSE_SHARE
        self.notes += [
            f"Warning: {words}"
            for flag, words in new.warnings.items()
            if is_skewed or flag not in BY_THE_MEAN
        ]
        if ratio.busy or BUSY in old.flags | new.flags:
            self.remarks.append(BUSY_MACHINE)


def compare(
    old: list[SweepTable], new: list[SweepTable], margin: float = 0.1, also: Sequence[str] = ()
) -> list[Change]:
    """Within `margin` either way, a time counts as the same."""
    pairs = list(matched(old, new))
    tested = sum(all(side and side.result.is_timed for side in pair) for pair in pairs)
    changes = []
    for before, after in pairs:
        if before and after:
            changes.append(_between_folders(before.result, after, tested, margin, also))
        elif alone := before or after:
            changes.append(Change(alone.title, "only in old" if before else "only in new"))
    return changes


def _between_folders(
    old: PointResult, new: Side, tested: int, margin: float, also: Sequence[str]
) -> Change:
    change = _apart_from_time(old, new, new.title)
    before, after = old.point.parameters, new.result.point.parameters
    for name in before.keys() & after.keys():
        if repr(before[name]) != repr(after[name]):
            change.remarks.append(
                f"The default of {name} was {before[name]}, and is {after[name]}."
            )
    if _are_quantities(old, new.result):
        change.set_shift(old, new.result, margin)
    elif old.is_timed and new.result.is_timed:
        risk = Risk().shared_by(tested)
        change.set_ratio(old, new.result, ratio_apart(new.result.times, old.times, risk), margin)
        change.set_columns(
            column_changes(
                old, new.result, new.sweep, also, margin=margin, risk=risk, is_apart=True
            )
        )
        if change.verdict == "inconclusive":
            change.remarks.append(
                ONE_ROUND if min(len(old.rounds), len(new.result.rounds)) == 1 else TOO_WIDE
            )
        if (was := _machines(old)) != (now := _machines(new.result)):
            change.remarks.append(f"The machines differ. Old: {was}. New: {now}.")
    return change


def compare_revisions(tables: list[SweepTable], also: Sequence[str] = ()) -> list[Change]:
    """Of sweeps with two revisions each."""
    return [_between_revisions(old, new, t, also) for t in tables for old, new in t.problems]


def _between_revisions(
    old: PointResult, new: PointResult, table: SweepTable, also: Sequence[str]
) -> Change:
    swept = table.sweep.swept[:-1]  # The last is the revision.
    title = title_of(table.sweep, new, swept)
    if old.point.unmeasured == ABSENT or new.point.unmeasured == ABSENT:
        side, result = ("new", new) if old.point.unmeasured == ABSENT else ("old", old)
        notes = [] if result.status == Status.OK else _reason(result)
        fault = _fault_of(result) if side == "new" else ""
        return Change(title, f"only in {side}", notes=notes, fault=fault)
    change = _apart_from_time(old, Side(table.sweep, new), title)
    if is_a_value := _are_quantities(old, new):
        change.set_shift(old, new, table.sweep.precision)
    if new.is_timed and not old.is_timed:
        change.remarks.append(NO_BASE)
    elif old.is_timed and old.id == new.id:
        change.verdict, change.ratio, change.ran_the_same_code = "same", 1.0, True
        change.remarks.append(SAME_CODE)
    elif old.is_timed and new.is_timed and not is_a_value:
        was, now = (_beside(one, other, table) for one, other in ((old, new), (new, old)))
        change.old_seconds, change.new_seconds = was.seconds, now.seconds
        margin, risk = table.sweep.precision, table.rules.risk
        change.set_ratio(was, now, table.by_time.ratio(new, old), margin)
        change.set_columns(
            column_changes(old, new, table.sweep, also, margin=margin, risk=risk, is_apart=False)
        )
        if change.verdict == "inconclusive":
            change.remarks.append(ONCE if table.sweep.rounds == 1 else AT_THE_CAP)
    return change


def _beside(result: PointResult, other: PointResult, table: SweepTable) -> PointResult:
    """By the heats in which both have a round, since the machine's speed differs in the others."""
    heats = {found.heat for found in other.rounds}
    shared = [found for found in result.rounds if found.heat in heats]
    return with_times(replace(result, rounds=shared), table.sweep.tolerance) if shared else result


def _apart_from_time(old: PointResult, new: Side, title: str) -> Change:
    change = Change(title, "inconclusive", old.seconds, new.result.seconds)
    change.remarks += remedies(old.message) + remedies(new.result.message)
    change.is_skipped = old.status == new.result.status == Status.SKIPPED
    if (was := old.status) != (now := new.result.status):
        change.notes.append(f"Status changed from {was} to {now}.")
        change.broken = was == Status.OK and now != Status.SKIPPED
        change.notes += _reason(new.result if now != Status.OK else old)
    if old.is_timed and new.result.misses and not old.misses:
        change.notes.append(f"It is now beyond the limit {new.result.misses[0].limit}.")
        if not new.result.misses[0].is_the_studys:
            change.broken, change.fault = True, BEYOND
    if not (old.is_timed and new.result.is_timed):
        change.notes = change.notes or [f"No times: {now} in both.", *_reason(new.result)]
    elif (outputs := judge_outputs(old, new.result, new.sweep)).note:
        change.notes.append(outputs.note)
        change.broken |= outputs.have_changed
        change.fault = CHANGED if outputs.have_changed else change.fault
    change.fault = _fault_of(new.result) or change.fault
    return change


def _fault_of(result: PointResult) -> str:
    if result.status in NO_FAULT or result.was_given_up:
        return ""
    return WRONG if result.status == Status.INACCURATE else FAILS


def _are_quantities(*results: PointResult) -> bool:
    return all(result.is_timed and is_a_quantity(result.rounds) for result in results)


def _reason(failed: PointResult) -> list[str]:
    return [gist(failed.message, with_remedies=False)] if failed.message else []


def _machines(result: PointResult) -> str:
    names = {
        f"{r.machine.hardware} ({r.identity.machine}, {r.machine.host})" for r in result.rounds
    }
    return listing(sorted(names), 2, " and ")


def used_no_changed_file(changes: list[Change]) -> bool:
    timed = [change for change in changes if change.was_timed]
    return bool(timed) and all(change.ran_the_same_code for change in timed)


def tally(changes: list[Change]) -> str:
    counts = Counter(change.outcome for change in changes)
    text = ", ".join(
        f"{counts[each]} {'with ' * (each == CHANGED)}{each}"
        for each in _WORST_FIRST
        if counts[each]
    )
    moved = Counter((c.column, c.outcome) for change in changes for c in change.columns)
    for (column, outcome), count in moved.items():
        if word := {"slower": "worse", "faster": "better"}.get(outcome):
            text += f"; {count} {word} in {column}"
    return f"{text}."
