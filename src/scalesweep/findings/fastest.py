"""The fastest correct setting for each problem."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from scalesweep.model.rounds import PAUSES
from scalesweep.stats.ratios import Ratio
from scalesweep.tables.results import PointResult
from scalesweep.tables.standings import Verdict
from scalesweep.tables.table import SweepTable, is_number, seconds
from scalesweep.wording import label
from scalesweep.worker.report import Status

_NO_FAULT = (Status.OK, Status.SKIPPED, Status.PENDING)


@dataclass(frozen=True, kw_only=True)
class Fastest:
    best: PointResult
    plain: PointResult
    gain: Ratio | None
    """The plain setting's time over the best's, if they are two."""
    gain_is_clear: bool
    tied: list[PointResult]
    undecided: list[PointResult]
    pausing: list[PointResult]
    """Faster by their median, but not by their mean."""
    too_coarse: list[PointResult]
    """Faster, and correct by the check, but past the study's limits."""
    unsound: list[PointResult]
    """Wrong, or failed. A search counts its own."""
    limits: dict[str, float]
    past_limits: dict[str, float]
    """The best's metrics that miss the study's limits, where nothing was swept to meet them."""
    settings_tried: int
    pending: int
    lacks_its_reference: bool


@dataclass(frozen=True)
class NoneRecommended:
    problem: list[PointResult]
    limits: dict[str, float]


def limits_for(table: SweepTable, results: list[PointResult]) -> dict[str, float]:
    return table.sweep.rules([result.point for result in results]).limits


def plain_result(table: SweepTable, results: list[PointResult]) -> PointResult:
    """The study's plain values, then the first variant, on the fewest threads and devices."""
    variant = table.roles.variant
    wanted = {variant: results[0][variant]} if variant else {}
    wanted |= {name: label(value) for name, value in table.sweep.study.plain.items()}

    def distance(result: PointResult) -> tuple[Any, ...]:
        differences = [result[name] != value for name, value in wanted.items()]
        allocation = result.allocation
        return (
            *differences,
            allocation.threads,
            allocation.devices,
            allocation.processes,
            allocation.ranks,
        )

    return min(results, key=distance)


def fastest(table: SweepTable) -> Iterator[Fastest | NoneRecommended]:
    for problem in table.problems:
        correct = [result for result in problem if result.status == Status.OK]
        # A problem with one setting is not ranked.
        best = _with_verdict(problem, "best") if problem[1:] else correct
        if best:
            plain = correct[0] if table.sweep.search else plain_result(table, correct)
            yield _fastest(table, problem, best[0], plain)
        else:
            yield NoneRecommended(problem, limits_for(table, problem))


def _with_verdict(problem: list[PointResult], verdict: Verdict) -> list[PointResult]:
    found = [result for result in problem if result.standing and result.standing.verdict == verdict]
    return sorted(found, key=seconds)


def _past_limits(table: SweepTable, result: PointResult) -> dict[str, float]:
    limits = table.sweep.study.limits
    found: dict[str, Any] = {name: result.metrics.get(name) for name in limits}
    return {
        name: value for name, value in found.items() if is_number(value) and value > limits[name]
    }


def _fastest(
    table: SweepTable, problem: list[PointResult], best: PointResult, plain: PointResult
) -> Fastest:
    reading = table.sweep.study.reading
    shorter = [r for r in problem if r.status == Status.OK and r.seconds < best.seconds]
    return Fastest(
        best=best,
        plain=plain,
        gain=None if plain is best else table.ratio(plain, best),
        gain_is_clear=plain is not best and table.is_faster(best, plain),
        tied=_with_verdict(problem, "tied"),
        undecided=[
            r for r in _with_verdict(problem, "undecided") if r.standing and r.standing.is_finalist
        ],
        too_coarse=[result for result in shorter if result.standing is None],
        pausing=[result for result in shorter if result.standing and PAUSES in result.flags],
        unsound=[] if table.sweep.search else [r for r in problem if r.status not in _NO_FAULT],
        limits=limits_for(table, problem),
        past_limits=_past_limits(table, best),
        settings_tried=len(problem),
        pending=sum(result.status == Status.PENDING for result in problem),
        lacks_its_reference=bool(reading and reading.agree)
        and problem[0].status not in (Status.OK, Status.PENDING),
    )
