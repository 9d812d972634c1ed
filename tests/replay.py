"""A search or a find with no process: the real job and tables, on times from a function."""

import math
import random
from dataclasses import replace
from functools import partial
from pathlib import Path

from made_up import made_up_description
from scalesweep.analysis.table import make_table
from scalesweep.config.keys import Measure, sweep_model
from scalesweep.core.allocation import Roles
from scalesweep.core.report import Status
from scalesweep.engine.heats.disturbance import Disturbance
from scalesweep.engine.heats.series import Series
from scalesweep.engine.heats.site import Site
from scalesweep.engine.planning.answers import Shape
from scalesweep.engine.planning.expansion import Allowance
from scalesweep.engine.planning.sweeps import SweepPlanner
from scalesweep.present.summary import findings_of
from scalesweep.present.words import Words
from scalesweep.store.format import store_name
from scalesweep.strategies.adaptive.cells import CellPlanner, whole_space
from scalesweep.worker.protocol import Samples
from simulation import NOWHERE, MemoryRecorder, run_job, simulated_case


class Exact:
    """In place of a process whose every call takes the same time."""

    def __init__(self, seconds, error):
        self.seconds, self.error, self.series, self.sample_seconds = seconds, error, Series(), 1

    def take_turn(self, seconds, lead_in):
        self.series.add(Samples([self.seconds] * 2, [self.seconds] * 2, 2), Disturbance(wall=0.12))


class Replay(CellPlanner):
    """`cost` gives seconds, negative for a wrong answer, None for a skip or NaN for a failure.

    `luck` multiplies the time of a round, and `pace` those of a whole heat. A round takes a second.
    """

    may_need_opencl = False

    def __init__(self, cost, sieve=None, rounds="auto", **keys):
        self.cost, self.luck, self.pace = cost, lambda request: 1, lambda: 1
        given = sweep_model()(study="made_up.py", **keys)
        self.planner = SweepPlanner(
            name="replay",
            given=given,
            measure=Measure(rounds=rounds, profile=False),
            machine="test",
            max_points=20_000,
            cores=1,
            on_cluster=False,
        )
        whole = whole_space(given, Shape(grid=given.grid, where=given.where))
        whole = replace(whole, sieve=sieve or whole.sieve)
        study = made_up_description(Roles(threads="threads"), settings=list(given.grid))
        found = given.strategy.explorations(self.planner, whole, study, Allowance(20_000))
        self.strategy, (self.exploration,) = found
        self.study = self.strategy.described(study, self.exploration.space.names)
        self.recorder, self.now, self.heats = MemoryRecorder(), 0, 0
        self.history = self.recorder.rounds

    def cases(self, wanted, snapshot):
        return [self._case(space.at(cell), repr(cell)) for space, cell in wanted]

    def _case(self, values, name):
        case = simulated_case(values, name, partial(self._start, seconds := self.cost(**values)))
        refusal = (Status.SKIPPED, "Refused.") if seconds is None else None
        return replace(case, point=replace(case.point, unmeasured=refusal))

    def _start(self, seconds, request, seated):
        self.now += 1
        if not seated:
            self.heats, self._pace = self.heats + 1, self.pace()
        if math.isnan(seconds):
            return None
        return Exact(abs(seconds) * self.luck(request) * self._pace, float(seconds < 0))

    def _plan(self):
        return self.strategy.planned(self.planner, self.study, [self.exploration], self)

    def run(self):
        (self.exploration,) = self.strategy.opened([self.exploration], self.study, self, None)
        site = Site(scratch=NOWHERE, clock=lambda: self.now, generator=random.Random(0))
        for contest in run_job(
            self._plan().contests(), self.recorder, site, cells={"replay": self}
        ):
            self.exploration = contest.exploration
        steps = self.exploration.state.steps
        assert len({step.cell for step in steps}) == len(steps)
        return self

    def table(self):
        sweep = self._plan().sweep
        points = [
            replace(p, rounds=(*range(len(self.history.get(p.id, ()))),)) for p in sweep.points
        ]
        stores = {
            store_name("points/made_up", found.id, found.round): found
            for rounds in self.history.values()
            for found in rounds
        }
        return make_table(replace(sweep, points=points), stores.get, Path())

    def best(self):
        (best,) = (decision.winner for decision in self.table().decisions)
        return best

    def said(self, kind):
        (found,) = (each for each in findings_of(Words(self.table())) if each.kind == kind)
        return found
