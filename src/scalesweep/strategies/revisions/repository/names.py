"""From the names in a sweep's `revisions` to commits."""

import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from scalesweep.core.terms import WORKING, Revision
from scalesweep.core.wording import suggestion
from scalesweep.identity.git import GitError, git, git_list

MOST_COMMITS = 10_000
_SHORT = 10
_SHALLOW = (
    "This is a shallow clone. Run `git fetch --unshallow`, or give the checkout `fetch-depth: 0`."
)


def is_a_range(names: Sequence[str]) -> bool:
    return any(".." in name for name in names)


def resolve(root: Path, names: Sequence[str]) -> list[Revision]:
    if not is_a_range(names):
        return [_revision(root, name) for name in dict.fromkeys(names)]
    if names[1:]:
        raise GitError("a range such as v1.0..HEAD stands alone, not in a list with others.")
    if "..." in names[0]:
        raise GitError(f"'{names[0]}': a range has two dots, as in v1.0..HEAD.")
    base, _, tip = (name.strip() or "HEAD" for name in names[0].partition(".."))
    if base == WORKING:
        raise GitError(f"'{names[0]}': a range can end at '{WORKING}', but cannot start there.")
    listed = _first_parents(root, base, "HEAD" if tip == WORKING else tip)
    if tip == WORKING:
        listed.append(_revision(root, WORKING))
    return listed


def _revision(root: Path, name: str) -> Revision:
    if name == WORKING:
        return Revision(name=WORKING, commit="", subject="the working tree")
    ((revision, _),) = _log(root, "--max-count=1", _commit(root, name))
    return replace(revision, name=name)


def _commit(root: Path, name: str) -> str:
    try:
        if name.startswith("-"):  # git would take it for an option.
            raise GitError(name)
        found = git(root, "rev-parse", "--verify", name).strip()
        return git(root, "rev-parse", "--verify", f"{found}^{{commit}}").strip()
    except GitError:
        known = git(root, "for-each-ref", "--format=%(refname:short)").split()
        hint = suggestion(name, [*known, "HEAD", WORKING])
        if f"origin/{name}" in known:
            hint = f"Did you mean 'origin/{name}'?"
        elif _is_shallow(root):
            hint = _SHALLOW
        raise GitError(f"git knows no commit '{name}'. {hint}") from None


def _is_shallow(root: Path) -> bool:
    return git(root, "rev-parse", "--is-shallow-repository").strip() == "true"


def _log(root: Path, *arguments: str) -> list[tuple[Revision, str]]:
    """Newest first, each with its first parent."""
    found = []
    for record in git_list(root, "log", "--no-show-signature", "--format=%H %P%n%s", *arguments):
        hashes, _, subject = record.partition("\n")
        commit, parent, *_ = [*hashes.split(), ""]
        subject = os.fsencode(subject).decode(errors="replace")[:200]
        found.append((Revision(name=commit[:_SHORT], commit=commit, subject=subject), parent))
    return found


def _first_parents(root: Path, base: str, tip: str) -> list[Revision]:
    start, end = _commit(root, base), _commit(root, tip)
    later = _log(root, "--first-parent", f"--max-count={MOST_COMMITS + 1}", f"{start}..{end}")
    if len(later) > MOST_COMMITS:
        raise GitError(f"{base}..{tip} has more than {MOST_COMMITS:,} commits, the limit.")
    if not later and start != end:
        raise GitError(f"{base}..{tip} holds no commit, since {tip} is the older. Swap the two.")
    fork = later[-1][1] if later else start
    if not fork:
        hint = _SHALLOW if _is_shallow(root) else "They have no history in common."
        raise GitError(f"the first parents of {tip} do not lead to {base}. {hint}")
    # A base on a side branch is followed by the commit at which the first parents left it.
    line = [*_log(root, "--max-count=1", start)]
    line += _log(root, "--max-count=1", fork) if fork != start else []
    line += reversed(later)
    return [line[0][0]] + [
        replace(revision, follows=parent == before.commit)
        for (before, _), (revision, parent) in pairwise(line)
    ]
