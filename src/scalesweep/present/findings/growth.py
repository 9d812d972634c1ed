"""How time grows with size: the exponent, and a prediction that is tested before it is made."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from scalesweep.analysis.results import PointResult
from scalesweep.analysis.sizes import elements, is_largest, magnitude
from scalesweep.analysis.table import SweepTable, grouped, values_of
from scalesweep.core.rounds import BUSY
from scalesweep.core.wording import counted, duration, listing, number
from scalesweep.present.findings.base import Analysis, Finding
from scalesweep.present.findings.forecasts import with_interval
from scalesweep.present.words import named, sentence
from scalesweep.stats.forecasts.forecaster import Forecaster
from scalesweep.stats.laws import PowerLaw, fit_law

FITTED_SIZES = 6
"""The largest ones."""
WIDEST_DOUBT = 0.5
"""Of an exponent. A wider interval does not tell one law from the next."""
TRUSTED_MISS = 0.5
MOST_PREDICTIONS = 8


@dataclass(frozen=True, kw_only=True)
class _Fit:
    law: PowerLaw
    sizes: list[float]
    times: list[float]
    unit: str
    example: PointResult
    held: list[str]
    has_the_largest: bool
    """Of the sizes that were swept."""


class SizeLaw(Finding, kind="size_exponent"):
    @classmethod
    def find(cls, analysis: Analysis) -> Iterator[Finding]:
        table, size = analysis.table, analysis.table.sweep.size
        fits = list(_fits(table, size)) if size else []
        yield from map(_law, fits)
        yield from map(_next_size, [] if table.sweep.predict else fits[:MOST_PREDICTIONS])
        if size and (busy := [result for result in table.ok if BUSY in result.flags]):
            sizes = listing(dict.fromkeys(named(result, [size]) for result in busy), 4)
            text = (
                f"No law of growth uses the {counted(len(busy), 'point')} with {sizes} during "
                "which the machine stayed busy. `--config retry=true` measures them again."
            )
            yield cls(text, {"ids": [r.id for r in busy]}, weight=2.6, supported=False)
        if not fits and table.ok and table.calm == table.ok:
            yield _unknown(size or table.sweep.study.size, table)


class NextSize(Finding, kind="prediction"):
    pass


def _fits(table: SweepTable, size: str) -> Iterator[_Fit]:
    held = table.others(size)
    for results in grouped(table.calm, held):
        by_size = dict(sorted((elements(table, result), result.seconds) for result in results))
        sizes = list(by_size)[-FITTED_SIZES:]
        times = [by_size[n] for n in sizes]
        law = fit_law(sizes, times) if len(sizes) >= 4 and sizes[-1] >= 2 * sizes[0] else None
        if law and law.doubt <= WIDEST_DOUBT:
            usual_unit = "elements" if results[0].rounds[0].elements else size
            yield _Fit(
                law=law,
                sizes=sizes,
                times=times,
                unit=table.sweep.study.units.get("elements") or usual_unit,
                example=results[0],
                held=held,
                has_the_largest=is_largest(table, max(results, key=lambda r: magnitude(r, size))),
            )


def _law(found: _Fit) -> Finding:
    law, unit = found.law, found.unit
    low, high = law.exponent - law.doubt, law.exponent + law.doubt
    text = (
        f"time grows as {unit} to the power {law.exponent:.2f} (95% interval {low:.2f} to "
        f"{high:.2f}), for {unit} from {number(found.sizes[0])} to {number(found.sizes[-1])}."
    )
    if law.overhead > 0.05 * found.times[0]:
        text += f" That is on top of a fixed {duration(law.overhead)}."
    held = values_of(found.example, found.held)
    data = {"held": held, "exponent": law.exponent, "low": low, "high": high}
    data["overhead"] = law.overhead
    return SizeLaw(sentence(found.example, found.held, text), data, weight=2.5)


def _next_size(fit: _Fit) -> Finding:
    """For a sweep with no `predict`: one more step of its sizes, if the last was foreseen."""
    size = fit.sizes[-1] ** 2 / fit.sizes[-2]
    measured = [({fit.unit: n}, time) for n, time in zip(fit.sizes, fit.times, strict=True)]
    found = Forecaster(measured, {fit.unit: size}, None)
    miss = math.exp(found.backtest.miss) - 1 if found.backtest else math.inf
    tested = (
        f"Held out, the largest measured size was predicted {abs(miss):.0%} too "
        f"{'high' if miss > 0 else 'low'}"
    )
    data = {"held": values_of(fit.example, fit.held), "held_out_error": miss}
    if is_trusted := abs(miss) <= TRUSTED_MISS:
        time = found.estimate
        data |= {"size": size, "seconds": time.value, "low": time.low, "high": time.high}
        text = (
            f"predicted, not measured: {with_interval(time, 's')} with {fit.unit} at "
            f"{number(size)}. {tested}."
        )
    else:
        advice = (
            "sweep larger sizes" if fit.has_the_largest else "the larger sizes gave no time to use"
        )
        text = f"no prediction is made. {tested}, so the law has not settled: {advice}."
    return NextSize(sentence(fit.example, fit.held, text), data, weight=0.5, supported=is_trusted)


def _unknown(size: str | None, table: SweepTable) -> Finding:
    text = (
        f"Growth with size is unknown: put five or more values of "
        f"{size or 'a size parameter'}, spanning a factor of ten, in this sweep's grid."
    )
    if not size and table.problem_names:
        text += " If it has one already, name that with the sweep's key `size`."
    return SizeLaw(text, weight=0, supported=False)
