"""The log of a trace. It is written as the paths are seen, so that a crash loses none.

A record has four fields, each ended by a zero byte: a use, a path, the stamp that the path had just
before, and where its links led, if it has any.
"""

import os

TRACE = "trace"
"""The folder of the logs, of which each listening process writes one."""
COST_VARIABLE = "SCALESWEEP_TRACE_COST"
"""It names a file of two numbers: the seconds lost to tracing so far, and 1 during a search."""
START_ANEW = "/scalesweep starts anew"
"""Once a process has tested this path, the uses that were logged before are logged again."""

READ, RUN, TEST, LIST = "read", "run", "test", "list"
SCRIPT = "script"
"""A file that Python runs, so that its comments do not matter."""
WRITE, OVERWRITE, APPEND, EITHER = "write", "overwrite", "append", "either"
"""The last is a file that was opened for both reading and writing."""
REPLACE = "replace"
"""The name itself is made, removed or given to another file. No link is followed."""
COMPILE = "compile"
"""Added to a build's writing of a file, if a compiler or its like is the writer."""
IMPORT_LIST, MAKE_LIST = "import list", "make list"
"""A folder that was listed only to look for modules, or for make's sources."""
DOUBTFUL_LIST, SCAN = "doubtful list", "scan"
"""The first is a plain listing, unless the second takes it back as part of a scan for packages."""
CHILD = "child"
"""The first process has started another."""
UNSEEN = "unseen"
"""In place of a path, it has the reason why some calls could not be seen."""
SETUID = "needs rights that a traced program cannot gain"
PACKAGE, NO_PACKAGE, VARIABLE = "package", "no package", "variable"
"""Each with a name. A package has its file too."""


def stamp_of(status: os.stat_result) -> str:
    """It changes whenever the file is written, or another takes its place."""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


def changed_ns(stamp: str) -> int:
    return int(stamp.split()[2])


def stamp_at(path: str) -> str:
    """Empty if nothing is there."""
    try:
        return stamp_of(os.stat(path))
    except (OSError, ValueError):
        return ""


def open_log(folder: str, ending: str) -> tuple[int, str]:
    os.makedirs(f"{folder}/{TRACE}", exist_ok=True)
    path = f"{folder}/{TRACE}/{os.urandom(8).hex()}"
    return os.open(f"{path}.{ending}", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), path


def seconds_lost_in(folder: os.PathLike[str], apart_from: str = "") -> float:
    """By the listener that has held its processes up the longest. Several work side by side."""
    lost, logs = 0.0, f"{os.fspath(folder)}/{TRACE}"
    for name in os.listdir(logs) if os.path.isdir(logs) else ():
        if name.endswith(".cost") and f"{logs}/{name}" != apart_from:
            with open(f"{logs}/{name}", "rb") as file:
                lost = max(lost, memoryview(file.read(8).ljust(8, b"\0")).cast("d")[0])
    return lost


def record(use: str, path: str, stamp: str = "", real: str = "") -> bytes:
    return os.fsencode(f"{use}\0{path}\0{stamp}\0{real}\0")


def records_in(content: bytes) -> list[tuple[str, str, str, str]]:
    """Without the last, if it is still being written."""
    fields = os.fsdecode(content).split("\0")[:-1]
    return list(zip(*(fields[start::4] for start in range(4)), strict=False))
