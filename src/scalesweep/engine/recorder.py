"""What a job has stored so far, and which of its points it has given up on."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from scalesweep.engine.guard import Guard
from scalesweep.engine.heats.rival import Rival
from scalesweep.engine.specs import Receipt
from scalesweep.engine.tracer import Usage
from scalesweep.identity.git import checked_out
from scalesweep.interface import Output
from scalesweep.model.contests import Contest, Entry, History, Slot
from scalesweep.model.points import Footprint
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
from scalesweep.store.index import Shelf
from scalesweep.store.rounds import read_round
from scalesweep.strategies.revisions.isolation import from_its_folder, stray, stray_message
from scalesweep.worker.arrays import write_arrays

_MOST_ATTEMPTS = 3


class Ledger:
    def __init__(self, replacing: dict[str, int | None]) -> None:
        self.receipt: Receipt = {}
        self.measured_in: dict[str, Tree] = {}
        self._checked_out = checked_out(Path())
        self._shelf, self._guard = Shelf(RESULTS), Guard()
        self._usage = Usage()
        self._files_used: dict[str, dict[str, str | None]] = {}
        self._rounds: dict[str, Round | None] = {
            store: None for store, time in replacing.items() if modified(RESULTS / store) == time
        }
        self._stamps_at_start: dict[str, object] = {}
        self._attempts: Counter[str] = Counter()

    def history(self, contest: Contest) -> History:
        return {
            entry.id: [
                self._round(store_name(entry.folder, entry.id, index))
                for index in self._shelf.rounds_wanted(entry.folder, entry.id, contest.rules)
            ]
            for entry in contest.entries
            if entry.id not in self.receipt
        }

    def first_round(self, entry: Entry) -> Round | None:
        return self._round(store_name(entry.folder, entry.id, 0))

    def has(self, slot: Slot) -> bool:
        entry = slot.entry
        if slot.round is None:
            return False
        return self._round(store_name(entry.folder, entry.id, slot.round)) is not None

    def _round(self, store: str) -> Round | None:
        if store not in self._rounds:
            self._rounds[store] = None
            with suppress(FileNotFoundError, NotADirectoryError, DamagedStore):
                self._rounds[store] = read_round(RESULTS / store)
        return self._rounds[store]

    def refusal(self, entry: Entry) -> Measurement | None:
        """Why a point may not start. Ask just before it does."""
        if changed := self._guard.changed_file(entry):
            return self._give_up(entry, _edited(changed))
        self._usage.drop_stale_references(entry)
        self._stamps_at_start[entry.id] = self._guard.stamps(entry)
        return None

    def enter(
        self, rival: Rival, found: Measurement, heat: str, met: list[Rival], rules: Rules
    ) -> Measurement | None:
        """Stores a round if it can be trusted. Returns what counts, or None to try again."""
        entry = rival.entry
        if found.status == "skipped":
            return self._give_up(entry, found)
        if changed := self._guard.changed_file(entry):
            return self._give_up(entry, _edited(changed))
        # A file that was edited and put back may have been read in between.
        if self._guard.stamps(entry) != self._stamps_at_start[entry.id]:
            self._attempts[entry.id] += 1
            if self._attempts[entry.id] >= _MOST_ATTEMPTS:
                return self._give_up(entry, _edited("A source file"))
            return None
        footprint = self._usage.footprint(entry, rival.scratch, rival.started_ns)
        if tree := entry.tree:
            if name := stray(footprint, tree, self._usage.present):
                return self._give_up(
                    entry, Measurement(status="error", message=stray_message(name))
                )
            footprint = from_its_folder(footprint, tree, is_built=entry.build is not None)
            self.measured_in[entry.id] = tree
        if changed := self._differs_from_earlier_rounds(entry, footprint):
            return self._give_up(entry, _edited(changed))
        commit, dirty = self._version(entry)
        stored = replace(
            _as_round(found, rival), footprint=footprint, heat=heat, commit=commit, dirty=dirty
        )
        if found.status == "ok":
            meetings = {other.entry.id: rival.series.meeting(other.series) for other in met}
            stored = replace(stored, rivals=meetings)
        if found.status == "ok" and rules.reading:
            kept = [rival, *(other for other in met if other.slot.is_guest)]
            transcripts = {each.entry.id: each.series.transcript() for each in kept}
            stored = replace(stored, transcripts=transcripts, reading=rules.reading.digest)
        self._store(rival, stored)
        return stored

    def _version(self, entry: Entry) -> tuple[str, bool | None]:
        if entry.tree and entry.tree.revision.commit:
            return entry.tree.revision.commit, False
        return self._checked_out

    def _differs_from_earlier_rounds(self, entry: Entry, footprint: Footprint) -> str | None:
        earlier = self._files_used.setdefault(entry.id, {})
        for name, digest in footprint.files.items():
            if digest and earlier.setdefault(name, digest) != digest:
                return name
        return None

    def _give_up(self, entry: Entry, found: Measurement) -> Measurement:
        self.receipt[entry.id] = (found.status, found.message)
        return found

    def _store(self, rival: Rival, found: Round) -> None:
        entry, arrays = rival.entry, rival.scratch / "group"
        store = store_name(entry.folder, entry.id, found.round)
        write_whole(RESULTS / log_name(store), rival.log)
        if found.status == "ok":
            write_arrays(arrays, _raw_samples(rival))
        self._rounds[store] = found
        self._shelf.add(entry.folder, found, arrays)


def _edited(name: str) -> Measurement:
    message = f"{name} changed during the run, so nothing was stored. Run again."
    return Measurement(status="error", message=message)


def _raw_samples(rival: Rival) -> dict[str, Output]:
    counted = rival.series.counted()
    series = {"sample_seconds": counted.finished, "sample_return_seconds": counted.returned}
    return {
        name: Output(np.array(values), ["sample"], units="s", timing=True)
        for name, values in series.items()
    }


def _as_round(found: Measurement, rival: Rival) -> Round:
    entry, slot = rival.entry, rival.slot
    assert slot.round is not None
    return Round(
        **vars(found),
        id=entry.id,
        round=slot.round,
        study=entry.study,
        parameters=entry.point.parameters,
        identity=entry.identity,
        timeout=entry.limits.timeout,
        memory_gb=rival.memory_limit / 1e9,
        default_memory=entry.limits.default_memory,
        started=rival.started,
        wall_seconds=rival.wall_seconds,
    )
