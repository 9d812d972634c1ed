"""Which installed distribution a file belongs to, and what stands for a distribution's content."""

import itertools
from collections.abc import Collection
from functools import cache
from importlib import metadata
from pathlib import Path

from scalesweep.core.environments import OURS, Environment
from scalesweep.store.digests import digest
from scalesweep.store.format import modified

PLUMBING = frozenset(
    {
        *("annotated_types", "jinja2", "markupsafe", "psutil", "pydantic", "pydantic_core"),
        *("rattler", "typing_extensions", "typing_inspection"),
    }
)
"""In its own environment, the engine imports these for itself, outside the timed calls."""


Installation = tuple[tuple[str, int | None], ...]


def release_of(name: str, environment: Environment = OURS) -> str | None:
    found = metadata.distributions(name=name, path=list(environment.folders))
    return next(map(_release, found), None)


def releases_in(environment: Environment) -> dict[str, str]:
    """Of all that is installed in it."""
    found = metadata.distributions(path=list(filter(None, [environment.built, *environment.path])))
    return {each.name: _release(each) for each in reversed(list(found))}


def _release(distribution: metadata.Distribution) -> str:
    """Its version. One from a folder, a file or a repository can change under the same version."""
    if distribution.read_text("direct_url.json") is None:
        return distribution.version
    lines = (distribution.read_text("RECORD") or "").splitlines()
    # Scripts, byte code and the installer's notes differ from one installation to the next.
    own = [
        line
        for line in lines
        if not line.startswith("..") and ".dist-info/" not in line and "__pycache__" not in line
    ]
    return f"{distribution.version} ({digest(sorted(own))[:8]})"


def installation(environment: Environment) -> Installation:
    """Changes when a package comes or goes. What is known of the packages is cached under it."""
    folders = filter(None, environment.folders)
    return tuple((f, modified(Path(f)) if f.endswith("-packages") else None) for f in folders)


def distributions_of(packages: Collection[str], environment: Environment) -> list[str]:
    places = itertools.product(installation(environment), packages, ("", ".py"))
    return sorted({name for place, top, end in places for name in _owners(*place, top + end)})


def owners_of(path: Path, installed: Installation, plumbing: Collection[str]) -> list[str] | None:
    """The distributions behind an installed file: none for plumbing, and None for other files."""
    for folder, time in installed:
        if str(path).startswith(f"{folder}/"):
            top = path.relative_to(folder).parts[0]
            if top.endswith("-info") or top.removesuffix(".py") in plumbing:
                return []
            if owners := _owners(folder, time, top):
                return owners
    return None


def records_of(folder: str, top: str) -> list[str]:
    """The lists of files of the distributions behind a name, in any Python's packages."""
    return [file for file, tops in _records(folder, modified(Path(folder))) if top in tops]


@cache
def _records(folder: str, _: int | None) -> list[tuple[str, set[str]]]:
    found = Path(folder).glob("*.dist-info/RECORD")
    return [(str(file), _tops(file.read_text(errors="replace"))) for file in found]


def _tops(record: str) -> set[str]:
    return {line.partition("/")[0].partition(",")[0] for line in record.splitlines()}


@cache
def _owners(folder: str, time: int | None, top: str) -> list[str]:
    return [distribution.name for distribution, tops in _installed(folder, time) if top in tops]


@cache
def _installed(folder: str, _: int | None) -> list[tuple[metadata.Distribution, set[str]]]:
    """Each with the names that it put into the folder. `packages_distributions` takes a second."""
    found = []
    for distribution in metadata.distributions(path=[folder]):
        listing = distribution.read_text("RECORD")
        if listing is None and folder.endswith("-packages"):  # Elsewhere it is a source tree.
            listing = distribution.read_text("top_level.txt")
        found.append((distribution, _tops(listing or "")))
    return found
