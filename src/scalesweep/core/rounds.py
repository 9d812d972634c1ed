"""One round of one point. docs/results-format.md defines each field."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from scalesweep.core.points import Identity, Parameters, TracedDependencies
from scalesweep.core.report import Report, Sketch, Status

FORMAT_VERSION = 2

BUSY = "busy"
PAUSES = "pauses"
ONE_SLOW_CALL = "one slow call"
TWO_MODES = "two modes"
UNEVEN = "uneven"
BY_THE_MEAN = frozenset({PAUSES, TWO_MODES, UNEVEN})
"""With one of these, the median of the calls is not what many of them cost."""
GROWING = "growing"
AMONG_RIVALS = "failed among rivals"
STOPPED_EARLY = "stopped early"
FIRST_LOOK = "first look"
UNRESERVED = "node not reserved"
_SIGNS_OF_PAUSES = {PAUSES, ONE_SLOW_CALL, TWO_MODES}
_FEW_SAMPLES = 10
"""A round of so few may well miss the pauses that another has seen."""
_LONG_CALL_SECONDS, _AS_FAST = 1.0, 1.1
_UNCHECKED = {
    False: "Unchecked: there is no expected value.",
    True: "Unchecked: nothing is required of its output.",
}
NOT_GUARANTEED = (
    "Nodes are reserved only in an exclusive SLURM job, so here other jobs may share the node and "
    "its CPUs. Without SLURM, all of a point's processes or ranks also stay on one node."
)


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
    """The calls of one of the two are uneven, so their means were compared."""
    otherwise: float | None = None
    """The ratio by the other of the two statistics."""

    def by(self, means: bool) -> float:
        return self.ratio if means == self.by_means else self.otherwise or self.ratio

    def times(self, factor: float) -> "PairedRatio":
        otherwise = self.otherwise and factor * self.otherwise
        return replace(self, ratio=factor * self.ratio, otherwise=otherwise)

    def turned(self) -> "PairedRatio":
        return replace(self, ratio=1 / self.ratio, otherwise=self.otherwise and 1 / self.otherwise)


@dataclass(frozen=True, kw_only=True, slots=True)
class Modes:
    """Seconds, of calls that take either one time or another."""

    fast: float
    slow: float
    slow_share: float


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
class CommandRun:
    wall_seconds: float
    output: str
    files: dict[str, str | None] = field(default_factory=dict)
    """None for one that the run did not write."""
    code: int = 0
    """Its exit code, which is one of those that count as success."""


@dataclass(frozen=True, kw_only=True)
class Transcript:
    """A round's runs, one for each turn."""

    runs: list[CommandRun]
    calm: list[int]
    """The places of those that were not disturbed."""
    shared: int
    """How many were in the heat's cycles."""


@dataclass(frozen=True, kw_only=True)
class Printout:
    """What a reading finds in a command's runs, beside their values."""

    units: dict[str, str] = field(default_factory=dict)
    """By column, the unit to which its values were converted."""
    printed_units: dict[str, list[str]] = field(default_factory=dict)
    """By column, the words that follow its numbers, and may be their units."""
    digests: list[str] = field(default_factory=list)
    """The different digests of the runs' standard output."""


@dataclass(frozen=True, kw_only=True)
class Measurement(Report):
    """With what the supervisor has made of its turns."""

    seconds: float | None = None
    seconds_low: float | None = None
    seconds_high: float | None = None
    mean_seconds: float | None = None
    modes: Modes | None = None
    return_seconds: float | None = None
    samples: int | None = None
    threads: Threads | None = None
    turns: list[Turn] = field(default_factory=list)

    @property
    def cost(self) -> float | None:
        """The seconds of a call, going by this round alone."""
        return self.seconds if BY_THE_MEAN.isdisjoint(self.flags) else self.mean_seconds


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
    hash_seed: str = ""
    reused_compiled: bool = False
    """It found code that an earlier round had compiled, so its compile time says nothing."""
    calls_asked: int = 0
    """How many single calls its sweep wanted, for a percentile."""
    attempt: int = 0
    """From 1, since a busy round is measured again. Zero in a store that did not count them."""
    rivals: dict[str, PairedRatio] = field(default_factory=dict)
    transcripts: dict[str, Transcript] = field(default_factory=dict)
    """Of a command, by id: its own, and those of references, which store none."""
    reading: str = ""
    """The digest of the reading that was in force."""
    printout: Printout | None = None
    """Set when a command's round is read."""
    earlier_answer: Sketch | None = None
    """The answer of the try that this round has replaced."""


RoundsById = Mapping[str, Sequence[Round]]


def judge(found: Measurement, tolerance: float | None) -> tuple[Status, str]:
    """Status and message under a sweep's tolerance. A store's own `ok` only means "ran"."""
    if found.status != Status.OK:
        return found.status, found.message
    if found.error is None:
        is_command = bool(getattr(found, "transcripts", None))
        return Status.OK, f"{_UNCHECKED[is_command]} {found.message}".strip()
    limit = found.tolerance if tolerance is None else tolerance
    if math.isnan(found.error):
        return Status.INACCURATE, " ".join(
            filter(None, ["The result holds NaN.", found.where_wrong, found.message])
        )
    if found.error == math.inf and (said := f"{found.where_wrong} {found.message}".strip()):
        return Status.INACCURATE, said  # No tolerance excuses it.
    if limit is not None and found.error > limit:
        bound = f"is past the tolerance {limit:.2g}" if limit else "where none is allowed"
        digits = 4 if f"{found.error:.2g}" == f"{limit:.2g}" else 2
        excess = f"Error {found.error:.{digits}g} {bound}."
        return Status.INACCURATE, " ".join(filter(None, [excess, found.where_wrong, found.message]))
    return Status.OK, found.message


def status_of(rounds: Sequence[Round], tolerance: float | None) -> tuple[Status, str]:
    """The worst round decides: a point that failed once is not one to rely on."""
    verdicts = [judge(found, tolerance) for found in rounds]
    return max(
        verdicts, key=lambda verdict: {Status.OK: 0, Status.INACCURATE: 1}.get(verdict[0], 2)
    )


def has_had_only_a_first_look(rounds: Sequence[Round]) -> bool:
    return bool(rounds) and all(FIRST_LOOK in each.flags for each in rounds)


def may_pause(rounds: Sequence[Round]) -> bool:
    """True if the next round must last long enough to see a pause."""
    signs = [not _SIGNS_OF_PAUSES.isdisjoint(each.flags) for each in rounds]
    are_long = any((each.samples or 0) < _FEW_SAMPLES for each in rounds)
    has_paused = any(signs) and (signs[-1] or 2 * sum(signs) >= len(signs) or are_long)
    return has_paused or has_had_only_a_first_look(rounds)


def is_warm_after_one_call(rounds: Sequence[Round]) -> bool:
    """True if the calls are long, and the first round's second call was as fast as the rest."""
    call = (rounds and rounds[0].call_wall_seconds) or 0.0
    return call >= _LONG_CALL_SECONDS and 0 < (rounds[0].warmup_seconds or 0) <= _AS_FAST * call
