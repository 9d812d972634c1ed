"""A search or a find with no process: the real strategies and tables, on times from a function."""

import math
from dataclasses import replace
from pathlib import Path

from scalesweep import strategies
from scalesweep.analysis.findings import analyse
from scalesweep.config.keys import SweepConfig
from scalesweep.engine.planning.answers import Shape
from scalesweep.engine.planning.spaces import whole_space
from scalesweep.model.contests import Contest
from scalesweep.model.rounds import PairedRatio
from scalesweep.model.sweeps import Description, Sweep
from scalesweep.report.phrases import word
from scalesweep.store.format import store_name
from scalesweep.strategies.find.planning import finds
from scalesweep.strategies.grid.contests import strategy_of
from scalesweep.strategies.search.planning import searches
from scalesweep.tables.table import make_table
from scalesweep.worker.allocation import Roles
from support import made_up_case, made_up_round


class Replay:
    """`cost` gives seconds, negative for a wrong answer, None for a skip or NaN for a failure.

    `luck` multiplies the time of a round, and `pace` those of a whole heat.
    """

    def __init__(self, cost, sieve=None, rounds="auto", **keys):
        self.cost, self.luck, self.pace = cost, lambda request: 1, lambda: 1
        given = SweepConfig(study="made_up.py", **keys)
        whole = whole_space(given, Shape(grid=given.grid, where=given.where))
        whole = replace(whole, sieve=sieve or whole.sieve)
        settings = list((given.find and given.find.faster) or given.grid)
        study = Description(
            name="made_up.py",
            roles=Roles(threads="threads"),
            settings=settings,
            plain={},
            size=None,
            approximations=[],
            limits={},
            units={},
        )
        if given.search:
            (self.exploration,) = searches(given.search, whole, study, 20_000)
        else:
            (self.exploration,) = finds(given.find, whole, 20_000)
        self.sweep = Sweep(
            name="replay",
            study=study,
            axes=[[name] for name in given.grid],
            rounds=rounds,
            points=[],
            **{strategy_of(self.exploration): self.exploration.aim},
        )
        self.cases, self.history, self.heats = {}, {}, 0

    def run(self):
        while proposal := strategies.propose(self._contest(), self.history):
            if proposal.cells:
                self._grow(proposal.cells)
            else:
                self._heat(proposal)
        return self

    def _contest(self):
        return Contest(
            title="replay",
            cases=list(self.cases.values()),
            rules=self.sweep.rules(),
            strategy=strategy_of(self.exploration),
            exploration=self.exploration,
        )

    def _grow(self, cells):
        cases = [made_up_case(self.exploration.space.at(cell), repr(cell)) for cell in cells]
        owed = 1 if self.sweep.search or self.sweep.rounds == "auto" else self.sweep.rounds
        for case in cases:
            assert case.id not in self.cases
            self.cases[case.id] = case
            if self._time(case) is not None:
                self.history[case.id] = [None] * owed
        self.exploration = self.exploration.extended(cells, [case.point for case in cases])

    def _time(self, case):
        return self.cost(**{n: case.point.parameters[n] for n in self.sweep.swept})

    def _heat(self, proposal):
        self.heats, pace = self.heats + 1, self.pace()
        times = {
            request.case.id: self._time(request.case) * self.luck(request)
            for request in proposal.requests
        }
        if proposal.reference:
            times.setdefault(proposal.reference.id, self._time(proposal.reference))
        for request in proposal.requests:
            if not request.is_reference:
                found = self._round(request, times, pace)
                self.history[request.case.id][request.round : request.round + 1] = [found]
        self.exploration = self.exploration.having_spent(0 if proposal.is_race else len(times))

    def _round(self, request, times, pace):
        own = times[request.case.id]
        if math.isnan(own):
            return made_up_round(request.case.point, 1, request.round, status="error")
        rivals = {
            key: PairedRatio(ratio=abs(own / time), turns=10, busy=False, by_means=False)
            for key, time in times.items()
            if key != request.case.id and not math.isnan(time)
        }
        fields = {"error": float(own < 0), "heat": str(self.heats), "rivals": rivals}
        return made_up_round(request.case.point, abs(own) * pace, request.round, **fields)

    def table(self):
        points = [
            replace(case.point, rounds=tuple(range(len(self.history[key]))))
            if key in self.history
            else replace(case.point, unmeasured=("skipped", "Refused."))
            for key, case in self.cases.items()
        ]
        stores = {
            store_name("points/made_up", found.id, found.round): found
            for rounds in self.history.values()
            for found in rounds
        }
        sweep = replace(self.sweep, points=points, states=[self.exploration.state])
        return make_table(sweep, stores.get, Path())

    def best(self):
        (best,) = (r for r in self.table().results if r.standing and r.standing.verdict == "best")
        return best

    def said(self, kind):
        table = self.table()
        (found,) = (s for f in analyse(table, []) if (s := word(f, table)).kind == kind)
        return found
