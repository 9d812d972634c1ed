"""The forecast of a run that is too large to try, with how far it can be trusted."""

import math
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from scalesweep.analysis.forecast import Prediction, broken_limits, predictions
from scalesweep.analysis.table import SweepTable
from scalesweep.core.points import Parameters
from scalesweep.core.report import Status
from scalesweep.core.rounds import BUSY
from scalesweep.core.wording import amount, assignments, counted, duration, listing, number, rounded
from scalesweep.present.answers import NO_FORECAST, Answer, Finding, Line
from scalesweep.present.reasons import beyond_its_limit
from scalesweep.present.words import Words, roughly
from scalesweep.stats.ratios import GOOD_EFFICIENCY

if TYPE_CHECKING:
    from scalesweep.stats.forecasts.forecaster import Estimate, TooFewPoints
    from scalesweep.stats.forecasts.outlook import Outlook

BEYOND = "beyond a limit"
FAR_TOO_LOW = math.log(0.6)
"""As a miss of the backtest. Exponential growth behind an overhead gives about a half."""


def forecast_findings(words: Words) -> Iterator[Finding]:
    for prediction in predictions(words.table):
        outlook, opening = prediction.outlook, f"With {assignments(prediction.asked)}:"
        if isinstance(outlook, ValueError):
            text = f"{opening} {refusal(outlook)}{_busy(words.table)}"
            data = {"target": prediction.asked, "seconds": None, "wanted": outlook.wanted}
            answer = Answer(sentence=text, use=NO_FORECAST)
            yield Finding("prediction", text, data, supported=False, answer=answer)
        else:
            answer, data = (
                _answer(prediction, outlook, words),
                {"target": prediction.asked, **as_data(outlook, prediction.cores)},
            )
            details = in_words(outlook, prediction.cores, names_a_point=not prediction.failed)
            yield Finding(
                "prediction", " ".join([opening, *details, *answer.caveats]), data, answer=answer
            )


def _answer(prediction: Prediction, outlook: "Outlook", words: Words) -> Answer:
    asked, cores = prediction.asked, prediction.cores
    where, doubts = _where(asked, words), list(_doubts(prediction, outlook, words))
    shown = {
        "time": (outlook.seconds, "s"),
        "core-hours": (outlook.seconds.times(cores / 3600), ""),
    }
    shown |= {"memory": (outlook.memory, "MB")} if outlook.memory else {}
    texts = {name: [amount(end, unit, 2) for end in ends] for name, (ends, unit) in shown.items()}
    (time, low, high), hours = texts["time"], texts["core-hours"][0]
    _, *details = in_words(outlook, cores, names_a_point=not prediction.failed)
    return Answer(
        sentence=f"With {where}, expect {time} ({low} to {high}) and {hours} core-hours.",
        use=f"forecast for {where}",
        gain=f"{time}, {hours} core-hours",
        sureness=f"{low} to {high} (90%)",
        warnings=[warning for warning, _ in doubts if warning],
        caveats=[text for _, text in doubts],
        details=[" ".join(details)],
        lines=[Line(name=n, value=v, note=f"90%: {a} to {b}") for n, (v, a, b) in texts.items()],
    )


def _busy(table: SweepTable) -> str:
    count = sum(BUSY in result.flags for result in table.ok)
    return f" The machine was busy during {counted(count, 'point')}, which is left out." * bool(
        count
    )


def _where(asked: Parameters, words: Words) -> str:
    variant = words.table.roles.variant
    return ", ".join(
        (name == variant and words.labels.get(str(value)))
        or assignments({words.label(name): value})
        for name, value in asked.items()
    )


def _doubts(prediction: Prediction, outlook: "Outlook", words: Words) -> Iterator[tuple[str, str]]:
    """Each as a warning for the opening table, and as a sentence."""
    table, room = words.table, prediction.results[-1].machine.memory_gb
    if prediction.failed:
        result = prediction.failed[-1]
        fault = "is wrong" if result.status == Status.INACCURATE else f"fails ({result.status})"
        yield "", f"It {fault} with {words.place(result, table.varying)}, and may do so there too."
    if beyond := [result for result in prediction.results if result.misses]:
        yield BEYOND, f"Among the measured points, {beyond_its_limit(beyond[-1])}."
    elif limits := broken_limits(prediction, outlook, table.sweep.goal):
        yield BEYOND, f"That is beyond the limit {listing(limits)}."
    if room and outlook.memory and outlook.memory.value > 1e3 * room:
        yield "", f"That is more memory than the {number(room)} GB of this machine."
    yield from (("may be far too low", text) for text in outgrowth(outlook))
    if rival := prediction.overtaken:
        own = {
            name: value for name, value in rival.asked.items() if prediction.asked[name] != value
        }
        time = amount(rival.seconds, "s", 2)
        yield "", f"Among the measured points {_where(own, words)} leads, but it would take {time}."


def outgrowth(outlook: "Outlook") -> Iterator[str]:
    if outlook.time.reach and (test := outlook.time.backtest) and test.miss < FAR_TOO_LOW:
        yield (
            "The time at the largest point is far above what the smaller ones foretold. If it goes "
            "on so, as exponential growth does, the run will take far longer than this interval."
        )


def place_in_words(values: Mapping[str, Any]) -> str:
    is_whole = {name: isinstance(v, float) and v.is_integer() for name, v in values.items()}
    return assignments({name: int(v) if is_whole[name] else v for name, v in values.items()})


def refusal(lack: "TooFewPoints") -> str:
    text = f"there is no forecast, since {lack}."
    if lack.wanted:
        places = listing(map(place_in_words, lack.wanted), 6, "; ")
        text += f" The cheapest points that would do are {places}."
    return text


def with_interval(estimate: "Estimate", unit: str) -> str:
    value, low, high = (amount(each, unit, 2) for each in estimate)
    return f"{value} ({low} to {high})"


def in_words(outlook: "Outlook", cores: float | None, names_a_point: bool = True) -> Iterator[str]:
    time, parts = outlook.time, [with_interval(outlook.seconds, "s")]
    if cores:
        parts.append(f"{with_interval(outlook.seconds.times(cores / 3600), '')} core-hours")
    if outlook.memory:
        parts.append(f"{with_interval(outlook.memory, 'MB')} of memory")
    yield f"the forecast is {listing(parts, 3)}, with 90% intervals."
    beyond = [f"{roughly(factor)}× in {name}" for name, factor in time.reach.items()]
    yield (
        f"That reaches {listing(beyond, 4, ' and ')} beyond the data."
        if beyond
        else ("That lies within the data.")
    )
    if time.leaves_the_node(outlook.target):
        yield "Only one node was measured, so the network is unknown and the interval is wider."
    if time.varied:
        alone = f", which alone gives {duration(rounded(time.by_the_law))}"
        is_apart = abs(math.log(time.by_the_law / outlook.seconds.value)) > 0.1
        yield f"It averages many laws. The likeliest is seconds ≈ {time.law}{alone * is_apart}."
    if test := time.backtest:
        miss = math.exp(test.miss) - 1
        off = f"{abs(miss):.0%} too {'high' if miss > 0 else 'low'}"
        off = off if abs(miss) >= 0.01 else "right to 1%"
        yield f"From the smaller points, the same method put the largest {off}."
    yield from _of_more_cores(outlook)
    if beyond and names_a_point and (point := time.next_point):
        yield f"Measuring {place_in_words(point)} would narrow the interval most."


def _of_more_cores(outlook: "Outlook") -> Iterator[str]:
    name, parts = outlook.time.cores, []
    if count := outlook.last_efficient:
        parts.append(f"the efficiency drops under {GOOD_EFFICIENCY:.0%} beyond {count:,.0f} {name}")
    if count := outlook.last_gaining:
        parts.append(f"the time stops falling beyond {count:,.0f} {name}")
    if parts:
        yield f"By the forecast, {', and '.join(parts)}."
    elif outlook.by_cores:
        most = f"{max(outlook.by_cores):,.0f} {name}"
        yield f"By the forecast, the efficiency stays over {GOOD_EFFICIENCY:.0%} up to {most}."


def as_data(outlook: "Outlook", cores: float | None) -> dict[str, Any]:
    time, test = outlook.time, outlook.time.backtest
    data: dict[str, Any] = dict(zip(("seconds", "low", "high"), outlook.seconds, strict=True))
    hours = outlook.seconds.times(cores / 3600) if cores else None
    for name, estimate in (("core_hours", hours), ("peak_memory_mb", outlook.memory)):
        data |= zip((name, f"{name}_low", f"{name}_high"), estimate or [None] * 3, strict=True)
    return data | {
        "law": time.law,
        "reach": time.reach,
        "held_out_error": math.exp(test.miss) - 1 if test else None,
        "last_efficient_cores": outlook.last_efficient,
        "last_gaining_cores": outlook.last_gaining,
        "next_point": time.next_point,
    }
