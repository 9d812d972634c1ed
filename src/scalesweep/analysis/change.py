"""Old against new, for one point: two folders, two revisions, or two settings of a suite."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, IntEnum, auto
from functools import cached_property

from scalesweep.analysis.columns import MEMORY, Column
from scalesweep.analysis.levels import ratio_of
from scalesweep.analysis.limits import column_in_other_units, has_a_false_clock, is_left_unranked
from scalesweep.analysis.results import NO_FAULT, Exclusion, PointResult, Reason
from scalesweep.core.answers import answer_has_changed
from scalesweep.core.goals import SECONDS, Goal, Risk
from scalesweep.core.points import ABSENT
from scalesweep.core.report import QUANTITY, Status
from scalesweep.stats.ratios import SAME_TIME, Outcome, Ratio

LEAST_MEGABYTES = 5
"""Processes differ by a few by themselves, which is much for a small program."""
ROUNDS_FOR_A_DIFFERENCE, ROUNDS_IF_EXACT = 6, 3
"""For a benchmark's value. By chance, six lie beyond six others about once in a thousand."""


class Kind(IntEnum):
    """What a change comes to, the worst first."""

    WRONG = auto()
    FAILED = auto()
    ANOTHER_ANSWER = auto()
    BEYOND_A_LIMIT = auto()
    WORSE = auto()
    NOT_COMPARABLE = auto()
    FIXED = auto()
    BETTER = auto()
    INCONCLUSIVE = auto()
    SAME = auto()
    SKIPPED = auto()
    ONLY_IN_OLD = auto()
    ONLY_IN_NEW = auto()


class Excuse(Enum):
    """Why outputs that differ are no change of the answer."""

    NOT_REPEATABLE = auto()
    BOTH_PASS = auto()
    SAME_RESULT = auto()


@dataclass(frozen=True)
class Outputs:
    differing: dict[str, float] = field(default_factory=dict)
    """By name, the relative difference: infinite for another shape, and NaN where there is none."""
    excuse: Excuse | None = None

    @property
    def have_changed(self) -> bool:
        return bool(self.differing) and not self.excuse


@dataclass(frozen=True, kw_only=True)
class Movement:
    """One column, old against new."""

    column: Column
    outcome: Outcome
    """`slower` stands for a higher cost."""
    ratio: Ratio | None
    """The new cost over the old. None if the new side has no value."""
    counts: bool = True
    """False for a column that is only mentioned."""
    wants_rounds: bool | None = None
    """Set for a benchmark's value, which is judged by its ranges and has no interval."""

    @property
    def is_clear(self) -> bool:
        return self.outcome in ("faster", "slower")

    @property
    def is_worse(self) -> bool:
        """True for a clear loss, or for any clear change in a column without a direction."""
        return self.outcome == "slower" or (self.is_clear and self.column.better is None)


@dataclass(frozen=True, eq=False, kw_only=True)
class Change:
    old: PointResult | None
    new: PointResult | None
    """None on a side that lacks the point."""
    movements: list[Movement] = field(default_factory=list)
    """The first is in the column that is shown."""
    outputs: Outputs = field(default_factory=Outputs)
    is_apart: bool = False
    """True for two runs, which never took turns."""
    obstacle: Exclusion | None = None
    """Why the numbers of the two sides cannot be set against each other."""
    margin: float = 0.0
    awaits_confirming: bool = False
    """True for a step in a history that fresh rounds have not shown again."""
    was_edited: bool = False
    """True for a benchmark that the old revision had in another form."""
    is_unreached: bool = False
    """True for a benchmark that uses nothing that differs, and so was not timed."""

    @property
    def result(self) -> PointResult:
        """The new side, or else the old one."""
        result = self.new or self.old
        assert result is not None
        return result

    @property
    def main(self) -> Movement | None:
        return next((each for each in self.movements if each.counts), None)

    @property
    def ratio(self) -> Ratio | None:
        return self.main.ratio if self.main else None

    @property
    def size(self) -> float:
        return abs(math.log(self.ratio.value)) if self.ratio else 0

    @property
    def deciding(self) -> list[Movement]:
        """The movements that make it worse, or else those that make it better."""
        clear = [each for each in self.movements if each.counts and each.is_clear]
        return [each for each in clear if each.is_worse] or clear

    @property
    def was_timed(self) -> bool:
        """True if both sides have the point, and either has a time or needs none."""
        old, new = self.old, self.new
        return bool(old and new and (old.is_timed or new.is_timed or self.is_unreached))

    @property
    def lacks_its_base(self) -> bool:
        """True if the old revision cannot run a benchmark's new form, which may hide a loss."""
        old, new = self.old, self.new
        if not (old and new and new.rules.is_a_suite) or self.is_apart:
            return False
        return old.status == Status.ERROR and (self.was_edited or not old.rounds)

    @property
    def runs_the_same_code(self) -> bool:
        old, new = self.old, self.new
        is_shared = old and new and old.id == new.id and new.is_timed and not self.is_apart
        return bool(is_shared) or self.is_unreached

    @property
    def crosses_a_limit(self) -> bool:
        old, new = self.old, self.new
        return bool(
            old and new and old.is_timed and new.is_timed and bool(old.misses) != bool(new.misses)
        )

    @cached_property
    def kind(self) -> Kind:
        """A fault stands before any time: a wrong answer is never faster."""
        old, new = self.old, self.new
        if self.is_unreached:
            return Kind.SAME
        if new and new.status not in NO_FAULT and not new.was_given_up:
            return Kind.WRONG if new.status == Status.INACCURATE else Kind.FAILED
        if not (old and new):
            return Kind.ONLY_IN_OLD if old else Kind.ONLY_IN_NEW
        if not new.is_timed or old.status in (Status.SKIPPED, Status.PENDING) or old.was_given_up:
            return Kind.SKIPPED
        if self.outputs.have_changed and old.status == Status.OK:
            return Kind.ANOTHER_ANSWER
        if self.crosses_a_limit and new.misses:
            return Kind.BEYOND_A_LIMIT
        if old.flaw or new.flaw or self.obstacle or self.lacks_its_base:
            return Kind.NOT_COMPARABLE
        if any(each.is_worse for each in self.deciding):
            return Kind.WORSE
        if old.status != Status.OK or self.crosses_a_limit:
            return Kind.FIXED
        if self.deciding:
            return Kind.BETTER
        return Kind.SAME if self.has_verdict else Kind.INCONCLUSIVE

    @property
    def telling(self) -> Movement | None:
        """The movement that its kind comes from. None for a fault, which has no ratio to give."""
        is_sound = self.kind >= Kind.WORSE and self.kind not in (Kind.FIXED, Kind.NOT_COMPARABLE)
        return next(iter(self.deciding), self.main) if is_sound else None

    @property
    def is_regression(self) -> bool:
        """True if it fails a comparison. A point that failed before too does so only if worse."""
        if self.kind not in (Kind.WRONG, Kind.FAILED):
            return self.kind <= Kind.WORSE
        is_worse = self.outputs.have_changed or any(each.is_worse for each in self.deciding)
        return is_worse or bool(self.old and self.old.status == Status.OK)

    @property
    def is_unmeasured(self) -> bool:
        """True if the new side should have a real time, and has none."""
        old, new = self.old, self.new
        if new is None or new.was_given_up or self.is_unreached:
            return False
        if self.lacks_its_base:
            return True
        if new.status == Status.SKIPPED:
            return bool(old and old.status not in (Status.SKIPPED, Status.PENDING))
        return new.status != Status.OK or bool(new.flaw or (old and old.flaw) or self.obstacle)

    @property
    def looks_worse(self) -> bool:
        """True if a column is beyond the margin, though the rounds do not decide it."""
        return any(
            not ratio.is_a_factor
            or ratio.value > 1 + self.margin
            or (each.column.better is None and 1 / ratio.value > 1 + self.margin)
            for each in self.movements
            if each.counts and each.outcome == "inconclusive" and (ratio := each.ratio)
        )

    @property
    def has_verdict(self) -> bool:
        old, new = self.old, self.new
        if (
            not (old and new)
            or self.runs_the_same_code
            or old.status == new.status == Status.SKIPPED
        ):
            return True
        outcomes = [each.outcome for each in self.movements if each.counts]
        return bool(outcomes) and "inconclusive" not in outcomes

    @property
    def differs_in(self) -> list[str]:
        """The respects in which the two sides are shown to differ, as findings.json names them."""
        clear = [each.column for each in self.movements if each.counts and each.is_clear]
        respects = {
            "status": not (self.old and self.new) or self.old.status != self.new.status,
            "flaw": bool(self.old and self.new and bool(self.old.flaw) != bool(self.new.flaw)),
            "answer": self.outputs.have_changed,
            "limits": self.crosses_a_limit,
            "time": any(column.is_time for column in clear),
            "value": not all(column.is_time for column in clear),
        }
        return [name for name, differs in respects.items() if differs]


def change_between(
    old: PointResult,
    new: PointResult,
    names: Sequence[str],
    margin: float,
    risk: Risk,
    *,
    is_apart: bool = False,
) -> Change:
    """How a point has changed in the named columns. Within `margin`, a cost is the same."""
    sides = [None if each.point.unmeasured == ABSENT else each for each in (old, new)]
    change = Change(old=sides[0], new=sides[1], is_apart=is_apart, margin=margin)
    if not any(sides):
        return replace(change, old=old, new=new)
    if not (old.is_timed and new.is_timed) or change.runs_the_same_code:
        return change
    if answer_has_changed(old.rounds, new.rounds, new.rules.tolerance):
        change = replace(change, outputs=Outputs(dict.fromkeys(answer_names(new), math.nan)))
    if old.flaw or new.flaw:
        return change
    if mixed := column_in_other_units([old, new], names):
        return replace(change, obstacle=Exclusion(Reason.OTHER_UNITS, mixed))
    if has_a_false_clock([old, new]):
        return replace(change, obstacle=Exclusion(Reason.NO_TRUE_CLOCK))
    if old.is_a_quantity and new.is_a_quantity:
        if is_apart or is_left_unranked(new):
            return replace(change, movements=[_of_a_quantity(old, new, margin)])
        names = [QUANTITY]
    elif new.rules.benchmarks > 1 and not new.has(new.column(names[0])):
        names = [SECONDS, *names]  # It is timed, beside benchmarks that give a value.
    columns = [
        (new if new.has(Column(n)) else old).column(n) for n in dict.fromkeys([*names, MEMORY])
    ]
    movements = []
    for column in (column for column in columns if old.has(column)):
        ratio = ratio_of([new], [old], column, risk, is_apart) if new.has(column) else None
        outcome = ratio.outcome(margin) if ratio else "slower"
        gap, is_ranked = (
            column.of(new) - column.of(old),
            column.name == new.rules.goal.objective.column and not is_apart,
        )
        is_slight = column.name == MEMORY and abs(gap) < LEAST_MEGABYTES and not is_ranked
        outcome = "same" if is_slight or not (gap or column.is_time) else outcome
        if (counts := column.name in names) or ratio:
            movements.append(Movement(column=column, outcome=outcome, ratio=ratio, counts=counts))
    return replace(change, movements=movements)


def answer_names(result: PointResult) -> list[str]:
    return (result.rules.reading.agree or ["output_digest"]) if result.rules.reading else ["result"]


def _of_a_quantity(old: PointResult, new: PointResult, margin: float) -> Movement:
    """A benchmark's value has changed if it is beyond the margin, and its ranges do not overlap."""
    column = new.column(QUANTITY)
    was, now = ([float(r.metrics[QUANTITY] or 0) for r in each.rounds] for each in (old, new))
    before, after, rounds = statistics.median(was), statistics.median(now), min(len(was), len(now))
    share = after / before if before else math.nan
    cost = (1 / share if column.is_maximized else share) if share > 0 else 1.0
    ratio = replace(SAME_TIME.times(cost), has_interval=False, rounds=rounds, is_a_factor=share > 0)
    if before == after or 1 / (1 + margin) <= share <= 1 + margin:
        return Movement(column=column, outcome="same", ratio=ratio, wants_rounds=False)
    outcome: Outcome = "faster" if (after > before) == column.is_maximized else "slower"
    if min(now) <= max(was) and max(now) >= min(was):
        outcome = "inconclusive"
    enough = ROUNDS_IF_EXACT if len({*was}) == len({*now}) == 1 else ROUNDS_FOR_A_DIFFERENCE
    return Movement(column=column, outcome=outcome, ratio=ratio, wants_rounds=rounds < enough)


def judged_columns(goal: Goal) -> list[str]:
    return [*(each.column for each in goal.objectives), *goal.watched]
