"""What a rival knows of the job and the heat that it is in."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from scalesweep.engine.heats.rival import Rival

T = TypeVar("T")


class JobFailure(Exception):
    """Not the point's fault, so nothing is stored and the next run tries again."""


@dataclass(frozen=True, kw_only=True)
class Site:
    """Of one job."""

    say: Callable[[str], None]
    on_cluster: bool = False
    parent: int | None = None
    """The process whose end is the job's end too."""
    _shared: dict[type, Any] = field(default_factory=dict)

    def shared(self, kind: type[T]) -> T:
        """One instance for the whole job, in which a target keeps what its rounds share."""
        found: T = self._shared.get(kind) or self._shared.setdefault(kind, kind())
        return found

    def require_its_parent(self) -> None:
        if self.parent not in (None, os.getppid()):
            raise JobFailure("The workflow has ended.")


@dataclass(frozen=True)
class Seat:
    site: Site
    heat: Sequence["Rival"]
    """It grows as rivals are seated."""
    room: float
    """The bytes that all of them together must stay within."""
