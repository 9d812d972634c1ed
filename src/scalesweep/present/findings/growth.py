"""What the time depends on where no setting varies, and the law by which it grows."""

import math
from collections.abc import Iterator

from scalesweep.analysis.growth import Growth, growth_laws
from scalesweep.analysis.results import values_of
from scalesweep.analysis.spans import Span
from scalesweep.analysis.table import SweepTable
from scalesweep.core.wording import counted, duration, factor, listing, number
from scalesweep.present.answers import MOST_FAULTS, MOST_LINES, Answer, Finding, Line, bar_of
from scalesweep.present.decisions import sureness_of_a_value
from scalesweep.present.findings.forecasts import with_interval
from scalesweep.present.reasons import (
    RETRY,
    disagreement,
    excluded_line,
    why_excluded,
)
from scalesweep.present.words import RATIO, Words, named, sentence, sureness

TRUSTED_MISS = 0.5
MOST_PREDICTIONS = 8


def growth_findings(table: SweepTable) -> Iterator[Finding]:
    size = table.sweep.size
    fits = list(growth_laws(table, size)) if size else []
    yield from map(_law, fits)
    yield from map(_next_size, [] if table.sweep.predict else fits[:MOST_PREDICTIONS])
    if size and (busy := [result for result in table.ok if result.times.is_busy]):
        sizes = listing(dict.fromkeys(named(result, [size]) for result in busy), 4)
        text = f"No law of growth uses the {counted(len(busy), 'busy point')} with {sizes}. {RETRY}"
        yield Finding(
            "size_exponent", text, {"ids": [r.id for r in busy]}, weight=2.6, supported=False
        )


def _law(growth: Growth) -> Finding:
    law, unit = growth.law, growth.unit
    low, high = law.exponent - law.doubt, law.exponent + law.doubt
    text = (
        f"time grows as {unit} to the power {law.exponent:.2f} (95% interval {low:.2f} to "
        f"{high:.2f}), for {unit} from {number(growth.sizes[0])} to {number(growth.sizes[-1])}."
    )
    if law.overhead > 0.05 * growth.times[0]:
        text += f" That is on top of a fixed {duration(law.overhead)}."
    held = values_of(growth.example, growth.held)
    data = {"held": held, "exponent": law.exponent, "low": low, "high": high}
    data["overhead"] = law.overhead
    return Finding("size_exponent", sentence(growth.example, growth.held, text), data, weight=2.5)


def _next_size(fit: Growth) -> Finding:
    """For a sweep with no `predict`: one more step of its sizes, if the last was foreseen."""
    size = fit.sizes[-1] ** 2 / fit.sizes[-2]
    measured = [({fit.unit: n}, time) for n, time in zip(fit.sizes, fit.times, strict=True)]
    from scalesweep.stats.forecasts.forecaster import Forecaster  # It brings SciPy's optimisers.

    forecaster = Forecaster(measured, {fit.unit: size}, None)
    miss = math.exp(forecaster.backtest.miss) - 1 if forecaster.backtest else math.inf
    tested = (
        f"Held out, the largest measured size was predicted {abs(miss):.0%} too "
        f"{'high' if miss > 0 else 'low'}"
    )
    data = {"held": values_of(fit.example, fit.held), "held_out_error": miss}
    if is_trusted := abs(miss) <= TRUSTED_MISS:
        time = forecaster.estimate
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
    return Finding(
        "prediction", sentence(fit.example, fit.held, text), data, weight=0.5, supported=is_trusted
    )


def of_a_span(span: Span, words: Words) -> Answer:
    table, first, last = words.table, span.first, span.last
    objective, varied, caveats = table.objective, table.others(*span.held), list[str]()
    noun = "the time" if objective.is_time else f"the {words.label(objective.noun)}"
    if first is last:
        gain, sure = words.value(first), sureness_of_a_value(first, objective)
        sentence = words.about(first, table.varying, f"{noun} is {gain} ({sure}).")
        sure = sureness_of_a_value(first, objective, is_named=True)
    else:
        ratio = table.ratio(last, first)
        one, other = (
            f"{words.precise(r, [first, last])} with {words.place(r, varied)}"
            for r in (first, last)
        )
        gain, sure = f"{one}, {other}", sureness(ratio)
        outcome, size = (
            ratio.outcome(table.sweep.precision),
            factor(ratio.gap).removesuffix("×"),
        )
        text = (
            f"{noun} goes from {one} to "
            f"{other}{f', a factor of {size} ({sure})' * ratio.is_a_factor}."
        )
        sure = sureness(ratio, RATIO)
        if outcome not in ("faster", "slower"):
            verb = "hardly depends on" if outcome == "same" else "is not shown to depend on"
            text = f"{noun} {verb} {listing(map(words.label, varied))}: {one}, and {other}."
            sure = f"{'tied' if outcome == 'same' else 'undecided'} ({sure})"
        sentence = words.about(first, span.held, text)
        caveats += filter(None, [disagreement(ratio)])
    if not span.is_steady:
        caveats.append(
            f"It does not rise or fall steadily with {words.label(str(table.sweep.size))}."
        )
    warnings, reservations = not_recommended(words)
    return Answer(
        sentence=sentence,
        use="nothing to choose",
        gain=gain + (f" (at {where})" if (where := words.place(first, span.held)) else ""),
        sureness=sure,
        warnings=warnings,
        caveats=caveats + reservations,
        lines=_lines(span, words) if table.results[1:] else [],
        ratios_are=words.ratios_are,
    )


def not_recommended(words: Words) -> tuple[list[str], list[str]]:
    """A warning and a caveat on the correct points that are excluded, if there are any."""
    table = words.table
    if not (beyond := [result for result in table.ok if result.exclusion]):
        return [], []
    who = listing((words.place(r, table.varying) or "this point" for r in beyond), 3, "; ")
    why = why_excluded(beyond[0], table)
    return [f"{len(beyond):,} not recommended"], [f"Not recommended: {who} ({why})."]


def _lines(span: Span, words: Words) -> list[Line]:
    table, first = words.table, span.first
    alike = [
        r for r in table.ok if r.has(table.objective) and all(r[n] == first[n] for n in span.held)
    ]
    kept = {first, span.last, *alike[:: -(-len(alike) // (MOST_LINES - 2))]}
    lines = [
        Line(
            name=words.place(result, table.others(*span.held)),
            value=words.precise(result),
            ratio=bar_of(table.ratio(result, first)),
            result=result,
        )
        for result in alike
        if result in kept or len(alike) <= MOST_LINES
    ]
    return lines + faulty_lines(words)


def faulty_lines(words: Words) -> list[Line]:
    faulty = [r for r in words.table.results if not r.is_sound and r.rounds][:MOST_FAULTS]
    return [excluded_line(words.place(r, words.table.varying), r, words) for r in faulty]
