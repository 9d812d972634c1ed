"""Which copy of a package a worker gets."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from itertools import takewhile
from pathlib import Path

from scalesweep.core.placeholders import BUILT_VARIABLE

_AT_THE_START = ("__main__", "__mp_main__", "sitecustomize", "usercustomize")
NEVER_THE_USERS = {*sys.stdlib_module_names, *_AT_THE_START, "scalesweep"}


class _BuiltFirst:
    """A study's or pytest's folder leads the path, and may hold the sources that were built."""

    def __init__(self, folder: str) -> None:
        self._folder = folder

    def find_spec(
        self, name: str, path: Sequence[str] | None, _: object = None
    ) -> ModuleSpec | None:
        spec = None if path else PathFinder.find_spec(name, [self._folder])
        return spec if spec and spec.has_location else None


class _Lender:
    def __init__(self, folders: Mapping[str, str]) -> None:
        self._folders = folders

    def find_spec(self, name: str, _: object, __: object = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, [self._folders[name]]) if name in self._folders else None


def prefer_what_was_built() -> None:
    if folder := os.environ.get(BUILT_VARIABLE):
        sys.meta_path.insert(sys.meta_path.index(PathFinder), _BuiltFirst(folder))


def borrow(folders: Mapping[str, str]) -> None:
    """The packages of these names come from these folders, if the environment has none."""
    sys.meta_path.append(_Lender(folders))


def prefer_sources(paths: Iterable[str]) -> None:
    """Where these lie inside a package, they are imported from there, and not as it was built."""
    folders = {}
    for path in (Path(name).absolute() for name in paths):
        packages = list(takewhile(lambda at: (at / "__init__.py").exists(), path.parents))
        if packages and path.suffix in ("", ".py"):
            folders[".".join(at.stem for at in reversed([path, *packages]))] = str(path.parent)
    sys.meta_path.insert(0, _Lender(folders))


def imported_packages() -> Iterator[tuple[str, str]]:
    """Each with its file. A namespace has none, so its members stand for it."""
    # Not by attribute, since a lazy module would be loaded by that.
    files = {name: _file_of(module) for name, module in list(sys.modules.items())}
    for name, file in files.items():
        is_standard = name.partition(".")[0] in NEVER_THE_USERS
        parent = name.rpartition(".")[0]
        is_first = not parent or (parent in files and not files[parent])
        if file and is_first and not is_standard:
            yield name, file


def _file_of(module: object) -> str:
    try:
        file = object.__getattribute__(module, "__dict__").get("__file__")
    except AttributeError:
        return ""
    return file if isinstance(file, str) else ""
