"""Which modules the Pythons of a trace have loaded or may have looked for."""

import ast
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from scalesweep.identity.places import Area, Places
from scalesweep.identity.traces import FileTrace
from scalesweep.worker.tracing import log

ANY_MODULE = "*"
"""Stands for a name that is worked out at run time, and may be missing without an error."""
_IMPORTING = ("import_module", "__import__", "find_spec", "importorskip")
_FORGIVING = re.compile(rb"ImportError|ModuleNotFoundError|find_spec")
_EXTENSION = re.compile(r"\.(cpython-|abi3)[\w-]*\.so$")


def loaded_packages(trace: FileTrace, places: Places) -> dict[str, str]:
    """The top-level modules and packages of all its processes, each with its file."""
    searched = set(trace.used_for(log.IMPORT_LIST))
    found: dict[str, str] = {}
    for path in trace.used_for(log.SCRIPT, log.READ):
        seen = trace.paths[path]
        if not (seen.stamp and (log.SCRIPT in seen.uses or _EXTENSION.search(path))):
            continue
        folder, _, name = path.removesuffix("/__init__.py").rpartition("/")
        if folder not in searched or places.area_around(path) is Area.IGNORED:
            continue
        if f"{folder}/__init__.py" not in trace.paths or not Path(folder, "__init__.py").exists():
            above, _, namespace = folder.rpartition("/")
            found.setdefault(name := name.partition(".")[0], path)
            if above in searched and namespace.isidentifier():
                found.setdefault(f"{namespace}.{name}", path)
    return found


def names_imported_in(files: Iterable[str]) -> set[str]:
    """Python asks the system nothing about a module that its listing lacks."""
    names: set[str] = set()
    for file in files:
        with suppress(OSError, SyntaxError, ValueError):
            source = Path(file).read_bytes()
            found = {part for name in _imported(ast.parse(source)) for part in name.split(".")}
            names |= found if _FORGIVING.search(source) else found - {ANY_MODULE}
    return names - {""}


def _imported(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield getattr(node, "module", None) or ""
            yield from (alias.name for alias in node.names if alias.name != "*")
        elif (
            isinstance(node, ast.Call) and node.args and ast.unparse(node.func).endswith(_IMPORTING)
        ):
            yield (
                str(getattr(node.args[0], "value", ""))
                if isinstance(node.args[0], ast.Constant)
                else ANY_MODULE
            )
