"""The files and libraries as they are now, to hold a stored trace against."""

import os
from functools import cache
from pathlib import Path

from scalesweep.identity.libraries import release_of
from scalesweep.identity.sources import source_digest
from scalesweep.masking.secrets import mask_of
from scalesweep.model.environments import shell_folders
from scalesweep.model.points import TracedDependencies
from scalesweep.model.workspaces import HERE, Workspace
from scalesweep.store.cache import Cache
from scalesweep.store.digests import content_digest
from scalesweep.store.format import stamp

BUILT = "built:"
"""It begins the name of a file that was built from the user's project, wherever that lies."""


class Present:
    def __init__(self, workspace: Workspace = HERE, digests: Cache[str] | None = None) -> None:
        self.workspace, self.environment = workspace, workspace.environment
        self.release_of = cache(lambda name: release_of(name, self.environment))
        self._digests = digests or Cache("digests", str, spare=10_000)
        self._others = {workspace: self}

    def of(self, workspace: Workspace) -> "Present":
        """The same, as another workspace sees it."""
        if workspace not in self._others:
            self._others[workspace] = Present(workspace, self._digests)
        return self._others[workspace]

    def provider_of(self, package: str) -> str:
        """The first folder to have it, of those that the user can put before the installed ones."""
        here, stem = self.workspace.folder or ".", package.replace(".", "/")
        own = {os.path.relpath(at, here): at for at in [here, *self.workspace.import_folders]}
        for name, folder in (own | {at: at for at in shell_folders()}).items():
            if any(Path(here, folder, stem + end).is_file() for end in (".py", "/__init__.py")):
                return name
        return ""

    def digest_of(self, name: str) -> str | None:
        """None if there is no such file. A file is read again only when its stamp has changed."""
        is_built = name.startswith(BUILT) and self.environment.built
        path = Path(self.environment.built, name.removeprefix(BUILT)) if is_built else Path(name)
        try:
            if not path.is_file():
                return None
            key = [str(path.absolute()), stamp(path)]
            if (known := self._digests.get(key)) is None:
                self._digests.put(key, known := source_digest(path))
        except OSError:
            return None
        return known

    def content_digest(self, path: Path) -> str:
        """Of its bytes, even if it is Python. A large program is not read on every run."""
        key = ["bytes", str(path), stamp(path)]
        if (known := self._digests.get(key)) is None:
            self._digests.put(key, known := content_digest(path))
        return known

    def changes(self, traced: TracedDependencies) -> dict[str, object]:
        """What is no longer as it was, by name, each with what it is now."""
        changed: dict[str, object] = {}
        for name, was in traced.files.items():
            now = {self.digest_of(place) for place in _places(name, traced.folder)} - {None}
            if now != {was} - {None}:
                changed[name] = sorted(map(str, now))
        for name, release in traced.libraries.items():
            if self.release_of(name) != release:
                changed[name] = self.release_of(name)
        for package, provider in traced.packages.items():
            if provider not in (place := self.provider_of(package), mask_of(place)):
                changed[f"the import path of {package}"] = place
        return changed

    def save(self) -> None:
        self._digests.save()


def _places(name: str, folder: str) -> set[str]:
    """A file outside the working directory may have stayed where it was, or moved with that."""
    if not name.startswith(("/", "~/")):
        return {name}
    name, folder = map(os.path.expanduser, (name, folder))
    return {name, os.path.normpath(Path.cwd() / os.path.relpath(name, folder))}
