"""Which of the working tree's files a revision gets, because it lacks them."""

from collections.abc import Collection
from pathlib import Path, PurePath

from scalesweep.model.revisions import Revision
from scalesweep.repository.git import git_list
from scalesweep.repository.working import WorkingTree, is_built
from scalesweep.sources import COMPILED_SOURCE, RECIPE

_HEADERS = (".h", ".hpp")
_LARGEST_RECIPE = 1e6


def lent_files(
    root: Path, revision: Revision, own: Collection[str], working: WorkingTree, named: str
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
    lacking = [name for name in lacking if not is_built(root / name)]
    named += "".join(_text(root / name) for name in lacking if RECIPE.search(name))
    has_sources = {PurePath(name).parent for name in own if _is_compiled(name)}

    def may_be_built_unasked(name: str) -> bool:
        """By a pattern such as *.c, beside the code that it was split from."""
        path = PurePath(name)
        return _is_compiled(name) and path.parent in has_sources and path.name not in named

    renamed = _renamed_since(root, revision.commit) if lacking else set()
    return [name for name in lacking if name not in renamed and not may_be_built_unasked(name)]


def _is_compiled(name: str) -> bool:
    return bool(COMPILED_SOURCE.search(name)) and not name.endswith(_HEADERS)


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
    """The new names of code that the commit has under another. Lent, it would run in its place."""
    fields = git_list(
        root, "diff-index", "--find-renames", "--diff-filter=R", "--name-only", commit
    )
    return {name for name in fields if name.endswith(".py") or COMPILED_SOURCE.search(name)}
