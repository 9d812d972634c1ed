"""What a job's points depend on. A point's first round is traced, and that stands for the rest."""

import os
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from pathlib import Path

from scalesweep.core.contests import Case
from scalesweep.core.points import TracedDependencies
from scalesweep.core.report import Status
from scalesweep.engine.heats.launch import reference_folder
from scalesweep.engine.heats.rival import Rival
from scalesweep.identity.dependencies import Circumstances, dependencies_of
from scalesweep.identity.file_digests import FileDigests
from scalesweep.identity.hardware import GPU, MODEL, PROCESSOR, hardware_fact
from scalesweep.identity.imports import loaded_packages
from scalesweep.identity.places import Places, is_below
from scalesweep.identity.present import Present
from scalesweep.identity.rewritten import Rewritten
from scalesweep.identity.traces import FileTrace, read_trace
from scalesweep.masking.secrets import from_home
from scalesweep.store.codec import from_json, to_json
from scalesweep.store.format import SCRATCH, write_whole

_MOST_NAMED = 200
_ENDINGS = (".npz", ".pickle")
"""Of a study's shared reference, and of what asv's `setup_cache` returns."""


class Tracer:
    def __init__(self, results: Path, digests: FileDigests) -> None:
        self._results, self._digests, self._rewritten = results.absolute(), digests, Rewritten()
        self.known: dict[str, TracedDependencies] = {}
        """By id."""
        self._written_by_code: dict[str, set[str]] = {}
        self._written_in_the_heat: set[str] = set()
        self._cleared: set[Path] = set()

    def _present(self, case: Case) -> Present:
        return Present(case.workspace, self._digests)

    def during_a_heat(self) -> AbstractContextManager[None]:
        self._written_in_the_heat = set()
        return self._rewritten.by_rounds(self._digests)

    def drop_stale_references(self, case: Case) -> None:
        folder = reference_folder(case)
        if folder not in self._cleared:
            self._cleared.add(folder)
            for reference in [path for end in _ENDINGS for path in folder.glob(f"*{end}")]:
                made = _traced_beside(reference)
                if made is None or made.unseen or self._present(case).changes(made, case.shell):
                    reference.unlink(missing_ok=True)
                    reference.with_suffix(".json").unlink(missing_ok=True)

    def note_what_it_wrote(self, rival: Rival) -> FileTrace:
        """So far. Its rivals may read that, and be stored before it."""
        trace, case = read_trace(rival.scratch), rival.case
        outside = {p for p in trace.written if not is_below(p, str(self._results / SCRATCH))}
        self._written_by_code.setdefault(case.identity.code, set()).update(outside)
        self._written_in_the_heat |= outside
        made = [p for p in map(Path, outside) if _is_a_reference(p, case) and p.exists()]
        if made := [path for path in made if not path.with_suffix(".json").exists()]:
            traced = to_json(self._dependencies(rival, trace, self._present(case)))
            for path in made:
                with suppress(OSError):
                    write_whole(path.with_suffix(".json"), traced)
        return trace

    def learn(self, rival: Rival, unseen: str = "") -> TracedDependencies:
        """From a rival that has ended. What the case's id covers is left out. Raises Stray."""
        case, present = rival.case, self._present(rival.case)
        trace = self.note_what_it_wrote(rival) if rival.is_traced else FileTrace()
        trace.unseen = trace.unseen or unseen
        traced = self._dependencies(rival, trace, present)
        packages = loaded_packages(trace, present.places) if trace.has_children else {}
        case.workspace.require_own_copies(packages | trace.packages, traced)
        traced = rival.with_its_build(case.workspace.own(traced, present.digest_of), trace, present)
        uses_a_gpu = case.allocation.gpus or trace.uses_a_gpu
        facts = [PROCESSOR, MODEL, *([GPU] if uses_a_gpu else [])]
        kept = filter(os.path.exists, rival.overwritten)
        self.known[case.id] = traced = replace(
            traced,
            hardware={name: hardware_fact(name) for name in facts},
            covered=covered_by(case),
            overwrites=sorted(map(present.places.name_of, kept)),
        )
        present.save()
        return traced

    def _dependencies(self, rival: Rival, trace: FileTrace, present: Present) -> TracedDependencies:
        case = rival.case
        covered = {os.path.abspath(name) for name in case.sources | case.inputs}  # noqa: PTH100
        if case.workspace.root:  # Its use of any file of the working tree must show.
            covered = set(filter(case.workspace.holds, covered))
        known = Circumstances(
            shell=case.shell,
            results=self._results,
            covered=covered,
            shared=self._written_in_the_heat | self._written_by_code.get(case.identity.code, set()),
            has_its_own_path="PATH" in case.identity.env,
            has_failed=rival.ending is not None and rival.ending.status != Status.OK,
            rewritten=self._rewritten,
        )
        traced = dependencies_of(trace, present, rival.circumstances(known, trace))
        # A round that finds a reference ready depends on all that the round which made it used.
        for path in map(Path, (path for path in trace.paths if path.endswith(_ENDINGS))):
            if _is_a_reference(path, case) and (made_from := _traced_beside(path)):
                traced = traced.with_those_of(made_from)
        return traced

    def changed_file(self, rival: Rival, traced: TracedDependencies) -> tuple[str, str]:
        """Of a round that was not traced: a file that differs now, and one that was written."""
        present, shared = self._present(rival.case), self._written_in_the_heat
        rival.require_its_own_build(traced, present)
        paths = {name: present.places.path_of(name) for name, was in traced.files.items() if was}
        files = {name: traced.files[name] for name, path in paths.items() if path not in shared}
        changed = (name for name, _ in present.changed_files(replace(traced, files=files)))
        written = (name for name in files if _is_written_since(paths[name], rival.started_ns))
        return next(changed, ""), next(written, "")


def covered_by(case: Case) -> dict[str, str]:
    places, files = Places.of(case.workspace), case.sources | case.inputs
    if len(files) > _MOST_NAMED:
        return {}
    paths = {os.path.abspath(name): digest[:8] for name, digest in files.items()}  # noqa: PTH100
    return {from_home(places.name_of(path)): digest for path, digest in paths.items()}


def _is_written_since(path: str, moment_ns: int) -> bool:
    """A new mode or link changes only one of its times, and the other may lie in the future."""
    with suppress(OSError):
        status = Path(path).stat()
        return min(status.st_mtime_ns, status.st_ctime_ns) > moment_ns
    return False


def _is_a_reference(path: Path, case: Case) -> bool:
    return path.suffix in _ENDINGS and path.parent == reference_folder(case)


def _traced_beside(reference: Path) -> TracedDependencies | None:
    with suppress(OSError, ValueError):
        return from_json(TracedDependencies, reference.with_suffix(".json").read_bytes())
    return None
