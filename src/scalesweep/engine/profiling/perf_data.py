"""Having perf unwind and name what it has recorded."""

import struct
import subprocess
from collections.abc import Iterator

from scalesweep.engine.profiling.samplers import PATIENCE, perf_variables

_HEADER = struct.Struct("=IHH")
"""A record's type, flags and size. See perf_event_open(2)."""
_OPENING_BYTES = 16
_MMAP, _COMM, _BY_EXEC, _USERS_DATA = 1, 3, 1 << 13, 2 | 1 << 13
_ALL_OF_MEMORY = struct.pack("=QQQ8s", 0, 1 << 56, 0, b"//anon")


def perf_script(perf: str, recorded: bytes) -> str:
    """`recorded` is in the form that perf writes to a pipe."""
    return subprocess.run(
        [perf, "script", "--input=-", "--fields=pid,time,ip,sym,dso", "--no-inline"],
        input=b"".join(_with_memory_cleared_by_exec(recorded)),
        capture_output=True,
        env=perf_variables(),
        timeout=PATIENCE,
    ).stdout.decode(errors="replace")


def _with_memory_cleared_by_exec(recorded: bytes) -> Iterator[bytes]:
    """perf keeps the libraries of the shell that a program replaces, and then unwinds half of all
    runs from the shell's copy of libc. A mapping that covers everything makes it forget them.
    """
    yield recorded[: (at := _OPENING_BYTES)]
    while at + _HEADER.size <= len(recorded):
        kind, flags, size = _HEADER.unpack_from(recorded, at)
        yield (record := recorded[at : (at := at + max(size, _HEADER.size))])
        if kind == _COMM and flags & _BY_EXEC:
            ids, time_stamp = record[8:16], record[record.index(0, 16) // 8 * 8 + 8 :]
            body = ids + _ALL_OF_MEMORY + time_stamp
            yield _HEADER.pack(_MMAP, _USERS_DATA, _HEADER.size + len(body)) + body
