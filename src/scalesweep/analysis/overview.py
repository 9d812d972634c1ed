"""What a sweep comes to as a whole, and what became of its undeclared parameters."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from scalesweep.analysis.growth import magnitude, size_name
from scalesweep.analysis.ranking import Fastest, NoneRecommended
from scalesweep.analysis.results import Result
from scalesweep.analysis.settings import open_axes
from scalesweep.analysis.table import Table, grouped, values_of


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
    wins: list[tuple[Result, int]]
    """Each winning setting, by one of its points, with its number of wins. The most come first."""
    always_good: Result | None
    """A setting that is the best, or tied with it, wherever there is a best."""


@dataclass(frozen=True)
class AtTheLargest:
    largest: Fastest
    smaller: list[Fastest]
    upsets: list[Fastest]
    """The smaller sizes at which that setting is clearly not the best."""


@dataclass(frozen=True)
class Span:
    """Where no setting varies: the two points that show what the time depends on."""

    first: Result
    last: Result
    held: list[str]


Headline = Fastest | NoneRecommended | AtTheLargest | Overview | Span


def undeclared_parameters(table: Table) -> Iterator[InferredSettings | NotRanked]:
    study = table.sweep.study
    if inferred := [name for name in study.undeclared if name in study.settings]:
        yield InferredSettings(inferred)
    left = [name for axis in open_axes(table.sweep) for name in axis if name in table.varying]
    if set(left) - {size_name(table)} and len(table.ok) > 1:
        yield NotRanked([name for name in left if name != size_name(table)])


def headline(table: Table, ranked: list[Fastest | NoneRecommended]) -> Headline:
    """The only problem, or the largest where they differ only in size. No other speaks for all."""
    winners = [found for found in ranked if isinstance(found, Fastest)]
    if table.ok and all(len(problem) == 1 for problem in table.problems):
        return _span(table)
    if len(ranked) == 1:
        return ranked[0]
    if winners and table.problem_names == [size := size_name(table)]:
        *smaller, largest = sorted(winners, key=lambda found: magnitude(found.best, size or ""))
        return AtTheLargest(largest, smaller, [f for f in smaller if _loses(largest, f, table)])
    by_setting = grouped([found.best for found in winners], table.setting_names)
    good = grouped([r for found in winners for r in (found.best, *found.tied)], table.setting_names)
    wins = Counter({results[0]: len(results) for results in by_setting})
    return Overview(
        winners=winners,
        problems=len(ranked),
        wins=wins.most_common(),
        always_good=next((results[0] for results in good if len(results) == len(winners)), None),
    )


def _loses(winner: Fastest, elsewhere: Fastest, table: Table) -> bool:
    close = [elsewhere.best, *elsewhere.tied, *elsewhere.undecided]
    setting = values_of(winner.best, table.setting_names)
    return all(values_of(result, table.setting_names) != setting for result in close)


def _span(table: Table) -> Span:
    """Where size varies with something else, that is compared at the largest size."""
    size, results = size_name(table), table.ok
    if size:
        results = sorted(results, key=lambda result: magnitude(result, size))
        largest = [result for result in results if result[size] == results[-1][size]]
        if len(largest) == 1:
            return Span(results[0], results[-1], held=[])
        results = largest
    results = sorted(results, key=lambda result: result.times.alone().mean)
    return Span(results[0], results[-1], [size] if size else [])
