"""From a held system call to the paths that it uses, and how."""

import ctypes
import errno
import os
import stat
from collections.abc import Callable

from scalesweep.worker.tracing import log
from scalesweep.worker.tracing.searches import ModuleSearches
from scalesweep.worker.tracing.seccomp import Memory, call_names

_OPEN, _OPEN_FOLDER, _MAKE, _EXECUTE = "open", "open folder", "make", "execute"
_AT_FDCWD = -100
_NOT_FILES = ("/proc/", "/sys/")
_CALL_IS_VOID = (errno.ESRCH, errno.ENOENT, errno.EFAULT)
"""The process has ended, or its call is about to fail."""
_MAKING = (log.OVERWRITE, log.REPLACE, log.EITHER)
_COMPILERS = {"as", "ld", "lld", "mold", "ar", "ranlib", "cc1", "cc1plus", "f951", "clang", "flang"}
_MAKES = ("make", "gmake", "ninja")
# For each path of a call: its use, and the places of its folder and its name among the arguments.
_PATHS: dict[tuple[str, ...], list[tuple[str, int | None, int]]] = {
    ("open",): [(_OPEN, None, 0)],
    ("openat", "openat2"): [(_OPEN, 0, 1)],
    ("execve",): [(_EXECUTE, None, 0)],
    ("execveat",): [(_EXECUTE, 0, 1)],
    ("stat", "lstat", "access", "readlink", "chdir"): [(log.TEST, None, 0)],
    ("newfstatat", "statx", "faccessat", "faccessat2", "readlinkat"): [(log.TEST, 0, 1)],
    ("creat",): [(log.OVERWRITE, None, 0)],
    ("truncate",): [(log.WRITE, None, 0)],
    ("rmdir", "unlink"): [(log.REPLACE, None, 0)],
    ("unlinkat",): [(log.REPLACE, 0, 1)],
    ("mkdir", "mknod"): [(_MAKE, None, 0)],
    ("mkdirat", "mknodat"): [(_MAKE, 0, 1)],
    ("symlink",): [(_MAKE, None, 1)],
    ("symlinkat",): [(_MAKE, 1, 2)],
    ("rename",): [(log.REPLACE, None, 0), (log.REPLACE, None, 1)],
    ("renameat", "renameat2"): [(log.REPLACE, 0, 1), (log.REPLACE, 2, 3)],
    ("link",): [(log.READ, None, 0), (_MAKE, None, 1)],
    ("linkat",): [(log.READ, 0, 1), (_MAKE, 2, 3)],
}


def _use_of_an_open(flags: int) -> str:
    if flags & os.O_PATH or flags & os.O_TMPFILE == os.O_TMPFILE:
        return log.TEST
    if flags & os.O_CREAT and flags & os.O_EXCL:
        return _MAKE
    if flags & os.O_TRUNC:
        return log.OVERWRITE
    if flags & os.O_ACCMODE == os.O_RDONLY:
        return _OPEN_FOLDER if flags & os.O_DIRECTORY else log.READ
    if flags & os.O_ACCMODE == os.O_RDWR:
        return log.EITHER
    return log.APPEND if flags & os.O_APPEND else log.WRITE


def _program_of(thread: int) -> str:
    return os.readlink(f"/proc/{thread}/exe")


def _is_a_compiler(thread: int) -> bool:
    """Such as x86_64-linux-gnu-ld.bfd, or clang-14."""
    name = os.path.basename(_program_of(thread))
    return not _COMPILERS.isdisjoint(name.replace(".", "-").split("-"))


def _is_the_script_of(thread: int, path: str) -> bool:
    if not os.path.basename(_program_of(thread)).startswith(("python", "pypy")):
        return False
    with open(f"/proc/{thread}/cmdline", "rb") as line:
        words = os.fsdecode(line.read()).split("\0")[1:]
    script = next((word for word in words if not word.startswith("-")), "")
    return "-m" not in words[:1] and os.path.basename(script) == os.path.basename(path)


def _look_at(path: str) -> tuple[os.stat_result | None, str]:
    """With the path that its links lead to."""
    try:
        descriptor = os.open(path, os.O_PATH)
    except OSError:
        return None, ""
    try:
        return os.fstat(descriptor), os.readlink(f"/proc/self/fd/{descriptor}")
    finally:
        os.close(descriptor)


class Observer:
    """It logs each use of a path once."""

    def __init__(self, descriptor: int, is_searching: Callable[[], bool]) -> None:
        self._log, self._is_searching = descriptor, is_searching
        self._names = call_names(os.uname().machine)
        self._paths = {name: paths for names, paths in _PATHS.items() for name in names}
        self._seen: dict[str, set[str]] = {}
        self._starting: dict[int, str] = {}
        """The threads that have just asked for another program, with the one that they ran."""
        self._read, self._searches = Memory().read, dict[int, ModuleSearches]()
        self._last_opened, self._being_listed = "/", set[str]()
        self.before_make_tests: Callable[[str], None] | None = None
        self.before_a_start: Callable[[int], None] = lambda process: None

    def unseen(self, reason: str) -> None:
        if reason not in self._seen:
            self._seen[reason] = set()
            os.write(self._log, log.record(log.UNSEEN, reason))

    def observe(self, thread: int, number: int, arguments: tuple[int, ...]) -> None:
        try:
            self._observe(thread, self._names[number], arguments)
        except OSError as error:
            if error.errno not in _CALL_IS_VOID:
                self.unseen(f"a process could not be looked into ({error.strerror})")

    def _observe(self, thread: int, call: str, arguments: tuple[int, ...]) -> None:
        if (before := self._starting.pop(thread, "")) and before != _program_of(thread):
            self._note(log.READ, _program_of(thread))  # The kernel opens a script's interpreter.
        if call.startswith("getdents"):
            self._listing(
                thread, os.readlink(f"/proc/{thread}/fd/{ctypes.c_int(arguments[0]).value}")
            )
        for use, folder, name in self._paths.get(call, ()):
            start = _AT_FDCWD if folder is None else ctypes.c_int(arguments[folder]).value
            if not (path := self._path(thread, start, arguments[name])):
                continue
            if use == _OPEN:
                flags = arguments[name + 1]
                if call == "openat2":
                    flags = int.from_bytes(self._read(thread, flags)[:8], "little")
                use, self._last_opened = _use_of_an_open(flags), path
                self._being_listed.discard(os.path.realpath(path) if use == _OPEN_FOLDER else path)
            if use := self._refined(use, thread, path):
                self._note(use, path)
            if self.before_make_tests:
                self._in_a_build(use, thread, path, self.before_make_tests)
            if call.startswith("symlink"):  # What the new link leads to may pass through others.
                target = os.fsdecode(self._read(thread, arguments[0]).partition(b"\0")[0])
                self._note(log.TEST, os.path.normpath(os.path.join(path, "..", target)))

    def _listing(self, thread: int, folder: str) -> None:
        """A listing takes several calls, and goes by the name under which it was opened."""
        if folder not in self._being_listed and not f"{folder}/".startswith(_NOT_FILES):
            self._being_listed.add(folder)
            named = self._last_opened if os.path.realpath(self._last_opened) == folder else folder
            if use := self._refined(log.LIST, thread, named):
                self._note(use, named)

    def _in_a_build(self, use: str, thread: int, path: str, age: Callable[[str], None]) -> None:
        if use == log.TEST and self._is_make(thread):
            age(path)
        elif use in _MAKING and _is_a_compiler(thread):
            self._note(log.COMPILE, path)

    def _path(self, thread: int, start: int, address: int) -> str:
        """Absolute, and empty for one that names no file."""
        path = os.fsdecode(self._read(thread, address).partition(b"\0")[0])
        if not path.startswith("/"):
            folder = "cwd" if start == _AT_FDCWD else f"fd/{start}"
            path = f"{os.readlink(f'/proc/{thread}/{folder}')}/{path}"
        before, climbs, after = f"{path}/".rpartition("/../")
        if climbs:  # Behind a link, `..` is not the folder before it.
            path = f"{os.path.realpath(before + climbs)}/{after}"
        path = "/" + os.path.normpath(path).lstrip("/")
        return "" if f"{path}/".startswith(_NOT_FILES) else path

    def _refined(self, use: str, thread: int, path: str) -> str:
        """The use that is logged, if any."""
        if thread not in self._searches:
            self._searches[thread] = ModuleSearches(self._write)
        if use == _OPEN_FOLDER:  # It may only want to come back there, or to flush it.
            return log.TEST
        if use == log.LIST and self._is_searching():
            use = log.IMPORT_LIST
        elif use == log.LIST and self._is_make(thread):
            use = log.MAKE_LIST
        use = self._searches[thread].told_apart(use, path)
        if use == _EXECUTE:
            self._starting[thread] = _program_of(thread)
            self.before_a_start(thread)
            if thread != next(iter(self._searches)):
                self._note(log.CHILD, "/")
            return log.RUN
        if use == _MAKE:
            return "" if os.path.lexists(path) else log.REPLACE
        if use == log.READ and path.endswith(".py") and _is_the_script_of(thread, path):
            return log.SCRIPT
        if use == log.TEST and self._is_searching() and os.path.exists(path):
            return ""
        return use

    def _is_make(self, thread: int) -> bool:
        return os.path.basename(_program_of(thread)) in _MAKES

    def _note(self, use: str, path: str) -> None:
        if path == log.START_ANEW:
            self._seen.clear()
            return
        uses = self._seen.setdefault(path, set())
        if use in uses:
            return
        if use == log.REPLACE:  # It may be a link that leads elsewhere from now on.
            uses.clear()
        uses.add(use)
        self._write(use, path)

    def _write(self, use: str, path: str) -> None:
        status, real = _look_at(path)
        if status and use == log.READ and stat.S_ISDIR(status.st_mode):
            use = log.TEST
        if status and use == log.RUN and status.st_mode & stat.S_ISUID and os.geteuid():
            self.unseen(f"{os.path.basename(path)} {log.SETUID}")
        stamp = log.stamp_of(status) if status else ""
        os.write(self._log, log.record(use, path, stamp, "" if real == path else real))
