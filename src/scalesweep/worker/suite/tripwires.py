"""Noticing whether a function runs whose body differs from that in another revision.

Such a function is compiled with one more statement, so it shows on any thread and in any fork. A
compiler such as Numba cannot take that statement, and its failure shows the function's use too.
"""

import ast
import builtins
import mmap
import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

Function = ast.FunctionDef | ast.AsyncFunctionDef
_TRIP = "__scalesweep_trip__"
_OF_A_VERSION = re.compile(r"_*version(_\w*)?\.py")
_COMMIT = re.compile(r"""(?<=['"+.])(g|(?=\d*[a-f]))[0-9a-f]{7,40}\b""")
"""A build writes it into such a file, as text."""
_READS_DOCSTRINGS = re.compile(rb"\b(__doc__|getdoc|ply|yacc|docopt)\b")


class Tripwires:
    def __init__(self, counterparts: Mapping[str, str]) -> None:
        """`counterparts` gives the other revision's folder for each of this one's."""
        self._counterparts, self._flag = counterparts, mmap.mmap(-1, 1)
        self.files: set[str] = set()
        """Those that were imported, and differ only within the functions that are watched."""

    @property
    def has_tripped(self) -> bool:
        return bool(self._flag[0])

    def reset(self) -> None:
        self._flag[0] = 0

    def _trip(self) -> None:
        self._flag[0] = 1

    def lay(self) -> None:
        usual = SourceFileLoader.exec_module

        def exec_module(loader: SourceFileLoader, module: ModuleType) -> None:
            # A subclass may compile in a way of its own. All of its file then counts.
            if type(loader) is SourceFileLoader and (code := self._watched(str(loader.path))):
                exec(code, vars(module))
            else:
                usual(loader, module)

        setattr(builtins, _TRIP, self._trip)
        SourceFileLoader.exec_module = exec_module  # type: ignore[method-assign, assignment]
        sys.addaudithook(self._notice_a_reader)

    def _notice_a_reader(self, event: str, arguments: tuple[Any, ...]) -> None:
        """Some compilers go by the source, and never call the function."""
        is_of_a_path = event == "open" and isinstance(arguments[0], str | os.PathLike)
        if is_of_a_path and os.path.abspath(arguments[0]) in self.files:  # noqa: PTH100
            self._trip()

    def _watched(self, name: str) -> CodeType | None:
        path = Path(os.path.normpath(name))
        for own, other in self._counterparts.items():
            with suppress(OSError, SyntaxError, ValueError):
                old, new = Path(other, path.relative_to(own)).read_bytes(), path.read_bytes()
                if old == new:
                    return None
                if tree := with_tripwires(old, new, path.name):
                    code = compile(tree, name, "exec", dont_inherit=True)
                    self.files.add(str(path))
                    return code
                self._trip()
        return None


def with_tripwires(old: bytes, new: bytes, name: str) -> ast.Module | None:
    """The new tree. None if the two differ outside the bodies of their functions."""
    (outline, before), (new_outline, after) = map(_outline_and_bodies, (old, new))
    if _OF_A_VERSION.fullmatch(name):
        outline, new_outline = _COMMIT.sub("", outline), _COMMIT.sub("", new_outline)
    if outline != new_outline:
        return None
    tree = ast.parse(new)
    for function, was, now in zip(list(_functions_in(tree)), before, after, strict=True):
        if was != now:
            trip = ast.Expr(ast.Call(ast.Name(_TRIP, ast.Load()), [], []))
            function.body.insert(_has_a_docstring(function), ast.copy_location(trip, function))
    return ast.fix_missing_locations(tree)


def _outline_and_bodies(source: bytes) -> tuple[str, list[list[str]]]:
    """Calling a generator does not start its body, so being one belongs to the outline.

    So do the docstrings of a file that may take them as data.
    """
    tree, bodies, docstrings = ast.parse(source), [], []
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | Function) and _has_a_docstring(node):
            docstrings.append(ast.dump(node.body.pop(0)))
    for function in list(_functions_in(tree)):
        bodies.append(list(map(ast.dump, function.body)))
        yields = any(isinstance(node, ast.Yield | ast.YieldFrom) for node in _scope_of(function))
        function.body = [ast.Expr(ast.Constant(yields))]
    return ast.dump(tree) + "".join(docstrings if _READS_DOCSTRINGS.search(source) else ()), bodies


def _has_a_docstring(node: ast.Module | ast.ClassDef | Function) -> bool:
    return ast.get_docstring(node, clean=False) is not None


def _functions_in(tree: ast.Module) -> Iterator[Function]:
    """With methods. A function within another is a part of that one's body."""
    return (node for node in _scope_of(tree) if isinstance(node, Function))


def _scope_of(parent: ast.AST) -> Iterator[ast.AST]:
    for node in ast.iter_child_nodes(parent):
        yield node
        if not isinstance(node, Function | ast.Lambda):
            yield from _scope_of(node)
