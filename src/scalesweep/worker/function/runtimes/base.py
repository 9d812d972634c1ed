"""What the engine asks of a numerical runtime. The defaults suit one that needs nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scalesweep.worker.protocol import Order


class Team:
    """The processes that run one point together. This one is alone, with nobody to wait for."""

    rank = 0

    def barrier(self) -> None:
        pass

    def largest(self, values: Sequence[float]) -> list[float]:
        """Each value's maximum over the processes. NaN wins."""
        return list(values)

    def leave(self) -> None:
        pass


@dataclass(frozen=True)
class Device:
    """An accelerator, as the runtime that drives it sees it."""

    name: str
    peak_bytes: float
    limit_bytes: float
    own_bytes: float = 0
    """This process's part of a peak that includes other programs, if that is known."""


class Runtime:
    """No method may import its library unless the point is known to use it."""

    packages: tuple[str, ...] = ()
    """Values whose types come from these may be unfinished when a call returns."""
    is_drained_with_cuda = False
    """Once CUDA's devices are idle, its values need no `finish`."""
    compiler: str | None = None
    """The package whose import makes `watch_compiler` possible."""

    def environment(self, order: Order, threads: int, scratch: Path) -> dict[str, str]:
        """Variables that must be set before the library starts. `scratch` lasts for one round."""
        return {}

    def start(self, order: Order, rank: int) -> Team | None:
        """Joins the point's other processes. Raises Skip where devices are missing."""
        return None

    def watch_compiler(self, record: Callable[[float], None]) -> None:
        """Sees to it that `record` gets the seconds of each compilation, as that ends."""

    def spared_seconds(self) -> float:
        """Of compiling that other points have done for this one, which a user would wait for."""
        return 0.0

    def stop_caching(self) -> None:
        """Code that is compiled in the timed calls must cost what it would without the cache."""

    def may_be_unfinished(self, value: Any) -> bool:
        """Asked of a value from its `packages`."""
        return True

    def drain(self) -> Callable[[], None] | None:
        """If the process has used its devices: a wait until they are idle."""
        return None

    def finish(self, value: Any) -> None:
        """Blocks until one of this runtime's values is computed."""

    def to_host(self, value: Any) -> Any:
        return value

    def device(self, order: Order) -> Device | None:
        return None

    def is_missing(self, error: Exception) -> bool:
        """Whether the error says that this machine lacks the runtime's devices."""
        return False
