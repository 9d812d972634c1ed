"""What builds leave in the user's tree, which a later build must not take for its own."""

import json
import os
from contextlib import suppress
from pathlib import Path

from scalesweep.identity.traces import FileTrace, is_as_it_was
from scalesweep.store.digests import digest
from scalesweep.store.format import WORK, write_whole
from scalesweep.worker.tracing.ageing import MADE_EARLIER, is_built
from scalesweep.worker.tracing.log import READ, stamp_at


class Leftovers:
    """A file is deleted only if this very line created it, and nobody has touched it since."""

    def __init__(self, ledger: Path, tree: str, line: str) -> None:
        self._ledger, self._tree, self._line = ledger, f"{tree}/", digest(line)
        self._written: dict[str, list[str]] = {}
        """For each path, the line that created it, if any, and the stamp that it was left with."""
        with suppress(OSError, ValueError):
            self._written = dict(json.loads(ledger.read_bytes()))

    def clear_away(self, scratch: Path) -> None:
        """Make is told of the rest, which then count as out of date."""
        own = {
            path
            for path, (line, stamp) in self._written.items()
            if line == self._line and path.startswith(self._tree)
            if Path(path).is_dir() or is_as_it_was(path, stamp)
        }
        for top in [path for path in own if os.path.dirname(path) not in own]:  # noqa: PTH120
            below = [] if Path(top).is_symlink() else sorted(Path(top).rglob("*"), reverse=True)
            if own.issuperset(map(str, below)):  # Half a folder would be of no use to anyone.
                for path in [*below, Path(top)]:
                    with suppress(OSError):
                        path.rmdir() if path.is_dir() and not path.is_symlink() else path.unlink()
        self._written = {path: was for path, was in self._written.items() if os.path.lexists(path)}
        (scratch / MADE_EARLIER).write_bytes(os.fsencode("\0".join(self._written)))

    def taken_by(self, trace: FileTrace) -> str | None:
        """Compiled code that an earlier run of the line has left, and this one has only read."""
        read = (path for path in trace.used_for(READ) if not trace.is_own(path))
        own = (path for path in read if self._written.get(path, [""])[0] == self._line)
        return next(filter(is_built, own), None)

    def note(self, trace: FileTrace) -> None:
        """What it has only added to, such as a log, is no product."""
        ours = f"{WORK.absolute()}/builds/"
        for path in trace.written.intersection(trace.paths).difference(trace.appended):
            if os.path.lexists(path) and not path.startswith((ours, "/dev/")):
                is_new = not trace.paths[path].stamp
                self._written[path] = [self._line if is_new else "", stamp_at(path)]
        write_whole(self._ledger, json.dumps(self._written))
