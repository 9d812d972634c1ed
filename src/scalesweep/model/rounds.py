"""One round of one point. docs/results-format.md defines each field."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from scalesweep.model.commands import Transcript
from scalesweep.model.points import Identity, Parameters, TracedDependencies
from scalesweep.model.sweeps import FORMAT_VERSION

STATUSES = ("ok", "inaccurate", "error", "crashed", "timeout", "out_of_memory", "skipped")
PENDING = "pending"
"""The status of a point that an unfinished run has not reached."""
BUSY = "busy"
PAUSES = "pauses"
SLOW_FIRST_CALL = "slow first call"
COMPILED_WHILE_TIMED = "compiled while timed"
STOPPED_EARLY = "stopped early"
UNRESERVED = "node not reserved"
_UNCHECKED = {
    False: "Unchecked: the study gives no expected value.",
    True: "Unchecked: it needs `require`, or `agree` and a second setting.",
}
NOT_GUARANTEED = (
    "Only under SLURM are nodes reserved. Here other jobs may share the node and be pinned to the "
    "same CPUs, and all of a point's processes or ranks stay on one node."
)
TIMING_NAME = re.compile(
    r"(^|[\W_])((run|wall|cpu)?time|timing|seconds|secs?|elapsed|duration|wall|[mun]s)($|[\W_])",
    re.I,
)
"""A single number of such a name is a reading of a clock, and no part of an answer."""
Metric = bool | int | float | str | None


@dataclass(frozen=True)
class Cpu:
    id: int
    socket: int
    core: int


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
        return len({(cpu.socket, cpu.core) for cpu in used}) < len(used)

    @property
    def gpus(self) -> int:
        return self.devices if self.platform == "gpu" else 0


@dataclass(frozen=True, kw_only=True, slots=True)
class Turn:
    seconds: float
    """The median of its samples."""
    wall_seconds: float
    wait_seconds: float
    steal_seconds: float
    throttled_seconds: float
    disturbed: bool


@dataclass(frozen=True, kw_only=True, slots=True)
class PairedRatio:
    """A round beside one rival's, in the same heat."""

    ratio: float
    """Its own time over the rival's, from the turns that they took side by side."""
    doubt: float = 0.0
    """Half the 95% interval of the ratio's logarithm, going by those turns alone."""
    turns: int
    busy: bool
    by_means: bool
    """One of the two pauses now and then, so their means were compared."""


@dataclass(frozen=True, kw_only=True)
class Sketch:
    """Enough of a result to tell whether another is the same answer."""

    exact: str
    """A digest of its shapes, and of all that is not floating."""
    norms: list[float]
    sums: list[float]
    """Of its floating parts. The sums are weighted by position."""
    tolerance: float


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


@dataclass(frozen=True, kw_only=True)
class Threads:
    """Of all of a point's processes, as shares of the wall time of its turns."""

    busy: list[float]
    """Each thread's, the largest first. One that ended between two looks is missing."""
    queued: float
    """Added up over the threads: ready to run, but with no CPU."""
    in_other_processes: float
    """The part of `busy` that lies outside the first process."""


@dataclass(frozen=True, kw_only=True)
class Measurement:
    """How a round ended and what it showed."""

    status: str
    message: str = ""
    interrupted: bool = False
    seconds: float | None = None
    seconds_low: float | None = None
    seconds_high: float | None = None
    mean_seconds: float | None = None
    return_seconds: float | None = None
    own_clock: bool = False
    call_wall_seconds: float | None = None
    prepare_seconds: float | None = None
    compile_seconds: float | None = None
    warmup_seconds: float | None = None
    first_call_seconds: float | None = None
    has_reset: bool = False
    samples: int | None = None
    calls_per_sample: int | None = None
    cpu_ratio: float | None = None
    usage: ResourceUsage | None = None
    threads: Threads | None = None
    flags: list[str] = field(default_factory=list)
    turns: list[Turn] = field(default_factory=list)
    peak_memory_mb: float | None = None
    baseline_memory_mb: float | None = None
    device_memory_mb: float | None = None
    error: float | None = None
    tolerance: float | None = None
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
    metrics: dict[str, Metric] = field(default_factory=dict)
    rates: dict[str, float] = field(default_factory=dict)
    machine: Machine = field(default_factory=Machine)


@dataclass(frozen=True, kw_only=True)
class Round(Measurement):
    """A measurement, with what was measured."""

    format_version: int = FORMAT_VERSION
    id: str
    round: int
    study: str
    parameters: Parameters
    identity: Identity
    timeout: float
    memory_gb: float
    default_memory: bool
    started: str
    wall_seconds: float
    traced: TracedDependencies = field(default_factory=TracedDependencies)
    commit: str = ""
    dirty: bool | None = None
    """Whether a tracked file differed from the commit. None outside a git repository."""
    heat: str = ""
    rivals: dict[str, PairedRatio] = field(default_factory=dict)
    transcripts: dict[str, Transcript] = field(default_factory=dict)
    """Of a command, by id: its own, and those of references, which store none."""
    reading: str = ""
    """The digest of the reading that was in force."""


def judge(found: Measurement, tolerance: float | None) -> tuple[str, str]:
    """Status and message under a sweep's tolerance. A store's own `ok` only means "ran"."""
    if found.status != "ok":
        return found.status, found.message
    if found.error is None:
        is_command = bool(getattr(found, "transcripts", None))
        return "ok", f"{_UNCHECKED[is_command]} {found.message}".strip()
    limit = found.tolerance if tolerance is None else tolerance
    if math.isnan(found.error):
        return "inaccurate", f"The result holds NaN. {found.message}".strip()
    if found.error == math.inf and found.message:  # No tolerance excuses it.
        return "inaccurate", found.message
    if limit is not None and found.error > limit:
        bound = f"is past the tolerance {limit:.2g}" if limit else "where none is allowed"
        excess = f"Error {found.error:.2g} {bound}."
        return "inaccurate", f"{excess} {found.message}".strip()
    return "ok", found.message


def status_of(rounds: Sequence[Round], tolerance: float | None) -> tuple[str, str]:
    """The worst round decides: a point that failed once is not one to rely on."""
    verdicts = [judge(found, tolerance) for found in rounds]
    return max(verdicts, key=lambda verdict: {"ok": 0, "inaccurate": 1}.get(verdict[0], 2))


def agree(one: Sketch | None, other: Sketch | None) -> bool:
    """Each may be off by its tolerance, and a weighted sum by a few times that of the norm."""
    if (
        one is None
        or other is None
        or (one.exact, len(one.norms)) != (other.exact, len(other.norms))
    ):
        return False
    share = 4 * max(one.tolerance, other.tolerance)
    return all(
        max(abs(norm - other_norm), abs(total - other_total)) <= share * max(norm, other_norm)
        for norm, other_norm, total, other_total in zip(
            one.norms, other.norms, one.sums, other.sums, strict=True
        )
    )
