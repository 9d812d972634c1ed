"""The files of the working tree, which a checkout may take over and a build may read."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from scalesweep.identity.git import GitError, git_list
from scalesweep.store.digests import content_digest, digest
from scalesweep.store.format import MANIFEST, POINTS, WORK, is_in_our_part
from scalesweep.worker.tracing.ageing import is_built

MOST_UNTRACKED = 20_000
_CACHES = re.compile(
    rf"\.git|{re.escape(WORK.name)}|\.snakemake|__pycache__|node_modules|\.\w+_cache|\.[nt]ox|"
    r"CMakeFiles|.*\.egg-info"
)
_OF_A_BUILD_FOLDER = ("CMakeCache.txt", "build.ninja", "CACHEDIR.TAG", "config.status")
_OF_AN_ENVIRONMENT = ("pyvenv.cfg", "conda-meta")


@dataclass(frozen=True)
class WorkingTree:
    """Paths are from the repository's root."""

    tracked: list[str]
    untracked: list[str]
    """Ignored ones too, but nothing that was built. A Python environment stands as one path."""


def survey(root: Path, results: Path, named: Iterable[str] = ()) -> WorkingTree:
    """`results` is absolute, and tends to hold a whole workflow's outputs.

    Its untracked files count only where a link leads to them, or they are among the `named` paths.
    """
    tracked = [
        name
        for name in dict.fromkeys(git_list(root, "ls-files", "--recurse-submodules"))
        if is_one_file(root / name) and not is_our_own(root, name, results)
    ]
    untracked = untracked_below(root, results, set(tracked))
    links = (root / name for name in [*tracked, *untracked] if (root / name).is_symlink())
    meant = [*map(Path, named), *(link.parent / link.readlink() for link in links)]
    wanted = {Path(os.path.abspath(path)) for path in meant}  # noqa: PTH100
    inputs = (
        str(file.relative_to(root))
        for path in sorted(wanted)
        if results in path.parents and path.is_relative_to(root)
        for file in [path, *(path / name for name in untracked_below(path, results))]
        if is_one_file(file) and not is_in_our_part(file, results)
    )
    return WorkingTree(tracked, [*untracked, *sorted(set(inputs).difference(tracked))])


def untracked_below(root: Path, results: Path, known: Collection[str] = ()) -> list[str]:
    untracked = list[str]()
    for name in _below(root, root, results):
        if name not in known and not is_built(root / name):
            untracked.append(name)
        if len(untracked) > MOST_UNTRACKED:
            raise GitError(
                f"{root} has more than {MOST_UNTRACKED:,} untracked files, the limit. Move large "
                "folders of data out of it, and leave a symbolic link."
            )
    return untracked


def is_one_file(path: Path) -> bool:
    return path.is_symlink() or path.is_file()


def file_digest(path: Path, of_content: Callable[[Path], str] = content_digest) -> str:
    return digest(str(path.readlink())) if path.is_symlink() else of_content(path)


def is_our_own(root: Path, name: str, results: Path) -> bool:
    """`git add --all` takes these too."""
    in_a_cache = not {WORK.name, ".snakemake", "__pycache__"}.isdisjoint(Path(name).parts)
    return in_a_cache or is_in_our_part(root / name, results)


def _below(folder: Path, root: Path, results: Path) -> Iterator[str]:
    children = []
    with suppress(PermissionError, NotADirectoryError, FileNotFoundError):
        children = sorted(folder.iterdir())
    for path in children:
        if _CACHES.fullmatch(path.name) or path == results:
            continue
        if is_one_file(path) or _holds(path, _OF_AN_ENVIRONMENT):
            yield str(path.relative_to(root))
        elif path.is_dir() and not _holds(path, _OF_A_BUILD_FOLDER) and not _is_of_results(path):
            yield from _below(path, root, results)


def _holds(folder: Path, names: tuple[str, ...]) -> bool:
    return any(os.path.exists(folder / name) for name in names)  # noqa: PTH110  (it never raises)


def _is_of_results(folder: Path) -> bool:
    return _holds(folder, (MANIFEST,)) and _holds(folder, (POINTS,))
