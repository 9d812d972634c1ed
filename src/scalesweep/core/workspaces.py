"""Where a point runs: in which folder, and in which environment."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from scalesweep.core.environments import OURS, Environment, SourceTree
from scalesweep.core.points import TracedDependencies

DigestOf = Callable[[str, bool], str | None]
"""Gives the present digest of a file, which is read as code if the flag is set."""


class Stray(Exception):
    """A round has used what is not its workspace's. The message is the point's."""


@dataclass(frozen=True, kw_only=True)
class Workspace:
    """This one is the working directory itself."""

    folder: str | None = None
    root: str = ""
    """The checkout that holds that folder."""
    commit: str = ""
    """Set if its files are exactly those of a commit."""
    environment: Environment = OURS

    def within(self, environment: Environment) -> Self:
        return replace(self, environment=environment)

    @property
    def revision(self) -> str:
        return Path(self.root).name

    @property
    def import_folders(self) -> Sequence[str]:
        """Those that it puts on Python's path."""
        return ()

    def variables(self, usual: dict[str, str]) -> dict[str, str]:
        return self.environment.variables(usual)

    def holds(self, path: str) -> bool:
        return True

    def sources_of(self, project: Path) -> SourceTree | None:
        """Its own version of a folder of the working tree, if it has one."""
        return None

    def not_its_own(self) -> list[str]:
        """Its commit's files in whose place it has the working tree's, which differ."""
        return []

    def before_a_build(self, key: str) -> None:
        pass

    def require_own_copies(self, packages: Mapping[str, str], traced: TracedDependencies) -> None:
        """Of the packages that a round imported, which are given with their files. Raises Stray."""

    def own(self, traced: TracedDependencies, digest_of: DigestOf) -> TracedDependencies:
        """What a round or a build used, as it is stored. Raises Stray."""
        return traced


HERE = Workspace()
