"""Which points get a profile, and when. By default those take a tenth of a run's time."""

import statistics
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from scalesweep.analysis.gaps import pairs_to_explain
from scalesweep.analysis.profiles import is_telling
from scalesweep.core.contests import (
    Case,
    Contest,
    History,
    Pairing,
    Proposal,
    Request,
    stored_rounds,
)
from scalesweep.core.report import Status
from scalesweep.core.rounds import Round
from scalesweep.engine.heats import launch
from scalesweep.engine.heats.disturbance import Suspended
from scalesweep.engine.heats.recorder import Recorder
from scalesweep.engine.heats.rival import Rival, Seat, rival_for
from scalesweep.engine.heats.site import Site
from scalesweep.engine.machine import room_bytes
from scalesweep.engine.profiling.samplers import NoProfiler, find_perf
from scalesweep.engine.profiling.sources import edited_functions
from scalesweep.engine.profiling.taking import runs_native_code, take_profile
from scalesweep.engine.progress.handover import Handover
from scalesweep.engine.progress.lines import Progress
from scalesweep.stats.ratios import FAR_IN_TURNS
from scalesweep.store.codec import to_json
from scalesweep.store.format import write_whole
from scalesweep.store.profiles import Profile, profile_path, read_profile

SHARE_OF_A_RUN = 0.1
FOR_THE_REST_OF_A_RUN = 1.0
"""Seconds. The share of planning and of the report, whose time a job does not see."""
SECONDS_IF_ASKED = 1.0
SHORTEST, LONGEST, FOR_A_WHOLE_GAP = 0.2, 0.8, 0.03
"""Seconds of calls. A gap that is a fifth of the time needs 25 times the samples of a whole one."""
_AROUND_THE_CALLS, _AROUND_PERF = 0.03, 0.25
"""Seconds that the profilers take to start, and to name what they saw."""
LEAST_FORESEEN = 1.15
"""The ratio of times that one heat must show. Two processes of one kernel may differ by less."""
_NO_TIME = "A gap has no profile, for want of time. `measure: {profile: true}` would take one."


def asked_for(contest: Contest, history: History) -> list[Case]:
    """The points that `profile: true` is owed, once their timing is done."""
    if contest.profile is not True:
        return []
    wanted = contest.strategy.to_profile(contest, stored_rounds(history))
    return [case for case in contest.cases if case.id in wanted]


class Profiler:
    def __init__(
        self, results: Path, recorder: Recorder, progress: Progress, site: Site, handover: Handover
    ) -> None:
        self._results, self._recorder, self._progress = results, recorder, progress
        self._site, self.handover = site, handover
        self._started = site.clock() - handover.job_seconds
        self._perf: str | None = None
        self._has_no_perf = False
        self._tried: set[str] = set()
        """The ids of those that this job has profiled, or failed to."""

    def close(self) -> None:
        self.handover.job_seconds = self._site.clock() - self._started

    def forget_what_is_measured_anew(self, proposal: Proposal) -> None:
        for request in proposal.requests:
            if request.round == 0 and not request.replaces and request.case.id not in self._tried:
                self._path(request.case).unlink(missing_ok=True)

    def in_a_heat(self, contest: Contest, seated: Sequence[Rival]) -> None:
        """After the turns, while their processes are there anyway."""
        fit = {r.case.id: r for r in seated if r.is_sound and not r.ending and len(r.series)}
        if not (self._wants_gaps(contest) and len(fit) > 1):
            return
        if all(rival.request.round != 0 for rival in seated):
            pairings = contest.strategy.gaps(contest, self._recorder.history(contest))
        else:
            pairings = _foreseen(contest, fit)
        for pairing in pairings:
            rivals = [fit[case.id] for case in self._lacking(pairing.cases) if case.id in fit]
            rivals = [rival for rival in rivals if not (rival.by_srun or rival.ending)]
            calls = [_call_seconds(rival) for rival in rivals]
            is_native = [runs_native_code(rival) for rival in rivals]
            uses_perf = set(is_native) - {False}
            if not (seconds := self._affordable(contest, pairing, calls, uses_perf)):
                continue
            for rival in rivals:
                rival.finish(is_profiled=True)
            # A small gap may need many samples, but often a few already show it.
            may_be_brief = not uses_perf and contest.profile is not True
            if may_be_brief and seconds > 2 * max([SHORTEST, *calls]):
                self._take_each(contest, rivals, SHORTEST / 2, is_native)
                self._note_the_edits(pairing)
                slow, fast = (read_profile(self._path(case)) for case in pairing.cases)
                if slow and fast and is_telling(slow, fast, pairing.cases[1].id, pairing.ratio):
                    continue
                seconds -= SHORTEST / 2
            self._take_each(contest, rivals, seconds, is_native)

    def _take_each(
        self, contest: Contest, rivals: list[Rival], seconds: float, is_native: list[bool | None]
    ) -> None:
        for rival in (each for each in rivals if not each.ending):
            self._take(contest, rival, seconds, _call_seconds(rival), is_native)

    def afterwards(self, contest: Contest) -> None:
        """What no heat had at hand gets a process of its own, if there is time for that."""
        if not contest.profile:
            return
        history = self._recorder.history(contest)
        for case in self._lacking(asked_for(contest, history)):
            self._take_apart(contest, case, SECONDS_IF_ASKED)
        pairings = contest.strategy.gaps(contest, history) if self._wants_gaps(contest) else []
        for pairing in (each for each in pairings if each.is_clear):
            cases = self._lacking(pairing.cases)
            rounds = [stored_rounds(history)[case.id][-1] for case in cases]
            starts = sum(map(_seconds_to_start, rounds))
            calls = [each.call_wall_seconds or each.seconds or 0.0 for each in rounds]
            seconds = self._affordable(contest, pairing, calls, {True}, starts)
            if cases and not seconds:
                self._progress.say_once(_NO_TIME)
            for case in cases if seconds else ():
                self._take_apart(contest, case, seconds)
            self._note_the_edits(pairing)

    def _wants_gaps(self, contest: Contest) -> bool:
        return contest.profile is True or bool(contest.profile and not contest.is_a_smaller_size)

    def _path(self, case: Case) -> Path:
        return profile_path(self._results, case.folder, case.id)

    def _lacking(self, cases: Iterable[Case]) -> list[Case]:
        return [c for c in cases if not (c.id in self._tried or self._path(c).exists())]

    def _affordable(
        self,
        contest: Contest,
        pairing: Pairing,
        calls: Sequence[float],
        uses_perf: object,
        starts: float = 0,
    ) -> float:
        """The seconds of calls that each of these points gets. 0 if there is no time yet."""
        wanted = min(LONGEST, max(SHORTEST, FOR_A_WHOLE_GAP / (1 - 1 / pairing.ratio) ** 2))
        if contest.profile is True:
            return SECONDS_IF_ASKED
        measuring = self._site.clock() - self._started - self.handover.profiling_seconds
        left = FOR_THE_REST_OF_A_RUN + measuring * SHARE_OF_A_RUN / (1 - SHARE_OF_A_RUN)
        left -= (
            self.handover.profiling_seconds
            + starts
            + len(calls) * (_AROUND_PERF if uses_perf else _AROUND_THE_CALLS)
        )
        lengths = (wanted * part for part in (1, 0.7, 0.4))
        return next((s for s in lengths if sum(max(s, call) for call in calls) <= left), 0.0)

    def _take_apart(self, contest: Contest, case: Case, seconds: float) -> None:
        if self._site.must_stop() or self._recorder.refusal(case):
            return
        first = self._recorder.first_round(case)
        if obstacle := _obstacle(case, first, self._site):
            self._store(contest, case, Profile(failure=obstacle))
            return
        seat = Seat(self._site, [], self._progress.say, room_bytes([case.limits]))
        rival = rival_for(Request(case, None), seat)
        started, spent = self._site.clock(), self.handover.profiling_seconds
        try:
            with suppress(Suspended):  # The next run takes it, if it was asked for.
                rival.prepare(in_a_heat=False)
                call = (first and (first.call_wall_seconds or first.seconds)) or 0.0
                if first and _compiles_in_its_call(first) and not rival.ending:
                    rival.take_turn(0, lead_in=0)
                if rival.ending:
                    self._store(contest, case, Profile(failure=rival.ending.message))
                else:
                    self._take(contest, rival, seconds, call, [runs_native_code(rival)])
        finally:
            rival.discard()
            self.handover.profiling_seconds = spent + self._site.clock() - started

    def _take(
        self,
        contest: Contest,
        rival: Rival,
        seconds: float,
        call: float,
        is_native: list[bool | None],
    ) -> None:
        started = self._site.clock()
        perf = self._find_perf(may_install=any(is_native)) if set(is_native) - {False} else None
        installing = self._site.clock() - started
        self._started += installing  # It happens once on a machine.
        if perf or rival.case.task.runs_python or rival.case.task.may_start_python:
            profile = take_profile(rival, seconds, call, perf, self._progress.say_once)
        else:
            profile = Profile(failure="It needs perf.")
        self._store(contest, rival.case, profile)
        self.handover.profiling_seconds += self._site.clock() - started - installing

    def _find_perf(self, may_install: bool) -> str | None:
        try:
            if not (self._perf or self._has_no_perf):
                self._perf = find_perf(may_install)
        except NoProfiler as error:
            if may_install:
                self._has_no_perf = True
                self._progress.say_once(str(error))
        return self._perf

    def _store(self, contest: Contest, case: Case, profile: Profile) -> None:
        """Unless it was asked for, one that has failed leaves nothing in the way of a later one."""
        is_new = case.id not in self._tried
        self._tried.add(case.id)
        profile = profile.masked(self._recorder.secrets)
        if contest.profile is True or not profile.failure:
            write_whole(self._path(case), to_json(profile))
            if is_new:
                self._progress.profiled(case, profile.failure)

    def _note_the_edits(self, pairing: Pairing) -> None:
        slow, fast = pairing.cases
        profile, other = (read_profile(self._path(case)) for case in pairing.cases)
        if profile and other and slow.workspace != fast.workspace and fast.id not in profile.edited:
            files = other.own_files | profile.own_files
            edited = list(map(str, edited_functions(files, slow.workspace, fast.workspace)))
            profile = replace(profile, edited=profile.edited | {fast.id: edited})
            write_whole(self._path(slow), to_json(profile))


def _obstacle(case: Case, first: Round | None, site: Site) -> str:
    if launch.uses_srun(case.allocation, site.on_cluster):
        return "No profiler reaches what srun has started."
    if first and first.traced.rewritten:
        return "It changes a file that it reads, so one more run would make its rounds stale."
    return ""


def _call_seconds(rival: Rival) -> float:
    return rival.sample_seconds or statistics.median(rival.series.medians)


def _foreseen(contest: Contest, rivals: dict[str, Rival]) -> list[Pairing]:
    """From a first heat that holds them all, since the slowest may get no other."""
    cases = {case.id: case for case in contest.cases}
    is_the_last = contest.rules.rounds == 1 and len(cases) == 2
    if rivals.keys() != cases.keys() or (contest.exploration and not is_the_last):
        return []
    seconds = {key: statistics.median(rival.series.medians) for key, rival in rivals.items()}
    points, best = [case.point for case in contest.cases], min(seconds, key=seconds.__getitem__)
    if not contest.rules.goal.is_of_time:
        return []
    pairings = (
        Pairing((cases[slow], cases[fast]), seconds[slow] / seconds[fast] / ideal)
        for slow, fast, ideal in pairs_to_explain(points, seconds, best, contest.rules)
    )
    least = max(
        FAR_IN_TURNS if contest.rules.rounds == 1 else LEAST_FORESEEN, 1 + contest.rules.precision
    )
    return [each for each in pairings if each.ratio >= least][:1]


def _seconds_to_start(round_: Round) -> float:
    """All of a round but its turns, and the call that compiles."""
    turns = sum(turn.wall_seconds for turn in round_.turns)
    return round_.wall_seconds - turns * (not _compiles_in_its_call(round_))


def _compiles_in_its_call(round_: Round) -> bool:
    """The time of `once` leaves that out, so its profile must."""
    compiled = round_.usage.compile_seconds if round_.usage and round_.status == Status.OK else 0
    return round_.identity.once and compiled > 0.1 * (round_.seconds or 0)
