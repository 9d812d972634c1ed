"""How the time grows with the size, and from which size threads pay."""

from collections.abc import Iterator
from dataclasses import dataclass

from scalesweep.analysis.columns import TIME_COLUMN
from scalesweep.analysis.results import PointResult, elements, grouped, magnitude, seconds
from scalesweep.analysis.scaling import Resource, fastest_by_count
from scalesweep.analysis.table import SweepTable
from scalesweep.core.sweeps import SIZE
from scalesweep.stats.laws import PowerLaw, fit_law
from scalesweep.stats.ratios import Ratio

FITTED_SIZES = 6
"""The largest ones."""

WIDEST_DOUBT = 0.5
"""The widest half-interval of an exponent that still tells one law from the next."""


@dataclass(frozen=True, kw_only=True)
class Growth:
    law: PowerLaw
    sizes: list[float]
    times: list[float]
    unit: str
    example: PointResult
    held: list[str]
    has_the_largest: bool
    """True if it includes the largest size that was swept."""


def growth_laws(table: SweepTable, size: str) -> Iterator[Growth]:
    held = table.others(size)
    for results in grouped(table.calm, held):
        by_size = dict(sorted((elements(result, size), result.seconds) for result in results))
        sizes = list(by_size)[-FITTED_SIZES:]
        times = [by_size[n] for n in sizes]
        law = fit_law(sizes, times) if len(sizes) >= 4 and sizes[-1] >= 2 * sizes[0] else None
        is_a_size = size in (table.sweep.study.size, SIZE)
        if law and law.doubt <= WIDEST_DOUBT and (is_a_size or law.exponent > law.doubt):
            usual_unit = "elements" if results[0].rounds[0].elements else size
            yield Growth(
                law=law,
                sizes=sizes,
                times=times,
                unit=table.sweep.study.units.get("elements") or usual_unit,
                example=results[0],
                held=held,
                has_the_largest=table.is_largest(max(results, key=lambda r: magnitude(r, size))),
            )


@dataclass(frozen=True)
class ThreadGain:
    """The fewest threads, and the best of the larger counts, at one size."""

    few: PointResult
    many: PointResult
    speedup: Ratio


def thread_ladders(table: SweepTable) -> Iterator[list[ThreadGain]]:
    """For each setting that was swept over sizes and threads: its gains, in order of size."""
    size, name = table.sweep.size, table.roles.threads
    if size is None or name not in table.varying:
        return
    threads, gains = Resource([name], "thread", lambda result: result.allocation.threads), {}
    for results in grouped(table.ok, table.others(name)):
        few, *more = fastest_by_count(results, threads, TIME_COLUMN)
        if more and not any(result.times.is_busy for result in results):
            many = min(more, key=seconds)
            gains[few] = ThreadGain(few, many, table.ratio(few, many, TIME_COLUMN))
    for ladder in grouped(gains, table.others(name, size)):
        if ladder[1:]:
            yield [gains[few] for few in sorted(ladder, key=lambda result: elements(result, size))]
