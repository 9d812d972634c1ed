"""Where a run's ranks ran, and whether they joined one job, from the notes of rank.py."""

import ast
import os
import shutil
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from scalesweep.core.allocation import Allocation
from scalesweep.core.report import Rank
from scalesweep.core.wording import counted, listing
from scalesweep.worker.command.mpi import MPICH, OPEN_MPI, SLURM_PLUGINS
from scalesweep.worker.command.shell import Failed

_NAMES = {OPEN_MPI: "Open MPI", MPICH: "MPICH or Intel MPI"}
UNVERIFIED, CROWDED, UNDECLARED = "ranks not verified", "ranks share CPUs", "ranks not declared"


@dataclass(frozen=True, kw_only=True)
class Note:
    number: int | None
    size: int | None
    """Both as the launcher told them."""
    host: str
    node: str
    cpus: list[int]
    gpus: str
    peak_bytes: int
    used_pmi: bool
    processes: list[list[str]]
    """For each that had loaded MPI, the names of its telling libraries and variables."""


def wrapper(notes: Path, cpus: Sequence[int], threads: int, watches: bool) -> list[str]:
    """Goes between the launcher and the program. Without `cpus`, it binds nothing."""
    shares = [",".join(map(str, cpus[at : at + threads])) for at in range(0, len(cpus), threads)]
    shutil.rmtree(notes, ignore_errors=True)
    notes.mkdir()
    script, mode = os.fspath(Path(__file__).with_name("rank.py")), "watch" if watches else "run"
    return [sys.executable, "-IS", script, str(notes), "/".join(shares), mode]


class Placement:
    """Of one run. A line may use the launcher several times, and then a rank has several notes."""

    def __init__(self, folder: Path) -> None:
        self.notes: list[Note] = []
        self.has_started = (folder / ".started").exists()
        for path in sorted(folder.glob("[!.]*"), key=lambda path: path.stat().st_mtime_ns):
            with suppress(SyntaxError):  # Another node's write has not arrived yet.
                self.notes.append(Note(**ast.literal_eval(path.read_text())))
        by_number = {note.number: note for note in self.notes if note.number is not None}
        is_numbered = len(by_number) > 1 or all(note.size for note in self.notes)
        self._last = [by_number[n] for n in sorted(by_number)] if is_numbered else self.notes

    @property
    def ranks(self) -> list[Rank]:
        return [Rank(node=self._node(note), cpus=note.cpus, gpus=note.gpus) for note in self._last]

    @property
    def nodes(self) -> Counter[str]:
        return Counter(map(self._node, self._last))

    @property
    def peak_bytes(self) -> int:
        """The sum of the ranks' peaks on the fullest node."""
        peaks = Counter[str]()
        for note in self._last:
            peaks[self._node(note)] += note.peak_bytes
        return max(peaks.values(), default=0)

    def _node(self, note: Note) -> str:
        """A launcher may hand the first node's variables to the ranks on all others."""
        is_inherited = any(o.node == note.node and o.host != note.host for o in self._last)
        return note.host if is_inherited or not note.node else note.node

    def require_one_job(self, by_srun: bool) -> None:
        for note in self.notes if self.notes[1:] else ():
            if (library := _library(note)) and _has_joined(note) is False:
                raise Failed(
                    "Its ranks never joined one job, so each would solve the whole problem alone. "
                    f"The launcher does not speak to its {_NAMES[library]}. "
                    + _how_to_join(library, by_srun)
                )

    def verify(self, asked: Allocation, node_cpus: int, on_cluster: bool) -> dict[str, str]:
        """The point's warnings. Raises Failed where its numbers would be wrong."""
        started = max([len(self._last), *(note.size or 0 for note in self.notes)])
        if asked.ranks == 1 and started > 1:
            words = f"Its launcher started {started} ranks, but it counts as one. Give `ranks`."
            return {UNDECLARED: words}
        if started == 1 < asked.ranks and all(note.number is None for note in self.notes):
            return {UNVERIFIED: "Its launcher started one process, and told it no rank."}
        if started != asked.ranks:
            raise Failed(
                f"Its launcher started {counted(started, 'rank')}, and not {asked.ranks}. Give the "
                "count as `{ranks}` in `launcher`."
            )
        if len(self._last) < started:
            words = f"Only {len(self._last)} of its {started} ranks could be seen."
            return {UNVERIFIED: words}
        if on_cluster:
            self._require_its_nodes(asked, node_cpus)
        return dict(self._doubts(asked))

    def _require_its_nodes(self, asked: Allocation, node_cpus: int) -> None:
        most = max(self.nodes.values())
        is_overfull = most > asked.ranks_per_node and most * asked.threads > node_cpus
        if len(self.nodes) != asked.nodes or is_overfull:
            found = listing(f"{count} on {node}" for node, count in self.nodes.items())
            raise Failed(
                f"Its ranks ran on the wrong nodes: {found}, and not {asked.ranks_per_node} on "
                f"each of {counted(asked.nodes, 'node')}. Remove `launcher` to use srun, or pass "
                "it `{ranks_per_node}`: as -ppn for MPICH, or as -npernode for Open MPI."
            )

    def _doubts(self, asked: Allocation) -> Iterator[tuple[str, str]]:
        for node, count in self.nodes.items():
            cpus = {cpu for rank in self.ranks if rank.node == node for cpu in rank.cpus}
            if len(cpus) < count * asked.threads:
                words = (
                    f"Its launcher bound {counted(count, 'rank')} of "
                    f"{counted(asked.threads, 'thread')} to only {counted(len(cpus), 'CPU')}. "
                    "Change its binding, or remove `launcher`."
                )
                yield CROWDED, words
        if asked.ranks > 1 and sum(bool(_has_joined(note)) for note in self.notes) < asked.ranks:
            words = (
                "Its ranks were not seen to join one MPI job. If they should, let the program "
                "print their number, and check it with `require`."
            )
            yield UNVERIFIED, words


def _has(names: list[str], *starts: str) -> bool:
    return any(name.startswith(starts) for name in names)


def _family(names: list[str]) -> str | None:
    """Intel MPI and MVAPICH descend from MPICH. Cray's has other names, and its own launcher."""
    if _has(names, "libopen-pal"):
        return OPEN_MPI
    return MPICH if _has(names, "libmpich.", "libmpi.so.12") else None


def _library(note: Note) -> str | None:
    return next(filter(None, map(_family, note.processes)), None)


def _has_joined(note: Note) -> bool | None:
    """None where that cannot be seen."""
    found = set(map(_could_join, filter(_family, note.processes)))
    if note.used_pmi or True in found:
        return True
    return False if found == {False} else None


def _could_join(names: list[str]) -> bool | None:
    """Of a process that has left the launcher's PMI socket unused."""
    is_open_mpi = _family(names) == OPEN_MPI
    if _has(names, "libopen-pal.so.40") and "PRTE_LAUNCHED" in names:  # Version 4 under 5's.
        return None if "SLURM_STEP_ID" in names else False
    if "PMIX_RANK" in names and (is_open_mpi or _has(names, "libpmix")):
        return True
    if is_open_mpi and "OMPI_COMM_WORLD_RANK" in names:
        return True
    # These reach the launcher in ways that leave no trace here.
    return None if _has(names, "PMI_PORT", "I_MPI_PMI_LIBRARY", "libpmi.so") else False


def _how_to_join(library: str, by_srun: bool) -> str:
    if not by_srun:
        return "Set `launcher: /path/mpiexec -n {ranks}`, with that MPI's own mpiexec."
    words = f"Set `env: {{SLURM_MPI_TYPE: {SLURM_PLUGINS[library]}}}`, or set `launcher` to "
    words += "the mpiexec of that MPI."
    return words + (" Intel MPI also needs I_MPI_PMI_LIBRARY." if library == MPICH else "")
