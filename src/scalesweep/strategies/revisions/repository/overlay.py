"""Which of the working tree's files a revision gets, because it lacks them."""

import re
from collections.abc import Collection
from pathlib import Path, PurePath

from scalesweep.core.terms import Revision
from scalesweep.identity.git import git_list
from scalesweep.identity.sources import COMPILED_SOURCE, HEADER, RECIPE
from scalesweep.identity.working import WorkingTree
from scalesweep.worker.tracing.ageing import is_built

_TRIED_IMPORTS = re.compile(r"try:\s*((?:\s*(?:from|import) .*\n)+)")
_LARGEST_RECIPE = 1e6


def optional_imports(checkout: Path, own: Collection[str]) -> list[str]:
    """The names that a revision's own code tries to import, and does without."""
    texts = (_text(checkout / name) for name in own if name.endswith(".py"))
    lines = (lines for text in texts for lines in _TRIED_IMPORTS.findall(text))
    return sorted({word for text in lines for word in re.findall(r"\w+", text)})


def overlaid_files(
    root: Path,
    revision: Revision,
    own: Collection[str],
    optional: Collection[str],
    working: WorkingTree,
    named: str,
) -> list[str]:
    """Not those that would take the place of its own code."""
    present = [*working.tracked, *working.untracked]
    if not revision.commit:
        return present
    own_folders = {str(parent) for name in own for parent in PurePath(name).parents}
    lacking = [
        name
        for name in present
        if name not in own and name not in own_folders and not _hides_own_code(name, own)
    ]
    moved = {_known_as(name) for name in set(own).difference(present) if is_code(name)}
    withheld = moved.union(f"{name}.py" for name in optional if "version" not in name)
    lacking = [n for n in lacking if _known_as(n) not in withheld and not is_built(root / n)]
    named += "".join(_text(root / name) for name in lacking if RECIPE.search(name))
    has_sources = {PurePath(name).parent for name in own if _is_compiled(name)}

    def may_be_built_unasked(name: str) -> bool:
        """By a pattern such as *.c, beside the code that it was split from."""
        path = PurePath(name)
        return _is_compiled(name) and path.parent in has_sources and path.name not in named

    renamed = _renamed_since(root, revision.commit) if lacking else set()
    return [name for name in lacking if name not in renamed and not may_be_built_unasked(name)]


def is_code(name: str) -> bool:
    return bool(COMPILED_SOURCE.search(name) or RECIPE.search(name))


def _known_as(name: str) -> str:
    """To an import or an include, wherever it lies."""
    path = PurePath(name)
    return f"{path.parent.name}.py" if path.name == "__init__.py" else path.name


def _is_compiled(name: str) -> bool:
    return bool(COMPILED_SOURCE.search(name)) and not HEADER.search(name)


def _hides_own_code(name: str, own: Collection[str]) -> bool:
    """As a package does that has replaced a module, or a folder that has replaced a file."""
    folders = [str(parent) for parent in PurePath(name).parents[:-1]]
    if name.endswith(".py") and any(f"{folder}.py" in own for folder in folders):
        return True
    return any(folder in own for folder in folders)


def _text(path: Path) -> str:
    is_modest = path.is_file() and path.stat().st_size < _LARGEST_RECIPE
    return path.read_text(errors="replace") if is_modest else ""


def _renamed_since(root: Path, commit: str) -> set[str]:
    """The new names of code that the commit has under another. It would run in its place."""
    fields = git_list(
        root, "diff-index", "--find-renames", "--diff-filter=R", "--name-only", commit
    )
    return {name for name in fields if name.endswith(".py") or COMPILED_SOURCE.search(name)}
