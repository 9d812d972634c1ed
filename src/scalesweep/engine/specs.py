"""Tickets tell a job which contests to run; receipts say which points left no store."""

import pickle
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from scalesweep.model.contests import Contest, Entry, Explorer, Lineup
from scalesweep.store.format import write_whole

STOP = "stop"
"""A file of this name beside the tickets asks the jobs to end after their present heat."""
Receipt = dict[str, tuple[str, str]]
"""Status and message by point id."""


@dataclass(frozen=True, kw_only=True)
class Ticket:
    contests: list[Contest]
    lineups: list[Lineup] = field(default_factory=list)
    """Sweeps whose contests may merge, once the answers show a parameter to be a setting."""
    explorers: Mapping[str, Explorer] = field(default_factory=dict)
    """By sweep."""
    allowed_seconds: float
    """The timeouts of the rounds and builds that are known to be due, added up."""
    environment: dict[str, str] = field(default_factory=dict)
    first: int
    total: int
    """The place of those rounds among the run's, for the progress lines."""
    node_cores: int | None
    """Set on a cluster."""
    replacing: dict[str, int | None]
    """Stores to measure again, with their times at planning, from which a second attempt tells
    what is left to do."""

    @property
    def entries(self) -> list[Entry]:
        return [entry for contest in self.contests for entry in contest.entries]

    def write(self, path: Path) -> None:
        """A ticket lives for one run. Pickle writes what its entries share only once."""
        write_whole(path, pickle.dumps(self))


def read_ticket(path: Path) -> Ticket:
    ticket: Ticket = pickle.loads(path.read_bytes())
    return ticket
