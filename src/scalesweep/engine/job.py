"""The one loop: it runs a job's contests until no strategy asks for more."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial

from scalesweep.config.errors import ConfigError
from scalesweep.core.contests import Contest, Proposal
from scalesweep.core.points import Cell
from scalesweep.core.report import Status
from scalesweep.core.rounds import Measurement
from scalesweep.engine.heats.disturbance import SuspensionWatch, noticing_resumptions
from scalesweep.engine.heats.heat import Heats
from scalesweep.engine.heats.processes import adopting_orphans
from scalesweep.engine.heats.recorder import Recorder
from scalesweep.engine.heats.rival import SelfStartingTask
from scalesweep.engine.heats.site import Site
from scalesweep.engine.profiling.profiler import Profiler
from scalesweep.engine.progress.handover import Handover
from scalesweep.engine.progress.lines import Progress
from scalesweep.engine.specs import JobSpec


class Job:
    def __init__(self, spec: JobSpec, recorder: Recorder, site: Site, handover: Handover) -> None:
        self.spec, self.recorder, self._site = spec, recorder, site
        self._progress = Progress(spec, handover, site.terminal, site.is_quiet)
        self._heats = Heats(recorder, self._progress, site)
        self._profiler = Profiler(spec.results, recorder, self._progress, site, handover)
        self._started, self._suspensions = site.clock(), SuspensionWatch()
        self._last_took: dict[str, float] = {}
        self._midway: dict[int, tuple[Proposal, Iterator[bool]]] = {}
        self._stalled: set[str | None] = set()
        self._wanted_in_full = {
            case.id for each in spec.contests if not each.rules.screened for case in each.cases
        }

    def run(self) -> list[Contest]:
        """Returns the contests with the points that they have come to."""
        with (
            closing(self._progress),
            closing(self._profiler),
            closing(self._heats.compile_caches),
            adopting_orphans(),
            noticing_resumptions(),
        ):
            if self.spec.only_builds:
                for case in self.spec.cases:
                    assert isinstance(case.task, SelfStartingTask)
                    case.task.make_its_build(case, self._site, self._progress.say)
                return []
            contests = self._time_all()
            for contest in contests:
                self._profiler.afterwards(contest)
        return contests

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
        return contests

    def _advance(self, contest: Contest) -> Contest | None:
        """The contest as it is afterwards, or None if it had nothing to do."""
        started, self._suspensions = self._site.clock(), SuspensionWatch()
        if cells := self.spec.cells.get(str(contest.sweep)):
            reviewed = cells.review(contest, self.recorder.measured_in)
            if reviewed is not contest:
                return self._noted(reviewed, started)
        proposal = contest.propose(self.recorder.history(contest))
        if proposal is None or self._site.must_stop():
            self._progress.workload.settled(contest)
            return None
        if self._site.on_cluster and (message := self.recorder.from_other_nodes(contest)):
            self._refuse(proposal, message)
            return None
        if (proposal.is_race or proposal.cells) and not self._has_time_for(contest):
            self._progress.out_of_time(contest)
            return None
        if proposal.cells:
            return self._grown(contest, proposal.cells, started)
        self._measure(contest, proposal)
        self._last_took[contest.title] = self._since(started)
        return contest if proposal.is_race else self._noted(contest, started)

    def _refuse(self, proposal: Proposal, message: str) -> None:
        self._progress.say_once(message)
        for request in () if proposal.is_race else proposal.requests:
            if not request.is_reference:
                found = Measurement(status=Status.ERROR, message=message)
                self.recorder.give_up(request.case, found)

    def _measure(self, contest: Contest, proposal: Proposal) -> None:
        requests = [
            replace(request, is_screening=False, patience=None)
            if request.is_screening and request.case.id in self._wanted_in_full
            else request
            for request in proposal.requests
        ]
        self._progress.begin(contest, proposal)
        self._profiler.forget_what_is_measured_anew(proposal)
        profile = partial(self._profiler.in_a_heat, contest)
        heats = self._heats.run(replace(proposal, requests=requests), contest.rules, profile)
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
        try:
            grown = self.spec.cells[str(contest.sweep)].grow(contest, cells, self.spec.results)
            return self._noted(grown, started)
        except ConfigError as error:
            self._progress.say(f"{contest.title} stops here: {error} Run again.")
            self._stalled.add(contest.sweep)
            return None

    def _since(self, started: float) -> float:
        """A step in which the run was suspended is free, or a night could use up a budget."""
        return 0.0 if self._suspensions.has_seen_one else self._site.clock() - started

    def _noted(self, contest: Contest, started: float) -> Contest:
        if contest.exploration is None:
            return contest
        exploration = contest.exploration.having_spent(self._since(started))
        self.recorder.checkpoint(exploration)
        return replace(contest, exploration=exploration)

    def _has_time_for(self, contest: Contest) -> bool:
        """A cluster job asks for the time of the rounds that were known. A race must fit in it."""
        if not self._site.on_cluster or contest.title not in self._last_took:
            return True
        elapsed = self._site.clock() - self._started
        return elapsed + 1.5 * self._last_took[contest.title] < self.spec.allowed_seconds
