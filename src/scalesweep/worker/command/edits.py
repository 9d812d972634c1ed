"""Files in a command's line that its first run changes for good, as `sed -i` does."""

import os
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_NOTES = "edited"
_MOST_READ = 16_000_000


class Edits:
    """Make it before the first run."""

    def __init__(self, paths: Iterable[str]) -> None:
        files = (Path(path).absolute() for path in paths if Path(path).is_file())
        self._contents = {os.path.normpath(p): _content(p) for p in files}

    def after_the_first_run(self) -> None:
        now = {path: _content(path) for path in self._contents}
        self._contents = {path: now[path] for path in now if now[path] != self._contents[path]}

    def note_those_that_stayed(self, scratch: Path) -> None:
        """A file that every run changes, such as a log, spares none of them any work."""
        stayed = (path for path, content in self._contents.items() if _content(path) == content)
        (scratch / _NOTES).write_bytes(b"\0".join(map(os.fsencode, stayed)))


def edited_in(scratch: Path) -> list[str]:
    with suppress(FileNotFoundError):
        return list(filter(None, os.fsdecode((scratch / _NOTES).read_bytes()).split("\0")))
    return []


def _content(path: Path | str) -> tuple[int, int] | None:
    with suppress(OSError), Path(path).open("rb") as file:
        return zlib.crc32(file.read(_MOST_READ)), file.seek(0, os.SEEK_END)
    return None
