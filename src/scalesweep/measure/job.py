"""The command behind the rule `measure`: runs a ticket's contests until none asks for more."""

import json
import random
import signal
import sys
from pathlib import Path

from scalesweep import strategies
from scalesweep.measure.ledger import Ledger
from scalesweep.measure.rival import JobFailure, Rival
from scalesweep.measure.turns import take_turns, with_times
from scalesweep.model.contests import Contest, Slot
from scalesweep.model.rounds import Measurement, judge
from scalesweep.store.format import explain_write_error, write_whole
from scalesweep.store.tickets import Ticket, read_ticket
from scalesweep.wording import duration


class Job:
    def __init__(self, ticket: Ticket) -> None:
        self.ticket, self.ledger = ticket, Ledger(ticket.replacing)
        self._position, self._generator = ticket.first, random.Random()

    def run(self) -> None:
        """Every contest has its first round before any has its second."""
        while any([self._advance(contest) for contest in self.ticket.contests]):  # noqa: C419
            pass

    def _advance(self, contest: Contest) -> bool:
        proposal = strategies.propose(contest, self.ledger.history(contest))
        for slot in proposal.slots if proposal else ():
            if found := self.ledger.refusal(slot.entry) or self._measure(slot):
                self._say(slot, found, contest)
        return proposal is not None

    def _measure(self, slot: Slot) -> Measurement | None:
        rival = Rival(slot, on_cluster=self.ticket.node_cores is not None)
        try:
            rival.prepare()
            take_turns(rival, slot.entry.identity.seconds, self._generator)
            if rival.ending is None:
                rival.finish()
            assert rival.ending is not None
            found = rival.ending
            return self.ledger.enter(
                rival, with_times(found, rival.turns) if found.status == "ok" else found
            )
        finally:
            rival.discard()

    def _say(self, slot: Slot, found: Measurement, contest: Contest) -> None:
        self._position += 1
        status, message = judge(found, contest.rules.tolerance)
        detail = duration(found.seconds) if found.seconds else message.partition("\n")[0][:200]
        line = f"[{self._position}/{self.ticket.total}] {slot.title}: {status}, {detail}"
        print(line, file=sys.stderr, flush=True)


def main() -> None:
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, lambda number, _: sys.exit(128 + number))
    try:
        job = Job(read_ticket(Path(sys.argv[1])))
        job.run()
        write_whole(Path(sys.argv[2]), json.dumps(job.ledger.receipt))
    except JobFailure as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(explain_write_error(error))


if __name__ == "__main__":
    main()
