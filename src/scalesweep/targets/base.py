"""What the engine asks of a target."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from scalesweep.engine.heats.rival import Rival
from scalesweep.engine.heats.site import Seat
from scalesweep.model.contests import Case, Request

USUAL_MEMORY_GB = 4


class Task(ABC):
    """How a point of a target is started and watched. It travels in a job's spec."""

    worker: ClassVar[str]
    """The `Worker` that runs a round, as `package.module:Name`."""
    holds_memory: ClassVar[bool] = True
    """Between its turns, and so beside its rivals."""
    runs_python: ClassVar[bool] = True
    """The timed code runs in the worker itself. Its ranks are workers, and py-spy can read it."""

    @abstractmethod
    def for_the_worker(self) -> dict[str, Any]:
        """JSON, which the worker finds as its order's `task`."""

    def rival(self, request: Request, seat: Seat) -> Rival:
        return Rival(request, seat)

    @property
    def build_key(self) -> str | None:
        """The same for all points that share a build."""
        return None

    def marked(self, mark: str) -> "Task":
        """The same task for another state of the sources, whose builds it must not share."""
        return self

    def usual_memory_gb(self, case: Case) -> float:
        """What a cluster job asks for on a node, unless the config says."""
        allocation = case.allocation
        on_host = 0 if allocation.gpus else case.least_memory_bytes / allocation.nodes / 1e9
        return (
            USUAL_MEMORY_GB * allocation.processes_per_node + 8 * on_host
        )  # The check needs room.
