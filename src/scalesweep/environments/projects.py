"""The files from which a project is built, and a copy of them to build in."""

import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from scalesweep.core.environments import SourceTree
from scalesweep.identity.copying import copy_file, keep_link_inside, require_space
from scalesweep.identity.git import GitError, git, git_list, latest_tag, repository_root
from scalesweep.identity.working import file_digest, is_one_file, survey, untracked_below
from scalesweep.store.digests import digest

_LEFT_BY_A_BUILD = re.compile(r"(^|/)(build/(lib|temp|bdist)[^/]*|dist)/")
_FOR_READERS = re.compile(
    r"(docs?|\.github)/.*|[^/]*\.(md|rst|html|png|svg|pdf|log)", re.IGNORECASE
)
"""Only at the top. Further down, such a file may be a package's data."""


def working_sources(project: Path, of_content: Callable[[Path], str], results: Path) -> SourceTree:
    """Those of its whole repository, since a build may reach above its folder."""
    try:
        root = repository_root(project)
        tree = survey(root, results)
        unignored = set(git_list(root, "ls-files", "--others", "--exclude-standard"))
        names = [*tree.tracked, *(n for n in _fresh(tree.untracked) if n in unignored)]
    except GitError:
        names = []
    if not any((root / name).is_relative_to(project) for name in names):
        root, names = project, _fresh(untracked_below(project, results))
    files = {n: file_digest(root / n, of_content) for n in names if is_one_file(root / n)}
    tag = latest_tag(root, "HEAD")
    return SourceTree(root=root, files=files, project=project.relative_to(root), tag=tag)


def _fresh(untracked: list[str]) -> list[str]:
    return [name for name in untracked if not _LEFT_BY_A_BUILD.search(name)]


def sources_digest(tree: SourceTree) -> str:
    counted = {name: text for name, text in tree.files.items() if not _FOR_READERS.fullmatch(name)}
    return digest([counted, str(tree.project), tree.tag])


def copy_for_a_build(tree: SourceTree, folder: Path) -> Path:
    """A build leaves products behind, which the next would take for its own."""
    shutil.rmtree(folder, ignore_errors=True)
    (folder / tree.project).mkdir(parents=True)
    require_space(folder, {name: tree.path_of(name).lstat().st_size for name in tree.files})
    for name in tree.files:
        source, target = tree.path_of(name), folder / name
        target.parent.mkdir(parents=True, exist_ok=True)
        copy_file(source, target)
        shutil.copystat(source, target, follow_symlinks=False)
        keep_link_inside(name, tree.root, folder)
    with suppress(GitError):  # Many builds ask git for their version and their files.
        _commit(folder, tree.tag or "v0.0.0")
    return folder / tree.project


def _commit(folder: Path, tag: str) -> None:
    """Always as the same author at the same time, so that equal sources give equal builds."""
    facts = {"NAME": "scalesweep", "EMAIL": "", "DATE": "2000-01-01T00:00:00Z"}
    variables = {f"GIT_{who}_{k}": v for who in ("AUTHOR", "COMMITTER") for k, v in facts.items()}
    variables["GIT_CONFIG_GLOBAL"] = "/dev/null"
    for step in ("init", "add --all --force", "commit --message=sources", f"tag {tag}"):
        git(folder, *step.split(), variables=variables)
