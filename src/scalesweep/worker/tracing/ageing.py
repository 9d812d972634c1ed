"""Keeping make from taking the objects of an earlier build as they are.

Those may have other flags or an older header in them, and would hide their sources from the trace.
They may be the user's, so none is deleted. One that looks older than its sources is made again, and
one for which there is no rule gets its time back.
"""

import os
import re
from contextlib import suppress

from scalesweep.worker.tracing.log import stamp_at

MADE_EARLIER = "made"
"""A file in the build's folder, with the paths that earlier builds have written."""
_PRODUCT = re.compile(r"\.(o|obj|a|l[oa]|so(\.\d+)*|mod|smod|gch|pch|d|pyc|nb[ic]|class|jar|rlib)$")
_SYSTEM = ("/bin/", "/lib", "/opt/", "/sbin/", "/usr/")
_LONG_AGO_NS = 10**18


def is_built(path: str | os.PathLike[str]) -> bool:
    """True for what a compiler makes."""
    with suppress(OSError), open(path, "rb") as file:
        return bool(_PRODUCT.search(os.fspath(path))) or file.read(4) == b"\x7fELF"
    return False


class Ageing:
    def __init__(self, folder: str) -> None:
        with open(f"{folder}/{MADE_EARLIER}", "rb") as file:
            self._made_earlier = set(os.fsdecode(file.read()).split("\0"))
        self._started_ns, self._tree = os.stat(folder).st_mtime_ns, f"{os.getcwd()}/"
        self._times: dict[str, tuple[int, int, str]] = {}

    def _is_a_product(self, path: str) -> bool:
        """Make also tests the compilers, and libraries that belong to other projects."""
        real = os.path.realpath(path)
        if real.startswith(self._tree) and os.path.dirname(path) not in os.get_exec_path():
            return path in self._made_earlier or is_built(path)
        return path in self._made_earlier or (path.endswith(".o") and not real.startswith(_SYSTEM))

    def __call__(self, path: str) -> None:
        if path in self._times or not os.path.isfile(path):
            return
        status = os.stat(path)
        if status.st_ctime_ns < self._started_ns and self._is_a_product(path):
            with suppress(OSError):  # Make could not replace another user's file either.
                os.utime(path, ns=(status.st_atime_ns, _LONG_AGO_NS))
                self._times[path] = status.st_atime_ns, status.st_mtime_ns, stamp_at(path)

    def undo(self) -> None:
        for path, (accessed, modified, aged) in self._times.items():
            if stamp_at(path) == aged:
                os.utime(path, ns=(accessed, modified))
