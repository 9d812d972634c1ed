"""Writing the files of a commit, and of its submodules, into a folder."""

import os
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from scalesweep.identity.copying import copy_file
from scalesweep.identity.git import GitError, git

LARGEST_COPY = 20e6
"""In bytes. The revisions that have a larger file hold hard links to one copy."""
_UNTOUCHED = 946_684_800
"""The time of change that such a copy is given, by which a later write to it shows."""
_SUBMODULE = "160000"


def is_untouched(shared: Path) -> bool:
    return shared.is_file() and shared.stat().st_mtime == _UNTOUCHED


def write_commit(
    repository: Path, commit: str, folder: Path, pool: Path, git_dir: Path | None = None
) -> list[Path]:
    """Returns the files that it shares through `pool`. `git_dir` is for a dropped submodule."""
    where = {"GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(folder)} if git_dir else {}
    start, copies, submodules = folder if git_dir else repository, {}, {}
    for line in git(start, "ls-tree", "-rz", commit, variables=where).split("\0")[:-1]:
        facts, _, name = line.partition("\t")
        mode, _, blob = facts.split()
        if mode == _SUBMODULE:
            submodules[name] = blob
        else:
            copies[name] = pool / f"{blob}-{mode}"
    pooled = set(filter(is_untouched, pool.glob("*")))
    known = [name for name, copy in copies.items() if copy in pooled]
    _check_out(start, commit, folder, known, where)
    shared = [folder / name for name, copy in copies.items() if _share(folder / name, copy)]
    for name, inner in submodules.items():
        if (repository / name / ".git").exists():
            kept = None
        elif (repository / name).is_dir() and not any((repository / name).iterdir()):
            _require_no_change(repository, name, inner)
            continue  # The working tree does without it too.
        else:
            kept = _kept_history(start, commit, name, where)
        try:
            shared += write_commit(repository / name, inner, folder / name, pool, kept)
        except GitError as error:
            if "submodule" in str(error):
                raise
            raise GitError(
                f"the submodule {name} lacks its commit {inner[:10]}. Run `git fetch` in it."
            ) from None
    return shared


def _require_no_change(repository: Path, submodule: str, commit: str) -> None:
    if (entry := git(repository, "ls-files", "--stage", "--", submodule)) and commit not in entry:
        raise GitError(
            f"the submodule {submodule} differs between the revisions, but is not checked out. "
            "Run `git submodule update --init`."
        )


def _check_out(
    start: Path, commit: str, folder: Path, leaving_out: list[str], where: Mapping[str, str]
) -> None:
    """By an index of our own. `git archive` would leave out what is marked export-ignore."""
    with tempfile.TemporaryDirectory() as temporary:
        variables = {**where, "GIT_INDEX_FILE": str(Path(temporary) / "index")}
        for step in (
            ["read-tree", "--no-recurse-submodules", commit],
            ["update-index", "--force-remove", "--", *leaving_out],
            ["checkout-index", "--all", f"--prefix={folder}/"],
        ):
            plain = ["-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"]
            git(start, *plain, *step, variables=variables)


def _share(file: Path, copy: Path) -> bool:
    if not os.path.lexists(file):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.hardlink_to(copy)
        return True
    if file.lstat().st_size > LARGEST_COPY:
        copy.parent.mkdir(exist_ok=True)
        # A copy that was written to stays, and so bars a new one.
        with suppress(OSError):
            copy.hardlink_to(file)
            os.utime(copy, (_UNTOUCHED, _UNTOUCHED))
            return True
    return False


def share_working_file(source: Path, file: Path, copy: Path) -> None:
    """Makes `file` a hard link to the pool's `copy` of the user's file, and never to that file."""
    if not copy.exists():
        shutil.rmtree(copy.parent, ignore_errors=True)  # It holds the file's earlier state.
        copy.parent.mkdir(parents=True)
        copy_file(source, file)
        os.utime(file, (_UNTOUCHED, _UNTOUCHED))
        with suppress(OSError):  # Without hard links, each revision has its own.
            copy.hardlink_to(file)
    else:
        file.hardlink_to(copy)


def _kept_history(start: Path, commit: str, path: str, where: Mapping[str, str]) -> Path:
    """git keeps that of a submodule which the working tree has dropped."""
    with suppress(GitError):
        asking = ["config", "-z", f"--blob={commit}:.gitmodules", "--get-regexp", r"\.path$"]
        entries = git(start, *asking, variables=where).split("\0")
        paths = {value: key for key, _, value in (entry.partition("\n") for entry in entries)}
        name = paths.get(path, path).removeprefix("submodule.").removesuffix(".path")
        kept = git(start, "rev-parse", "--git-path", f"modules/{name}", variables=where)
        if (found := (start / kept.removesuffix("\n")).absolute()).is_dir():
            return found
    raise GitError(
        f"commit {commit[:10]} has the submodule {path}, which this clone lacks. Clone it to "
        f"{path}, or make an empty folder of that name to do without it."
    )
