"""The revisions of one point, and the changes between them. Bisection and report go by these."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

from scalesweep.analysis.change import Change, change_between, judged_columns
from scalesweep.analysis.results import Exclusion, PointResult, Reason
from scalesweep.core.answers import answer_has_changed
from scalesweep.core.goals import Risk
from scalesweep.core.report import Status
from scalesweep.core.spaces import SearchState
from scalesweep.core.sweeps import Rules
from scalesweep.core.terms import RevisionTerms
from scalesweep.stats.ratios import is_confirmed


class PointHistory:
    """One point's result at each revision that was looked at."""

    def __init__(self, results: Sequence[PointResult], terms: RevisionTerms, rules: Rules) -> None:
        """The results must be `assessed`, and each have its revision's `place`."""
        self.results, self._terms, self._rules = {r.place: r for r in results}, terms, rules

    @cached_property
    def pairs(self) -> dict[tuple[int, int], Change]:
        """By places. A list holds each to the base, and a range to its neighbours that ran.

        The pairs share one risk. In a range that races, a step needs fresh rounds as well.
        """
        places = sorted(self.results)
        pairs = [(places[0], place) for place in places[1:]]
        if self._terms.is_range:
            timed = [place for place in places if self.results[place].is_timed]
            pairs = sorted({*pairwise(places), *pairwise(timed)})
        risk = self._rules.risk.shared_by(len(pairs))
        changes = {pair: self._between(*pair, risk) for pair in pairs}
        if not (self._terms.is_range and risk.is_a_race):
            return changes
        return {pair: self._if_confirmed(change, risk) for pair, change in changes.items()}

    @cached_property
    def ends(self) -> tuple[int, int]:
        """The places of the first correct revision and the last."""
        correct = [at for at in sorted(self.results) if self.results[at].is_sound] or [0]
        return correct[0], correct[-1]

    @property
    def overall(self) -> Change:
        return self._between(*self.ends, self._rules.risk)

    def _between(self, before: int, after: int, risk: Risk) -> Change:
        old, new, names = (
            self.results[before],
            self.results[after],
            judged_columns(self._rules.goal),
        )
        return change_between(old, new, names, self._rules.precision, risk)

    def _if_confirmed(self, change: Change, risk: Risk) -> Change:
        main, old, new = change.main, change.old, change.new
        if not (old and new and main and main.column.is_time and main.is_clear):
            return change
        if is_confirmed(new.times, old.times, risk, self._rules.precision):
            return change
        movements = [replace(main, outcome="inconclusive"), *change.movements[1:]]
        return replace(change, movements=movements, awaits_confirming=True)


def at_each_revision(state: SearchState, results: Iterable[PointResult]) -> list[PointResult]:
    """A result for each revision, though some share a point. Another answer excludes one."""
    by_id = {result.id: result for result in results}
    rows = [replace(by_id[key], place=place) for place, (key,) in state.ids_by_place().items()]
    correct = [row for row in rows if row.status == Status.OK]
    changed = {
        row
        for row in correct[1:]
        if answer_has_changed(correct[0].rounds, row.rounds, row.rules.tolerance)
    }
    another = Exclusion(Reason.ANOTHER_ANSWER)
    return [replace(row, exclusion=another) if row in changed else row for row in rows]
