"""The stores of a results folder: which exist, and adding to them."""

import os
import re
import sys
import time
from contextlib import suppress
from pathlib import Path

from scalesweep.core.rounds import Round
from scalesweep.core.sweeps import Rules
from scalesweep.store.format import (
    DAMAGED,
    PRUNED,
    STORE_SUFFIX,
    DamagedStore,
    log_name,
    stamp,
    store_name,
)
from scalesweep.store.profiles import profile_path
from scalesweep.store.rounds import pack, read_round
from scalesweep.store.written import remove_empty_folders

_STORE_NAME = re.compile(rf"(\w+)\.r(0|[1-9][0-9]*){re.escape(STORE_SUFFIX)}")


class StoreIndex:
    """Each folder is listed once, when it is first asked about."""

    def __init__(self, results: Path) -> None:
        self.results = results
        self._folders: dict[str, dict[str, dict[int, list[int]]]] = {}

    def points(self, folder: str) -> dict[str, dict[int, list[int]]]:
        """The stamps of the folder's stores, by id and round."""
        if folder not in self._folders:
            self._folders[folder] = _list(self.results / folder)
        return self._folders[folder]

    def stamps(self, folder: str, point_id: str) -> dict[int, list[int]]:
        return self.points(folder).get(point_id, {})

    def rounds_wanted(self, folder: str, point_id: str, rules: Rules) -> range:
        """The rounds that count for a point, whether they are stored yet or not."""
        if rules.rounds != "auto" and not rules.screened:
            return range(rules.rounds)
        stored = max(self.stamps(folder, point_id), default=0) + 1
        if rules.rounds == "auto":
            return range(max(rules.least_rounds, stored))
        return range(min(stored, 1 + rules.rounds))

    def is_whole(self, folder: str, point_id: str, index: int) -> bool:
        with suppress(FileNotFoundError, NotADirectoryError, DamagedStore):
            read_round(self.results / store_name(folder, point_id, index), verify=True)
            return True
        return False

    def pruned(self, folder: str) -> dict[str, dict[int, list[int]]]:
        return self.points(f"{PRUNED}/{folder}")

    def take_back(self, folder: str, point_id: str) -> None:
        """Its pruned rounds, if it has any."""
        for index in self.pruned(folder).pop(point_id, ()):
            store = store_name(folder, point_id, index)
            with suppress(OSError):  # Another job has taken it, or the folder is read-only.
                if not (self.results / store).exists():
                    move_store(store, self.results / PRUNED, self.results)
            with suppress(OSError):
                found = stamp(self.results / store)
                self.points(folder).setdefault(point_id, {})[index] = found

    def add(self, folder: str, found: Round, arrays: Path) -> None:
        destination = self.results / store_name(folder, found.id, found.round)
        try:
            with suppress(FileNotFoundError):
                read_round(destination, verify=True)
        except DamagedStore:
            aside = self.results / DAMAGED / f"{destination.name}.{time.time_ns()}"
            aside.parent.mkdir(exist_ok=True)
            destination.rename(aside)
            print(f"{destination} was damaged. It is now {aside}.", file=sys.stderr)
        pack(arrays, found, destination)
        stamps = self.stamps(folder, found.id) | {found.round: stamp(destination)}
        self._folders[folder][found.id] = stamps


def move_store(store: str, source: Path, target: Path) -> None:
    for file in _with_its_files(store):
        if (source / file).exists():
            (target / file).parent.mkdir(parents=True, exist_ok=True)
            (source / file).replace(target / file)


def delete_store(store: str, results: Path) -> None:
    for file in _with_its_files(store):
        if (results / file).exists():
            (results / file).unlink()
            remove_empty_folders(results / file, up_to=results.parent)


def _with_its_files(store: str) -> list[str | Path]:
    """Its log, its point's profile, and last the store, so that a kill strands neither."""
    folder, _, name = store.rpartition("/")
    return [log_name(store), profile_path(Path(), folder, name.partition(".")[0]), store]


def _list(folder: Path) -> dict[str, dict[int, list[int]]]:
    found: dict[str, dict[int, list[int]]] = {}
    with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as files:
        for file in sorted(files, key=lambda file: file.name):
            if name := _STORE_NAME.fullmatch(file.name):
                found.setdefault(name[1], {})[int(name[2])] = stamp(file)
    return found
