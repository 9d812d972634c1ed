"""What a sweep comes to as a whole, and what became of its undeclared parameters."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from scalesweep.findings.fastest import Fastest, NoneRecommended
from scalesweep.findings.growth import magnitude, size_name
from scalesweep.tables.results import PointResult
from scalesweep.tables.settings import open_axes
from scalesweep.tables.table import SweepTable, grouped, values_of


@dataclass(frozen=True)
class InferredSettings:
    names: list[str]


@dataclass(frozen=True)
class NotRanked:
    """The stored answers do not show these parameters to be settings."""

    names: list[str]


@dataclass(frozen=True, kw_only=True)
class Overview:
    """Of several problems, none of which stands for the others."""

    winners: list[Fastest]
    problems: int
    wins: list[tuple[PointResult, int]]
    """Each winning setting, by one of its points, with its number of wins. The most come first."""
    always_good: PointResult | None
    """A setting that is the best, or tied with it, wherever there is a best."""


@dataclass(frozen=True)
class AtTheLargest:
    largest: Fastest
    smaller: list[Fastest]
    upsets: list[Fastest]
    """The smaller sizes at which that setting is clearly not the best."""
    without: list[NoneRecommended]


@dataclass(frozen=True)
class Span:
    """Where no setting varies: the two points that show what the time depends on."""

    first: PointResult
    last: PointResult
    held: list[str]
    is_steady: bool = True
    """If not, the ends of the range of sizes are not the extremes of the time."""


Headline = Fastest | NoneRecommended | AtTheLargest | Overview | Span


def undeclared_parameters(table: SweepTable) -> Iterator[InferredSettings | NotRanked]:
    study = table.sweep.study
    if inferred := [name for name in study.undeclared if name in study.settings]:
        yield InferredSettings(inferred)
    left = [name for axis in open_axes(table.sweep) for name in axis if name in table.varying]
    if set(left) - {size_name(table)} and len(table.ok) > 1:
        yield NotRanked([name for name in left if name != size_name(table)])


def headline(table: SweepTable, ranked: list[Fastest | NoneRecommended]) -> Headline:
    """The only problem, or the largest where they differ only in size. No other speaks for all."""
    winners = [found for found in ranked if isinstance(found, Fastest)]
    if table.ok and all(len(problem) == 1 for problem in table.problems):
        return _span(table)
    if len(ranked) == 1:
        return ranked[0]
    if winners and table.problem_names == [size := size_name(table)]:
        *smaller, largest = sorted(winners, key=lambda found: magnitude(found.best, size or ""))
        upsets = [found for found in smaller if _loses(largest, found, table)]
        without = [found for found in ranked if isinstance(found, NoneRecommended)]
        return AtTheLargest(largest, smaller, upsets, without)
    by_setting = grouped([found.best for found in winners], table.setting_names)
    good = grouped([r for found in winners for r in (found.best, *found.tied)], table.setting_names)
    wins = Counter({results[0]: len(results) for results in by_setting})
    return Overview(
        winners=winners,
        problems=len(ranked),
        wins=wins.most_common(),
        always_good=next((results[0] for results in good if len(results) == len(winners)), None),
    )


def axis_of_the_size(table: SweepTable) -> list[str]:
    """The size, and the parameters that are zipped with it."""
    size = size_name(table)
    return [name for axis in table.sweep.axes if size in axis for name in axis]


def _loses(winner: Fastest, elsewhere: Fastest, table: SweepTable) -> bool:
    """A setting that is zipped with the size has no rival value."""
    zipped = axis_of_the_size(table)
    names = [name for name in table.setting_names if name not in zipped]
    close = [elsewhere.best, *elsewhere.tied, *elsewhere.undecided]
    return all(values_of(result, names) != values_of(winner.best, names) for result in close)


def _span(table: SweepTable) -> Span:
    """Where size varies with something else, that is compared at the largest size."""
    size, results = size_name(table), table.ok
    if size:
        results = sorted(results, key=lambda result: magnitude(result, size))
        largest = [result for result in results if result[size] == results[-1][size]]
        if len(largest) == 1:
            return _over_sizes(table, results)
        results = largest
    return Span(min(results, key=_mean), max(reversed(results), key=_mean), [size] if size else [])


def _over_sizes(table: SweepTable, results: list[PointResult]) -> Span:
    ends = results[0], results[-1]
    fastest, slowest = min(results, key=_mean), max(results, key=_mean)
    has_a_dip = all(end is not fastest and table.is_faster(fastest, end) for end in ends)
    has_a_peak = all(end is not slowest and table.is_faster(end, slowest) for end in ends)
    if has_a_dip or has_a_peak:
        return Span(fastest, slowest, held=[], is_steady=False)
    return Span(*ends, held=[])


def _mean(result: PointResult) -> float:
    return result.times.alone().mean
