"""The launcher of a command's ranks, over the runs of one round."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from scalesweep.core.placeholders import Values, words_of
from scalesweep.core.report import Cpu, count_cores
from scalesweep.worker.command import mpi
from scalesweep.worker.command.placement import Placement, wrapper
from scalesweep.worker.command.program import Program, Ran
from scalesweep.worker.command.shell import Ended
from scalesweep.worker.protocol import Order
from scalesweep.worker.tracing import RANK, wrapped

_MORE_FOR_THE_LAUNCHER = re.compile(r"\{launch\}\s+(-|\{\w+:words\})| : +-n")
"""An option or a second program, which the wrapper would take for its own."""


class Launcher:
    """The first run is watched. In the later ones, a user's own launcher runs just as written."""

    def __init__(self, order: Order, program: Program, node: list[Cpu], notes: Path) -> None:
        self._order, self._own, self._node, self._notes = order, program.launcher, node, notes
        self._can_watch = not _MORE_FOR_THE_LAUNCHER.search(f"{self._own} {program.command}")
        self._words: list[str] = []
        self._cpus: Sequence[int] = ()
        self.placement: Placement | None = None
        self.warnings: dict[str, str] = {}
        self.peak_bytes = 0

    def environment(self, variables: dict[str, str]) -> dict[str, str]:
        """Defaults, which the user's variables override."""
        cores = count_cores(self._node)
        added = mpi.environment(self._order.allocation.ranks_per_node > cores)
        by_srun = self._order.on_cluster and self._own is None
        return added | (mpi.for_intel_under_srun(variables) if by_srun else {})

    def choose(
        self,
        cpus: list[int],
        programs: list[str],
        values: Values,
        variables: dict[str, str],
        path: str,
    ) -> None:
        allocation = self._order.allocation
        if self._own is not None:
            counts = {"nodes": allocation.nodes, "ranks_per_node": allocation.ranks_per_node}
            self._words = words_of(self._own, {**counts, **values})
            return
        self._cpus, library = cpus, mpi.library_of(programs)
        if self._order.on_cluster:
            self._words = mpi.srun(allocation, library, variables, path)
        else:
            self._words = mpi.mpiexec(allocation, library, path)

    def run(
        self, once: Callable[[list[str]], tuple[Ran, Ended]], trace: Path | None
    ) -> tuple[Ran, Ended]:
        """`once` takes the words for `{launch}`. Raises Failed if the ranks are not as asked.

        Ranks that may be on other hosts are traced there, into the folder `trace`.
        """
        is_first, allocation = self.placement is None, self._order.allocation
        if self._own is not None and not (is_first and self._can_watch):
            return once(self._words)
        watching = wrapper(self._notes, self._cpus, allocation.threads, is_first)
        if trace and (self._order.on_cluster or self._own is not None):
            watching += wrapped(trace, RANK, [])
        run, ended = once(self._words + watching)
        placement = Placement(self._notes)
        if self._order.on_cluster or self._own is not None:  # Its supervisor may not see them.
            self.peak_bytes = max(self.peak_bytes, placement.peak_bytes)
        if is_first:
            self.placement = placement
            if self._own is not None and not (placement.has_started or placement.notes):
                return once(self._words)  # A container lacks the wrapper.
            if placement.notes and not ended.has_failed:
                placement.require_one_job(self._order.on_cluster)
                self.warnings = placement.verify(
                    allocation, len(self._node), self._order.on_cluster
                )
        return run, ended
