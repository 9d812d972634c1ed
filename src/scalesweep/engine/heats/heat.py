"""Measuring a proposal in heats: rivals are prepared, and then take turns."""

import math
import os
import statistics
import uuid
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from scalesweep.analysis.limits import is_hopeless
from scalesweep.core.contests import Case, Proposal, Request
from scalesweep.core.report import WARM, Flaw, Status
from scalesweep.core.rounds import AMONG_RIVALS, FIRST_LOOK, Measurement, Round
from scalesweep.core.sweeps import Rules
from scalesweep.core.workspaces import Stray
from scalesweep.engine.heats.compiled import CompileCaches
from scalesweep.engine.heats.disturbance import Suspended
from scalesweep.engine.heats.endings import blaming_a_full_disk, with_the_compilers_error
from scalesweep.engine.heats.head_starts import (
    SHARE_OF_THE_ROOM,
    Independence,
    lanes_among,
    run_ahead,
)
from scalesweep.engine.heats.left_files import LeftFiles
from scalesweep.engine.heats.recorder import Recorder
from scalesweep.engine.heats.retracing import (
    is_to_be_timed_again,
    warnings_of_a_kept_round,
    why_it_may_pass_untraced,
)
from scalesweep.engine.heats.rival import Rival, Seat, rival_for
from scalesweep.engine.heats.seating import Seating
from scalesweep.engine.heats.site import Site
from scalesweep.engine.heats.turns import IN_A_SUITE, USUAL, gather_calls, take_turns
from scalesweep.engine.machine import room_bytes
from scalesweep.engine.progress.lines import Progress
from scalesweep.identity.places import Places

ROUNDS_IN_A_ROW = 30
MOST_SUSPENSIONS = 5
"""Of one round. A scheduler that lets jobs take turns would never let a long one finish."""
AfterTheTurns = Callable[[Sequence[Rival]], None]

_NEVER_LEFT_ALONE = Measurement(
    status=Status.ERROR,
    message=f"The run was suspended in {MOST_SUSPENSIONS} tries at one round, so that round was "
    "not stored. Run again.",
)


class Heats:
    def __init__(self, recorder: Recorder, progress: Progress, site: Site) -> None:
        self.recorder, self.progress, self.site = recorder, progress, site
        self.seating, self.compile_caches = Seating(), CompileCaches(site.scratch)
        self.left_files, self.independence = LeftFiles(), Independence()
        self.lanes = lanes_among(site.cores)
        self._suspensions = Counter[tuple[str, int | None]]()

    def run(
        self, proposal: Proposal, rules: Rules, after_the_turns: AfterTheTurns = lambda _: None
    ) -> Iterator[bool]:
        """Yields now and then in a large proposal, so that other contests need not wait for it."""
        waiting = self.site.generator.sample(proposal.requests, len(proposal.requests))
        for place, request in enumerate(waiting):
            if rules.is_quick and not request.case.identity.once:
                waiting[place] = replace(request, is_a_first_look=True)
            if request.failed_among_rivals:
                self.seating.keep_apart(request.case)
        if proposal.reference and self.seating.can_share(proposal.reference):
            waiting.sort(
                key=lambda request: (
                    request.case is not proposal.reference,
                    not request.is_reference,
                )
            )
        reference, waited = proposal.reference, len(waiting)
        # Points that must run alone are held against those of the first heat, so they get its seed.
        first_seed = seed = proposal.hash_seed or self._new_seed()
        while any(not request.is_reference for request in waiting) and not self.site.must_stop():
            with ExitStack() as cleanup:
                cleanup.enter_context(self.recorder.tracer.during_a_heat())
                heat = _Heat(self, waiting, rules, cleanup)
                try:
                    heat.seat(reference, seed, first_seed)
                    heat.play(after_the_turns)
                except Suspended:
                    waiting[:0] = self._after_a_suspension(heat.unsettled)
            self.progress.heat_ended()
            reference = reference or heat.fastest()
            seed = self._new_seed() if heat.is_shared else seed
            if waiting and waited - len(waiting) >= ROUNDS_IN_A_ROW:
                yield True
                waiting = [request for request in waiting if not self.recorder.has(request)]
                waited = len(waiting)

    def _after_a_suspension(self, requests: list[Request]) -> list[Request]:
        """Those that get another try."""
        self.progress.say("The run was suspended, so the rounds that had begun start again.")
        again = []
        for request in requests:
            self._suspensions[key := (request.case.id, request.round)] += 1
            if self._suspensions[key] < MOST_SUSPENSIONS:
                again.append(request)
            else:
                self.progress.round_ended(
                    request, self.recorder.give_up(request.case, _NEVER_LEFT_ALONE)
                )
        return again

    def _new_seed(self) -> str:
        return str(self.site.generator.randrange(1, 2**32))


class _Heat:
    """Takes its rivals out of `waiting`, and puts back those that must try again."""

    def __init__(
        self, heats: Heats, waiting: list[Request], rules: Rules, cleanup: ExitStack
    ) -> None:
        self._rules = rules
        self._heats, self._waiting, self._cleanup = heats, waiting, cleanup
        self._id = uuid.uuid4().hex[:12]
        self._room = room_bytes([request.case.limits for request in waiting])
        self._seated: list[Rival] = []
        self._early: dict[Request, Rival] = {}
        self._may_start_early = len(heats.lanes) > 1
        self._times: dict[float, Case] = {}
        self.is_shared, self._seed = False, ""
        self.unsettled: list[Request] = []
        """Taken out of `waiting`, and neither stored nor put back."""

    def fastest(self) -> Case | None:
        """Of those that could share a heat, to link the next heats to this one."""
        return self._times[min(self._times)] if self._times else None

    def seat(self, reference: Case | None, seed: str, seed_alone: str) -> None:
        seating, waiting = self._heats.seating, self._waiting
        first = next(request for request in waiting if not request.is_reference)
        self.is_shared = seating.can_share(first.case)
        self._seed = seed if self.is_shared else seed_alone
        if not self.is_shared:
            waiting.remove(first)
            self._prepare(first)
            return
        # A reference that has had its own round comes back as a reference, which links the heats.
        has_left = all(request.case is not reference for request in waiting)
        if reference and has_left and seating.could_meet(reference, first.case):
            self._prepare(Request(reference, None, is_a_first_look=first.is_a_first_look))
        candidates = [request for request in waiting if seating.can_share(request.case)]
        for place, request in enumerate(candidates):
            if self._may_start_early:
                self._give_head_starts(candidates[place:])
            # The first is always tried, so that every heat gets further.
            if request is first or seating.fits(request.case, self._seated, self._room):
                waiting.remove(request)
                self._prepare(request)
        while self._early:  # They have not fitted after all.
            self._early.popitem()[1].discard()

    def _give_head_starts(self, requests: list[Request]) -> None:
        """Once in a heat, as soon as the sizes of two are known."""
        heats, room = self._heats, SHARE_OF_THE_ROOM * self._room
        room = min(room, self._room - sum(rival.held_bytes for rival in self._seated))
        by_id = {r.case.id: r for r in requests if heats.independence.allows(r.case)}
        cases, size_of = [r.case for r in by_id.values()], heats.independence.bytes_of_its_import
        cases = heats.seating.as_many_as_fit(cases, self._seated, room, size_of)
        if len(cases) < 2:
            return

        def start(request: Request, lane: int) -> Rival:
            rival = self._early[request] = self._rival_for(request)
            rival.start(True, heats.independence.allows(request.case), lane)
            return rival

        self._may_start_early = False
        allowed = [by_id[case.id] for case in cases if not heats.recorder.refusal(case)]
        run_ahead((partial(start, request) for request in allowed), heats.lanes, room)
        for request in [request for request, rival in self._early.items() if not rival.has_started]:
            del self._early[request]

    def play(self, after_the_turns: AfterTheTurns) -> None:
        if all(rival.request.is_reference for rival in self._seated):
            return
        identity = self._seated[0].case.identity
        if identity.once:
            self._seated[0].take_turn(0, lead_in=0)
        else:
            rules, generator = self._rules, self._heats.site.generator
            pace = IN_A_SUITE if rules.benchmarks > 1 else USUAL
            seconds = max(rival.request.seconds for rival in self._seated)
            take_turns(self._seated, seconds, rules.precision, generator, pace)
            for rival in self._seated if rules.goal.least_calls else ():
                self._gather_calls(rival)
            after_the_turns(self._seated)
        for rival in self._seated:
            if rival.is_traced and self._seated[1:] and not rival.case.task.runs_python:
                self._heats.recorder.tracer.note_what_it_wrote(rival)
        for rival in self._seated:
            self._heats.left_files.note(rival, self._rules)
        # Failures and references first, so that no round is compared with a rival that then fails.
        for rival in sorted(self._seated, key=lambda r: (not r.ending, not r.request.is_reference)):
            if rival.ending is None:
                rival.finish()
            self._settle(rival)

    def _gather_calls(self, rival: Rival) -> None:
        if rival.ending is None and not rival.request.is_reference:
            goal, usual = self._rules.goal, statistics.median(rival.series.medians)
            rival.calls_asked = goal.least_calls
            # A program's own clock may show far less than the wall clock.
            if (self._rules.reading and self._rules.reading.time) or not is_hopeless(goal, usual):
                gather_calls(rival, goal.least_calls, rival.case.limits.timeout / 2)

    def _rival_for(self, request: Request) -> Rival:
        heats, known = self._heats, self._heats.recorder.trace_of(request.case)
        paths = map(Places.of(request.case.workspace).path_of, known.overwrites) if known else ()
        seat = Seat(
            heats.site,
            self._seated,
            heats.progress.say,
            self._room,
            self._seed,
            None if self._rules.rounds == 1 else heats.compile_caches.folder_for(request),
            heats.compile_caches.of_the_kernels(request.case),
            is_traced=known is None and not request.is_reference,
            overwrites=list(map(os.path.realpath, paths)),
            early=self._early.values(),
        )
        rival = rival_for(request, seat)
        self._cleanup.callback(rival.discard)
        return rival

    def _prepare(self, request: Request) -> None:
        heats, rival = self._heats, self._early.pop(request, None)
        if rival is None and (refusal := heats.recorder.refusal(request.case)):
            heats.progress.round_ended(request, refusal)
            return
        self.unsettled += [] if request.is_reference else [request]
        rival = rival or self._rival_for(request)
        has_rivals = bool(self._seated or self._waiting)
        rival.prepare(has_rivals and self._heats.seating.can_share(request.case))
        if rival.is_traced and has_rivals:
            trace = heats.recorder.tracer.note_what_it_wrote(rival)
            if rival.ending is None:
                heats.independence.learn(rival, trace)
        if clashes := rival.clashes():
            self._separate(rival, clashes)
        elif rival.ending is None:
            self._seated.append(rival)
        else:
            self._settle(rival)

    def _separate(self, newcomer: Rival, seated: list[Rival]) -> None:
        """Each may have spoilt the other's file, so all of them start again, alone."""
        self._heats.progress.sharing(min(newcomer.overwritten & seated[0].overwritten))
        for rival in seated:
            self._seated.remove(rival)
        for rival in (newcomer, *seated):
            rival.discard()
            self._release(rival.request)
            self._heats.seating.keep_apart(rival.case)
            if not rival.request.is_reference:
                self._waiting.append(rival.request)

    def _release(self, request: Request) -> None:
        self.unsettled = [other for other in self.unsettled if other is not request]

    def _settle(self, rival: Rival) -> None:
        heats, request, found = self._heats, rival.request, rival.ending
        assert found is not None
        found = with_the_compilers_error(blaming_a_full_disk(found, rival.log), rival.log)
        found = replace(found, message=heats.recorder.secrets.in_prose(found.message))
        self._release(request)
        # The profilers may be at fault, and now leave it alone. A test's assertions follow them.
        if rival.has_rehearsed and (found.status != Status.OK or found.error == math.inf):
            self._waiting.extend([request] * (not request.is_reference))
            return
        if rival.crowded_out_by:
            heats.seating.evict(rival, rival.crowded_out_by)
            if not request.is_reference:
                self._waiting.insert(0, request)
            return
        heats.seating.learn(rival)
        if found.status == Status.OK and (file := heats.left_files.used_by(rival, self._rules)):
            found = replace(found, flaws=found.flaws | {Flaw.LEFT_FILE: file})
        if rival.is_traced and self._goes_again_untraced(rival, found):
            return
        if rival.should_try_alone:
            heats.seating.keep_apart(rival.case)
            if not request.is_reference:
                self._waiting.append(replace(request, failed_among_rivals=_among_rivals(found)))
            return
        if request.is_reference:
            return
        if found.status == Status.OK:
            found = replace(found, warnings=found.warnings | warnings_of_a_kept_round(rival))
            found = replace(found, flags=[*found.flags, *[FIRST_LOOK] * request.is_a_first_look])
            found = _with_earlier_attempts(rival.series.complete(found), request)
        met = [other for other in self._seated if other is not rival and other.is_sound]
        if counted := heats.recorder.enter(rival, found, self._id, met, self._rules):
            if isinstance(counted, Round):
                counted = self._rules.read_alone(counted)
            heats.progress.round_ended(request, counted)
            if isinstance(counted, Round) and counted.traced.unseen:
                heats.progress.untraced(counted.traced.unseen)
            if counted.seconds and heats.seating.can_share(request.case):
                self._times[counted.seconds] = request.case
        rival.discard()

    def _goes_again_untraced(self, rival: Rival, found: Measurement) -> bool:
        unseen = why_it_may_pass_untraced(rival, found)
        if not (unseen or is_to_be_timed_again(rival, found)):
            return False
        try:
            self._heats.recorder.tracer.learn(rival, unseen)
        except Stray:  # Storing it raises that again, and gives the point its message.
            return False
        attempt = rival.series.complete(found) if found.status == Status.OK else None
        self._waiting.append(replace(rival.request, traced_attempt=attempt))
        rival.discard()
        return True


def _among_rivals(failure: Measurement) -> str:
    reason = failure.message.partition("\n")[0].partition(". ")[0][:200].rstrip(".")
    return (
        f"It failed among its rivals ({reason}) and passed alone. Either it cannot take turns, or "
        "it fails now and then."
    )


def _with_earlier_attempts(found: Measurement, request: Request) -> Measurement:
    """A cache on disk shows only in the very first call of all."""
    if words := request.failed_among_rivals:
        found = replace(found, warnings=found.warnings | {AMONG_RIVALS: words})
    for earlier in filter(None, [request.replaces, request.traced_attempt]):
        kept = {flaw: name for flaw, name in earlier.flaws.items() if flaw in WARM}
        found = replace(found, flaws=kept | found.flaws)
    return found
