"""Noting the files that this process opens, as it opens them, so that a crash loses none."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any, Literal

from scalesweep.worker.importing import imported_packages

LOG = "seen"
PACKAGE_AT = "package"
CHILD = "child"
_MOST_PUT_OFF = 10_000
Use = Literal["read", "write", "either"]
"""`either` stands for a file that was opened for both, or named to another program."""


class FileWatcher:
    """It hears Python's own calls. Of what compiled code opens, it finds only what stays mapped."""

    def __init__(self, folder: Path, on_overwrite: Callable[[str], None] | None = None) -> None:
        self._log, self._on_overwrite = str(folder.absolute() / LOG), on_overwrite
        self._seen: set[tuple[str, str]] = {("write", self._log)}
        self._overwritten: set[str] = set()
        self._opened_meanwhile: set[tuple[Any, int]] = set()
        self._owner = os.getpid()
        self._handlers: dict[str, Callable[..., None]] = {}

    def watch(self) -> None:
        self.resume()
        handlers = self._handlers

        def hear(event: str, arguments: tuple[Any, ...]) -> None:
            if event in handlers:
                # A call with bad arguments must fail in its own way.
                with suppress(OSError, TypeError, ValueError):
                    handlers[event](*arguments)

        sys.addaudithook(hear)

    def pause(self) -> None:
        """Python cannot take a hook away. So it stays, and only lists what is opened, for later."""
        self._handlers.clear()
        self._handlers["open"] = self._put_off
        self._on_overwrite = None

    def _put_off(self, name: Any, _: object, flags: int) -> None:
        if len(self._opened_meanwhile) < _MOST_PUT_OFF:
            self._opened_meanwhile.add((name, flags))

    def resume(self) -> None:
        self._handlers.clear()
        while self._opened_meanwhile:
            name, flags = self._opened_meanwhile.pop()
            with suppress(OSError, TypeError, ValueError):
                self._opened(name, None, flags)
        self._handlers |= {
            "open": self._opened,
            "os.rename": lambda _, target, *__: self._note("write", target),
            "import": lambda _, file, *__: self._loaded(file),
            "sqlite3.connect": lambda name: self._note("either", name),
            "ctypes.dlopen": self._loaded,
            "subprocess.Popen": lambda _, words, folder, __: self._started(words, folder),
            "os.system": lambda line: self._started([line], None),
        }

    def note_what_was_missed(self, error: BaseException) -> None:
        """So that the point runs again once the file or the module is there."""
        names = []
        if isinstance(error, ModuleNotFoundError) and error.name:
            stem = error.name.replace(".", "/")
            names = [
                f"{top or '.'}/{stem}{end}" for top in sys.path for end in (".py", "/__init__.py")
            ]
        elif isinstance(error, FileNotFoundError):  # NumPy names it only in the message.
            names = (
                [error.filename] if error.filename else re.findall(r"[^\s'\"]*[./]\w+", str(error))
            )
        for name in names:
            with suppress(OSError, TypeError, ValueError):
                self._note("read", name)

    def note_mapped_files(self) -> None:
        """The libraries that a loaded library brought with it are among these."""
        for line in Path("/proc/self/maps").read_bytes().splitlines():
            _, slash, rest = line.partition(b"/")
            if slash and not rest.endswith(b" (deleted)"):
                self._note("either", slash + rest)

    def note_packages(self) -> None:
        for name, file in imported_packages():
            if (PACKAGE_AT, name) not in self._seen:
                self._seen.add((PACKAGE_AT, name))
                self._write([PACKAGE_AT, os.path.abspath(file), name])  # noqa: PTH100

    def note_named(self, words: Iterable[str], missing: bool = False) -> None:
        """The files among the words of a command, which may read them or write them."""
        for word in words:
            for name in {word, word.rpartition("=")[2]}:
                with suppress(OSError, ValueError):
                    if Path(name).is_file() or (
                        missing and name[:1] not in "-" and not Path(name).exists()
                    ):
                        self._note("either", name)

    def _opened(self, name: Any, _: object, flags: int) -> None:
        if isinstance(name, int):
            return
        if flags & os.O_ACCMODE == os.O_RDONLY:
            self._note("read", name)
        elif flags & os.O_ACCMODE == os.O_RDWR and not flags & os.O_TRUNC:
            self._note("either", name)
        else:
            self._note("write", name)
        if flags & os.O_TRUNC and self._on_overwrite and os.getpid() == self._owner:
            path = Path(os.path.realpath(os.fsdecode(name)))
            if str(path) not in self._overwritten and (path.is_file() or not path.exists()):
                self._overwritten.add(str(path))
                self._on_overwrite(str(path))

    def _loaded(self, name: Any) -> None:
        if name and os.sep in os.fsdecode(name):
            self._note("read", name)

    def _started(self, command: list[Any], folder: Any) -> None:
        import shutil  # It loads three compressors, which most rounds can do without.

        if (CHILD, "") not in self._seen:
            self._seen.add((CHILD, ""))
            self._write([CHILD, "", None])
        whole = [os.fsdecode(word) for word in command]
        words = [*whole, *(piece.strip("'\"<>;") for word in whole for piece in word.split())]
        for word in dict.fromkeys([shutil.which(whole[0]) or "", *words]):
            path = os.path.join(os.fsdecode(folder or ""), word)  # noqa: PTH118
            if os.path.isfile(path):  # noqa: PTH113  (Path.is_file raises for a long word)
                self._note("either", path)

    def _note(self, use: Use, name: Any) -> None:
        path = os.path.abspath(os.fsdecode(name))  # noqa: PTH100  (a link may be pointed elsewhere)
        if "/__pycache__/" in path:
            path = source_from_cache(path)
        if (use, path) in self._seen:
            return
        self._seen.add((use, path))
        self._write([use, path, times_and_size(path)])

    def _write(self, entry: list[Any]) -> None:
        line = json.dumps(entry) + "\n"
        # Opened anew each time, because a kernel or its forks may close what they did not open.
        log = os.open(self._log, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            os.write(log, line.encode())
        finally:
            os.close(log)


def times_and_size(path: str) -> list[int] | None:
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return None
    return [status.st_ctime_ns, status.st_mtime_ns, status.st_size]
