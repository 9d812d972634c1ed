"""The checkout of a revision as the place where a point runs."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from packaging.utils import canonicalize_name

from scalesweep.core.environments import SourceTree, search_path
from scalesweep.core.points import TracedDependencies
from scalesweep.core.workspaces import DigestOf, Stray, Workspace
from scalesweep.identity.git import latest_tag, outside_a_hook
from scalesweep.identity.present import AS_CODE
from scalesweep.strategies.revisions.repository.checkouts import (
    REPLACED,
    Contents,
    clean_for_build,
    overwritten_shares,
    read_contents,
)
from scalesweep.strategies.revisions.repository.imports import import_folders, installed_from
from scalesweep.strategies.revisions.repository.packages import Definition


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
    given_path: tuple[str, ...]
    """The folders that the sweep and the shell put on Python's path."""
    definitions: tuple[Definition, ...] = field(default=(), compare=False)

    @cached_property
    def import_folders(self) -> Sequence[str]:
        """Its counterparts of the repository's folders that Python imports from."""
        inside = import_folders(Path(self.repository), self.given_path, self.environment)
        return [str(path) for each in inside if (path := Path(self.root, each)).is_dir()]

    def variables(self, usual: dict[str, str]) -> dict[str, str]:
        """A revision's code is found before that of an editable install."""
        imports = search_path(*self.import_folders, usual.get("PYTHONPATH"))
        return super().variables(
            outside_a_hook(usual) | {"PWD": self.folder, "PYTHONPATH": imports}
        )

    def sources_of(self, project: Path) -> SourceTree | None:
        if not (self.commit and project.is_relative_to(self.repository)):
            return None
        contents = read_contents(Path(self.root)) or Contents()
        return SourceTree(
            root=Path(self.root),
            files=contents.own | contents.replaced,
            moved={name: f"{REPLACED}/{name}" for name in contents.replaced},
            project=project.relative_to(self.repository),
            tag=latest_tag(Path(self.repository), self.commit),
        )

    def require_own_copies(self, packages: Mapping[str, str], traced: TracedDependencies) -> None:
        used = {canonicalize_name(name) for name in traced.libraries}
        for each in self.definitions:
            file = packages.get(each.name) if each.folder else None
            if file and not self._may_be_its_copy(file, traced):
                raise Stray(each.wrong_copy(file))
            if each.folder is None and each.name in used:
                raise Stray(each.wrong_copy(f"the packages of {self.environment.python}"))

    def _may_be_its_copy(self, file: str, traced: TracedDependencies) -> bool:
        """A traced file of the working tree's is left to `own`, which allows one that is equal."""
        if self.holds(file) or ((built := self.environment.built) and file.startswith(built)):
            return True
        is_traced = file in traced.files
        return is_traced and self._counterpart(file) is not None

    def holds(self, path: str) -> bool:
        return Path(path).is_relative_to(self.root)

    def not_its_own(self) -> list[str]:
        contents = read_contents(Path(self.root)) or Contents()
        taken = contents.overlaid_digests
        return [name for name, own in contents.replaced.items() if taken.get(name, own) != own]

    def before_a_build(self, key: str) -> None:
        clean_for_build(Path(self.root), key)

    def own(self, traced: TracedDependencies, digest_of: DigestOf) -> TracedDependencies:
        root = Path(self.root)
        for shared in overwritten_shares(root, read_contents(root) or Contents()):
            raise Stray(
                f"A run has written to {shared}, of which the revisions had one copy. Run again, "
                "and each gets its own."
            )
        if name := self._stray(traced, digest_of):
            raise Stray(stray_message(name))
        return self._from_its_folder(traced)

    def _stray(self, traced: TracedDependencies, digest_of: DigestOf) -> str | None:
        """Something of the working tree's that it used, and that differs in its revision."""
        installed = installed_from(Path(self.repository), self.environment)
        for name in traced.libraries.keys() & installed.keys():
            return f"the installed package {name}"
        for name, digest in traced.files.items():
            own = digest and self._counterpart(name)
            if own and digest_of(str(own), str(digest).startswith(AS_CODE)) != digest:
                return name
        return None

    def _from_its_folder(self, traced: TracedDependencies) -> TracedDependencies:
        """With names that hold in every checkout. Of the working tree, only files count."""

        def renamed(name: str) -> str | None:
            if (path := self._counterpart(name)) is None:
                return name
            return os.path.relpath(path, self.folder) if traced.files.get(name) else None

        return traced.renamed(renamed)

    def _counterpart(self, name: str) -> Path | None:
        """Its own version of a path of the working tree. Those have absolute names."""
        path, home = Path(name), Path(self.environment.homes[0])
        is_installed = path.is_relative_to(home) and not Path(self.root).is_relative_to(home)
        if is_installed or not path.is_absolute():
            return None
        path = path.parent.resolve() / path.name
        if path.is_relative_to(self.repository) and "-packages/" not in name:
            return self.root / path.relative_to(self.repository)
        return None
