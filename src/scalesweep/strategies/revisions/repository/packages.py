"""The Python packages and projects that a revision defines."""

import ast
import configparser
import os
import re
import sys
import tomllib
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePath

from packaging.utils import canonicalize_name

from scalesweep.core.wording import REMEDY
from scalesweep.environments.declared import as_pip_takes_it
from scalesweep.identity.sources import PACKAGE

PROJECT_FILES = ("pyproject.toml", "setup.py")
_SOURCE_FOLDERS = (".", "src", "Src", "lib", "Lib", "python", "Python", "source", "sources")
_OF_OTHERS = re.compile(
    r"(^|/)(_?vendor\w*|(third|3rd).?party|extern\w*|deps|subprojects|examples?|tests?|docs?)/"
)


@dataclass(frozen=True, kw_only=True)
class Definition:
    """Paths are from the working directory."""

    name: str
    """Of a package as it is imported, or of a distribution."""
    folder: str | None
    """The one that must be on the import path. None for a distribution."""
    project: str | None
    """The folder that builds it."""

    def wrong_copy(self, path: str) -> str:
        built = (
            "add `environments: project` to the sweep, and at the top of the config "
            f'`environments: {{project: {{install: ["{self.project or "."}"]}}}}`'
        )
        plain = f"`env: {{PYTHONPATH: {self.folder}}}`"
        remedy = (
            f"{built}. For plain Python, {plain} in the sweep does too" if self.folder else built
        )
        if not self.project:
            remedy = f"add {plain} to the sweep"
        return f"It imported {self.name} from {path}, not from its revision.\n{REMEDY} {remedy}."


def definitions(root: Path, files: Collection[str], start: Path) -> tuple[Definition, ...]:
    """`files` and the working directory `start` are from the root."""
    ours = [PurePath(name) for name in files if not _OF_OTHERS.search(name)]
    projects = sorted({path.parent for path in ours if path.name in PROJECT_FILES})
    modules = {path for path in ours if path.suffix == ".py" and path.name not in PROJECT_FILES}
    found = []
    for top in dict.fromkeys([*projects, PurePath()]):
        project = as_pip_takes_it(top, start) if top in projects else None
        for folder in (top / name for name in _SOURCE_FOLDERS):
            place = os.path.relpath(folder, start)
            found += [
                Definition(name=name, folder=place, project=project)
                for name in _packages_in(folder, modules)
            ]
        if name := project and _project_name(root / top):
            found.append(Definition(name=canonicalize_name(name), folder=None, project=project))
    return tuple(each for each in found if each.name != PACKAGE.name)


def _packages_in(folder: PurePath, modules: set[PurePath]) -> list[str]:
    """Of a folder that is no package, but may be a namespace, its own packages count."""
    if folder / "__init__.py" in modules:
        return []
    names = set()
    for parts in (
        path.relative_to(folder).parts for path in modules if path.is_relative_to(folder)
    ):
        if len(parts) == 1:
            names.add(parts[0].removesuffix(".py"))
        elif parts[1:] == ("__init__.py",):
            names.add(parts[0])
        elif parts[2:] == ("__init__.py",) and folder / parts[0] / "__init__.py" not in modules:
            names.add(".".join(parts[:2]))
    return sorted(names - sys.stdlib_module_names)


def _project_name(folder: Path) -> str:
    with suppress(OSError, ValueError, KeyError):
        tables = tomllib.loads((folder / "pyproject.toml").read_text())
        return str((tables.get("project") or tables["tool"]["poetry"])["name"])
    with suppress(ValueError, KeyError, configparser.Error):
        (sections := configparser.ConfigParser(interpolation=None)).read(folder / "setup.cfg")
        return sections["metadata"]["name"]
    with suppress(OSError, ValueError, SyntaxError, StopIteration):
        return next(
            str(keyword.value.value)
            for call in ast.walk(ast.parse((folder / "setup.py").read_bytes()))
            if isinstance(call, ast.Call) and ast.unparse(call.func).endswith("setup")
            for keyword in call.keywords
            if keyword.arg == "name" and isinstance(keyword.value, ast.Constant)
        )
    return ""
