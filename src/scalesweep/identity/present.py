"""The files and libraries as they are now, to hold a stored traced against."""

import os
from functools import cache
from pathlib import Path

from scalesweep.identity.libraries import release_of
from scalesweep.identity.sources import source_digest
from scalesweep.model.points import TracedDependencies
from scalesweep.store.cache import Cache
from scalesweep.store.digests import content_digest
from scalesweep.store.format import stamp


class Present:
    def __init__(self) -> None:
        self.release_of = cache(release_of)
        self._digests = Cache("digests", str, spare=10_000)

    def digest_of(self, name: str) -> str | None:
        """None if there is no such file. A file is read again only when its stamp has changed."""
        path = Path(name)
        try:
            if not path.is_file():
                return None
            key = [name, stamp(path)]
            if (known := self._digests.get(key)) is None:
                self._digests.put(key, known := _digest(path))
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
        return changed

    def save(self) -> None:
        self._digests.save()


def _digest(path: Path) -> str:
    try:
        return source_digest(path)
    except (SyntaxError, ValueError):
        return content_digest(path)


def _places(name: str, folder: str) -> set[str]:
    """A file outside the working directory may have stayed where it was, or moved with that."""
    if not Path(name).is_absolute():
        return {name}
    return {name, os.path.normpath(Path.cwd() / os.path.relpath(name, folder))}
