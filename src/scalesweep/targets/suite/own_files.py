"""Which files are a suite's own, and what its revisions had in their place."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from scalesweep.core.workspaces import Workspace
from scalesweep.identity.git import GitError, git

_FOR_TESTS = re.compile(r"_?tests?|test_?suite", re.IGNORECASE)
_FOR_BENCHMARKS = re.compile(r"(asv_)?bench(es|marks?|marking)?", re.IGNORECASE)
_AS_A_SUITES_NAME = re.compile(
    r"testing|perf(ormance)?|speed|asv|\w+[_-](tests|benchmarks)", re.IGNORECASE
)
"""A library may be called so too, so these count only for the suite's own folder."""
NAMED_AS_A_TEST = re.compile(r"(test|bench)_\w+\.py|\w+_(test|bench)\.py|(tests|benchmarks?)\.py")
_OF_PYTEST = ("conftest.py", "pytest.ini", "pytest.toml")
_A_BENCHMARK = re.compile(r"\bdef ((?:test|time|timeraw|peakmem|mem|track)_\w+)")


def own_paths(root: Path, files: Iterable[str], are_meant: bool = False) -> list[str]:
    """The folders and files that every revision takes from the working tree.

    Taking a part of the library would hide its changes. So a folder or a file counts only if its
    name says that it is for tests, unless the files are known to be meant as benchmarks.
    """
    paths = {_folder_for(Path(file), root) or Path(file) for file in files}
    if not are_meant:
        paths = {path for path in paths if not path.suffix or NAMED_AS_A_TEST.fullmatch(path.name)}
    for folder in {folder for path in paths for folder in path.parents}:
        paths.update(file for name in _OF_PYTEST if (file := folder / name).is_file())
    return sorted(map(os.path.normpath, paths))


def _folder_for(file: Path, root: Path) -> Path | None:
    folders = [] if file.is_absolute() else list(file.parents)
    named = [
        *(folder for folder in reversed(folders) if _FOR_TESTS.fullmatch(folder.name)),
        *(folder for folder in folders if _FOR_BENCHMARKS.fullmatch(folder.name)),
        *(at for at in folders if at == root and _AS_A_SUITES_NAME.fullmatch(at.name)),
    ]
    return next(iter(named), None)


def has_only_new_benchmarks(file: str, root: str, workspace: Workspace) -> bool:
    """True if the commit's own suite has none of their names, not even in another file."""
    if not workspace.commit or Path(file).is_absolute():
        return False
    folder = Path(workspace.folder or ".")
    names = _A_BENCHMARK.findall((folder / file).read_text(errors="replace"))
    if git(folder, "ls-tree", workspace.commit, "--", file):
        return False
    with suppress(GitError):  # It fails if it finds none.
        pattern = f"def ({'|'.join(names) or '$^'})"
        return not git(folder, "grep", "-lwE", pattern, workspace.commit, "--", f"{root}/*.py")
    return True


def was_edited_since(workspace: Workspace, file: str, benchmark: str) -> bool:
    """True if the commit had that benchmark, in a file that has changed since."""
    folder = Path(workspace.folder or ".")
    with suppress(GitError):
        then = git(folder, "show", f"{workspace.commit}:./{file}")
        name = re.split(r"\.|::", re.split(r"[(\[]", benchmark)[0])[-1]
        return name in _A_BENCHMARK.findall(then) and then != os.fsdecode(
            (folder / file).read_bytes()
        )
    return False
