"""Every combination gets its rounds, and the settings of each problem race."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from scalesweep.config.errors import ConfigError
from scalesweep.core.contests import Case, Contest, History, Proposal, SweepPlan, Why
from scalesweep.core.goals import ENOUGH_ROUNDS
from scalesweep.core.points import Point, magnitude_of, points_alike
from scalesweep.core.sweeps import Sweep
from scalesweep.core.wording import assignments
from scalesweep.engine.planning.cases import CaseMaker
from scalesweep.engine.planning.expansion import Allowance
from scalesweep.engine.planning.sweeps import SweepPlanner
from scalesweep.identity.snapshot import Snapshot
from scalesweep.strategies import race
from scalesweep.strategies.grid import between
from scalesweep.strategies.race import Racing

MOST_SIFTED = 1_000_000
"""Combinations, each of which `where` must look at."""


@dataclass(frozen=True, kw_only=True)
class Grid(Racing):
    @classmethod
    def reserve(cls, planner: SweepPlanner, allowance: Allowance) -> None:
        given, points, most = planner.given, planner.combinations, planner.max_points
        longest = max(map(len, (given.grid | given.zip).values()), default=0)
        if not given.where:
            allowance.take(points, planner.measure.rounds)
        elif points > max(MOST_SIFTED, most) or longest > most:
            raise ConfigError(
                f"its grid has {points:,} combinations before 'where'. The limit is "
                f"{max(MOST_SIFTED, most):,}, and {most:,} values on one axis. Shorten it, or "
                "add a 'search'."
            )

    @classmethod
    def plan(cls, planner: SweepPlanner, snapshot: Snapshot, allowance: Allowance) -> SweepPlan:
        target = planner.target(snapshot)
        answer = target.answer(None)
        if planner.given.where:
            allowance.take(len(answer.combinations), planner.measure.rounds)
        cases = map(snapshot.current, CaseMaker(target, answer).cases())
        return planner.plan(cls(), answer.description, cases)

    def contests(self, plan: SweepPlan, on_cluster: bool) -> Iterator[Contest]:
        """Points in separate cluster jobs cannot race, so each gets the rounds for a quote."""
        sweep = plan.sweep
        settings = [name for name in sweep.swept if name in sweep.study.settings]
        others = [name for name in sweep.swept if name not in {*settings, *sweep.goal.across}]
        problems = points_alike(sweep.points, others)
        quotes_between = between.may_quote_between(sweep, len(problems))
        largest = _largest_size(problems, others[0]) if others == [sweep.size] else 0
        for problem in in_covering_order(problems, _axes_of(sweep, others)):
            values = {name: problem[0].parameters[name] for name in others}
            runnable = [plan.cases[point.id] for point in problem if not point.unmeasured]
            parts, rules = _by_allocation(runnable, on_cluster), sweep.rules(problem)
            is_smaller = any(magnitude_of(value) < largest for value in values.values())
            cannot_race = len(parts) > 1 or (on_cluster and quotes_between)
            if cannot_race or (sweep.is_brief and not is_smaller):
                rules = replace(rules, least_rounds=max(rules.least_rounds, ENOUGH_ROUNDS))
            for part in parts:
                yield replace(plan.contest(values, part, rules), is_a_smaller_size=is_smaller)
        runnable = [plan.cases[point.id] for point in sweep.points if not point.unmeasured]
        if quotes_between and runnable and not on_cluster:
            named = [_named_by(sweep.swept, case) for case in runnable]
            whole = plan.contest({}, named, replace(sweep.rules(), spans_problems=True))
            yield replace(whole, whole=plan.sweep, profile=False)

    def propose(self, contest: Contest, history: History) -> Proposal | None:
        if contest.whole:
            return between.propose(contest, contest.whole, history)
        if contest.rules.is_brief:
            proposal = race.propose(contest, history, gives_a_gain=False)
            is_optional = proposal is not None and proposal.why in (Why.CLOSE_CALL, Why.QUOTED)
            return None if is_optional and contest.is_a_smaller_size else proposal
        return race.propose(contest, history, gives_tables=True)


def _largest_size(problems: Sequence[Sequence[Point]], size: str) -> float:
    """The one that the headline quotes. A setting that runs alone has no gain to quote."""
    choices = [problem for problem in problems if problem[1:]] or problems
    return max(magnitude_of(problem[0].parameters[size]) for problem in choices)


def _axes_of(sweep: Sweep, names: Sequence[str]) -> list[list[str]]:
    axes = ([name for name in axis if name in names] for axis in sweep.axes)
    return [axis for axis in axes if axis]


def _named_by(settings: list[str], case: Case) -> Case:
    return replace(case, setting=assignments({n: case.point.parameters[n] for n in settings}))


def _by_allocation(cases: list[Case], on_cluster: bool) -> list[list[Case]]:
    """On a cluster, points that need other nodes or GPUs are separate jobs."""
    parts: dict[object, list[Case]] = {}
    for case in cases:
        parts.setdefault(case.allocation.job_shape if on_cluster else None, []).append(case)
    return list(parts.values())


def in_covering_order(problems: list[list[Point]], axes: Sequence[list[str]]) -> list[list[Point]]:
    """One diagonal of the grid after another. Each holds every value of every axis."""
    if not axes:
        return problems
    ranks = [_ranks([repr([p[0].parameters[n] for n in axis]) for p in problems]) for axis in axes]
    longest, *others = sorted(ranks, key=max, reverse=True)
    lengths = [max(axis) + 1 for axis in others]

    def diagonal_and_place(index: int) -> list[int]:
        pairs = zip(others, lengths, strict=True)
        return [*((axis[index] - longest[index]) % size for axis, size in pairs), longest[index]]

    return [problems[index] for index in sorted(range(len(problems)), key=diagonal_and_place)]


def _ranks(values: list[str]) -> list[int]:
    distinct = list(dict.fromkeys(values))
    rank_of = {distinct[place]: rank for rank, place in enumerate(_coarse_to_fine(len(distinct)))}
    return [rank_of[value] for value in values]


def _coarse_to_fine(count: int) -> list[int]:
    """The ends, then the middle, then the middles of the halves."""
    places, gaps = list(dict.fromkeys([0, count - 1])), deque([(0, count - 1)])
    while gaps:
        low, high = gaps.popleft()
        if high - low > 1:
            places.append(middle := (low + high) // 2)
            gaps += [(low, middle), (middle, high)]
    return places
