"""What a reader should know before trusting a run's numbers."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from scalesweep.model.rounds import BUSY, PAUSES, SLOW_FIRST_CALL, UNRESERVED
from scalesweep.model.sweeps import Sweep
from scalesweep.tables.results import PointResult
from scalesweep.tables.table import SweepTable
from scalesweep.worker.report import COMPILED_WHILE_TIMED, Status


@dataclass(frozen=True)
class Concern:
    kind: str
    results: list[PointResult]
    sweeps: list[str]


@dataclass(frozen=True)
class MixedHardware:
    kinds: list[str]


def _was_apart(result: PointResult) -> bool:
    standing = result.standing
    return standing is not None and standing.is_finalist and not standing.relative.side_by_side


_CONCERNS: dict[str, Callable[[PointResult, Sweep], bool]] = {
    "failed": lambda result, _: (
        not result.is_timed
        and result.status not in (Status.SKIPPED, Status.PENDING)
        and not result.was_given_up
    ),
    "inaccurate": lambda r, sweep: r.status == Status.INACCURATE and not sweep.allow_inaccurate,
    "explored": lambda result, sweep: result.status == Status.INACCURATE and sweep.allow_inaccurate,
    "skipped": lambda result, _: result.status == Status.SKIPPED,
    "unchecked": lambda result, _: result.status == Status.OK and not result.is_checked,
    "busy": lambda result, _: BUSY in result.flags,
    "pauses": lambda result, _: PAUSES in result.flags,
    "slow_first_call": lambda result, _: SLOW_FIRST_CALL in result.flags,
    "compiled_while_timed": lambda result, _: COMPILED_WHILE_TIMED in result.flags,
    "undecided": lambda r, _: r.standing is not None and r.standing.is_a_close_call,
    "apart": lambda r, _: _was_apart(r),
    "noisy": lambda result, _: not result.flags.isdisjoint({"noisy", "drift"}),
    "one_round": lambda r, sweep: r.is_timed and len(r.rounds) == 1 and not sweep.explores,
    "unreserved": lambda result, _: UNRESERVED in result.flags,
    "siblings": lambda result, _: result.is_timed and result.machine.shares_cores,
    "simulated": lambda result, _: result.is_timed and result.machine.simulated_devices,
}


def _unique(tables: list[SweepTable]) -> list[tuple[PointResult, Sweep]]:
    """A point in two sweeps counts once, under its worse status."""
    pairs = [(result, table) for table in tables for result in table.results]
    pairs.sort(key=lambda pair: pair[0].status != Status.OK)
    return list({(t.machine, result.id): (result, t.sweep) for result, t in pairs}.values())


def status_counts(tables: list[SweepTable]) -> dict[str, int]:
    counts = Counter(result.status for result, _ in _unique(tables))
    return {status: counts[status] for status in Status if counts[status]}


def health(tables: list[SweepTable]) -> Iterator[Concern | MixedHardware]:
    points = _unique(tables)
    for kind, applies in _CONCERNS.items():
        if found := [(result, sweep) for result, sweep in points if applies(result, sweep)]:
            sweeps = list(dict.fromkeys(sweep.name for _, sweep in found))
            yield Concern(kind, [result for result, _ in found], sweeps)
    rounds = [found for result, _ in points if result.is_timed for found in result.rounds]
    kinds = sorted({found.machine.hardware for found in rounds})
    if len(kinds) > len({table.machine for table in tables}):
        yield MixedHardware(kinds)
