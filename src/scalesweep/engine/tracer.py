"""The footprints of a job's rounds, and of the references that they share."""

import os
from contextlib import suppress
from pathlib import Path

from scalesweep.engine.heats.launch import reference_folder
from scalesweep.identity.present import Present
from scalesweep.identity.traces import Sightings, footprint_of, read_sightings
from scalesweep.model.contests import Entry
from scalesweep.model.points import Footprint
from scalesweep.store.codec import from_json, to_json
from scalesweep.store.format import write_whole


class Usage:
    def __init__(self) -> None:
        self.present = Present()
        self._written: set[str] = set()
        """By any round so far. A file that points share as a cache is no input."""
        self._cleared: set[Path] = set()

    def drop_stale_references(self, entry: Entry) -> None:
        folder = reference_folder(entry)
        if folder not in self._cleared:
            self._cleared.add(folder)
            for reference in folder.glob("*.npz"):
                made_from = _footprint_beside(reference)
                if made_from is None or self.present.changes(made_from):
                    reference.unlink(missing_ok=True)
                    reference.with_suffix(".json").unlink(missing_ok=True)

    def footprint(self, entry: Entry, scratch: Path, started_ns: int) -> Footprint:
        """What the entry's id covers already is left out."""
        sightings = read_sightings(scratch, started_ns)
        self._written |= sightings.written
        covered = {os.path.abspath(name) for name in entry.sources | entry.inputs}  # noqa: PTH100
        if entry.tree:  # Its use of the working tree must show.
            covered = {name for name in covered if Path(name).is_relative_to(entry.tree.root)}
        own = footprint_of(sightings, self.present, covered | self._written)
        self.present.save()
        return _with_references(own, sightings, reference_folder(entry))


def _with_references(own: Footprint, sightings: Sightings, folder: Path) -> Footprint:
    """A round that finds a reference ready depends on all that the round which made it used."""
    for path in map(Path, sightings.written):
        if path.parent == folder and path.exists():
            with suppress(OSError):
                write_whole(path.with_suffix(".json"), to_json(own))
    for path in map(Path, sightings.read):
        if path.parent == folder and (made_from := _footprint_beside(path)):
            own = Footprint(
                files=made_from.files | own.files,
                libraries=made_from.libraries | own.libraries,
                folder=own.folder or made_from.folder,
            )
    return own


def _footprint_beside(reference: Path) -> Footprint | None:
    with suppress(OSError, ValueError):
        return from_json(Footprint, reference.with_suffix(".json").read_bytes())
    return None
