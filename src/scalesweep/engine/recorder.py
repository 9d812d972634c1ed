"""What a job has stored so far, and which of its points it has given up on."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from scalesweep.engine.guard import Guard
from scalesweep.engine.heats.rival import Rival
from scalesweep.engine.specs import JobStatus
from scalesweep.engine.tracer import Tracer
from scalesweep.identity.git import checked_out
from scalesweep.interface import Output
from scalesweep.model.contests import Case, Contest, History, Request
from scalesweep.model.points import TracedDependencies
from scalesweep.model.revisions import Tree
from scalesweep.model.rounds import Measurement, Round
from scalesweep.model.sweeps import Rules
from scalesweep.store.format import (
    RESULTS,
    DamagedStore,
    log_name,
    modified,
    store_name,
    write_whole,
)
from scalesweep.store.index import StoreIndex
from scalesweep.store.rounds import read_round
from scalesweep.strategies.revisions.isolation import from_its_folder, stray, stray_message
from scalesweep.worker.arrays import write_arrays
from scalesweep.worker.plain_arrays import PlainArray
from scalesweep.worker.report import Status

_MOST_ATTEMPTS = 3


class Recorder:
    def __init__(self, replacing: dict[str, int | None]) -> None:
        self.receipt: JobStatus = {}
        self.measured_in: dict[str, Tree] = {}
        self._checked_out = checked_out(Path())
        self._store_index, self._guard = StoreIndex(RESULTS), Guard()
        self._tracer = Tracer()
        self._files_used: dict[str, dict[str, str | None]] = {}
        self._rounds: dict[str, Round | None] = {
            store: None for store, time in replacing.items() if modified(RESULTS / store) == time
        }
        self._stamps_at_start: dict[str, object] = {}
        self._attempts: Counter[str] = Counter()

    def history(self, contest: Contest) -> History:
        return {
            case.id: [
                self._round(store_name(case.folder, case.id, index))
                for index in self._store_index.rounds_wanted(case.folder, case.id, contest.rules)
            ]
            for case in contest.cases
            if case.id not in self.receipt
        }

    def first_round(self, case: Case) -> Round | None:
        return self._round(store_name(case.folder, case.id, 0))

    def has(self, request: Request) -> bool:
        case = request.case
        if request.round is None:
            return False
        return self._round(store_name(case.folder, case.id, request.round)) is not None

    def _round(self, store: str) -> Round | None:
        if store not in self._rounds:
            self._rounds[store] = None
            with suppress(FileNotFoundError, NotADirectoryError, DamagedStore):
                self._rounds[store] = read_round(RESULTS / store)
        return self._rounds[store]

    def refusal(self, case: Case) -> Measurement | None:
        """Why a point may not start. Ask just before it does."""
        if changed := self._guard.changed_file(case):
            return self._give_up(case, _edited(changed))
        self._tracer.drop_stale_references(case)
        self._stamps_at_start[case.id] = self._guard.stamps(case)
        return None

    def enter(
        self, rival: Rival, found: Measurement, heat: str, met: list[Rival], rules: Rules
    ) -> Measurement | None:
        """Stores a round if it can be trusted. Returns what counts, or None to try again."""
        case = rival.case
        if found.status == Status.SKIPPED:
            return self._give_up(case, found)
        if changed := self._guard.changed_file(case):
            return self._give_up(case, _edited(changed))
        # A file that was edited and put back may have been read in between.
        if self._guard.stamps(case) != self._stamps_at_start[case.id]:
            self._attempts[case.id] += 1
            if self._attempts[case.id] >= _MOST_ATTEMPTS:
                return self._give_up(case, _edited("A source file"))
            return None
        traced = self._tracer.traced(case, rival.scratch, rival.started_ns)
        if tree := case.tree:
            if name := stray(traced, tree, self._tracer.present):
                return self._give_up(
                    case, Measurement(status=Status.ERROR, message=stray_message(name))
                )
            traced = from_its_folder(traced, tree, is_built=bool(case.task.build_key))
            self.measured_in[case.id] = tree
        if changed := self._differs_from_earlier_rounds(case, traced):
            return self._give_up(case, _edited(changed))
        commit, dirty = self._version(case)
        stored = replace(
            _as_round(found, rival), traced=traced, heat=heat, commit=commit, dirty=dirty
        )
        if found.status == Status.OK:
            paired_ratios = {
                other.case.id: rival.series.paired_ratio(other.series) for other in met
            }
            stored = replace(stored, rivals=paired_ratios)
        if found.status == Status.OK and rules.reading:
            kept = [rival, *(other for other in met if other.request.is_reference)]
            transcripts = {each.case.id: each.series.transcript() for each in kept}
            stored = replace(stored, transcripts=transcripts, reading=rules.reading.digest)
        self._store(rival, stored)
        return stored

    def _version(self, case: Case) -> tuple[str, bool | None]:
        if case.tree and case.tree.revision.commit:
            return case.tree.revision.commit, False
        return self._checked_out

    def _differs_from_earlier_rounds(self, case: Case, traced: TracedDependencies) -> str | None:
        earlier = self._files_used.setdefault(case.id, {})
        for name, digest in traced.files.items():
            if digest and earlier.setdefault(name, digest) != digest:
                return name
        return None

    def _give_up(self, case: Case, found: Measurement) -> Measurement:
        self.receipt[case.id] = (found.status, found.message)
        return found

    def _store(self, rival: Rival, found: Round) -> None:
        case, arrays = rival.case, rival.scratch / "group"
        store = store_name(case.folder, case.id, found.round)
        write_whole(RESULTS / log_name(store), rival.log)
        if found.status == Status.OK:
            write_arrays(arrays, _raw_samples(rival))
        self._rounds[store] = found
        self._store_index.add(case.folder, found, arrays)


def _edited(name: str) -> Measurement:
    message = f"{name} changed during the run, so nothing was stored. Run again."
    return Measurement(status=Status.ERROR, message=message)


def _raw_samples(rival: Rival) -> dict[str, Output]:
    counted = rival.series.counted()
    series = {"sample_seconds": counted.finished, "sample_return_seconds": counted.returned}
    return {
        name: Output(PlainArray.of(values), ["sample"], units="s", timing=True)
        for name, values in series.items()
    }


def _as_round(found: Measurement, rival: Rival) -> Round:
    case, request = rival.case, rival.request
    assert request.round is not None
    return Round(
        **vars(found),
        id=case.id,
        round=request.round,
        study=case.study,
        parameters=case.point.parameters,
        identity=case.identity,
        timeout=case.limits.timeout,
        memory_gb=rival.memory_limit / 1e9,
        default_memory=case.limits.default_memory,
        started=rival.started,
        wall_seconds=rival.wall_seconds,
    )
