"""The files that a profile names: which are the user's, and what differs between revisions."""

import ast
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from scalesweep.core.workspaces import Workspace
from scalesweep.identity.places import BUILT, Area, Places, is_below
from scalesweep.identity.sources import PACKAGE
from scalesweep.store.digests import digest
from scalesweep.store.profiles import Frame
from scalesweep.worker.suite.tripwires import Function

_BEFORE_A_LIBRARYS_NAME = re.compile(r".*(-packages|/python3[\d.]*t?)/|^(environment|python):")
_NO_FUNCTIONS = ("<listcomp>", "<dictcomp>", "<setcomp>", "<genexpr>")


class Sources:
    """Names files as they are called in every revision, and notes those that are the user's."""

    def __init__(self, workspace: Workspace) -> None:
        self._places = Places.of(workspace)
        self.own_files: dict[str, str] = {}
        self.line_digests: dict[str, str] = {}
        self._lines_of = cache(_lines_of)
        self.frame = cache(self._frame)

    def is_own(self, path: str) -> bool:
        """The state folder, which a trace ignores, holds what was built from the user's files."""
        area = self._places.area_around(path)
        is_built = area is Area.IGNORED and not is_below(path, str(PACKAGE))
        return path.startswith("/") and (area in (Area.USERS, Area.KERNELS) or is_built)

    def is_harness(self, path: str) -> bool:
        return is_below(path, str(PACKAGE / "worker"))

    def python_frames(self, calls: Iterable[tuple[str, str, int]]) -> list[Frame]:
        """A comprehension is a part of its function, as it is from Python 3.12 on."""
        kept = (c for c in calls if not c[0].endswith(_NO_FUNCTIONS) and not self.is_harness(c[1]))
        return [self.frame(name.rpartition("<locals>.")[2], *place) for name, *place in kept]

    def _frame(self, function: str, file: str, line: int) -> Frame:
        if file.startswith("<"):  # As in <frozen importlib._bootstrap>.
            return Frame(function, file, line)
        path = os.path.normpath(Path(self._places.here, file))
        name = self._places.name_of(path)
        short = _BEFORE_A_LIBRARYS_NAME.sub("", name.removeprefix(BUILT))
        frame = Frame(function, short.replace("scalesweep:", "scalesweep/"), line)
        if self.is_own(path):
            self.own_files[frame.file] = name
            for text in self._lines_of(path)[line - 1 : line] if line else ():
                self.line_digests[frame.place] = digest(text.strip())[:8]
        return frame

    def binary_frame(self, function: str, path: str, is_own: bool) -> Frame:
        """For code without debugging information."""
        frame = Frame(
            function, re.sub(r"(\.cpython-.*|\.abi3)?\.so(\.[\d.]+)?$", ".so", Path(path).name)
        )
        if is_own:
            self.own_files.setdefault(frame.file, "")
        return frame


def _lines_of(path: str) -> list[str]:
    with suppress(OSError):
        return Path(path).read_text(errors="replace").split("\n")
    return []


def edited_functions(files: dict[str, str], one: Workspace, other: Workspace) -> Iterator[Frame]:
    """Those in a profile's own files of Python whose code differs, or that one side lacks."""
    for file, name in ((file, name) for file, name in files.items() if name.endswith(".py")):
        texts = ["\n".join(_lines_of(Places.of(side).path_of(name))) for side in (one, other)]
        with suppress(SyntaxError, ValueError):  # It may be for a newer Python than this one.
            old, new = map(_functions_in, texts) if len(set(texts)) > 1 else ({}, {})
            yield from (Frame(n, file) for n in sorted({*old, *new}) if old.get(n) != new.get(n))


def _functions_in(source: str) -> dict[str, list[str]]:
    """A method is also there by its bare name, which is all that a stack of Python 3.10 has."""
    functions, methods = dict[str, list[str]](), dict[str, list[str]]()
    for name, function in _named_in(ast.parse(source), ""):
        body = function.body[ast.get_docstring(function) is not None :]
        code = list(map(ast.dump, [*function.decorator_list, function.args, *body]))
        functions.setdefault(name, []).extend(code)
        methods.setdefault(function.name, []).extend(code)
    return methods | functions


def _named_in(parent: ast.AST, owner: str) -> Iterator[tuple[str, Function]]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, Function):
            yield owner + node.name, node
            yield from _named_in(node, "")
        else:
            yield from _named_in(
                node, f"{owner}{node.name}." if isinstance(node, ast.ClassDef) else owner
            )
