"""Finding and importing a study, and reading its signature."""

import importlib
import importlib.util
import inspect
import sys
import typing
from contextlib import suppress
from enum import Enum
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from scalesweep.interface import Study
from scalesweep.worker.tracing.inside import searching

BUILT_IN = "scalesweep.studies"
_RELIED_ON = """
    array ast bisect bz2 cmath contextvars copy ctypes datetime decimal difflib fcntl fractions
    hashlib heapq locale lzma numbers numpy pickle platform random select selectors shutil socket
    statistics struct subprocess tempfile textwrap threading uuid weakref zipfile zlib
""".split()  # noqa: SIM905
"""Modules that are imported late. A user's file or package of such a name must not hide one."""


def module_name(study: str) -> str:
    """The importable name of a built-in study, a file or a `package.module`."""
    if study.endswith(".py"):
        return Path(study).stem
    if (Path(__file__).parents[2] / "studies" / f"{study}.py").is_file():
        return f"{BUILT_IN}.{study}"
    return study


def search_folders(study: str) -> list[str]:
    """Where a study's own imports are looked for, ahead of the installed packages."""
    if study.endswith(".py"):
        return [str(Path(study).absolute().parent), str(Path.cwd())]
    return [] if module_name(study).startswith(BUILT_IN) else [str(Path.cwd())]


def import_study(study: str) -> ModuleType:
    import_from(search_folders(study))
    if study.endswith(".py"):
        return import_file(Path(study))
    return importlib.import_module(module_name(study))


def import_from(folders: list[str]) -> None:
    with searching():
        there = {path.stem for folder in folders for path in Path(folder).glob("*")}
    for name in there.intersection(_RELIED_ON):
        with suppress(ImportError):
            importlib.import_module(name)
    sys.path[:0] = folders
    SourceFileLoader.get_code = _current_code  # type: ignore[method-assign, assignment]


def _current_code(self: SourceFileLoader, fullname: str) -> CodeType | None:
    """Python trusts bytecode by the source's size and second, so it misses a quick edit."""
    path = str(self.path)
    if not path.startswith((f"{sys.prefix}/lib", f"{sys.base_prefix}/lib")):
        with suppress(OSError):
            cached = Path(importlib.util.cache_from_source(path))
            if Path(path).stat().st_mtime_ns >= cached.stat().st_mtime_ns:
                return self.source_to_code(self.get_data(path), path)
    return super(SourceFileLoader, self).get_code(fullname)


def import_file(path: Path) -> ModuleType:
    # A file called random.py must not replace the module that is already in use.
    name = f"{path.stem}_study" if path.stem in sys.modules else path.stem
    spec = importlib.util.spec_from_file_location(name, path.absolute())
    assert spec is not None and spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def declared_facts(module: ModuleType) -> Study:
    return getattr(module, "STUDY", Study())


def signature(module: ModuleType) -> dict[str, inspect.Parameter]:
    """The parameters of `prepare`. One without an annotation has the type of its default."""
    hints = typing.get_type_hints(module.prepare, include_extras=True)
    parameters = {}
    for name, parameter in inspect.signature(module.prepare).parameters.items():
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        annotation = hints.get(name, _type_of(parameter.default))
        if parameter.default is None:
            annotation = typing.Optional[annotation]  # noqa: UP045  (not every annotation has `|`)
        parameters[name] = parameter.replace(annotation=annotation)
    return parameters


def _type_of(default: Any) -> Any:
    if isinstance(default, Path):
        return Path
    if isinstance(default, tuple):
        return tuple[Any, ...]
    if getattr(default, "shape", None) == ():  # A scalar of NumPy's.
        default = default.item()
    return type(default) if isinstance(default, bool | int | float | str | list | Enum) else Any
