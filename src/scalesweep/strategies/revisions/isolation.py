"""The traced of a round that ran in the checkout of a revision."""

import os
from dataclasses import replace
from pathlib import Path

from scalesweep.identity.present import Present
from scalesweep.model.points import TracedDependencies
from scalesweep.model.revisions import Tree
from scalesweep.strategies.revisions.repository.checkouts import read_contents
from scalesweep.strategies.revisions.repository.imports import installed_from


def stray_message(name: str) -> str:
    return (
        f"It used {name} from outside the revision, so its time would not be the revision's. "
        "Name the repository's files by relative paths."
    )


def stray(traced: TracedDependencies, tree: Tree, present: Present) -> str | None:
    """Something of the working tree's that it used, and that is not the same in its revision."""
    for name in traced.libraries.keys() & installed_from(Path(tree.repository)).keys():
        return f"the installed package {name}"
    for name, digest in traced.files.items():
        counterpart = _in_the_checkout(name, tree)
        is_from_outside = counterpart not in (None, Path(name).absolute())
        if digest and is_from_outside and present.digest_of(str(counterpart)) != digest:
            return str(Path(name).absolute())
    return None


def from_its_folder(traced: TracedDependencies, tree: Tree, is_built: bool) -> TracedDependencies:
    """With names that hold in every checkout. What a build has made there is left out."""
    contents, files = read_contents(Path(tree.root)), {}
    for name, digest in traced.files.items():
        if (path := _in_the_checkout(name, tree)) is None:
            files[name] = digest
            continue
        key = str(path.relative_to(tree.root))
        was_put_there = contents is None or key in contents.own or key in contents.overlaid
        if was_put_there or not (is_built and digest):
            files[os.path.relpath(path, tree.folder)] = digest
    return replace(traced, files=files)


def _in_the_checkout(name: str, tree: Tree) -> Path | None:
    """The file itself, or its counterpart if it is the working tree's."""
    path = Path(name).absolute()
    if path.is_relative_to(tree.root):
        return path
    path = path.parent.resolve() / path.name
    if path.is_relative_to(tree.repository):
        return tree.root / path.relative_to(tree.repository)
    return None
