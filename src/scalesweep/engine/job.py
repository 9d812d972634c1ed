"""The command behind the rule `measure`: runs a spec's contests until none asks for more."""

import json
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from scalesweep import strategies
from scalesweep.engine.heats.heat import Heats
from scalesweep.engine.heats.launch import is_under_slurm
from scalesweep.engine.heats.site import JobFailure, Site
from scalesweep.engine.profiling import take_profile
from scalesweep.engine.progress.lines import Progress
from scalesweep.engine.recorder import Recorder
from scalesweep.engine.specs import STOP, JobSpec, read_spec
from scalesweep.model.contests import Contest, Proposal, SweepPlan
from scalesweep.model.points import Cell
from scalesweep.model.rounds import NOT_GUARANTEED
from scalesweep.store.checkpoints import write_checkpoint
from scalesweep.store.codec import to_json
from scalesweep.store.format import RESULTS, write_whole
from scalesweep.store.locking import mark_as_live
from scalesweep.store.profiles import profile_path
from scalesweep.strategies.grid.contests import contests_of
from scalesweep.strategies.profiles import to_profile
from scalesweep.tables.settings import inferred_settings
from scalesweep.worker.protocol import explain_write_error

_TERMINAL = 3
"""The descriptor under which the rule passes on Snakemake's standard error."""


class Job:
    def __init__(self, spec: JobSpec, stop: Path, terminal: TextIO | None = None) -> None:
        self.spec, self.recorder = spec, Recorder(spec.replacing)
        self._progress = Progress(spec, terminal)
        on_cluster = spec.node_cores is not None
        self._site = Site(say=self._progress.say, on_cluster=on_cluster, parent=os.getppid())
        self._heats = Heats(self.recorder, self._progress, self._site, stop)
        os.environ.update(spec.environment)
        if spec.node_cores and not is_under_slurm():
            print(NOT_GUARANTEED, file=sys.stderr)
        self._started = time.monotonic()
        self._run = stop.parent.name
        self._last_took: dict[str, float] = {}
        self._midway: dict[int, tuple[Proposal, Iterator[bool]]] = {}
        self._stalled: set[str | None] = set()
        self._wanted_in_full = {
            case.id for each in spec.contests if not each.rules.screened for case in each.cases
        }

    def run(self) -> None:
        with closing(self._progress):
            for contest in self._time_all():
                self._profile(contest)

    def _time_all(self) -> list[Contest]:
        """Each contest has a heat before any has its next, so that its heats are far apart."""
        contests, advanced = list(self.spec.contests), True
        while advanced:
            advanced = False
            for place, contest in enumerate(contests):
                if self._is_midway(contest):
                    advanced = True
                elif further := self._advance(contest):
                    contests[place], advanced = further, True
            for sweep_plan in () if self._midway else self.spec.sweep_plans:
                contests = [each for each in contests if each.sweep != sweep_plan.sweep.name]
                contests += self._as_the_answers_show(sweep_plan)
        return contests

    def _profile(self, contest: Contest) -> None:
        for case in to_profile(contest, self.recorder.history(contest)) if contest.profile else ():
            path = profile_path(RESULTS, case.folder, case.id)
            if not (path.exists() or self._heats.must_stop() or self.recorder.refusal(case)):
                profile = take_profile(case, self._site)
                write_whole(path, to_json(profile))
                self._progress.profiled(case, profile.failure)

    def _as_the_answers_show(self, sweep_plan: SweepPlan) -> Iterator[Contest]:
        inferred = inferred_settings(
            sweep_plan.sweep, lambda point: self.recorder.first_round(sweep_plan.cases[point.id])
        )
        return contests_of(sweep_plan, inferred)

    def _advance(self, contest: Contest) -> Contest | None:
        """The contest as it is afterwards, or None if it had nothing to do."""
        started = time.monotonic()
        if explorer := self.spec.explorers.get(str(contest.sweep)):
            reviewed = explorer.review(contest, self.recorder.measured_in)
            if reviewed is not contest:
                return self._noted(reviewed, started)
        proposal = strategies.propose(contest, self.recorder.history(contest))
        if proposal is None or self._heats.must_stop():
            if self._progress.dashboard:
                self._progress.dashboard.settled(contest)
            return None
        if (proposal.is_race or proposal.cells) and not self._has_time_for(contest):
            self._progress.out_of_time(contest)
            return None
        if proposal.cells:
            return self._grown(contest, proposal.cells, started)
        self._measure(contest, proposal)
        self._last_took[contest.title] = time.monotonic() - started
        return contest if proposal.is_race else self._noted(contest, started)

    def _measure(self, contest: Contest, proposal: Proposal) -> None:
        requests = [
            replace(request, is_screening=False, patience=None)
            if request.is_screening and request.case.id in self._wanted_in_full
            else request
            for request in proposal.requests
        ]
        self._progress.begin(contest, proposal)
        heats = self._heats.run(replace(proposal, requests=requests), contest.rules)
        if contest.exploration or proposal.is_race:
            list(heats)
        elif next(heats, False):
            self._midway[id(contest)] = proposal, heats
        self._show_the_leader(contest)

    def _show_the_leader(self, contest: Contest) -> None:
        if self._progress.dashboard:
            self._progress.dashboard.heats_ended(contest, self.recorder.history(contest))

    def _is_midway(self, contest: Contest) -> bool:
        """If so, it goes on with its first rounds."""
        if id(contest) not in self._midway:
            return False
        proposal, heats = self._midway[id(contest)]
        self._progress.begin(contest, proposal)
        if not next(heats, False):
            del self._midway[id(contest)]
        self._show_the_leader(contest)
        return True

    def _grown(self, contest: Contest, cells: list[Cell], started: float) -> Contest | None:
        if contest.sweep in self._stalled:
            return None
        if grown := self.spec.explorers[str(contest.sweep)].grow(contest, cells):
            return self._noted(grown, started)
        self._stalled.add(contest.sweep)
        return None

    def _noted(self, contest: Contest, started: float) -> Contest:
        if contest.exploration is None:
            return contest
        exploration = contest.exploration.having_spent(time.monotonic() - started)
        write_checkpoint(exploration, self._run)
        return replace(contest, exploration=exploration)

    def _has_time_for(self, contest: Contest) -> bool:
        """A cluster job asks for the time of the rounds that were known. A race must fit in it."""
        if self.spec.node_cores is None or contest.title not in self._last_took:
            return True
        elapsed = time.monotonic() - self._started
        return elapsed + 1.5 * self._last_took[contest.title] < self.spec.allowed_seconds


def end_on_signals() -> None:
    """By an exception, so that each heat ends its processes."""
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, lambda number, _: sys.exit(128 + number))


def main() -> None:
    end_on_signals()
    terminal = os.fdopen(_TERMINAL, "w") if os.isatty(_TERMINAL) else None
    try:
        mark_as_live()
        spec = Path(sys.argv[1])
        job = Job(read_spec(spec), spec.with_name(STOP), terminal)
        job.run()
        write_whole(Path(sys.argv[2]), json.dumps(job.recorder.receipt))
    except JobFailure as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(explain_write_error(error))


if __name__ == "__main__":
    main()
