"""Which files scalesweep has written, so that it replaces and deletes no others.

A store, log, profile or checkpoint has a hash in its name, and is ours by that. Any other file is
ours while it has the content that the folder's record gives it. A page carries its own digest,
since it may lie in any folder.
"""

import json
import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from scalesweep.core.wording import listing
from scalesweep.store.digests import bytes_digest, content_digest
from scalesweep.store.format import (
    RECORD,
    SWEEPS,
    StoreError,
    dataset_files,
    dataset_name,
    encoded,
    sweep_of,
    write_whole,
)
from scalesweep.store.takeover import is_an_earlier_page, written_by_earlier_releases

ANOTHER_FOLDER = "choose another folder, as with `results: results/scaling` in the config"
SNAKEMAKES_TIME = ".snakemake_timestamp"
"""While a folder has this file, Snakemake takes its time for the folder's."""
_MOST_LINES = 20_000
_SEAL = b"<!-- scalesweep wrote this page: "


class Written:
    """Our files in one folder, by their paths from it."""

    def __init__(self, folder: Path, remedy: str = ANOTHER_FOLDER) -> None:
        self.folder, self._remedy = folder, remedy
        self._digests = self._read()

    def holds(self, name: str) -> bool:
        """Whether the file is there, with content of ours."""
        path = self.folder / name
        if name not in self._digests or path.is_symlink() or not path.is_file():
            return False
        return content_digest(path) in self._digests[name]

    def below(self, folder: str) -> list[str]:
        inside = (name for name in self._digests if name.startswith(f"{folder}/"))
        return [name for name in inside if ".." not in Path(name).parts and self.holds(name)]

    def in_the_way(self, names: Iterable[str], folders: Iterable[str] = ()) -> list[Path]:
        """What is someone else's and has one of these names, or stands where a folder must."""
        names = list(names)
        if taken := [n for n in names if os.path.lexists(self.folder / n) and not self.holds(n)]:
            self._digests = self._read()  # Another process of ours may have just written them.
        found = [self.folder / name for name in taken if not self.holds(name)]
        needed = {*(os.path.dirname(name) for name in names), *folders}  # noqa: PTH120
        return sorted({*found, *files_in_place_of(self.folder / name for name in needed)})

    def require_room(self, names: Iterable[str]) -> None:
        refuse_to_replace(self.in_the_way(names), self._remedy)

    def write(self, files: Mapping[str, str | bytes]) -> None:
        """Writes all or none. The record comes first, so that a kill disowns no file."""
        self.require_room(files)
        contents = {name: encoded(content) for name, content in files.items()}
        self._note({name: bytes_digest(content) for name, content in contents.items()})
        for name, content in contents.items():
            write_whole(self.folder / name, content)

    def remove(self, names: Iterable[str]) -> None:
        """Deletes those that are ours, with the folders that this leaves empty."""
        for name in list(filter(self.holds, names)):
            (self.folder / name).unlink(missing_ok=True)
            remove_empty_folders(self.folder / name, up_to=self.folder / Path(name).parts[0])

    def remove_dataset(self, dataset: str) -> None:
        """One that somebody has added to is theirs, as a whole."""
        parts = dataset_files(self.folder, dataset)
        if parts and not self.in_the_way(parts):
            (self.folder / dataset / SNAKEMAKES_TIME).unlink(missing_ok=True)
            self.remove(parts)

    def _read(self) -> dict[str, set[str]]:
        try:
            lines = (self.folder / RECORD).read_bytes().splitlines()
        except (FileNotFoundError, NotADirectoryError):
            earlier = written_by_earlier_releases(self.folder)
            return {name: {content_digest(self.folder / name)} for name in earlier}
        digests: dict[str, set[str]] = {}
        for line in lines:
            with suppress(ValueError, TypeError):  # A kill or a full disk has cut it short.
                name, digest = json.loads(line)
                digests.setdefault(name, set()).add(digest)
        return digests

    def _note(self, digests: Mapping[str, str]) -> None:
        """Appending needs no lock, and `scalesweep report` may write beside a run."""
        record = self.folder / RECORD
        if not record.exists() or sum(map(len, self._digests.values())) > _MOST_LINES:
            present = {n: content_digest(self.folder / n) for n in self._digests if self.holds(n)}
            write_whole(record, _lines(present))
            self._digests = {name: {digest} for name, digest in present.items()}
        new = {n: digest for n, digest in digests.items() if digest not in self._digests.get(n, ())}
        with record.open("ab", buffering=0) as file:
            file.write(_lines(new))
        for name, digest in new.items():
            self._digests.setdefault(name, set()).add(digest)


def removed_sweeps(results: Path, current: Collection[str]) -> list[str]:
    """Those that are not among the current ones, and still have a dataset of ours."""
    others = (
        name for name in map(sweep_of, results.glob(f"{SWEEPS}/*.zarr")) if name not in current
    )
    return sorted(name for name in others if Written(results).below(dataset_name(name)))


def _lines(digests: Mapping[str, str]) -> bytes:
    return "".join(f"\n{json.dumps(entry)}" for entry in digests.items()).encode()


def files_in_place_of(needed: Iterable[Path]) -> set[Path]:
    """The files that stand in the place of these folders, or of those above them."""
    places = {place for folder in needed for place in (folder, *folder.parents)}
    return {place for place in places if os.path.lexists(place) and not place.is_dir()}


def remove_empty_folders(deleted: Path, up_to: Path) -> None:
    """Those that held the deleted file, below `up_to`."""
    with suppress(OSError):
        for folder in deleted.parents:
            if up_to not in folder.parents:
                break
            folder.rmdir()


def refuse_to_replace(paths: Collection[Path], remedy: str) -> None:
    if paths:
        are, them = ("are", "them") if len(paths) > 1 else ("is", "it")
        raise StoreError(
            f"{listing(map(str, paths), 8)} {are} in the way, and scalesweep replaces only its "
            f"own, unedited files. Move {them}, or {remedy}."
        )


def write_page(path: Path, page: str) -> None:
    write_whole(path, _sealed(encoded(page)))


def _sealed(page: bytes) -> bytes:
    return page + _SEAL + f"{bytes_digest(page)} -->\n".encode()


def foreign_page(path: Path) -> list[Path]:
    """The path, if writing a page there would replace something of someone else's."""
    if not os.path.lexists(path):
        return []
    if path.is_symlink() or not path.is_file():
        return [path]
    content = path.read_bytes()
    page, seal, _ = content.rpartition(_SEAL)
    is_ours = content == _sealed(page) if seal else is_an_earlier_page(content)
    return [] if is_ours else [path]
