"""The launcher of a command's ranks, over the runs of one round."""

from collections.abc import Callable, Sequence
from pathlib import Path

from scalesweep.worker.command import mpi
from scalesweep.worker.command.placement import Placement, wrapper
from scalesweep.worker.command.program import Ran
from scalesweep.worker.command.shell import Ended
from scalesweep.worker.placeholders import Values, words_of
from scalesweep.worker.protocol import Order
from scalesweep.worker.report import Cpu


class Launcher:
    """The first run is watched. In the later ones, a user's own launcher runs just as written."""

    def __init__(self, order: Order, own: str | None, node: list[Cpu], notes: Path) -> None:
        self._order, self._own, self._node, self._notes = order, own, node, notes
        self._words: list[str] = []
        self._cpus: Sequence[int] = ()
        self.placement: Placement | None = None
        self.warnings: dict[str, str] = {}
        self.peak_bytes = 0

    def environment(self, variables: dict[str, str]) -> dict[str, str]:
        """Defaults, which the user's variables override."""
        cores = len({(cpu.socket, cpu.core) for cpu in self._node})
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

    def run(self, once: Callable[[list[str]], tuple[Ran, Ended]]) -> tuple[Ran, Ended]:
        """`once` takes the words for `{launch}`. Raises Failed if the ranks are not as asked."""
        is_first, allocation = self.placement is None, self._order.allocation
        if self._own is not None and not is_first:
            return once(self._words)
        run, ended = once(
            self._words + wrapper(self._notes, self._cpus, allocation.threads, is_first)
        )
        placement = Placement(self._notes)
        self.peak_bytes = max(self.peak_bytes, placement.peak_bytes)
        if is_first:
            self.placement = placement
            if not placement.notes:
                # A container lacks the wrapper, and options after {launch} go to it by mistake.
                return (run, ended) if self._own is None else once(self._words)
            placement.require_one_job(self._order.on_cluster)
            if not ended.code:
                self.warnings = placement.verify(
                    allocation, len(self._node), self._order.on_cluster
                )
        return run, ended
