"""A point's id, once the files that its stored rounds really used are taken into account.

Those files are known only after a round, so they cannot be part of the first id. When one has
changed, the point gets a further id: the first with an ending. The old rounds stay, as they do
after any other edit, and count again if the edit is undone.
"""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache

from scalesweep.identity.present import Present
from scalesweep.model.contests import Case
from scalesweep.model.points import TracedDependencies
from scalesweep.store.cache import Cache
from scalesweep.store.digests import digest
from scalesweep.store.format import PRUNED, DamagedStore, store_name
from scalesweep.store.index import StoreIndex
from scalesweep.store.masked import with_real_names
from scalesweep.store.rounds import read_round

_SEPARATOR = "_"
_Traces = dict[str, TracedDependencies]
"""By digest."""


@dataclass(frozen=True)
class _Index:
    """Of one folder of stores, so that planning need not open them."""

    traces: _Traces = field(default_factory=dict)
    stores: dict[str, str] = field(default_factory=dict)
    """Those digests, by a store's id, round and stamp."""


class Generations:
    def __init__(self, store_index: StoreIndex, present: Present) -> None:
        self._store_index, self._present = store_index, present
        self._kept = Cache("traces", _Index, spare=100)
        self._traces_in = cache(self._survey)
        self._changes: dict[str, dict[str, object]] = {}

    def current(self, case: Case) -> Case:
        """Pruned rounds count like any other, and those under the id that it gets come back."""
        traces = self._traces_in(case.folder).get(case.id, {})
        stored = {key: self._changed(of_its_rounds, case) for key, of_its_rounds in traces.items()}
        if not stored:
            return case
        if valid := [key for key, changes in stored.items() if not changes]:
            self._store_index.take_back(case.folder, valid[0])
            return case if valid[0] == case.id else _renamed(case, valid[0], "")
        fewest = min(stored.values(), key=len)
        return _renamed(case, case.id + _SEPARATOR + digest(stored)[:6], min(fewest))

    def _changed(self, traces: _Traces, case: Case) -> dict[str, object]:
        for key in traces.keys() - self._changes.keys():
            self._changes[key] = self._present.changes(
                with_real_names(traces[key], case.identity.env)
            )
        return {name: now for key in traces for name, now in self._changes[key].items()}

    def _survey(self, folder: str) -> dict[str, dict[str, _Traces]]:
        """By first id and then by stored id."""
        before, index = self._kept.get(folder) or _Index(), _Index()
        found: dict[str, dict[str, _Traces]] = {}
        places = (folder, f"{PRUNED}/{folder}")
        stored = [
            (*each, place) for place in places for each in self._store_index.points(place).items()
        ]
        for point_id, stamps, place in sorted(stored, key=lambda each: each[0]):
            traces = found.setdefault(point_id.partition(_SEPARATOR)[0], {}).setdefault(
                point_id, {}
            )
            for round_index, stamp in stamps.items():
                name = f"{point_id} {round_index} {stamp}"
                if key := before.stores.get(name):
                    index.traces[key] = before.traces[key]
                else:
                    traced = self._read(store_name(place, point_id, round_index))
                    index.traces[key := digest(traced)[:12]] = traced
                index.stores[name] = key
                traces[key] = index.traces[key]
        if index.stores != before.stores:
            self._kept.put(folder, index)
            self._kept.save()
        return found

    def _read(self, store: str) -> TracedDependencies:
        with suppress(DamagedStore, FileNotFoundError):  # It is measured again in any case.
            return read_round(self._store_index.results / store).traced
        return TracedDependencies()


def _renamed(case: Case, point_id: str, changed: str) -> Case:
    return replace(case, point=replace(case.point, id=point_id), changed=changed)
