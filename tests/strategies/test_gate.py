"""A comparison of two revisions, on simulated times that scatter between processes."""

from dataclasses import replace

from scalesweep.analysis.change import Kind
from scalesweep.analysis.history import PointHistory, at_each_revision
from scalesweep.analysis.limits import assessed
from scalesweep.core.contests import Exploration
from scalesweep.core.spaces import SearchState, Step
from scalesweep.core.sweeps import MOST_ROUNDS
from scalesweep.strategies.race import results_in
from scalesweep.strategies.revisions.strategy import Revisions
from simulation import Host, Race, steady

STEPS = [Step(cell=(place,), id=name) for place, name in enumerate(["old", "new"])]
STATE, STRATEGY = SearchState(held={}, size=2, steps=STEPS), Revisions(listed=[], is_range=False)


class Comparison(Race):
    def contest(self):
        contest = super().contest()
        cases = {case.id: case for case in contest.cases}
        exploration = Exploration(space=None, state=STATE, most_points=2, cases=cases)
        return replace(contest, strategy=STRATEGY, exploration=exploration)


def change_by(factor, seed):
    costs = {"old": steady(0.01), "new": steady(0.01 * factor)}
    return change_in(Comparison(Host(seed, offsets=0.1), costs))


def change_in(race):
    race.run()
    results = at_each_revision(STATE, results_in(race.contest().cases, race.history, race.rules))
    return PointHistory(assessed(results, race.rules), STRATEGY, race.rules).pairs[0, 1]


def test_noise_alone_seldom_fails_the_gate():
    changes = [change_by(1, seed) for seed in range(40)]
    assert sum(each.is_regression or each.looks_worse for each in changes) <= 2


def test_a_slowdown_is_undecided_only_after_every_round():
    changes = [change_by(1.15, seed) for seed in range(20)]
    assert sum(each.kind is Kind.WORSE for each in changes) >= 10
    assert {len(each.new.rounds) for each in changes if each.looks_worse} == {MOST_ROUNDS}


class Aligning(Comparison):
    """In each heat one revision has the lucky alignment, and the other takes a quarter longer."""

    def _start(self, request, seated):
        if not seated:
            lucky = self.host.random.choice(list(self.costs))
            self.costs = {name: steady(0.01 if name == lucky else 0.0125) for name in self.costs}
        return super()._start(request, seated)


def test_three_rounds_that_agree_by_chance_make_no_change():
    changes = [change_in(Aligning(Host(seed), {"old": None, "new": None})) for seed in range(40)]
    assert sum(each.kind in (Kind.WORSE, Kind.BETTER) for each in changes) <= 3
