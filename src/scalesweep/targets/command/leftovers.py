"""What builds leave in the user's tree, which a later build must not take for its own."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from scalesweep.identity.traces import FileTrace, is_alike, is_as_it_was
from scalesweep.store.codec import from_json, to_json
from scalesweep.store.digests import digest
from scalesweep.store.format import WORK, write_whole
from scalesweep.worker.tracing.ageing import MADE_EARLIER
from scalesweep.worker.tracing.log import COMPILE, READ, stamp_at

_CONFIGURED = ("CMakeCache.txt", "build.ninja", "config.status")
"""A folder with one of these remembers the compiler and flags that it was first given."""


@dataclass(frozen=True)
class _Written:
    line: str
    """A digest of the line that created it. It is empty for a file that was ever the user's."""
    build: str
    stamp: str
    is_compiled: bool


@dataclass(frozen=True)
class _Ledger:
    paths: dict[str, _Written]


class Leftovers:
    """It deletes only what this very line has compiled or configured, and nobody has changed.

    Anything else that a build creates, such as a download, may be the only copy.
    """

    def __init__(self, ledger: Path, tree: str, line: str, key: str) -> None:
        self._ledger, self._tree, self._line, self._key = ledger, f"{tree}/", digest(line), key
        self._written: dict[str, _Written] = {}
        with suppress(OSError, ValueError):
            self._written = from_json(_Ledger, ledger.read_bytes()).paths

    def clear_away(self, scratch: Path) -> None:
        """Make is told of the rest, which then count as out of date."""
        created = {
            path
            for path, was in self._written.items()
            if was.line == self._line and path.startswith(self._tree)
        }
        for top in (Path(path) for path in created if str(Path(path).parent) not in created):
            below = sorted(top.rglob("*"), reverse=True) if _is_a_folder(top) else []
            if self._may_go(top, [*below, top], created):  # Half a folder would serve nobody.
                for path in [*below, top]:
                    with suppress(OSError):
                        path.rmdir() if _is_a_folder(path) else path.unlink()
        self._written = {path: was for path, was in self._written.items() if os.path.lexists(path)}
        (scratch / MADE_EARLIER).write_bytes(os.fsencode("\0".join(self._as_made())))

    def _as_made(self) -> list[str]:
        """A rule that makes one file may make its neighbours too, such as one that was patched."""
        made = {p: was for p, was in self._written.items() if was.line and Path(p).is_file()}
        changed = {path for path, was in made.items() if not is_as_it_was(path, was.stamp)}
        edited = {self._neighbourhood(path) for path in changed if not made[path].is_compiled}
        return [
            path
            for path, was in made.items()
            if path not in changed and (was.is_compiled or self._neighbourhood(path) not in edited)
        ]

    def _neighbourhood(self, path: str) -> str:
        """The folder of the tree's top level that holds it."""
        top, slash, _ = path.removeprefix(self._tree).partition("/")
        return top if slash else ""

    def _may_go(self, top: Path, paths: list[Path], created: set[str]) -> bool:
        if not created.issuperset(map(str, paths)):
            return False
        files = {str(path): self._written[str(path)] for path in paths if not _is_a_folder(path)}
        if not all(is_as_it_was(path, was.stamp) for path, was in files.items()):
            return False
        is_configured = any(f"{top}/{name}" in files for name in _CONFIGURED)
        return is_configured or all(was.is_compiled for was in files.values())

    def taken_by(self, trace: FileTrace) -> str | None:
        """Code that the line has compiled for another setting, and has now only read."""
        for path in trace.used_for(READ):
            was = self._written.get(path)
            is_anothers = was and was.line == self._line and was.build != self._key
            if was and is_anothers and was.is_compiled and not trace.is_own(path):
                return path
        return None

    def note(self, trace: FileTrace) -> None:
        ours = f"{WORK.absolute()}/builds/"
        for path in trace.written.intersection(trace.paths):
            if os.path.lexists(path) and not path.startswith((ours, "/dev/")):
                seen, was = trace.paths[path], self._written.get(path)
                is_made = not seen.stamp or (was and was.line and is_alike(was.stamp, seen.stamp))
                line = self._line if is_made else ""
                self._written[path] = _Written(
                    line, self._key, stamp_at(path), COMPILE in seen.uses
                )
        write_whole(self._ledger, to_json(_Ledger(self._written)))


def _is_a_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()
