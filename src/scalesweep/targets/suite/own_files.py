"""Which files are a suite's own, and no part of the code that it measures."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

_FOR_TESTS = re.compile(r"_?tests?|test_?suite|(asv_)?bench(es|marks?|marking)?", re.IGNORECASE)
_AS_A_SUITES_NAME = re.compile(
    r"testing|perf(ormance)?|speed|asv|\w+[_-](tests|benchmarks)", re.IGNORECASE
)
"""A library may be called so too, so these count only for the suite's own folder."""
_OF_PYTEST = ("conftest.py", "pytest.ini", "pytest.toml")


def own_paths(root: Path, files: Iterable[str]) -> list[str]:
    """The folders and files that every revision takes from the working tree.

    Taking a part of the library would hide its changes. So a whole folder counts only if its name
    says that it is for tests, and otherwise only the files that have benchmarks do.
    """
    paths = {_outermost(Path(file), root) for file in files}
    for folder in {folder for path in paths for folder in path.parents}:
        paths.update(file for name in _OF_PYTEST if (file := folder / name).is_file())
    return sorted(map(os.path.normpath, paths))


def _outermost(file: Path, root: Path) -> Path:
    if file.is_absolute():
        return file
    folders = (
        folder
        for folder in reversed(file.parents)
        if _FOR_TESTS.fullmatch(folder.name)
        or (folder == root and _AS_A_SUITES_NAME.fullmatch(folder.name))
    )
    return next(folders, file)
