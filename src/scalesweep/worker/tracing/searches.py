"""Telling Python's searches for modules from a program's own listings, by the calls around them.

Python lists each folder of its path, so any new file beside a script would otherwise count. A
listing that fits none of its patterns counts in full.
"""

import os
from collections.abc import Callable

from scalesweep.worker.tracing import log

_IMPORT_PROBES = 3
"""The path hooks test a folder so many times in a row before they first list it."""


def is_the_standard_archive(path: str) -> bool:
    """It is on every Python's path. Only a scan of that whole path asks for it after the start."""
    return path.endswith(".zip") and os.path.basename(path).startswith("python3")


class ModuleSearches:
    """Follows the calls of one thread."""

    def __init__(self, write: Callable[[str, str], None]) -> None:
        self._write = write
        self._tested, self._tests_in_a_row = "", 0
        self._import_folders: dict[str, str] = {}
        """Each with its stamp when Python last listed it."""
        self._doubtful: list[str] = []
        self._is_scanning, self._refreshed = False, ""

    def told_apart(self, use: str, path: str) -> str:
        """The use that is still to be logged, if any."""
        tests = self._tests_in_a_row if path == self._tested else 0
        self._tested, self._tests_in_a_row = path, tests + 1 if use == log.TEST else 0
        refreshed, self._refreshed = self._refreshed, ""
        if refreshed and use == log.TEST and self._goes_on_searching(refreshed, path):
            self._import_folders[refreshed] = log.stamp_at(refreshed)
            self._write(log.SCAN, self._doubtful.pop())
        if use == log.LIST and tests:
            return self._listing_after_tests(path, tests)
        if use == log.TEST and is_the_standard_archive(path):
            for folder in self._doubtful:
                self._write(log.SCAN, folder)
            self._doubtful, self._is_scanning = [], True
        elif (self._doubtful or self._is_scanning) and not _may_belong_to_a_scan(use, path):
            self._doubtful, self._is_scanning = [], False
        return use

    def _listing_after_tests(self, folder: str, tests: int) -> str:
        """`Path.glob` tests once. So do `importlib.metadata`, and an import after a change."""
        then, now = self._import_folders.get(folder), log.stamp_at(folder)
        if self._is_scanning if then else tests >= _IMPORT_PROBES:
            self._import_folders[folder] = now
            return log.IMPORT_LIST
        self._refreshed = folder if then not in (None, now) else ""
        self._doubtful.append(folder)
        self._write(log.DOUBTFUL_LIST, folder)
        return ""

    def _goes_on_searching(self, folder: str, path: str) -> bool:
        """In the next folder of the path, or at a module that it has found in this one."""
        is_a_module = path.endswith((".py", ".so")) and path.startswith(f"{folder}/")
        return is_a_module or (path != folder and path in self._import_folders)


def _may_belong_to_a_scan(use: str, path: str) -> bool:
    return "-info" in path or (use == log.TEST and not os.path.isfile(path))
