"""The files, libraries, variables and hardware as they are now, to hold a stored trace against."""

import os
import shutil
import stat
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from scalesweep.core.environments import shell_folders
from scalesweep.core.points import Listing, TracedDependencies
from scalesweep.core.workspaces import HERE, Workspace
from scalesweep.identity.file_digests import FileDigests
from scalesweep.identity.hardware import hardware_fact
from scalesweep.identity.libraries import release_of
from scalesweep.identity.listings import digest_of_names
from scalesweep.identity.places import INSTALLED, Places, is_the_systems
from scalesweep.identity.rewritten import Rewritten
from scalesweep.identity.variables import Shell, steering
from scalesweep.masking.secrets import mask_of
from scalesweep.store.digests import digest

AS_CODE = "code "
"""It begins the digest of a file that Python ran, for which comments do not count."""
FOLDER = "folder"
_LOCAL = ("/", "/usr", "/tmp", "/dev/shm")


class Changed(str):
    """The name of something that has changed, in words, with what kind of thing it is."""

    path: str | None = None
    """Set for a file or a folder."""
    is_a_program: bool = False

    @classmethod
    def of(cls, words: str, path: str | None = None, is_a_program: bool = False) -> "Changed":
        changed = cls(words)
        changed.path, changed.is_a_program = path, is_a_program
        return changed


Changes = dict[str, object]
"""By name, what each has become. A plain name is a path's, a library's or a variable's."""


class Present:
    """It looks at each thing once, so it serves one moment."""

    def __init__(self, workspace: Workspace = HERE, digests: FileDigests | None = None) -> None:
        self.workspace, self.environment = workspace, workspace.environment
        self.places, self.digests = Places.of(workspace), digests or FileDigests()
        self.release_of = cache(lambda name: release_of(name, self.environment))
        self.provider_of, self.place_of = cache(self._provider_of), cache(self._place_of)
        self.digest_of, self.state_of = cache(self._digest_of), cache(self._state_of)
        self.names_in, self._rewritten = cache(self._names_in), cache(Rewritten)
        self._listed: dict[str, str | None] = {}
        self._others = {workspace: self}

    def of(self, workspace: Workspace) -> "Present":
        """The same, as another workspace sees it."""
        if workspace not in self._others:
            self._others[workspace] = Present(workspace, self.digests)
        return self._others[workspace]

    def _provider_of(self, package: str) -> str:
        """The first folder to have it, of those that the user can put before the installed ones."""
        here, stem = self.places.here, package.replace(".", "/")
        own = {os.path.relpath(at, here): at for at in [here, *self.workspace.import_folders]}
        shells = shell_folders() if self.environment.is_ours else []
        for name, folder in (own | {at: at for at in shells}).items():
            if any(Path(here, folder, stem + end).is_file() for end in (".py", "/__init__.py")):
                return name
        return ""

    @property
    def search_path(self) -> str:
        return self.environment.variables({"PATH": os.environ.get("PATH", "")})["PATH"]

    def _place_of(self, program: str) -> str | None:
        """Stands for the folder in which the PATH has it."""
        found = shutil.which(program, path=self.search_path)
        return found and digest(self.places.name_of(os.path.realpath(Path(found).parent)))[:12]

    def _digest_of(self, name: str, as_code: bool = False) -> str | None:
        """None if nothing is there."""
        found = self.digests.of(self.places.path_of(name), as_code)
        return found and (AS_CODE + found if as_code else found)

    def _state_of(self, name: str) -> str | None:
        """What a test of the path shows."""
        path, link = self.places.path_of(name), ""
        with suppress(OSError):
            link = f"link {digest(self.places.name_of(os.readlink(path)))[:8]} to "
        with suppress(OSError):
            status = os.stat(path)
            return link + (FOLDER if stat.S_ISDIR(status.st_mode) else f"{status.st_size} bytes")
        return link or None

    def _names_in(self, name: str) -> list[str] | None:
        if name == INSTALLED:
            sites = [at for at in self.environment.folders if at.endswith("-packages")]
            return list({each for site in sites for each in self._names_in(site) or ()})
        with suppress(OSError):
            return os.listdir(self.places.path_of(name))
        return None

    def listed(self, name: str, rule: Listing, modules: list[str]) -> str | None:
        if (key := repr([name, rule.only, rule.without, modules])) not in self._listed:
            names = self.names_in(name)
            self._listed[key] = None if names is None else digest_of_names(names, rule, modules)
        return self._listed[key]

    def changes(self, traced: TracedDependencies, shell: Shell) -> Changes:
        """Apart from the hardware and the build."""
        changed = dict(self.changed_files(traced))
        for name, state in traced.tested.items():
            changed |= self._compared(name, state, traced, self.state_of)
        for name, rule in traced.listings.items():
            now = self._compared(name, rule.digest, traced, self._lister(rule, traced.modules))
            words = f"the list of files in {name}/"
            folder = (
                "the set of installed packages" if name == INSTALLED else Changed.of(words, name)
            )
            changed |= {folder: now[name]} if now else {}
        for name, origin in traced.rewritten.items():
            if self._rewritten().origin_of(self.places.path_of(name), self.digests) not in (
                None,
                origin,
            ):
                changed[name] = self.digest_of(name)
        facts: list[tuple[str, Mapping[str, str | None], Callable[[str], str | None]]] = [
            ("{}", traced.libraries, self.release_of),
            ("${}", dict.fromkeys(steering(shell, traced.steered)) | traced.variables, shell.get),
        ]
        for words, stored, now_of in facts:
            changed |= {words.format(n): now_of(n) for n, was in stored.items() if now_of(n) != was}
        for name, was in traced.programs.items():
            if (folder_now := self.place_of(name)) != was:
                changed[Changed.of(f"{name} on the PATH", is_a_program=True)] = folder_now
        for package, provider in traced.packages.items():
            if provider not in (place := self.provider_of(package), place and mask_of(place)):
                changed[f"the import path of {package}"] = place
        if traced.unseen and traced.revision != self.workspace.revision:
            changed["the revision"] = self.workspace.revision
        return changed

    def changed_files(self, traced: TracedDependencies) -> Iterator[tuple[str, object]]:
        for name, was in traced.files.items():
            as_code = was is not None and was.startswith(AS_CODE)
            if name[0] in "/~" or self.digest_of(name, as_code) != was:
                now_of = self._as_code if as_code else self.digest_of
                yield from self._compared(name, was, traced, now_of).items()

    def _as_code(self, name: str) -> str | None:
        return self.digest_of(name, True)

    def _lister(self, rule: Listing, modules: list[str]) -> Callable[[str], str | None]:
        return lambda name: self.listed(name, rule, modules)

    def _compared(
        self,
        name: str,
        was: str | None,
        traced: TracedDependencies,
        now_of: Callable[[str], str | None],
    ) -> Changes:
        """A path outside the working directory may have stayed where it was, or moved with that."""
        places = [name]
        if name.startswith(("/", "~/")) and traced.folder and not is_the_systems(name):
            places.append(_moved(name, traced.folder, self.places.here))
        now = set(map(now_of, places)) - {None}
        return {} if now == {was} - {None} else {name: sorted(map(str, now))}

    def save(self) -> None:
        self.digests.save()


def other_hardware(traced: TracedDependencies) -> Changes:
    now = {name: hardware_fact(name) for name in traced.hardware}
    return {name: fact for name, fact in now.items() if fact != traced.hardware[name]}


def seen_from_a_login_node(changes: Changes, measured_ns: int) -> Changes:
    """Less what differs only because each node has a disk of its own.

    Such a path counts once this node's copy has changed since the round, as in an upgrade of all.
    """

    def is_the_nodes_own(name: str) -> bool:
        if isinstance(name, Changed) and name.is_a_program:
            return changes[name] is None
        path = Path(name.path or name if isinstance(name, Changed) else name)
        nearest = next(filter(os.path.exists, [path, *path.parents])).stat()
        if not path.is_absolute() or nearest.st_dev == Path().stat().st_dev:
            return False
        is_local = nearest.st_dev in {Path(at).stat().st_dev for at in _LOCAL if Path(at).exists()}
        return is_local and not (path.exists() and nearest.st_ctime_ns > measured_ns)

    return {name: now for name, now in changes.items() if not is_the_nodes_own(name)}


@cache
def _moved(name: str, folder: str, here: str) -> str:
    name, folder = map(os.path.expanduser, (name, folder))
    return os.path.normpath(f"{here}/{os.path.relpath(name, folder)}")
