"""The fastest correct setting for each problem."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from scalesweep.analysis.results import Result
from scalesweep.analysis.table import Table, is_number, seconds
from scalesweep.wording import label


@dataclass(frozen=True, kw_only=True)
class Fastest:
    best: Result
    plain: Result
    gain: float
    tied: list[Result]
    too_coarse: list[Result]
    """Faster, and correct by the check, but past the study's limits."""
    limits: dict[str, float]
    settings_tried: int


@dataclass(frozen=True)
class NoneRecommended:
    problem: list[Result]
    limits: dict[str, float]


def limits_for(table: Table, results: list[Result]) -> dict[str, float]:
    return table.sweep.rules([result.point for result in results]).limits


def plain_result(table: Table, results: list[Result]) -> Result:
    """The study's plain values, then the first variant, on the fewest threads and devices."""
    variant = table.roles.variant
    wanted = {variant: results[0][variant]} if variant else {}
    wanted |= {name: label(value) for name, value in table.sweep.study.plain.items()}

    def distance(result: Result) -> tuple[Any, ...]:
        differences = [result[name] != value for name, value in wanted.items()]
        allocation = result.allocation
        return (*differences, allocation.threads, allocation.devices, allocation.processes)

    return min(results, key=distance)


def _within(result: Result, limits: dict[str, float]) -> bool:
    found: dict[str, Any] = result.metrics
    return all(is_number(found.get(n)) and found[n] <= most for n, most in limits.items())


def fastest(table: Table) -> Iterator[Fastest | NoneRecommended]:
    for problem in table.problems:
        limits = limits_for(table, problem)
        correct = [result for result in problem if result.status == "ok"]
        ranked = sorted((result for result in correct if _within(result, limits)), key=seconds)
        if not ranked:
            yield NoneRecommended(problem, limits)
            continue
        best, plain = ranked[0], plain_result(table, correct)
        yield Fastest(
            best=best,
            plain=plain,
            gain=plain.seconds / best.seconds,
            tied=[result for result in ranked[1:] if not table.is_faster(best, result)],
            too_coarse=[result for result in correct if result.seconds < best.seconds],
            limits=limits,
            settings_tried=len(problem),
        )
