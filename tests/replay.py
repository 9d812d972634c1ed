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
from scalesweep.model.rounds import Meeting
from scalesweep.model.sweeps import Description, Roles, Sweep
from scalesweep.report.phrases import word
from scalesweep.store.format import store_name
from scalesweep.strategies.find.planning import finds
from scalesweep.strategies.grid.contests import strategy_of
from scalesweep.strategies.search.planning import searches
from scalesweep.tables.table import make_table
from support import made_up_entry, made_up_round


class Replay:
    """`cost` gives seconds, negative for a wrong answer, None for a skip or NaN for a failure.

    `luck` multiplies the time of a round, and `pace` those of a whole heat.
    """

    def __init__(self, cost, sieve=None, rounds="auto", **keys):
        self.cost, self.luck, self.pace = cost, lambda slot: 1, lambda: 1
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
        self.entries, self.history, self.heats = {}, {}, 0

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
            entries=list(self.entries.values()),
            rules=self.sweep.rules(),
            strategy=strategy_of(self.exploration),
            exploration=self.exploration,
        )

    def _grow(self, cells):
        entries = [made_up_entry(self.exploration.space.at(cell), repr(cell)) for cell in cells]
        owed = 1 if self.sweep.search or self.sweep.rounds == "auto" else self.sweep.rounds
        for entry in entries:
            assert entry.id not in self.entries
            self.entries[entry.id] = entry
            if self._time(entry) is not None:
                self.history[entry.id] = [None] * owed
        self.exploration = self.exploration.extended(cells, [entry.point for entry in entries])

    def _time(self, entry):
        return self.cost(**{n: entry.point.parameters[n] for n in self.sweep.swept})

    def _heat(self, proposal):
        self.heats, pace = self.heats + 1, self.pace()
        times = {slot.entry.id: self._time(slot.entry) * self.luck(slot) for slot in proposal.slots}
        if proposal.anchor:
            times.setdefault(proposal.anchor.id, self._time(proposal.anchor))
        for slot in proposal.slots:
            if not slot.is_guest:
                found = self._round(slot, times, pace)
                self.history[slot.entry.id][slot.round : slot.round + 1] = [found]
        self.exploration = self.exploration.having_spent(0 if proposal.is_race else len(times))

    def _round(self, slot, times, pace):
        own = times[slot.entry.id]
        if math.isnan(own):
            return made_up_round(slot.entry.point, 1, slot.round, status="error")
        rivals = {
            key: Meeting(ratio=abs(own / time), turns=10, busy=False, by_means=False)
            for key, time in times.items()
            if key != slot.entry.id and not math.isnan(time)
        }
        fields = {"error": float(own < 0), "heat": str(self.heats), "rivals": rivals}
        return made_up_round(slot.entry.point, abs(own) * pace, slot.round, **fields)

    def table(self):
        points = [
            replace(entry.point, rounds=tuple(range(len(self.history[key]))))
            if key in self.history
            else replace(entry.point, unmeasured=("skipped", "Refused."))
            for key, entry in self.entries.items()
        ]
        stores = {
            store_name("points/made_up", found.id, found.round): found
            for rounds in self.history.values()
            for found in rounds
        }
        sweep = replace(self.sweep, points=points, courses=[self.exploration.course])
        return make_table(sweep, stores.get, Path())

    def best(self):
        (best,) = (r for r in self.table().results if r.standing and r.standing.verdict == "best")
        return best

    def said(self, kind):
        table = self.table()
        (found,) = (s for f in analyse(table, []) if (s := word(f, table)).kind == kind)
        return found
