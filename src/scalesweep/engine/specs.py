"""A spec tells a job which contests to run, and its status which points left no store."""

import pickle
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from scalesweep.core.contests import Case, CellSource, Contest
from scalesweep.engine.claims import Claim
from scalesweep.masking.secrets import Secrets
from scalesweep.store.format import write_whole

STOP = "stop"
"""A file of this name beside the specs asks the jobs to end after their present heat."""


@dataclass(frozen=True, kw_only=True)
class JobSpec:
    claim: Claim
    contests: list[Contest]
    cells: Mapping[str, CellSource] = field(default_factory=dict)
    """By sweep."""
    allowed_seconds: float
    """The timeouts of the rounds and builds that are known to be due, added up."""
    environment: dict[str, str] = field(default_factory=dict)
    secrets: Secrets = field(default_factory=Secrets)
    needs_opencl: bool = False
    """A runtime is to be installed first, should there be no device."""
    only_builds: bool = False
    builds_anew: bool = False
    """No build of an earlier run is taken."""
    keeps_untraced: bool = False
    owed: int = 0
    """The number of rounds that are known to be due, for the progress lines."""
    cores: int = 1
    node_cores: int | None
    """Set on a cluster."""
    replacing: dict[str, int | None]
    """Stores to measure again, with their times at planning, from which a second attempt tells
    what is left to do."""

    @property
    def results(self) -> Path:
        return self.claim.results

    @property
    def cases(self) -> list[Case]:
        return [case for contest in self.contests for case in contest.cases]

    def write(self, path: Path) -> None:
        """A spec lives for one run. Pickle writes what its cases share only once."""
        write_whole(path, pickle.dumps(self))


def sweeps_of(contests: list[Contest]) -> tuple[str, ...]:
    """The names of their sweeps, in order. The machine's calibration belongs to none."""
    return tuple(dict.fromkeys(contest.sweep for contest in contests if contest.sweep))


def read_spec(path: Path) -> JobSpec:
    spec: JobSpec = pickle.loads(path.read_bytes())
    return spec
