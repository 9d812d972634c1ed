"""What a worker reports of its round. docs/results-format.md defines each field."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum

TIMING_NAME = re.compile(
    r"(^|[\W_])((run|wall|cpu)?time|timing|seconds|secs?|elapsed|duration|wall|[mun]s)($|[\W_])",
    re.I,
)
"""A single number of such a name is a reading of a clock, and no part of an answer."""
COMPILED_WHILE_TIMED = "compiled while timed"
SLOW_FIRST_CALL = "slow first call"
QUANTITY = "value"
"""The metric of a benchmark that gives something other than a time."""
COLLECTIVES, COLLECTIVE_BYTES = "collectives", "collective_bytes"
"""The metrics that any study in JAX gets."""
OUTSIDE_SIGNALS = (1, 2, 9, 15)
"""SIGHUP, SIGINT, SIGKILL and SIGTERM. Windows has no names for two of them."""


class Status(str, Enum):
    OK = "ok"
    INACCURATE = "inaccurate"
    ERROR = "error"
    CRASHED = "crashed"
    TIMEOUT = "timeout"
    OUT_OF_MEMORY = "out_of_memory"
    SKIPPED = "skipped"
    PENDING = "pending"
    """An unfinished run has not reached the point."""

    __str__ = str.__str__


class Flaw(str, Enum):
    """Why a round that ran cannot be ranked. present/reasons.py has a sentence for each."""

    REMEMBERED = "remembered result"
    USED_UP = "used-up input"
    KEPT_WORK = "kept work"
    """Only its first call does the work that a rival does in each."""
    LEFT_FILE = "left file"
    GROWING = "growing time"
    BACKGROUND = "work in the background"
    FOLDED = "folded to a constant"
    NO_GPU = "GPU not seen"
    DISPUTED = "disputed answer"
    """The plain setting has failed, and the others disagree."""

    __str__ = str.__str__


WARM = frozenset({Flaw.REMEMBERED, Flaw.USED_UP, Flaw.KEPT_WORK, Flaw.LEFT_FILE, Flaw.GROWING})
"""These come from what earlier calls leave behind, which `allow_warm` lets count."""

Metric = bool | int | float | str | None


@dataclass(frozen=True)
class Cpu:
    id: int
    socket: int
    core: int
    """The same for the hyperthreads of one core."""
    capacity: int = 0
    """Its speed beside the others, on a machine whose cores differ."""


def count_cores(cpus: Iterable[Cpu]) -> int:
    """The physical cores among these CPUs."""
    return len({(cpu.socket, cpu.core) for cpu in cpus})


@dataclass(frozen=True, kw_only=True)
class Rank:
    """Where one of a point's processes ran."""

    node: str
    cpus: list[int]
    gpus: str = ""
    """As the scheduler made them visible."""


@dataclass(frozen=True, kw_only=True)
class Machine:
    """The host, and what a round used of it. One that failed early leaves the defaults."""

    host: str = ""
    processor: str = ""
    vector_units: str = ""
    logical_cpus: int | None = None
    topology: list[Cpu] = field(default_factory=list)
    memory_gb: float | None = None
    system: str = ""
    python: str = ""
    load: float | None = None
    cpus_used: list[int] = field(default_factory=list)
    platform: str = "cpu"
    device: str | None = None
    devices: int = 1
    simulated_devices: bool = False
    processes: int = 1
    nodes: int = 1
    environment: dict[str, str] = field(default_factory=dict)
    compiler: str = ""
    modules: list[str] = field(default_factory=list)
    ranks: list[Rank] = field(default_factory=list)

    @property
    def hardware(self) -> str:
        return self.device or self.processor

    @property
    def shares_cores(self) -> bool:
        """Two of the CPUs that were used are hyperthreads of one core."""
        used = [cpu for cpu in self.topology if cpu.id in self.cpus_used]
        return count_cores(used) < len(used)

    @property
    def gpus(self) -> int:
        return self.devices if self.platform == "gpu" else 0


@dataclass(frozen=True, kw_only=True)
class Numbers:
    """All the numbers of a result in one row, whatever their types and containers."""

    form: str
    """A digest of those types and containers."""
    rest: str
    """A digest of the numbers' count, and of all that is no number."""
    norms: list[float]
    sums: list[float]
    """Of each stretch of the row. In the sums, the signs change by position."""
    fields: list[list[float]]
    """The norms along each short axis, whose slices may be quantities of unlike size."""


@dataclass(frozen=True, kw_only=True)
class Sketch:
    """Enough of a result to tell whether another is the same answer."""

    exact: str
    """A digest of its shapes, and of all that is not floating."""
    norms: list[float]
    sums: list[float]
    """Of its floating parts. The sums are weighted by position."""
    tolerance: float
    numbers: Numbers | None = None


def agree(known: Sketch | None, found: Sketch | None, tolerance: float | None = None) -> bool:
    """Each may be off by the tolerance, which is the known one's by default, and a sum by more."""
    if known is None or found is None:
        return False
    share = 4 * (known.tolerance if tolerance is None else tolerance)
    if (one := known.numbers) and (other := found.numbers):
        typical = math.hypot(*one.norms) / math.sqrt(len(one.norms) or 1)
        if one.rest != other.rest or not _are_close(one, other, share, typical):
            return False
        if one.form != other.form:  # As a list and an array have, or 5050 and 5050.0.
            return True
        if any(
            _has_lost_a_field(*pair, share) for pair in zip(one.fields, other.fields, strict=False)
        ):
            return False
    return known.exact == found.exact and _are_close(known, found, share, 0.0)


def _are_close(one: Sketch | Numbers, other: Sketch | Numbers, share: float, least: float) -> bool:
    return len(one.norms) == len(other.norms) and all(
        max(abs(norm - other_norm), abs(total - other_total))
        <= share * max(norm, other_norm, least)
        for norm, other_norm, total, other_total in zip(
            one.norms, other.norms, one.sums, other.sums, strict=True
        )
    )


def _has_lost_a_field(known: list[float], found: list[float], share: float) -> bool:
    """True if a small one is zero, or is half or twice its size by more than rounding explains."""
    noise = min(share / 200, 1e-3) * max(known)
    return share < 0.5 and any(
        (was > 1e-14 * max(known) and not now) or abs(was - now) > max(was / 2, now / 2, noise)
        for was, now in zip(known, found, strict=True)
    )


@dataclass(frozen=True, kw_only=True)
class ResourceUsage:
    """What the system counted, added up over the timed calls."""

    calls: int
    wall_seconds: float
    cpu_seconds: float
    system_seconds: float
    page_faults: int
    waits: int
    preemptions: int
    """Context switches that it asked for, and those that it did not."""
    compile_seconds: float = 0.0
    counters: dict[str, float] = field(default_factory=dict)
    """The processor's own, where the host has them."""
    python_threads: int | None = None
    """Alive after its last turn. None for a command."""


@dataclass(frozen=True, kw_only=True)
class Report:
    """How a round ended, and what its own process saw."""

    status: Status
    message: str = ""
    interrupted: bool = False
    own_clock: bool = False
    call_wall_seconds: float | None = None
    prepare_seconds: float | None = None
    compile_seconds: float | None = None
    warmup_seconds: float | None = None
    first_call_seconds: float | None = None
    kept_seconds: float | None = None
    """Of work that only its first call does, and keeps for the others."""
    has_reset: bool = False
    calls_per_sample: int | None = None
    single_calls: list[float] = field(default_factory=list)
    """Seconds of calls that were timed one by one: in order of size, and thinned out if many."""
    single_call_count: int = 0
    cpu_ratio: float | None = None
    usage: ResourceUsage | None = None
    flags: list[str] = field(default_factory=list)
    warnings: dict[str, str] = field(default_factory=dict)
    """Further flags, each with its sentence."""
    flaws: dict[Flaw, str] = field(default_factory=dict)
    """Each with the name of what is at fault, such as a file, if that is known."""
    peak_memory_mb: float | None = None
    baseline_memory_mb: float | None = None
    device_memory_mb: float | None = None
    error: float | None = None
    tolerance: float | None = None
    where_wrong: str = ""
    """Sentences on where the result misses its expected value."""
    answer: Sketch | None = None
    own_check: bool = False
    """It was judged by the study's `check`, not by an expected value."""
    repeatable: bool = True
    """False if two of its calls were seen to give different answers."""
    all_double: bool = False
    """Every floating part of the result has double precision."""
    short_of_memory: bool = False
    """The check did less than it could have under a higher memory limit."""
    elements: float | None = None
    bytes_moved: float | None = None
    working_set_bytes: float | None = None
    operations: float | None = None
    is_a_quantity: bool = False
    """What counts is its metric `value`, and not its time."""
    metrics: dict[str, Metric] = field(default_factory=dict)
    rates: dict[str, float] = field(default_factory=dict)
    machine: Machine = field(default_factory=Machine)
