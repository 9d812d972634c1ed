"""What a rival knows of the job and the heat that it is in."""

import os
import random
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TextIO, TypeVar

from scalesweep.store.format import StoreError

T = TypeVar("T")


class JobFailure(StoreError):
    """Not the point's fault, so nothing is stored and the next run tries again."""


@dataclass(frozen=True, kw_only=True)
class Site:
    """Where and how one job runs."""

    scratch: Path
    """The folder for its rounds in progress."""
    cores: int = 1
    """Those that it may use."""
    on_cluster: bool = False
    run: str = ""
    """The name that all the jobs of a run share."""
    builds_anew: bool = False
    terminal: TextIO | None = None
    """Where a progress bar may be drawn."""
    is_quiet: bool = False
    """It prints no lines, since its caller shows all the results."""
    must_stop: Callable[[], bool] = lambda: False
    """Asked between heats."""
    clock: Callable[[], float] = time.monotonic
    generator: random.Random = field(default_factory=random.Random)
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
