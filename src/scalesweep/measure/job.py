"""The command behind the rule `measure`: runs a ticket's contests until none asks for more."""

import json
import os
import signal
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from scalesweep import strategies
from scalesweep.analysis.settings import inferred_settings
from scalesweep.measure.heats import Heats
from scalesweep.measure.launch import is_under_slurm
from scalesweep.measure.ledger import Ledger
from scalesweep.measure.progress import Progress
from scalesweep.measure.rival import JobFailure
from scalesweep.model.contests import Contest, Lineup
from scalesweep.model.rounds import NOT_GUARANTEED
from scalesweep.store.format import explain_write_error, write_whole
from scalesweep.store.locking import mark_as_live
from scalesweep.store.tickets import STOP, Ticket, read_ticket
from scalesweep.strategies.lineups import contests_of


class Job:
    def __init__(self, ticket: Ticket, stop: Path) -> None:
        self.ticket, self.ledger = ticket, Ledger(ticket.replacing)
        self._progress = Progress(ticket.first, ticket.total)
        self._heats = Heats(self.ledger, self._progress, ticket.node_cores is not None, stop)
        os.environ.update(ticket.environment)
        if ticket.node_cores and not is_under_slurm():
            print(NOT_GUARANTEED, file=sys.stderr)
        self._started = time.monotonic()
        self._last_took: dict[int, float] = {}

    def run(self) -> None:
        """Each contest has a heat before any has its next, so that its heats are far apart."""
        contests, advanced = self.ticket.contests, True
        while advanced:
            advanced = False
            for contest in contests:
                advanced |= self._advance(contest)
            for lineup in self.ticket.lineups:
                contests = [each for each in contests if each.sweep != lineup.sweep.name]
                contests += self._as_the_answers_show(lineup)

    def _as_the_answers_show(self, lineup: Lineup) -> Iterator[Contest]:
        inferred = inferred_settings(
            lineup.sweep, lambda point: self.ledger.first_round(lineup.entries[point.id])
        )
        return contests_of(lineup, inferred)

    def _advance(self, contest: Contest) -> bool:
        proposal = strategies.propose(contest, self.ledger.history(contest))
        if proposal is None or self._heats.must_stop():
            return False
        if proposal.is_race and not self._has_time_for(contest):
            self._progress.out_of_time(contest)
            return False
        self._progress.begin(contest, proposal)
        started = time.monotonic()
        self._heats.run(proposal, contest.rules)
        self._last_took[id(contest)] = time.monotonic() - started
        return True

    def _has_time_for(self, contest: Contest) -> bool:
        """A cluster job asks for the time of the rounds that were known. A race must fit in it."""
        if self.ticket.node_cores is None or id(contest) not in self._last_took:
            return True
        elapsed = time.monotonic() - self._started
        return elapsed + 1.5 * self._last_took[id(contest)] < self.ticket.allowed_seconds


def main() -> None:
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, lambda number, _: sys.exit(128 + number))
    try:
        mark_as_live()
        ticket = Path(sys.argv[1])
        job = Job(read_ticket(ticket), ticket.with_name(STOP))
        job.run()
        write_whole(Path(sys.argv[2]), json.dumps(job.ledger.receipt))
    except JobFailure as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(explain_write_error(error))


if __name__ == "__main__":
    main()
