"""What a supervisor and its worker say to each other, a line of JSON at a time.

The pipes are the worker's standard input and output, since those are what `srun` carries between
hosts. The worker takes them for itself before the study is imported.
"""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from scalesweep.core.allocation import Allocation, Layout, Roles

MANY_CALLS = 10_000
"""After so many, a kernel is warm however little time they took."""
LONG_RUN = 20.0
"""A first call of this many seconds gets no warm-up, and so much sampling may be one sample."""
_MARK = b"scalesweep "


class HeadStart(IntEnum):
    """The last step that a worker takes beside its rivals."""

    IMPORT = 1
    PREPARE = 2


@dataclass(frozen=True, kw_only=True)
class Order:
    """What a worker reads from its scratch folder when it starts."""

    worker: str
    """Its class, as `package.module:Name`."""
    task: dict[str, Any]
    """What only that class understands."""
    parameters: dict[str, Any]
    roles: Roles
    allocation: Allocation
    gpu_runtime: str
    """What must find its GPUs: `jax`, `cuda`, or nothing."""
    env: dict[str, str]
    placement: str
    seconds: float
    once: bool
    outputs: str
    is_first: bool
    """Only a point's first round keeps its outputs."""
    looks_for_warmth: bool = False
    """It tries whether the calls live on what earlier ones have left."""
    is_warm_after_one_call: bool = False
    is_cold: bool = False
    supervisor: int = 0
    """The id of its process, if that is on the same host."""
    on_cluster: bool = False
    """In a job of SLURM, where srun can reach its other nodes."""
    is_traced: bool = False
    in_a_heat: bool = False
    """Rivals may be alive beside it."""
    rivals_device_share: float = 0
    """What they hold of the GPU's memory."""
    head_start: int = 0
    """A `HeadStart`, after which it says `Waiting`."""
    lane: int | None = None
    """The CPU on which a point of one thread runs until then."""
    heap_seed: str = ""
    """Rivals share it, so that the same code gets the same layout."""
    coordinator: str = ""
    """The address at which a point's processes meet."""
    compile_cache: str = ""
    """A folder that only this point's rounds use."""
    kernel_cache: str = ""
    """A folder for scalesweep's own Numba code, which points with the same sources share."""

    @property
    def number_type(self) -> object:
        """The precision that was asked for, such as float32."""
        return self.parameters[self.roles.number_type] if self.roles.number_type else None

    @property
    def is_alone(self) -> bool:
        """Only then may it call again unasked. Of several processes, some might not want to."""
        return self.allocation.processes == 1

    def write(self, scratch: Path) -> None:
        (scratch / "order").write_text(json.dumps(self, default=vars))

    @classmethod
    def read(cls, scratch: Path) -> "Order":
        given = json.loads((scratch / "order").read_bytes())
        if layout := given["allocation"]["layout"]:
            given["allocation"]["layout"] = Layout(tuple(layout["counts"]))
        nested = {"roles": Roles(**given["roles"]), "allocation": Allocation(**given["allocation"])}
        return cls(**given | nested)


class Message:
    """Its fields are JSON values."""

    kinds: ClassVar[dict[str, type["Message"]]] = {}

    def __init_subclass__(cls) -> None:
        Message.kinds[cls.__name__] = cls


@dataclass(frozen=True)
class Phase(Message):
    """Tells where a point was, should it end there."""

    name: str


@dataclass(frozen=True)
class Waiting(Message):
    """Its head start is over."""

    cpus: list[int]


@dataclass(frozen=True)
class GoOn(Message):
    """It now runs alone, and on its own CPUs."""

    rivals_device_share: float


@dataclass(frozen=True, kw_only=True)
class Ready(Message):
    """The kernel is prepared and warm."""

    pid: int
    cpus: list[int]
    sample_seconds: float
    """The wall time that one sample takes, with its resets."""
    peak_bytes: float
    device_share: float
    """Of the GPU's memory, or 0 where that is not known."""
    ballast_bytes: float = 0.0
    """What the worker holds for its own ends."""


@dataclass(frozen=True)
class TakeTurn(Message):
    seconds: float
    lead_in: int
    """Untimed samples to begin with, which wake the threads and refill the caches."""
    cpu: int | None = None
    """Where the last turn of a rival ended."""


@dataclass(frozen=True)
class Samples(Message):
    """Seconds per call, of one turn."""

    finished: list[float]
    returned: list[float]
    calls: int
    slowed_share: float = 0.0
    """Of all its timed calls so far, that tracing has taken."""


@dataclass(frozen=True)
class Rehearse(Message):
    """Make untimed calls for a profiler, at least one."""

    seconds: float


class OperationShare(NamedTuple):
    """An operation of XLA."""

    stack: Sequence[tuple[str, str, int]]
    """The function, file and line of each call in which it was traced."""
    called: str
    """The function of JAX that it came from, if that is known."""
    kind: str
    bytes: int
    """Of a collective's result on one device."""
    share: float
    """Of the wall time."""


class Symbol(NamedTuple):
    """The addresses of a function that was compiled in memory."""

    start: int
    end: int
    name: str
    file: str
    line: int


@dataclass(frozen=True, kw_only=True)
class Rehearsed(Message):
    """The tuples arrive as plain lists."""

    windows: Sequence[Sequence[float]]
    calls: int
    operations: Sequence[OperationShare] = ()
    symbols: Sequence[Symbol] = ()


@dataclass(frozen=True)
class Finish(Message):
    """Check the last result, store what is kept of it, and end."""

    single_calls: int = 0
    """A kernel whose samples are batches first times so many calls one by one."""
    is_profiled: bool = False
    """It first says `Checked` and stays for a `Rehearse`, whose calls can then change no answer."""


@dataclass(frozen=True)
class Checked(Message):
    pass


@dataclass(frozen=True)
class CannotStore(Message):
    reason: str


def encode(message: Message) -> bytes:
    return _MARK + json.dumps([type(message).__name__, vars(message)]).encode() + b"\n"


def decode(line: bytes) -> Message | None:
    """None for a line that something else printed before the worker began, such as a prolog."""
    if _MARK + b"[" not in line:
        return None
    kind, fields = json.loads(line.partition(_MARK)[2])
    return Message.kinds[kind](**fields)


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


class DiskFailure(Exception):
    """A worker cannot write its scratch files, which is not the point's fault."""


def explain_write_error(error: OSError) -> str:
    place = f" {error.filename}" if error.filename else " the results"
    reason = os.strerror(error.errno) if error.errno else error
    return f"Cannot write{place}: {reason}. Earlier results are whole: mend this and run again."
