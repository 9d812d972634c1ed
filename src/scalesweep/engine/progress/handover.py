"""What each local job of a run passes on to the next, so that together they act as one."""

import pickle
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from scalesweep.engine.progress.workload import Workload
from scalesweep.engine.specs import JobSpec, read_spec
from scalesweep.store.format import write_whole

_FILE = "handover"


class Handover:
    def __init__(self, specs: list[JobSpec]) -> None:
        self.workload = Workload([], time.monotonic)
        self.position = self.owed = 0
        self.said: set[str] = set()
        """The remarks that are made only once."""
        self.job_seconds = self.profiling_seconds = 0.0
        """The time of the jobs so far, and the part of it that went into profiles."""
        self._counted: set[Path] = set()
        self._count(specs)

    def count_the_specs_in(self, folder: Path) -> None:
        """A later stage of planning adds to them."""
        new = set(folder.glob("*.spec")) - self._counted
        self._count(list(map(read_spec, new)))
        self._counted |= new

    def _count(self, specs: list[JobSpec]) -> None:
        self.workload.add(specs)
        self.owed += sum(spec.owed for spec in specs)


@contextmanager
def handed_over_in(folder: Path) -> Iterator[Handover]:
    """For jobs in processes of their own."""
    path = folder / _FILE
    handover = pickle.loads(path.read_bytes()) if path.exists() else Handover([])
    handover.count_the_specs_in(folder)
    yield handover
    write_whole(path, pickle.dumps(handover))
