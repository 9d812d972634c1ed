"""The entry of `environments` for a project whose suite is compared without a config."""

import os
import platform
import sys
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scalesweep.config.errors import ConfigError
from scalesweep.config.installed import is_installed
from scalesweep.environments.declared import Declared, as_pip_takes_it, name_of, not_replaced_by
from scalesweep.environments.interpreters import OLDEST, VERSION, probe
from scalesweep.environments.requirements import listed_in
from scalesweep.environments.sources import from_their_sources
from scalesweep.identity.git import GitError, repository_root
from scalesweep.identity.libraries import release_of

_NEWEST = 15
_TIMERS = {"pytest-benchmark", "pytest-codspeed"}
"""They are replaced, but a suite may import them for its annotations."""


@dataclass(frozen=True, kw_only=True)
class Wishes:
    """What `--python` and `--with` ask for."""

    python: str | None
    packages: list[str]


def _folders_above(path: Path) -> list[Path]:
    """The nearest first, up to the repository's root."""
    path = path.resolve()
    root = path
    with suppress(GitError):
        root = repository_root(path if path.is_dir() else path.parent)
    return [folder for folder in (path, *path.parents) if folder.is_relative_to(root)]


def project_around(suite: Path) -> Declared:
    projects = (Declared(folder) for folder in _folders_above(suite) if folder.is_dir())
    return next((each for each in projects if each.is_built or each.name), Declared(Path()))


def suits(version: str, project: Declared) -> bool:
    """A version such as 3.12 stands for its last release."""
    if not (match := VERSION.fullmatch(version)) or (int(match[1]), int(match[2])) < OLDEST:
        return False
    return project.pythons.contains(f"{match[1]}.{match[2]}{match[3] or '.99'}")


def environment_for(
    project: Declared,
    wishes: Wishes,
    imported: Collection[str],
    needs_pytest: bool,
    install: Sequence[str] | None = None,
    conda: Sequence[str] = (),
    python: str | None = None,
) -> dict[str, Any]:
    """The last three are asv's, and take the place of what the project declares for its tests.

    A project is built. Loose files run in the user's environment, or in scalesweep's if that has
    all that they ask for.
    """
    entries = _entries(project, imported, install)
    users = _users_python(project)
    python = wishes.python or _python(project, users, python)
    is_ready = python == users if python else all(map(_is_here, entries)) and not conda
    is_ready |= bool(wishes.python and not VERSION.fullmatch(wishes.python))
    environment: dict[str, Any] = {"python": python} if python else {}
    if is_ready and not (project.is_built or project.members or wishes.packages):
        return environment
    named = set(map(name_of, entries))
    entries += sorted(_TIMERS.intersection(imported) - named)
    entries += ["pytest"] * (needs_pytest and not is_installed("pytest"))  # Otherwise it is lent.
    entries = [*not_replaced_by(wishes.packages, entries), *wishes.packages]
    environment["install"] = list(dict.fromkeys(entries))
    conda = not_replaced_by(wishes.packages, conda)
    return environment | ({"conda": conda} if conda else {})


def _entries(
    project: Declared, imported: Collection[str], install: Sequence[str] | None
) -> list[str]:
    if install is None:
        entries = project.for_a_suite(imported)
    else:
        own = [as_pip_takes_it(project.folder)] if project.is_built else project.requirements
        entries = [*own, *install]
    above = map(Declared, _folders_above(project.folder))
    workspace = next((each for each in above if each.members), project)
    if workspace.folder != project.folder and install is None:
        entries += workspace.in_its_groups()
    elif not project.is_built:
        entries += [member.name for member in project.members]
    return from_their_sources(entries, project, workspace)


def _users_python(project: Declared) -> str | None:
    """That of the active environment, or of the project's, unless it is scalesweep's own."""
    folders = filter(None, [os.environ.get("VIRTUAL_ENV"), project.folder / ".venv"])
    folder = next((at for at in map(Path, folders) if (at / "bin/python").exists()), None)
    return str(folder / "bin/python") if folder and not folder.samefile(sys.prefix) else None


def _python(project: Declared, users: str | None, asvs: str | None) -> str | None:
    """None stands for the one that runs scalesweep."""
    ours = platform.python_version()
    if asvs and project.is_built:
        return None if f"{ours}.".startswith(f"{asvs}.") else asvs
    if users and (
        not project.is_built or suits(probe(str(Path(users).absolute())).version, project)
    ):
        return users
    if project.pythons.contains(ours, prereleases=True):
        return None
    minors = sorted(range(OLDEST[1], _NEWEST + 1), key=lambda n: abs(n - sys.version_info.minor))
    for version in (f"3.{minor}" for minor in minors if suits(f"3.{minor}", project)):
        return version
    raise ConfigError(
        f"The project asks for Python {project.pythons}, and scalesweep needs 3.10 or later. "
        "Choose one with --python."
    )


def _is_here(entry: str) -> bool:
    """Going by the names alone."""
    if entry.startswith("-r "):
        return all(map(_is_here, listed_in(entry)))
    return entry.startswith("-") or bool(name_of(entry) and release_of(name_of(entry)))
