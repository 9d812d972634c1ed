"""Where a point runs."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from scalesweep.model.points import TracedDependencies

if TYPE_CHECKING:
    from scalesweep.identity.present import Present


class Stray(Exception):
    """A round has used what is not its workspace's. The message is the point's."""


@dataclass(frozen=True, kw_only=True)
class Workspace:
    """This one is the working directory itself."""

    folder: str | None = None
    commit: str = ""
    """Set if its files are exactly those of a commit."""

    def variables(self, usual: dict[str, str]) -> dict[str, str]:
        return usual

    def holds(self, path: str) -> bool:
        return True

    def before_a_build(self, key: str) -> None:
        pass

    def own(
        self, traced: TracedDependencies, present: "Present", is_built: bool
    ) -> TracedDependencies:
        """What a round used, as it is stored. Raises Stray."""
        return traced


HERE = Workspace()
