"""The folders of a repository from which Python would import the working tree's code."""

import json
import os
import sys
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from pathlib import Path
from urllib.parse import unquote, urlparse

from scalesweep.identity.libraries import Installation, installation
from scalesweep.identity.sources import PACKAGE


def installed_from(root: Path) -> dict[str, Path]:
    """By name, the distributions that were installed from inside it, each with its folder."""
    return _installed_from(root, installation())


@cache
def _installed_from(root: Path, _: Installation) -> dict[str, Path]:
    found = {}
    for distribution in metadata.distributions():
        address = urlparse(json.loads(distribution.read_text("direct_url.json") or "{}").get("url"))
        if address.scheme == "file":
            source = Path(unquote(address.path)).resolve()
            project = source.parents[1] if source.parent.name in ("dist", "wheelhouse") else source
            if project.is_relative_to(root) and project.is_dir():
                found[distribution.name] = project
    found.pop(PACKAGE.name, None)
    return found


def import_folders(root: Path, python_path: str) -> list[Path]:
    """From its root. `python_path` is the sweep's own."""
    folders = (path.resolve() for path in _candidates(root, python_path))
    inside = [
        folder.relative_to(root)
        for folder in folders
        if folder.is_relative_to(root)
        and folder != PACKAGE.parent  # The engine is the same for every revision.
        and not any(folder.is_relative_to(Path(top).resolve()) for top in _environments(root))
    ]
    return list(dict.fromkeys(inside))


def _environments(root: Path) -> list[str]:
    return [top for top in (sys.prefix, sys.base_prefix) if not root.is_relative_to(top)]


def _candidates(root: Path, python_path: str) -> Iterator[Path]:
    yield from map(Path, filter(None, python_path.split(os.pathsep)))
    yield from map(Path, filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)))
    # Snakemake puts folders of its own on the path, so this goes by the installation.
    for folder in sys.path:
        for file in Path(folder).glob("*.pth") if folder.endswith("-packages") else ():
            lines = file.read_text(errors="replace").splitlines()
            yield from (Path(line) for line in lines if line.startswith("/"))
    for project in installed_from(root).values():
        yield from (project / "src", project)
