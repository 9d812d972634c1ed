"""How revisions of one point differ. The strategy and the report both go by this."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Literal

from scalesweep.analysis.costs import cost_ratio, costs_of, has_a_value
from scalesweep.analysis.limits import misses_of
from scalesweep.core.answers import answer_has_changed
from scalesweep.core.goals import SECONDS, TIME, Risk
from scalesweep.core.report import Status
from scalesweep.core.sweeps import Rules
from scalesweep.stats.quantities import GAINS, LOSSES, Shift, is_left_unranked, shift
from scalesweep.stats.ratios import Outcome, Ratio, is_confirmed
from scalesweep.stats.times import Times

Aspect = Literal["status", "answer", "time", "value", "limits"]


@dataclass(frozen=True)
class RevisionState:
    status: Status
    times: Times | None
    """None unless it ran to its end."""


@dataclass(frozen=True, kw_only=True)
class Link:
    """Two revisions, by their places."""

    before: int
    after: int
    differs_in: list[Aspect]
    ratio: Ratio | None = None
    """The later cost over the earlier. None unless both have one of their own."""
    others: dict[str, Ratio] = field(default_factory=dict)
    """The same for the further objectives, by column."""
    outcome: Outcome | None = None
    worse_in: list[str] = field(default_factory=list)
    better_in: list[str] = field(default_factory=list)
    """Those of the further objectives that clearly changed."""
    awaits_confirming: bool = False
    shift: Shift | None = None
    """In place of a ratio, for a benchmark that gives no time."""


def _link(
    states: Mapping[int, RevisionState], before: int, after: int, rules: Rules, risk: Risk
) -> Link:
    old, new = states[before], states[after]
    aspects: list[Aspect] = ["status"] if old.status != new.status else []
    if not (old.times and new.times) or old.times.id == new.times.id:
        return Link(before=before, after=after, differs_in=aspects)
    if answer_has_changed(old.times.rounds, new.times.rounds, rules.tolerance):
        aspects.append("answer")
    if bool(misses_of(old.times, rules)) != bool(misses_of(new.times, rules)):
        aspects.append("limits")
    if all(is_left_unranked(times.rounds, rules.goal) for times in (old.times, new.times)):
        moved = shift(old.times.rounds, new.times.rounds, rules.precision, rules.goal)
        aspects += ["value"] if moved.outcome in (*LOSSES, *GAINS) else []
        return Link(before=before, after=after, differs_in=aspects, shift=moved)
    others = {
        each.column: cost_ratio(
            costs_of(new.times, each, rules), costs_of(old.times, each, rules), risk
        )
        for each in rules.goal.objectives
        if has_a_value(old.times, each) and has_a_value(new.times, each)
    }
    ratio = others.pop(rules.goal.objective.column, None)
    outcome = ratio.outcome(rules.precision) if ratio else None
    if ratio is None and rules.benchmarks > 1:  # It is timed, beside those that give a value.
        others[SECONDS] = cost_ratio(new.times, old.times, risk)
    further = {column: each.outcome(rules.precision) for column, each in others.items()}
    if ratio is None and further.get(SECONDS) == "same":
        outcome = "same"
    if outcome in ("faster", "slower"):
        aspects.append("time" if rules.goal.objective == TIME else "value")
    worse_in = [column for column in further if further[column] == "slower"]
    better_in = [column for column in further if further[column] == "faster"]
    if "value" not in aspects and (worse_in or better_in):
        aspects.append("value")
    return Link(
        before=before,
        after=after,
        differs_in=aspects,
        ratio=ratio,
        others=others,
        outcome=outcome,
        worse_in=worse_in,
        better_in=better_in,
    )


def links(states: Mapping[int, RevisionState], is_range: bool, rules: Rules) -> list[Link]:
    """Of a list, the base with each other. Of a range, neighbours, also across those that fail.

    The pairs share one risk. In a range that races, a step counts once fresh rounds show it again.
    """
    places = sorted(states)
    if is_range:
        timed = [place for place in places if states[place].times]
        pairs = sorted({*pairwise(places), *pairwise(timed)})
    else:
        pairs = [(0, place) for place in places[1:]]
    risk = rules.risk.shared_by(len(pairs))
    found = [_link(states, before, after, rules, risk) for before, after in pairs]
    if not (is_range and risk.is_a_race):
        return found
    return [_if_confirmed(each, states, risk, rules.precision) for each in found]


def _if_confirmed(
    found: Link, states: Mapping[int, RevisionState], risk: Risk, precision: float
) -> Link:
    old, new = states[found.before].times, states[found.after].times
    if not (old and new and "time" in found.differs_in) or is_confirmed(new, old, risk, precision):
        return found
    others: list[Aspect] = [aspect for aspect in found.differs_in if aspect != "time"]
    return replace(found, differs_in=others, outcome="inconclusive", awaits_confirming=True)


def overall(states: Mapping[int, RevisionState], rules: Rules) -> Link:
    """From the first revision that is correct to the last."""
    places = sorted(place for place in states if states[place].status == Status.OK) or [0]
    return _link(states, places[0], places[-1], rules, rules.risk)
