"""Sorting the paths that a process used into files, tests, programs and installed packages."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from scalesweep.core.points import TracedDependencies
from scalesweep.identity.dependencies.usage import CHANGED_MEANWHILE, Usage
from scalesweep.identity.libraries import PLUMBING, installation, owners_of, records_of
from scalesweep.identity.places import Area, is_below, is_the_systems, site_of
from scalesweep.identity.sources import is_source
from scalesweep.identity.traces import Sighting, is_as_it_was
from scalesweep.worker.tracing import log

_IN_ANY_PYTHON = ("_distutils_hack", "_virtualenv.py", "scalesweep")


class PathSorter:
    def __init__(self, usage: Usage) -> None:
        self._usage, self._present, self._places = usage, usage.present, usage.places
        self._found = TracedDependencies()
        self._installed = installation(environment := usage.present.environment)
        self._plumbing = PLUMBING if environment.is_ours else ()
        search_path = "" if usage.known.has_its_own_path else usage.present.search_path
        self._path_folders = {at.rstrip("/") for at in search_path.split(":") if at[:1] == "/"}
        self._packages_seen: set[tuple[str, str]] = set()
        self._folders_in_use: set[str] = set()
        """Their being there goes without saying."""
        found = (path for path, seen in usage.paths.items() if seen.stamp)
        for path in [f"{usage.places.here}/", *found, *usage.trace.written]:
            while (path := path.rpartition("/")[0]) and path not in self._folders_in_use:
                self._folders_in_use.add(path)

    def sorted(self) -> TracedDependencies:
        for path, seen in self._usage.paths.items():
            area = self._places.area_around(path)
            if area is Area.STANDARD or self._is_only_sought_on_the_path(path, seen):
                continue
            if area is Area.PACKAGES and (not seen.is_read or self._counts_as_a_package(path)):
                continue
            if not self._usage.is_covered(path):
                self._sort(path, seen, area)
        return self._found

    def _sort(self, path: str, seen: Sighting, area: Area) -> None:
        if seen.is_read:
            self._note_file(path, seen)
        is_settled = area is Area.KERNELS or (seen.is_read and not seen.targets)
        if is_settled or self._usage.is_bookkeeping(path):
            return
        if not seen.stamp:
            self._note_absent(path, area)
        elif area is Area.USERS and not is_the_systems(f"{path}/"):
            self._note_tested(path, seen)

    def _is_only_sought_on_the_path(self, path: str, seen: Sighting) -> bool:
        """It notes which program the PATH gives, so that the rest of that may change."""
        folder, _, name = path.rpartition("/")
        is_sought = not seen.stamp and seen.uses <= {log.TEST, log.RUN}
        if folder not in self._path_folders or not (is_sought or log.RUN in seen.uses):
            return False
        is_the_worker = path == self._present.environment.python and not self._usage.known.lines
        if not is_the_worker and shutil.which(name, path=self._present.search_path) in (None, path):
            self._found.programs[name] = self._present.place_of(name)
        return is_sought and not is_below(path, self._places.root)

    def _counts_as_a_package(self, path: str) -> bool:
        """If so, it notes the distributions behind the file."""
        site, top = site_of(path)
        if (site, top) in self._packages_seen or any(name in top for name in _IN_ANY_PYTHON):
            return True
        if top.endswith(".pth"):  # Only one that names a folder decides what is imported.
            return not Path(path).is_file() or Path(path).read_bytes().startswith(b"import")
        if (owners := owners_of(Path(path), self._installed, self._plumbing)) is not None:
            self._note_libraries(owners)
        elif (records := records_of(site, top)) or top.endswith("-info"):  # Another Python's.
            for record in map(self._places.name_of, records):
                self._found.files[record] = self._present.digest_of(record)
        else:
            return False
        self._packages_seen.add((site, top))
        return True

    def _note_libraries(self, names: list[str]) -> None:
        self._found.libraries.update({name: self._present.release_of(name) for name in names})

    def _note_file(self, path: str, seen: Sighting) -> None:
        name, is_code = self._places.name_of(path), log.SCRIPT in seen.uses
        is_a_module = (is_code or path.endswith(".so")) and self._places.area_around(
            path
        ) is Area.USERS
        if is_a_module and (owners := owners_of(Path(path), self._installed, ())):
            self._note_libraries(owners)
        elif is_as_it_was(path, seen.stamp) or Path(path).is_fifo():
            self._found.files[name] = self._present.digest_of(name, is_code)
        else:
            self._found.files[name] = CHANGED_MEANWHILE

    def _note_absent(self, path: str, area: Area) -> None:
        """A compiler tries each header in many of the system's folders that do not exist."""
        name = self._usage.name_of_a_probe(path)
        if area is Area.USERS:
            self._found.files[name] = None
        elif name.startswith("/") and not os.path.exists(path):
            while not Path(name).parent.exists():
                name = str(Path(name).parent)
            self._found.files[name] = None

    def _note_tested(self, path: str, seen: Sighting) -> None:
        """A program may have followed a link itself, and then named only what lies behind it."""
        places = list(_links_above(path)) if seen.targets and not seen.is_read else []
        if seen.targets and Path(path).is_symlink():
            places += [path] if log.TEST in seen.uses or not seen.is_read else []
        elif not (seen.is_read or seen.is_listed or path in self._folders_in_use):
            if is_source(path) and Path(path).is_file():
                self._note_file(path, seen)  # Make only tests a source, and goes by its time.
            elif not Path(path).is_socket():
                places.append(path)
        for place in places:
            if not is_below(self._places.here, os.path.realpath(place)):
                name = self._usage.name_of_a_probe(place)
                self._found.tested[name] = str(self._present.state_of(name))


def _links_above(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        if Path(path).is_symlink():
            yield path
