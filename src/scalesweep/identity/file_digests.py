"""Digests of files, each of which is read again only when its stamp has changed."""

import json
import os
import stat
import time
from contextlib import suppress
from itertools import islice
from pathlib import Path

from scalesweep.identity.sources import source_digest
from scalesweep.store.digests import content_digest, digest
from scalesweep.store.format import WORK, write_whole
from scalesweep.worker.tracing.log import stamp_of

_NO_INPUTS = {"__pycache__", ".git", ".snakemake", WORK.name}
_SPARE = 300_000
"""So many are kept beyond those that a run asks for."""
_SETTLED_NS = 20_000_000
"""A file that is younger could be written again within the same tick of its clock."""


class FileDigests:
    """A folder of inputs may hold 100,000 files, for which `Cache` would be too slow."""

    def __init__(self) -> None:
        self._file = WORK.absolute() / "files.json"
        self._stored: dict[str, str] | None = None
        self._used: dict[str, str] = {}
        self._has_news = False

    def of(self, path: str, as_code: bool = False) -> str | None:
        """None if nothing is there. What is no plain file has only its kind."""
        try:
            status = os.stat(path)
        except (OSError, ValueError):
            return None
        if not stat.S_ISREG(status.st_mode):
            return stat.filemode(status.st_mode)[0]
        # By the file and not its name, so that moving a folder does not read it all again.
        key, stamp = f"{status.st_ino} {status.st_size} {as_code:d}", stamp_of(status)
        then, _, found = (self._used.get(key) or self._earlier().get(key, "")).rpartition(":")
        if then != stamp:
            try:
                found = (source_digest if as_code else content_digest)(Path(path))
            except OSError:
                return f"unreadable {status.st_size} {status.st_mtime_ns}"
            if abs(time.time_ns() - status.st_ctime_ns) < _SETTLED_NS:
                stamp = ""
            self._has_news = True
        self._used[key] = f"{stamp}:{found}"
        return found + "+x" if status.st_mode & stat.S_IXUSR else found

    def of_input(self, path: Path) -> str:
        """Of a file, or of all that lies in a folder. Raises OSError if it is missing."""
        if not path.is_dir():
            path.stat()
            return str(self.of(str(path))).removesuffix("+x")
        return digest(self.below(str(path)))

    def below(self, top: str) -> dict[str, str]:
        """By path from `top`. Links are followed, and a folder that is met again only named."""
        found, visited = dict[str, str](), dict[str, str]()
        for folder, folders, files in os.walk(top, followlinks=True):
            inside = f"{folder[len(top) :]}/".lstrip("/")
            if (first := visited.setdefault(os.path.realpath(folder), inside)) != inside:
                found[inside], folders[:] = first, []
                continue
            folders[:] = sorted(set(folders) - _NO_INPUTS)
            found |= {inside + name: str(self.of(f"{folder}/{name}")) for name in files}
        return found

    def _earlier(self) -> dict[str, str]:
        if self._stored is None:
            self._stored = {}
            with suppress(OSError, ValueError, TypeError):
                self._stored = dict(json.loads(self._file.read_bytes()))
        return self._stored

    def save(self) -> None:
        """Another process may have added some meanwhile."""
        if self._has_news:
            self._stored, self._has_news = None, False
            spare = (item for item in self._earlier().items() if item[0] not in self._used)
            with suppress(OSError):  # Planning also works in a read-only folder.
                write_whole(self._file, json.dumps(self._used | dict(islice(spare, _SPARE))))
