"""The checkout of a revision as the place where a point runs."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from scalesweep.identity.present import Present
from scalesweep.model.points import TracedDependencies
from scalesweep.model.workspaces import Stray, Workspace
from scalesweep.strategies.revisions.repository.checkouts import (
    Contents,
    clean_for_build,
    overwritten_shares,
    read_contents,
)
from scalesweep.strategies.revisions.repository.imports import installed_from


def stray_message(name: str) -> str:
    return (
        f"It used {name} from outside the revision, so its time would not be the revision's. "
        "Name the repository's files by relative paths."
    )


@dataclass(frozen=True, kw_only=True)
class Checkout(Workspace):
    """All paths are absolute."""

    folder: str
    """Its counterpart of the working directory."""
    repository: str
    root: str
    python_path: list[str]
    """Its counterparts of the repository's folders that Python imports from."""

    def variables(self, usual: dict[str, str]) -> dict[str, str]:
        """A revision's code is found before that of an editable install."""
        search_path = os.pathsep.join(filter(None, [*self.python_path, usual.get("PYTHONPATH")]))
        return usual | {"PWD": self.folder, "PYTHONPATH": search_path}

    def holds(self, path: str) -> bool:
        return Path(path).is_relative_to(self.root)

    def before_a_build(self, key: str) -> None:
        clean_for_build(Path(self.root), key)

    def own(
        self, traced: TracedDependencies, present: Present, is_built: bool
    ) -> TracedDependencies:
        root = Path(self.root)
        for shared in overwritten_shares(root, read_contents(root) or Contents()):
            raise Stray(
                f"A run has written to {shared}, of which the revisions had one copy. Run again, "
                "and each gets its own."
            )
        if name := self._stray(traced, present):
            raise Stray(stray_message(name))
        return self._from_its_folder(traced, is_built)

    def _stray(self, traced: TracedDependencies, present: Present) -> str | None:
        """Something of the working tree's that it used, and that differs in its revision."""
        for name in traced.libraries.keys() & installed_from(Path(self.repository)).keys():
            return f"the installed package {name}"
        for name, digest in traced.files.items():
            counterpart = self._counterpart(name)
            is_from_outside = counterpart not in (None, Path(name).absolute())
            if digest and is_from_outside and present.digest_of(str(counterpart)) != digest:
                return str(Path(name).absolute())
        return None

    def _from_its_folder(self, traced: TracedDependencies, is_built: bool) -> TracedDependencies:
        """With names that hold in every checkout. What a build has made there is left out."""
        contents, files = read_contents(Path(self.root)), {}
        for name, digest in traced.files.items():
            if (path := self._counterpart(name)) is None:
                files[name] = digest
                continue
            key = str(path.relative_to(self.root))
            was_put_there = contents is None or key in contents.own or key in contents.overlaid
            if was_put_there or not (is_built and digest):
                files[os.path.relpath(path, self.folder)] = digest
        return replace(traced, files=files)

    def _counterpart(self, name: str) -> Path | None:
        """The file itself, or its counterpart if it is the working tree's."""
        path = Path(name).absolute()
        if path.is_relative_to(self.root):
            return path
        path = path.parent.resolve() / path.name
        if path.is_relative_to(self.repository):
            return self.root / path.relative_to(self.repository)
        return None
