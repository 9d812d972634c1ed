"""Noticing when a file that a point's id covers is no longer what it was at planning."""

from collections.abc import Callable
from pathlib import Path

from scalesweep.core.contests import Case
from scalesweep.identity.file_digests import FileDigests
from scalesweep.identity.sources import source_digest
from scalesweep.worker.tracing.log import stamp_at


def edited_meanwhile(name: str) -> str:
    return f"{name} changed during the run, so nothing was stored. Run again."


class Guard:
    def __init__(self, digests: FileDigests) -> None:
        self._input_digest = digests.of_input
        self._confirmed: dict[tuple[str, str], str] = {}

    def changed_file(self, case: Case) -> str | None:
        for files, digest in ((case.sources, source_digest), (case.inputs, self._input_digest)):
            for name, planned in files.items():
                if not self._matches(name, planned, digest):
                    return name
        return None

    def stamps(self, case: Case) -> list[str | None]:
        """As last seen. A file that was edited and put back has a new one."""
        return [self._confirmed.get(file) for file in (case.sources | case.inputs).items()]

    def _matches(self, name: str, planned: str, digest: Callable[[Path], str]) -> bool:
        try:
            now, path = stamp_at(name), Path(name)
            is_confirmed = self._confirmed.get((name, planned)) == now and not path.is_dir()
            if not is_confirmed and digest(path) != planned:
                return False
        except OSError:
            return False
        self._confirmed[name, planned] = now
        return True
