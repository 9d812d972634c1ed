"""The traces of a job's rounds, and of the references that they share."""

import os
from contextlib import suppress
from pathlib import Path

from scalesweep.engine.heats.launch import reference_folder
from scalesweep.identity.present import Present
from scalesweep.identity.traces import FileTrace, read_trace, traced_of
from scalesweep.model.contests import Case
from scalesweep.model.points import TracedDependencies
from scalesweep.store.codec import from_json, to_json
from scalesweep.store.format import SCRATCH, write_whole

_ENDINGS = (".npz", ".pickle")
"""Of a study's shared reference, and of what asv's `setup_cache` returns."""


class Tracer:
    def __init__(self, results: Path) -> None:
        self._present_in = Present().of
        self._scratch = f"{(results / SCRATCH).absolute()}/"
        self._written: set[str] = set()
        """By any round so far. A file that points share as a cache is no input."""
        self._cleared: set[Path] = set()

    def drop_stale_references(self, case: Case) -> None:
        folder = reference_folder(case)
        if folder not in self._cleared:
            self._cleared.add(folder)
            for reference in [path for end in _ENDINGS for path in folder.glob(f"*{end}")]:
                made_from = _traced_beside(reference)
                if made_from is None or self._present_in(case.workspace).changes(made_from):
                    reference.unlink(missing_ok=True)
                    reference.with_suffix(".json").unlink(missing_ok=True)

    def traced(self, case: Case, scratch: Path, started_ns: int) -> TracedDependencies:
        """What the case's id covers already is left out. Raises Stray."""
        trace, present = read_trace(scratch, started_ns), self._present_in(case.workspace)
        self._written |= trace.written
        if trace.started_a_child:
            trace = trace.having_read(case.workspace.files_for_children())
        covered = {os.path.abspath(name) for name in case.sources | case.inputs}  # noqa: PTH100
        covered = set(filter(case.workspace.holds, covered))  # Its use of any other must show.
        in_scratch = {path for path in trace.read if path.startswith(self._scratch)}
        own = traced_of(trace, present, covered | self._written | in_scratch)
        present.save()
        case.workspace.require_own_copies(trace.packages, own)
        own = _with_references(own, trace, reference_folder(case))
        return case.workspace.own(own, present, bool(case.task.build_key))


def _with_references(own: TracedDependencies, trace: FileTrace, folder: Path) -> TracedDependencies:
    """A round that finds a reference ready depends on all that the round which made it used."""
    for path in map(Path, trace.written):
        if _is_a_reference(path, folder) and path.exists():
            with suppress(OSError):
                write_whole(path.with_suffix(".json"), to_json(own))
    for path in map(Path, trace.read):
        if _is_a_reference(path, folder) and (made_from := _traced_beside(path)):
            own = TracedDependencies(
                files=made_from.files | own.files,
                libraries=made_from.libraries | own.libraries,
                folder=own.folder or made_from.folder,
                packages=made_from.packages | own.packages,
            )
    return own


def _is_a_reference(path: Path, folder: Path) -> bool:
    return path.parent == folder and path.suffix in _ENDINGS


def _traced_beside(reference: Path) -> TracedDependencies | None:
    with suppress(OSError, ValueError):
        return from_json(TracedDependencies, reference.with_suffix(".json").read_bytes())
    return None
