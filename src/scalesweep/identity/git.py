"""Asking git."""

import os
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

_OF_A_HOOK = ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "GIT_PREFIX")
"""Inside a git hook, these would point every command at the user's index."""


class GitError(Exception):
    """The message is for the user."""


def outside_a_hook(variables: Mapping[str, str]) -> dict[str, str]:
    return {name: text for name, text in variables.items() if name not in _OF_A_HOOK}


def git(folder: Path, *arguments: str, variables: Mapping[str, str] | None = None) -> str:
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", "-C", folder, *arguments],
            env=outside_a_hook(os.environ) | dict(variables or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
    except FileNotFoundError:
        raise GitError("git is not installed, or is not on the PATH.") from None
    if done.returncode:
        raise GitError(f"git says: {done.stderr.decode(errors='replace').strip()}")
    return os.fsdecode(done.stdout)


def git_list(folder: Path, command: str, *arguments: str) -> list[str]:
    return git(folder, command, "-z", *arguments).split("\0")[:-1]


def repository_root(folder: Path = Path()) -> Path:
    try:
        return Path(git(folder, "rev-parse", "--show-toplevel").removesuffix("\n"))
    except GitError as error:
        if "not a git repository" in str(error):
            raise GitError(f"{folder.absolute()} is not in a git repository.") from None
        raise


def latest_tag(root: Path, commit: str) -> str:
    with suppress(GitError):
        return git(root, "describe", "--tags", "--abbrev=0", "--match=*[0-9]*", commit).strip()
    return ""


def head_of(folder: Path) -> str:
    """Empty outside a repository, and in one that has no commit yet."""
    with suppress(GitError):
        return git(folder, "rev-parse", "--verify", "HEAD").strip()
    return ""


def checked_out(folder: Path) -> tuple[str, bool | None]:
    """The commit, and whether a tracked file differs from it, as far as git can say."""
    try:
        commit = git(folder, "rev-parse", "--verify", "HEAD").strip()
        return commit, bool(git(folder, "status", "--porcelain", "--untracked-files=no"))
    except GitError:
        return "", None
