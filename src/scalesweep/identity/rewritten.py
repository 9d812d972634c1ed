"""Inputs that rounds write as well as read, such as a deck that `sed -i` fills in.

What rounds make of such a file is no change, and any other edit is. So the file goes by its
origin: the digest that it had when somebody else last wrote it.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from scalesweep.identity.file_digests import FileDigests
from scalesweep.identity.sources import plain_path
from scalesweep.store.format import WORK, write_whole


class Rewritten:
    def __init__(self) -> None:
        self._file = WORK.absolute() / "rewritten.json"
        self._origins: dict[str, str | None] = {}
        """Of the files as they were when the present rounds began."""

    def _ledger(self) -> dict[str, list[str | None]]:
        """For each file, its origin and the digest with which the last round left it."""
        with suppress(OSError, ValueError):
            return dict(json.loads(self._file.read_bytes()))
        return {}

    def origin_of(self, path: str, digests: FileDigests) -> str | None:
        """None for a file that is gone."""
        origin, left = self._ledger().get(plain_path(path), [None, None])
        return origin if (now := digests.of(path)) == left else now

    def claim(self, path: str, digests: FileDigests) -> str:
        """The origin of a file that one of the present rounds has rewritten."""
        name = plain_path(path)
        self._origins[name] = origin = self._origins.get(name) or str(digests.of(path))
        return origin

    @contextmanager
    def by_rounds(self, digests: FileDigests) -> Iterator[None]:
        """Whatever happens to these files meanwhile is put down to the rounds."""
        self._origins = {name: self.origin_of(name, digests) for name in self._ledger()}
        try:
            yield
        finally:
            left = {name: [origin, digests.of(name)] for name, origin in self._origins.items()}
            if left:
                kept = {name: both for name, both in (self._ledger() | left).items() if all(both)}
                write_whole(self._file, json.dumps(kept))
