"""What a project says that its tests and benchmarks need, in pyproject.toml and in its lists."""

import os
import re
import shlex
import tomllib
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from scalesweep.config.errors import ConfigError
from scalesweep.core.values import as_list

_FOR_SUITES = re.compile(
    r"pytest|test(s|ing)?|bench(es|marks?|marking)?|codspeed|perf", re.IGNORECASE
)
_FOR_DEVELOPERS = re.compile(r"dev(elop(ment)?)?", re.IGNORECASE)
_LISTS = ("requirements/*.txt", "*requirements*.txt")
_IN_SETUP = re.compile(r"""python_requires\s*=\s*["']?([<>=!~][^"'\n]*)""")


def name_of(requirement: str) -> str:
    """Empty for an option or a path."""
    match = re.match(r"\s*([A-Za-z0-9][\w.-]*)(?![\w./-])", requirement)
    return canonicalize_name(match[1]) if match else ""


def not_replaced_by(packages: Iterable[str], entries: Iterable[str]) -> list[str]:
    """The entries that name none of those packages."""
    names = set(map(name_of, packages)) - {""}
    return [entry for entry in entries if name_of(entry) not in names]


def as_pip_takes_it(folder: PurePath, start: Path = Path()) -> str:
    path = os.path.relpath(folder, start)
    return path if path.startswith(".") else f"./{path}"


class Declared:
    """By the files in one folder, which need not be a project."""

    def __init__(self, folder: Path) -> None:
        self.folder, file = Path(os.path.relpath(folder)), folder / "pyproject.toml"
        try:
            self._facts = tomllib.loads(file.read_text("utf-8-sig")) if file.is_file() else {}
        except ValueError as error:
            raise ConfigError(f"{file} cannot be read: {error}") from None

    def at(self, *keys: str) -> Any:
        """A value of pyproject.toml, or else an empty table."""
        table = self._facts
        for key in keys:
            table = table.get(key, {})
        return table

    @property
    def name(self) -> str:
        return name_of(self.at("project", "name") or self.at("tool", "poetry", "name") or "")

    @property
    def is_built(self) -> bool:
        """uv and Poetry also have projects that are only a list of requirements."""
        choice = self.at("tool", "uv", "package"), self.at("tool", "poetry", "package-mode")
        if False in choice:
            return False
        if True in choice or "build-system" in self._facts or (self.folder / "setup.py").exists():
            return True
        return "project" in self._facts and not (self.folder / "uv.lock").exists()

    @cached_property
    def pythons(self) -> SpecifierSet:
        files = (self.folder / name for name in ("setup.cfg", "setup.py"))
        texts = (file.read_text(errors="replace") for file in files if file.is_file())
        poetrys = str(self.at("tool", "poetry", "dependencies", "python") or "")
        given = self.at("project", "requires-python") or poetrys.replace("^", ">=")
        with suppress(InvalidSpecifier):
            return SpecifierSet(given or next(iter(_IN_SETUP.findall("\n".join(texts))), ""))
        return SpecifierSet()

    @cached_property
    def extras(self) -> dict[str, list[str]]:
        return dict(self.at("project", "optional-dependencies"))

    @cached_property
    def _groups(self) -> dict[str, list[Any]]:
        """Those of uv, PDM and Poetry are taken as dependency groups too."""
        poetrys = {
            n: g.get("dependencies", {}) for n, g in self.at("tool", "poetry", "group").items()
        }
        poetrys.setdefault("dev", self.at("tool", "poetry", "dev-dependencies"))
        tables = (
            self.at("dependency-groups"),
            self.at("tool", "pdm", "dev-dependencies"),
            {"dev": self.at("tool", "uv", "dev-dependencies")},
            {name: _from_an_index(table) for name, table in poetrys.items()},
        )
        groups: dict[str, list[Any]] = {}
        for name, entries in (item for table in tables for item in table.items()):
            groups.setdefault(canonicalize_name(name), []).extend(entries)
        return groups

    def _in_group(self, name: str, above: Collection[str] = ()) -> Iterator[str]:
        for entry in () if name in above else self._groups.get(canonicalize_name(name), ()):
            if isinstance(entry, str):
                yield entry
            else:
                yield from self._in_group(entry["include-group"], {*above, name})

    def _lists(self, purpose: re.Pattern[str]) -> list[Path]:
        """Such as requirements/test.txt, test-requirements.txt or tests/requirements.txt."""
        patterns = [*_LISTS, "*/requirements.txt"]
        return [
            file
            for file in sorted({file for each in patterns for file in self.folder.glob(each)})
            if purpose.fullmatch(_purpose_of(file.relative_to(self.folder)))
        ]

    def in_its_groups(self) -> list[str]:
        """In those for tests and benchmarks, and in those that uv installs unasked."""
        defaults = as_list(self.at("tool", "uv", "default-groups") or [])
        groups = [n for n in self._groups if _FOR_SUITES.fullmatch(n) or n in ("dev", *defaults)]
        return [entry for name in groups for entry in self._in_group(name)]

    def for_a_suite(self, imported: Collection[str]) -> list[str]:
        """The entries of an `install`. `imported` has the names in the suite's imports."""
        entries = self.in_its_groups()
        for purpose in (_FOR_SUITES, _FOR_DEVELOPERS):
            extras, lists = list(filter(purpose.fullmatch, self.extras)), self._lists(purpose)
            if extras or lists or entries:
                break
        of_the_extras = [entry for name in extras for entry in self.extras[name]]
        optional = [*self.extras.values(), *map(self._in_group, self._groups)]
        known = {self.name, *map(name_of, [*entries, *of_the_extras, *self.requirements])}
        for entry in (entry for listed in optional for entry in listed):
            if (name := name_of(entry)) in imported and name not in known:
                known.add(name)
                entries.append(entry)
        if self.is_built:
            own = [as_pip_takes_it(self.folder) + (f"[{','.join(extras)}]" if extras else "")]
        else:
            own, lists = (
                [*self.requirements, *of_the_extras],
                [*self._lists(re.compile("")), *lists],
            )
        return [*own, *entries, *(f"-r {shlex.quote(str(file))}" for file in lists)]

    @property
    def requirements(self) -> list[str]:
        return list(self.at("project", "dependencies"))

    @property
    def members(self) -> list["Declared"]:
        """Of its uv workspace."""

        def matching(key: str) -> set[Path]:
            patterns = self.at("tool", "uv", "workspace", key)
            return {folder for pattern in patterns for folder in self.folder.glob(pattern)}

        folders = sorted(matching("members") - matching("exclude"))
        return [Declared(folder) for folder in folders if (folder / "pyproject.toml").is_file()]


def _from_an_index(poetrys: dict[str, Any]) -> list[str]:
    """Their names. One that has a source of its own must not be sought among strangers'."""
    elsewhere = {"git", "path", "url", "source"}
    return [
        name
        for name, given in poetrys.items()
        if all(isinstance(e, str) or elsewhere.isdisjoint(e) for e in as_list(given))
    ]


def _purpose_of(file: Path) -> str:
    """What its path says beside the word `requirements`."""
    return str(file.with_suffix("")).replace("requirements", "").strip("/-_.")
