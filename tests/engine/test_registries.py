"""A target and a strategy from outside the package, by registration alone."""

from dataclasses import dataclass, replace
from pathlib import Path

import pytest

import scalesweep
from made_up import made_up_description
from scalesweep.config.errors import ConfigError
from scalesweep.config.fields import Keys, Whole
from scalesweep.config.keys import validate
from scalesweep.core.allocation import Roles
from scalesweep.core.contests import Exploration, Proposal, Task, stored_rounds
from scalesweep.core.spaces import SearchState
from scalesweep.engine.planning.answers import Combination, Resolution, Shape
from scalesweep.engine.planning.expansion import rows_wanted
from scalesweep.engine.planning.sweeps import Needs, Target
from scalesweep.registry import STRATEGIES, TARGETS
from scalesweep.store.digests import digest
from scalesweep.store.names import stored_as
from scalesweep.strategies.adaptive.strategy import Adaptive
from scalesweep.strategies.race import owed_rounds


class FormulaKeys(Keys):
    formula: str = ""


@dataclass(frozen=True)
class FormulaTask(Task):
    worker = "toy_worker:FormulaWorker"
    formula: str

    def for_the_worker(self):
        return {"formula": self.formula}


class Formula(Target):
    """Its points take the time that a formula says."""

    key, keys = "formula", FormulaKeys

    @property
    def code(self):
        return digest(self.planner.given.formula)

    def answer(self, chosen):
        grid = {n: list(map(int, values)) for n, values in self.planner.shape.grid.items()}
        checked = Shape(fixed={"threads": 1}, grid=grid)
        points = [
            Combination(parameters=checked.fixed | {n: grid[n][at] for n, at in rows.items()})
            for rows in rows_wanted(checked, chosen)
        ]
        study = made_up_description(Roles(threads="threads"), settings=list(grid))
        return Resolution(
            description=replace(study, name=self.key), combinations=points, checked=checked
        )

    def needs(self, found, answer, depends):
        return Needs(task=FormulaTask(self.planner.given.formula))


class DescentKeys(Keys):
    descend: Whole | None = None


@dataclass(frozen=True, kw_only=True)
class Descent(Adaptive):
    """Strides along one axis for as long as the time falls."""

    key, keys = "descend", DescentKeys
    stride: int

    @classmethod
    def explorations(cls, planner, whole, study, allowance):
        state = SearchState(held={}, size=whole.size)
        found = Exploration(space=whole, state=state, most_points=whole.size)
        return cls(stride=planner.given.descend), [found]

    def propose(self, contest, history):
        if proposal := owed_rounds(contest, history):
            return proposal
        times = [own[0].seconds for own in contest.rules.read(stored_rounds(history)).values()]
        place = self.stride * len(times)
        falls = len(times) < 2 or times[-1] < times[-2]
        return (
            Proposal([], cells=[(place,)])
            if falls and place < contest.exploration.state.size
            else None
        )


stored_as(Descent, "stride")


@pytest.fixture
def toys(project, monkeypatch):
    for registry, kind in ((TARGETS, Formula), (STRATEGIES, Descent)):
        monkeypatch.setattr(registry, "kinds", registry.kinds)  # It is put back afterwards.
        registry.register(kind)
    project.environment["PYTHONPATH"] = str(Path(__file__).parent)
    return project


def test_each_toy_works_with_the_others_and_with_those_that_ship(toys):
    valley = {"formula": "1 + 4 * abs(n - 4)", "grid": {"n": list(range(12))}}
    command = {"command": "echo t={n}", "read": {"t": r"t=(\d)"}, "time": "t", "time_unit": "us"}
    sweeps = {
        "both": valley | {"descend": 2},
        "target": valley | {"grid": {"n": [3, 4]}},
        "found": valley | {"grid": {"n": [3, 4]}, "find": {"smallest": "n"}},
        "strategy": command | {"grid": {"n": [9, 1, 5, 2]}, "descend": 1},
    }
    toys.configure(sweeps, measure={"seconds": 0.01, "rounds": 1})
    toys.run(report=True)
    rows = scalesweep.load(toys.folder / "results").groupby("sweep")
    assert rows["n"].agg(list).to_dict() == {
        "both": [0, 2, 4, 6],
        "target": [3, 4],
        "found": [4, 3],
        "strategy": [9, 1, 5],
    }
    assert "both n=4 1 s" in " ".join(toys.output.split())
    assert toys.run() == []


@pytest.mark.parametrize(
    ("sweep", "words"),
    [
        ({"formula": "1", "command": "true"}, "both a 'command' and a 'formula'"),
        ({"formula": "1", "desend": 1}, "Did you mean 'descend'"),
        ({"formula": "1", "descend": 1, "search": {"points": 1}}, "both 'search' and 'descend'"),
        ({"formula": "1", "build": "make"}, "this sweep has a 'formula'"),
    ],
)
def test_their_keys_are_checked_like_all_others(toys, sweep, words):
    with pytest.raises(ConfigError, match=words):
        validate({"sweeps": {"s": sweep}})
