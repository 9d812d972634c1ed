"""The folders of a repository from which Python would import the working tree's code."""

import json
from collections.abc import Iterator, Sequence
from functools import cache
from importlib import metadata
from pathlib import Path
from urllib.parse import unquote, urlparse

from scalesweep.core.environments import Environment
from scalesweep.identity.libraries import Installation, installation
from scalesweep.identity.sources import PACKAGE


def installed_from(root: Path, environment: Environment) -> dict[str, Path]:
    """By name, the distributions that were installed from inside it, each with its folder."""
    return _installed_from(root, installation(environment))


@cache
def _installed_from(root: Path, installed: Installation) -> dict[str, Path]:
    found = {}
    for distribution in metadata.distributions(path=[folder for folder, _ in installed]):
        address = urlparse(json.loads(distribution.read_text("direct_url.json") or "{}").get("url"))
        if address.scheme == "file":
            source = Path(unquote(address.path)).resolve()
            project = source.parents[1] if source.parent.name in ("dist", "wheelhouse") else source
            if project.is_relative_to(root) and project.is_dir():
                found[distribution.name] = project
    found.pop(PACKAGE.name, None)
    return found


def import_folders(root: Path, given: Sequence[str], environment: Environment) -> list[Path]:
    """From its root. `given` are those that the sweep and the shell put on the path."""
    homes = [Path(top).resolve() for top in environment.homes if not root.is_relative_to(top)]
    folders = (path.resolve() for path in [*map(Path, given), *_editable(root, environment)])
    inside = [
        folder.relative_to(root)
        for folder in folders
        if folder.is_relative_to(root)
        and folder != PACKAGE.parent  # The engine is the same for every revision.
        and not any(map(folder.is_relative_to, homes))
    ]
    return list(dict.fromkeys(inside))


def _editable(root: Path, environment: Environment) -> Iterator[Path]:
    # Snakemake puts folders of its own on the path, so this goes by the installation.
    for folder in environment.folders:
        for file in Path(folder).glob("*.pth") if folder.endswith("-packages") else ():
            lines = file.read_text(errors="replace").splitlines()
            yield from (Path(line) for line in lines if line.startswith("/"))
    for project in installed_from(root, environment).values():
        yield from (project / "src", project)
