"""From a trace to what a round or a build depends on: all that it used, less what it made."""

import os
import re
import shutil
import sys
import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from scalesweep.identity import listings, variables
from scalesweep.identity.imports import ANY_MODULE, loaded_packages, names_imported_in
from scalesweep.identity.libraries import PLUMBING, installation, owners_of, records_of
from scalesweep.identity.places import INSTALLED, Area, is_below, is_the_systems, site_of
from scalesweep.identity.present import Present
from scalesweep.identity.rewritten import Rewritten
from scalesweep.identity.sources import COMPILED_SOURCE, COMPILER, PACKAGE, RECIPE, is_recipe
from scalesweep.identity.traces import FileTrace, Sighting, is_as_it_was
from scalesweep.model.points import Listing, TracedDependencies
from scalesweep.store.format import is_in_our_part
from scalesweep.worker.importing import NEVER_THE_USERS
from scalesweep.worker.tracing import log
from scalesweep.worker.tracing.ageing import is_built
from scalesweep.worker.tracing.searches import is_the_standard_archive

CHANGED_MEANWHILE = "changed while in use"
"""In place of a digest. It matches no file, so the next run measures the point again."""
_READING = {log.READ, log.RUN, log.SCRIPT, log.EITHER}
_SETTINGS = ("/etc/", "/dev/")
_AT_ANY_START = re.compile(
    r"/(pyvenv\.cfg|pybuilddir\.txt|[\w.]+\._pth|Modules/Setup\.local)$|^/usr/(lib|share)/locale/"
    r"|^/(usr/)?lib.*/(glibc-hwcaps|tls|x86_64|haswell|avx512_1|aarch64|atomics|gconv)(/|$)"
)
_LARGEST_CODE = 1_000_000
_OTHER_CODE = re.compile(r"\.(jl|r|pl|rb|js|lua|java)$", re.IGNORECASE)
_IN_ANY_PYTHON = ("_distutils_hack", "_virtualenv.py", "scalesweep")


@dataclass(frozen=True, kw_only=True)
class Circumstances:
    """What is known of a traced process beyond its log."""

    shell: variables.Shell
    """Without the variables that the sweep sets."""
    results: Path | None = None
    covered: Collection[str] = ()
    """The files and folders that count in another way."""
    shared: Collection[str] = ()
    """The files that its rivals write. A cache that they share is no input."""
    lines: Collection[str] = ()
    """Of the shell. A worker that runs the timed code itself has none."""
    named: Collection[str] = ()
    """Further variables that count."""
    is_a_build: bool = False
    has_its_own_path: bool = False
    has_failed: bool = False
    rewritten: Rewritten | None = None


def dependencies_of(trace: FileTrace, present: Present, known: Circumstances) -> TracedDependencies:
    return _Sorter(trace, present, known).dependencies()


def variables_read_by(files: Collection[str], with_scripts: bool) -> set[str]:
    """As far as the text of these files shows."""
    names: set[str] = set()
    for file in filter(_may_be_code, files):
        is_a_script = is_recipe(file) and not file.endswith(".py")
        if is_a_script or Path(file).suffix:
            text = Path(file).read_text(errors="replace")
            names |= variables.read_by(text, is_a_script and with_scripts)
    return names


def _may_be_code(file: str) -> bool:
    has_no_ending = "." not in file.rpartition("/")[2]
    if not (has_no_ending or _is_source(file) or _OTHER_CODE.search(file)):
        return False
    is_readable = Path(file).is_file() and os.access(file, os.R_OK)
    if has_no_ending and not (RECIPE.search(file) or os.access(file, os.X_OK)):
        return False
    return is_readable and Path(file).stat().st_size < _LARGEST_CODE


def _is_source(path: str) -> bool:
    return bool(COMPILED_SOURCE.search(path) or RECIPE.search(path.rpartition("/")[2]))


@dataclass
class _Sorter:
    trace: FileTrace
    present: Present
    known: Circumstances
    found: TracedDependencies = field(default_factory=TracedDependencies)
    read: list[str] = field(default_factory=list)
    """The user's own files among those that it has read."""

    def __post_init__(self) -> None:
        self._places, environment = self.present.places, self.present.environment
        self._installed = installation(environment)
        self._plumbing = PLUMBING if environment.is_ours else ()
        own_path = "" if self.known.has_its_own_path else self.present.search_path
        self._path_folders = {at.rstrip("/") for at in own_path.split(":") if at[:1] == "/"}
        self._has_children = bool(self.known.lines) or self.trace.has_children
        self._covered_folders = tuple(f"{at}/" for at in self.known.covered if Path(at).is_dir())
        self._terminals_folders = {os.environ.get("PWD"), os.environ.get("OLDPWD")}
        self._temporary = ("/tmp", "/dev/shm", tempfile.gettempdir())
        self._packages_seen: set[tuple[str, str]] = set()
        self._folders_in_use = {self._places.here}
        """Their being there goes without saying."""

    def dependencies(self) -> TracedDependencies:
        found = self.found
        sightings = {p: s for p, s in self._sightings() if not self._is_only_looked_for(p, s)}
        for path, seen in sightings.items():
            if seen.stamp:
                self._note_folders_above(path)
        for path in [self._places.here, *self.trace.written]:
            self._note_folders_above(path)
        for path, seen in sightings.items():
            self._sort(path, seen)
        packages = loaded_packages(self.trace, self._places)
        modules = {*packages, *self.trace.packages, *self.trace.missing_modules}
        if self._has_children:
            modules |= names_imported_in(path for path in self.read if path.endswith(".py"))
        found.modules[:] = sorted({part for name in modules for part in name.split(".")})
        found.modules[:] = [name for name in found.modules if not _is_internal(name)]
        self._sort_listings(sightings)
        self._sort_variables()
        provided = {*self.trace.packages, *(packages if self._has_children else ())}
        found.packages.update({n: self.present.provider_of(n) for n in provided - NEVER_THE_USERS})
        has_outside = any(name.startswith("/") for name in found.names)
        return replace(
            found.in_order(),
            folder=self._places.here if has_outside else "",
            unseen=self.trace.unseen,
            revision=self.present.workspace.revision if self.trace.unseen else "",
        )

    def _sightings(self) -> Iterator[tuple[str, Sighting]]:
        """Of what it has not made itself. A link of its own stands for what that leads to."""
        typed, here = os.environ.get("PWD", "/"), self._places.here
        typed = typed if typed != here and os.path.realpath(typed) == here else ""
        for path, seen in self.trace.paths.items():
            if not (self._is_own(path) or self._area_of(path) is Area.IGNORED):
                if self.trace.written.isdisjoint(seen.targets):
                    yield (
                        here + path[len(typed) :] if typed and is_below(path, typed) else path,
                        seen,
                    )
                continue
            self._note_if_rewritten(path, seen)
            for target, stamp in seen.targets.items() if not path.startswith(_SETTINGS) else ():
                if not self._is_own(target) and self._area_of(target) is not Area.IGNORED:
                    yield target, Sighting(seen.first_use, stamp, seen.uses - {log.REPLACE})

    def _is_own(self, path: str) -> bool:
        return self.trace.is_own(path) or path in self.known.shared

    def _area_of(self, path: str) -> Area:
        return self._places.area_of(path.rpartition("/")[0] or "/")

    def _note_if_rewritten(self, path: str, seen: Sighting) -> None:
        """It looked before it wrote, so what it found there may have mattered."""
        is_an_input = log.READ in seen.uses and seen.first_use in (log.READ, log.TEST)
        is_an_input &= bool(seen.stamp) or not self.known.is_a_build
        if not (is_an_input and self.known.rewritten and self._area_of(path) is Area.USERS):
            return
        if "/.cache/" not in path and Path(path).is_file() and not is_built(path):
            origin = self.known.rewritten.claim(path, self.present.digests)
            self.found.rewritten[self._places.name_of(path)] = origin

    def _note_folders_above(self, path: str) -> None:
        while (path := path.rpartition("/")[0]) and path not in self._folders_in_use:
            self._folders_in_use.add(path)

    def _is_covered(self, path: str) -> bool:
        return path in self.known.covered or path.startswith(self._covered_folders)

    def _sort(self, path: str, seen: Sighting) -> None:
        area, (folder, _, base) = self._area_of(path), path.rpartition("/")
        is_read = bool(seen.stamp) and not seen.uses.isdisjoint(_READING)
        if area is Area.STANDARD:
            return
        is_sought = not seen.stamp and seen.uses <= {log.TEST, log.RUN}
        if folder in self._path_folders and (log.RUN in seen.uses or is_sought):
            self._note_program(path, base)
            if is_sought and not is_below(path, self._places.root):
                return
        if area is Area.PACKAGES and (not is_read or self._is_installed(path)):
            return
        if is_read and area is Area.USERS:
            self.read.append(path)
        if self._is_covered(path):
            return
        if is_read:
            self._note_file(path, seen)
        if area is Area.KERNELS or (is_read and not seen.targets) or self._is_ours(path):
            return
        if not seen.stamp:
            self._note_absent(path, area)
        elif area is Area.USERS and (folder or not is_the_systems(f"{path}/")):
            self._note_tested(path, seen, is_read)

    def _is_only_looked_for(self, path: str, seen: Sighting) -> bool:
        """By a shell, Python or the loader as it starts, or by a worker that asks after CUDA."""
        if seen.uses == {log.TEST} and path in self._terminals_folders:
            return True
        if self._is_fleeting(path, seen):
            return True  # A launcher that is out of sight speaks to its ranks through such files.
        if "/libcuda.so" in path:
            return not self.trace.uses_a_gpu
        return is_the_standard_archive(path) or bool(_AT_ANY_START.search(path))

    def _is_temporary(self, path: str) -> bool:
        is_outside = not is_below(path, self._places.root)
        return is_outside and any(is_below(path, top) for top in self._temporary)

    def _is_fleeting(self, path: str, seen: Sighting) -> bool:
        if not seen.stamp:
            return False
        is_new = int(seen.stamp.split()[2]) >= self.trace.started_ns
        return (is_new or self._is_temporary(path)) and not os.path.lexists(path)

    def _is_ours(self, path: str) -> bool:
        """A program that walks the whole project comes across what a run and git keep there."""
        if (results := self.known.results) and is_below(path, str(results)):
            return path == str(results) or is_in_our_part(Path(path), results)
        return "/.git/" in f"{path}/" or self._places.area_of(path) is Area.IGNORED

    def _note_program(self, path: str, name: str) -> None:
        """A worker's own Python is not looked for, nor is a program that the PATH hides."""
        is_the_worker = path == self.present.environment.python and not self.known.lines
        if not is_the_worker and shutil.which(name, path=self.present.search_path) in (None, path):
            self.found.programs[name] = self.present.place_of(name)

    def _is_installed(self, path: str) -> bool:
        """If so, its distributions count in its place."""
        site, top = site_of(path)
        if any(name in top for name in _IN_ANY_PYTHON):
            return True
        if top.endswith(".pth"):  # Only one that names a folder decides what is imported.
            return not Path(path).is_file() or Path(path).read_bytes().startswith(b"import")
        if (site, top) in self._packages_seen:
            return True
        if (owners := owners_of(Path(path), self._installed, self._plumbing)) is not None:
            self.found.libraries.update({name: self.present.release_of(name) for name in owners})
        elif (records := records_of(site, top)) or top.endswith("-info"):
            for record in map(self._places.name_of, records):
                self.found.files[record] = self.present.digest_of(record)
        else:
            return False
        self._packages_seen.add((site, top))
        return True

    def _note_file(self, path: str, seen: Sighting) -> None:
        name, area = self._places.name_of(path), self._area_of(path)
        is_a_module = area is Area.USERS and (log.SCRIPT in seen.uses or path.endswith(".so"))
        if is_a_module and (owners := owners_of(Path(path), self._installed, ())):
            self.found.libraries.update({each: self.present.release_of(each) for each in owners})
            return
        digest = self.present.digest_of(name, log.SCRIPT in seen.uses)
        has_changed = not is_as_it_was(path, seen.stamp) and not Path(path).is_fifo()
        self.found.files[name] = CHANGED_MEANWHILE if has_changed else digest

    def _note_absent(self, path: str, area: Area) -> None:
        name = self._name_of_a_probe(path)
        if area is Area.SYSTEM:
            if not name.startswith("/"):  # The loader tries many places in an environment.
                return
            while not Path(name).parent.exists():
                name = str(Path(name).parent)
        if not os.path.exists(path) or area is Area.USERS:
            self.found.files[name] = None

    def _note_tested(self, path: str, seen: Sighting, is_read: bool) -> None:
        """A program may have followed a link itself, and then named only what lies behind it."""
        is_a_link = bool(seen.targets) and Path(path).is_symlink()
        is_unused = not is_read and path not in self._folders_in_use
        places = list(_links_above(path)) if seen.targets and not is_read else []
        if is_unused and not is_a_link and _is_source(path) and Path(path).is_file():
            self._note_file(path, seen)  # Make only tests a source, and goes by its time.
        elif is_a_link or (
            is_unused and seen.uses.isdisjoint(log.LISTING) and not Path(path).is_socket()
        ):
            places += [path] if log.TEST in seen.uses or not is_read else []
        for place in places:
            if not is_below(self._places.here, os.path.realpath(place)):
                name = self._name_of_a_probe(place)
                self.found.tested[name] = str(self.present.state_of(name))

    def _name_of_a_probe(self, path: str) -> str:
        """Many programs look in each folder above their own, whose names are not to be stored."""
        folder, here = path.rpartition("/")[0], self._places.here
        is_above = folder not in ("", os.environ.get("HOME")) and is_below(here, folder)
        is_above = is_above and not is_below(path, self._places.root)
        name = self._places.name_of(path)
        return os.path.relpath(path, here) if is_above and name.startswith("/") else name

    def _sort_listings(self, sightings: dict[str, Sighting]) -> None:
        data, modules, outputs = (defaultdict[str, list[str]](list) for _ in range(3))
        for path in self.read:
            folder, _, name = path.rpartition("/")
            (modules if log.SCRIPT in sightings[path].uses else data)[folder].append(name)
        for path in filter(os.path.lexists, {*self.trace.written, *self.known.shared}):
            folder, _, name = path.rpartition("/")
            outputs[folder].append(name)
        for path, seen in sightings.items():
            if not seen.stamp or seen.uses.isdisjoint(log.LISTING):
                continue
            if self._is_for_temporary_files(path) and not (data[path] or modules[path]):
                continue
            area, name = self._places.area_of(path), self._name_of_a_probe(path)
            if area is Area.PACKAGES and not site_of(path)[1]:
                is_ours = path in map(os.path.abspath, self.present.environment.folders)
                name, rule = INSTALLED if is_ours else name, Listing(only=[listings.IMPORTED])
            elif (
                (area is not Area.USERS and not (area is Area.SYSTEM and log.LIST in seen.uses))
                or self._is_covered(path)
                or self._is_ours(path)
                or path == str(PACKAGE.parent)
            ):
                continue
            else:
                rule = self._rule(path, seen, data[path], bool(modules[path]))
                own = listings.like_its_outputs(outputs[path], data[path] + modules[path])
                rule = replace(rule, without=rule.without + own)
            digest = self.present.listed(name, rule, self.found.modules)
            if self._has_grown(path, seen, rule):
                digest = CHANGED_MEANWHILE
            self.found.listings[name] = replace(rule, digest=str(digest))

    def _is_for_temporary_files(self, folder: str) -> bool:
        """MPI lists the folders of its sessions to tidy them, and any program may add there."""
        if not self._is_temporary(folder):
            return False
        return folder in self._temporary or any(
            is_below(path, folder) for path in self.trace.written
        )

    def _rule(self, path: str, seen: Sighting, data: list[str], has_modules: bool) -> Listing:
        if log.LIST in seen.uses:
            results = self.known.results
            ours = [results.name] if results and str(results.parent) == path else []
            return Listing(without=[*listings.beside_the_point(data, has_modules), *ours])
        only = []
        if log.IMPORT_LIST in seen.uses:
            # One that has failed for want of a module must run again once that is there.
            is_open = ANY_MODULE in self.found.modules or (
                self.known.has_failed and self._has_children
            )
            only += [listings.IMPORTED, *[listings.MODULES] * is_open]
        if log.MAKE_LIST in seen.uses:
            only += [listings.SOURCES, *listings.like(f for f in data if not f.endswith(".py"))]
        return Listing(only=only)

    def _has_grown(self, path: str, seen: Sighting, rule: Listing) -> bool:
        """Whether a name that counts has come into the folder since it was listed."""
        if is_as_it_was(path, seen.stamp):
            return False
        names = listings.names_that_count(
            self.present.names_in(path) or (), rule, self.found.modules
        )
        stamps = (
            log.stamp_at(f"{path}/{n}") for n in names if f"{path}/{n}" not in self.trace.paths
        )
        return any(stamp and int(stamp.split()[2]) > self.trace.started_ns for stamp in stamps)

    def _sort_variables(self) -> None:
        known, names = self.known, set(self.known.named)
        kinds = variables.kinds_for(self.found.modules)
        if self._has_children:
            kinds.append(variables.PROGRAMS)
            # What a build compiles reads its variables only when it runs.
            code = [p for p in self.read if not (known.is_a_build and COMPILED_SOURCE.search(p))]
            names |= variables.named_in_lines(known.lines) | variables_read_by(code, True)
        else:  # Compiled code reads variables unseen, but its source may be among the files.
            names |= variables_read_by([p for p in self.read if not p.endswith(".py")], False)
        programs = (Path(program).name for program in self.trace.programs)
        if known.is_a_build or any(COMPILER.fullmatch(name) or name == "make" for name in programs):
            kinds.append(variables.COMPILERS)
        names |= variables.without_the_terminals(self.trace.variables)
        names |= variables.steering(known.shell, kinds)
        self.found.variables.update({name: known.shell.get(name) for name in names})
        self.found.steered[:] = kinds


def _is_internal(module: str) -> bool:
    return module.startswith("_") and module in sys.stdlib_module_names


def _links_above(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        if Path(path).is_symlink():
            yield path
