"""A point's id, once the files that its stored rounds really used are taken into account.

Those files are known only after a round, so they cannot be part of the first id. When one has
changed, the point gets a further id: the first with an ending. The old rounds stay, as they do
after any other edit, and count again if the edit is undone.
"""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache

from scalesweep.identity.present import Present
from scalesweep.model.contests import Entry
from scalesweep.model.points import Footprint
from scalesweep.store.cache import Cache
from scalesweep.store.digests import digest
from scalesweep.store.format import DamagedStore, store_name
from scalesweep.store.index import Shelf
from scalesweep.store.rounds import read_round

_SEPARATOR = "_"


@dataclass(frozen=True)
class _Index:
    """Of one folder of stores, so that planning need not open them."""

    footprints: dict[str, Footprint] = field(default_factory=dict)
    """By digest."""
    stores: dict[str, str] = field(default_factory=dict)
    """Those digests, by a store's id, round and stamp."""


class Generations:
    def __init__(self, shelf: Shelf, present: Present) -> None:
        self._shelf, self._present = shelf, present
        self._kept = Cache("footprints", _Index, spare=100)
        self._changes_in = cache(self._survey)

    def current(self, entry: Entry) -> Entry:
        stored = self._changes_in(entry.folder).get(entry.id)
        if not stored:
            return entry
        if valid := [key for key, changes in stored.items() if not changes]:
            return entry if valid[0] == entry.id else _renamed(entry, valid[0], "")
        fewest = min(stored.values(), key=len)
        return _renamed(entry, entry.id + _SEPARATOR + digest(stored)[:6], min(fewest))

    def _survey(self, folder: str) -> dict[str, dict[str, dict[str, object]]]:
        """By first id and then by stored id: what has changed since."""
        before, index = self._kept.get(folder) or _Index(), _Index()
        changes = cache(lambda key: self._present.changes(index.footprints[key]))
        found: dict[str, dict[str, dict[str, object]]] = {}
        for point_id, stamps in self._shelf.points(folder).items():
            changed = found.setdefault(point_id.partition(_SEPARATOR)[0], {})[point_id] = {}
            for round_index, stamp in stamps.items():
                name = f"{point_id} {round_index} {stamp}"
                if key := before.stores.get(name):
                    index.footprints[key] = before.footprints[key]
                else:
                    footprint = self._read(store_name(folder, point_id, round_index))
                    index.footprints[key := digest(footprint)[:12]] = footprint
                index.stores[name] = key
                changed |= changes(key)
        if index.stores != before.stores:
            self._kept.put(folder, index)
            self._kept.save()
        return found

    def _read(self, store: str) -> Footprint:
        with suppress(DamagedStore, FileNotFoundError):  # It is measured again in any case.
            return read_round(self._shelf.results / store).footprint
        return Footprint()


def _renamed(entry: Entry, point_id: str, changed: str) -> Entry:
    return replace(entry, point=replace(entry.point, id=point_id), changed=changed)
