"""Keeping make from taking the objects of an earlier build as they are.

Those may have other flags or an older header in them, and would hide their sources from the trace.
They may be the user's, so none is deleted. One that looks older than its sources is made again, and
one for which there is no rule gets its time back.
"""

import os
import re
from contextlib import suppress

from scalesweep.worker.tracing.log import record, records_in

MADE_EARLIER = "made"
"""A file in a build's scratch folder, with the paths that are as earlier builds made them."""
AGED = "aged"
"""A file beside that folder, with the real times. It outlasts a build that is killed."""
_PRODUCT = re.compile(r"\.(o|obj|a|l[oa]|so(\.\d+)*|mod|smod|gch|pch|d|pyc|nb[ic]|class|jar|rlib)$")
_SYSTEM = ("/bin/", "/lib", "/opt/", "/sbin/", "/usr/")
_LONG_AGO_NS = 10**18


def is_built(path: str | os.PathLike[str]) -> bool:
    """True for what a compiler makes."""
    return bool(_PRODUCT.search(os.fspath(path))) or _start_of(path).startswith(b"\x7fELF")


def is_binary(path: str) -> bool:
    return b"\0" in _start_of(path)


def _start_of(path: str | os.PathLike[str]) -> bytes:
    with suppress(OSError), open(path, "rb") as file:
        return file.read(4096)
    return b""


class Ageing:
    def __init__(self, folder: str) -> None:
        with open(f"{folder}/{MADE_EARLIER}", "rb") as file:
            self._made_earlier = set(os.fsdecode(file.read()).split("\0"))
        self._started_ns, self._tree = os.stat(folder).st_mtime_ns, f"{os.getcwd()}/"
        self._aged = os.open(f"{folder}/../{AGED}", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)

    def _is_a_product(self, path: str) -> bool:
        """Make also tests the compilers, other projects' libraries, and meshes called `.obj`."""
        if path in self._made_earlier:
            return True
        real = os.path.realpath(path)
        if real.startswith(self._tree) and os.path.dirname(path) not in os.get_exec_path():
            return is_built(path) and is_binary(path)
        return path.endswith(".o") and not real.startswith(_SYSTEM)

    def __call__(self, path: str) -> None:
        with suppress(OSError):  # Make could not replace another user's file either.
            status = os.stat(path)
            is_from_before = status.st_ctime_ns < self._started_ns and os.path.isfile(path)
            if is_from_before and self._is_a_product(path):
                os.write(self._aged, record(AGED, path, str(status.st_mtime_ns)))
                os.utime(path, ns=(status.st_atime_ns, _LONG_AGO_NS))


def give_times_back(folder: os.PathLike[str]) -> None:
    """To the files that have not been made again. `folder` holds the file of their times."""
    with suppress(FileNotFoundError), open(times := f"{os.fspath(folder)}/{AGED}", "rb") as file:
        for _, path, modified, _ in records_in(file.read()):
            with suppress(OSError):
                if (status := os.stat(path)).st_mtime_ns == _LONG_AGO_NS:
                    os.utime(path, ns=(status.st_atime_ns, int(modified)))
        os.unlink(times)
