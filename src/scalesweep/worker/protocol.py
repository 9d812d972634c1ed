"""What a supervisor and its worker say to each other, a line of JSON at a time.

The pipes are the worker's standard input and output, since those are what `srun` carries between
hosts. The worker takes them for itself before the study is imported.
"""

import json
import os
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from scalesweep.model.contests import Case, Request
from scalesweep.model.rounds import Measurement


@dataclass(frozen=True, kw_only=True)
class Order:
    """What a worker reads from its scratch folder when it starts."""

    request: Request
    on_cluster: bool
    """In a job of SLURM, where srun can reach its other nodes."""
    built: str = ""
    """The folder of a command's build."""
    in_a_heat: bool = False
    """Rivals may be alive beside it."""
    coordinator: str
    """The address at which a point's processes meet."""

    @property
    def case(self) -> Case:
        case = self.request.case
        return case if self.on_cluster else replace(case, allocation=case.allocation.on_one_node())


@dataclass(frozen=True)
class Phase:
    """Tells where a point was, should it end there."""

    name: str


@dataclass(frozen=True)
class Overwrites:
    path: str


@dataclass(frozen=True, kw_only=True)
class Ready:
    """The kernel is prepared and warm."""

    cpus: list[int]
    sample_seconds: float
    """The wall time that one sample takes, with its resets."""
    peak_bytes: float
    device_share: float
    """Of the GPU's memory, or 0 where that is not known."""


@dataclass(frozen=True)
class TakeTurn:
    seconds: float
    lead_in: int
    """Untimed samples to begin with, which wake the threads and refill the caches."""


@dataclass(frozen=True)
class Samples:
    """Seconds per call, of one turn."""

    finished: list[float]
    returned: list[float]
    calls: int


@dataclass(frozen=True, kw_only=True)
class Ran:
    """A command's turn."""

    wall_seconds: float
    output: str
    files: dict[str, str | None]
    wait_seconds: float


@dataclass(frozen=True)
class Finish:
    """Check the last result, store what is kept of it, and end."""


@dataclass(frozen=True)
class CannotStore:
    reason: str


Message = Phase | Overwrites | Ready | TakeTurn | Samples | Ran | Finish | CannotStore
_KINDS = {kind.__name__: kind for kind in Message.__args__}  # type: ignore[attr-defined]
_MARK = b"scalesweep "


def encode(message: Message) -> bytes:
    return _MARK + json.dumps([type(message).__name__, vars(message)]).encode() + b"\n"


def decode(line: bytes) -> Message | None:
    """None for a line that something else printed before the worker began, such as a prolog."""
    if _MARK + b"[" not in line:
        return None
    kind, fields = json.loads(line.partition(_MARK)[2])
    message: Message = _KINDS[kind](**fields)
    return message


def leave_report(found: Measurement, scratch: Path, rank: int) -> None:
    (scratch / f"{rank}.partial").write_text(json.dumps(asdict(found)))
    (scratch / f"{rank}.partial").rename(scratch / f"{rank}.json")


class Channel:
    """The worker's end. The kernel then reads from nothing, and prints to the log."""

    def __init__(self) -> None:
        self._commands, self._replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)

    def send(self, message: Message) -> None:
        self._replies.write(encode(message))
        self._replies.flush()

    def receive(self) -> Message | None:
        line = self._commands.readline()
        if not line:  # The supervisor is gone.
            os._exit(1)
        return decode(line)
