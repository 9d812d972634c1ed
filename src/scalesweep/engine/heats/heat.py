"""Measuring a proposal in heats: rivals are prepared one after another, then take turns."""

import random
import uuid
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from scalesweep.engine.heats.rival import Rival
from scalesweep.engine.heats.seating import Seating
from scalesweep.engine.heats.turns import take_turns
from scalesweep.engine.machine import room_bytes
from scalesweep.engine.progress.lines import Progress
from scalesweep.engine.recorder import Ledger
from scalesweep.model.contests import Entry, Proposal, Slot
from scalesweep.model.rounds import Round
from scalesweep.model.sweeps import Rules
from scalesweep.targets.command.builds import Builds
from scalesweep.targets.command.readings import interpreted_alone

ROUNDS_IN_A_ROW = 30


class Heats:
    def __init__(self, ledger: Ledger, progress: Progress, on_cluster: bool, stop: Path) -> None:
        self.ledger, self.progress, self.on_cluster, self._stop = ledger, progress, on_cluster, stop
        self.seating, self.generator = Seating(), random.Random()
        self.builds = Builds()

    def must_stop(self) -> bool:
        return self._stop.exists()

    def run(self, proposal: Proposal, rules: Rules) -> Iterator[bool]:
        """Yields now and then in a large proposal, so that other contests need not wait for it."""
        waiting = self.generator.sample(proposal.slots, len(proposal.slots))
        if proposal.anchor and self.seating.can_share(proposal.anchor):
            waiting.sort(key=lambda slot: (slot.entry is not proposal.anchor, not slot.is_guest))
        anchor, waited = proposal.anchor, len(waiting)
        while any(not slot.is_guest for slot in waiting) and not self.must_stop():
            with ExitStack() as cleanup:
                heat = _Heat(self, waiting, rules, cleanup)
                heat.seat(anchor)
                heat.play()
            anchor = anchor or heat.fastest()
            if waiting and waited - len(waiting) >= ROUNDS_IN_A_ROW:
                yield True
                waiting = [slot for slot in waiting if not self.ledger.has(slot)]
                waited = len(waiting)


class _Heat:
    """Takes its rivals out of `waiting`, and puts back those that must try again."""

    def __init__(self, heats: Heats, waiting: list[Slot], rules: Rules, cleanup: ExitStack) -> None:
        self._rules = rules
        self._heats, self._waiting, self._cleanup = heats, waiting, cleanup
        self._id = uuid.uuid4().hex[:12]
        self._room = room_bytes([slot.entry.limits for slot in waiting])
        self._seated: list[Rival] = []
        self._times: dict[float, Entry] = {}

    def fastest(self) -> Entry | None:
        """Of those that could share a heat, to link the next heats to this one."""
        return self._times[min(self._times)] if self._times else None

    def seat(self, anchor: Entry | None) -> None:
        seating, waiting = self._heats.seating, self._waiting
        first = next(slot for slot in waiting if not slot.is_guest)
        if not seating.can_share(first.entry):
            waiting.remove(first)
            self._prepare(first)
            return
        # An anchor that has had its own round comes back as a guest, which links the heats.
        has_left = all(slot.entry is not anchor for slot in waiting)
        if anchor and has_left and seating.could_meet(anchor, first.entry):
            self._prepare(Slot(anchor, None))
        for slot in [slot for slot in waiting if seating.can_share(slot.entry)]:
            # The first is always tried, so that every heat gets further.
            if slot is first or seating.fits(slot.entry, self._seated, self._room):
                waiting.remove(slot)
                self._prepare(slot)

    def play(self) -> None:
        if all(rival.slot.is_guest for rival in self._seated):
            return
        identity = self._seated[0].entry.identity
        if identity.once:
            self._seated[0].take_turn(0, lead_in=0)
        else:
            take_turns(self._seated, identity.seconds, self._rules.precision, self._heats.generator)
        # Failures and guests first, so that no round is compared with a rival that then fails.
        for rival in sorted(self._seated, key=lambda r: (not r.ending, not r.slot.is_guest)):
            if rival.ending is None:
                rival.finish()
            self._settle(rival)

    def _prepare(self, slot: Slot) -> None:
        if refusal := self._heats.ledger.refusal(slot.entry):
            self._heats.progress.round_ended(slot, refusal)
            return
        if self._heats.builds.is_due(slot.entry):
            self._heats.progress.building(slot.entry)
        built = self._heats.builds.ensure(slot.entry)
        rival = Rival(slot, self._heats.on_cluster, self._seated, self._room)
        self._cleanup.callback(rival.discard)
        has_rivals = bool(self._seated or self._waiting)
        rival.prepare(has_rivals and self._heats.seating.can_share(slot.entry), built)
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
            self._heats.seating.keep_apart(rival.entry)
            if not rival.slot.is_guest:
                self._waiting.append(rival.slot)

    def _settle(self, rival: Rival) -> None:
        heats, slot, found = self._heats, rival.slot, rival.ending
        assert found is not None
        if rival.crowded_out_by:
            heats.seating.evict(rival, rival.crowded_out_by)
            if not slot.is_guest:
                self._waiting.insert(0, slot)
            return
        heats.seating.learn(rival)
        if slot.is_guest:
            return
        if found.status == "ok":
            found = rival.series.complete(found)
        met = [other for other in self._seated if other is not rival and other.is_sound]
        if counted := heats.ledger.enter(rival, found, self._id, met, self._rules):
            if isinstance(counted, Round):
                counted = interpreted_alone(counted, self._rules)
            heats.progress.round_ended(slot, counted)
            if counted.seconds and heats.seating.can_share(slot.entry):
                self._times[counted.seconds] = slot.entry
        rival.discard()
