"""The measured points, the forecast and its band."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from scalesweep.analysis.columns import CORES, TIME_COLUMN
from scalesweep.analysis.forecast import Prediction, predictions
from scalesweep.analysis.results import PointResult, magnitude
from scalesweep.analysis.table import SweepTable
from scalesweep.core.wording import assignments, duration
from scalesweep.present.axes import log_axis, value_axis
from scalesweep.present.figures.times import MOST_SERIES, curve
from scalesweep.present.marks import mark
from scalesweep.present.style import (
    MARKERS,
    NEUTRAL,
    PALETTE,
    Drawing,
    legend,
    only_some,
    panels,
    shortened,
)
from scalesweep.present.view import SweepView
from scalesweep.stats.forecasts.outlook import Outlook
from scalesweep.stats.ratios import GOOD_EFFICIENCY

MOST_FIGURES = 4
_FORECAST = PALETTE[3]


def forecast_figures(table: SweepTable, view: SweepView) -> Iterator[Drawing]:
    made = [(p, p.outlook) for p in predictions(table)[::-1] if isinstance(p.outlook, Outlook)]
    drawn = [(p, outlook) for p, outlook in made if outlook.time.varied][:MOST_FIGURES]
    for prediction, outlook in drawn:
        figure, caption = _figure(prediction, outlook, table, view)
        yield figure, caption + only_some(drawn, made, "forecasts")


def _value(result: PointResult, name: str) -> float:
    return result.cores if name == CORES else magnitude(result, name)


def _figure(
    prediction: Prediction, outlook: Outlook, table: SweepTable, view: SweepView
) -> Drawing:
    time, target = outlook.time, outlook.target
    reach = time.reach
    along = time.cores or max(time.sizes, key=lambda name: reach.get(name, 1))
    others = [] if time.is_weak else [name for name in time.varied if name != along]
    held = {name: value for name, value in target.items() if name not in time.varied}
    series: dict[tuple[float, ...], list[PointResult]] = {}
    for result in prediction.results:
        if all(_value(result, name) == value for name, value in held.items()):
            series.setdefault(tuple(_value(result, name) for name in others), []).append(result)
    figure, (axes,) = panels(size=(5.2, 3.0))
    colours = [colour for colour in PALETTE if colour != _FORECAST]
    for index, results in enumerate(list(series.values())[-MOST_SERIES:]):
        results.sort(key=lambda result: _value(result, along))
        label = shortened(view._named(results[0], [name for name in others if name != CORES]))
        look = {"color": colours[index], "marker": MARKERS[index], "label": label or "measured"}
        curve(axes, results, [_value(r, along) for r in results], TIME_COLUMN, **look)
    measured = [_value(result, along) for results in series.values() for result in results]
    is_a_new_line = any(
        target[name] not in {place[name] for place, _ in time.measured} for name in others
    )
    start = min(measured) if is_a_new_line or target[along] < max(measured) else max(measured)
    at = assignments({view._label(n): prediction.asked[n] for n in others if n in prediction.asked})
    _draw_forecast(axes, outlook, along, sorted([start, target[along]]), f"forecast {at}".strip())
    mark(
        axes, f"forecast\n{duration(outlook.seconds.value)}", (target[along], outlook.seconds.value)
    )
    axes.set_xlabel(view._label(along))
    log_axis(axes, "x")
    value_axis(axes, "y", *view._axis(TIME_COLUMN))
    legend(figure)
    asked = assignments({view._label(name): value for name, value in prediction.asked.items()})
    rest = only_some(range(MOST_SERIES), series, "measured series")
    return figure, f"The forecast for {asked}. The band is its 90% interval.{rest}"


def _draw_forecast(axes: Any, outlook: Outlook, along: str, ends: list[float], name: str) -> None:
    x, target = np.geomspace(*ends, 25), outlook.target  # type: ignore[call-overload]
    estimates = [outlook.time.at({**target, along: value}) for value in x]
    middle, low, high = np.transpose(estimates)
    axes.fill_between(x, low, high, color=_FORECAST, alpha=0.15, lw=0)
    axes.plot(x, middle, "--", color=_FORECAST)
    axes.plot(target[along], outlook.seconds.value, "*", ms=11, color=_FORECAST, label=name)
    limits = (
        (outlook.last_efficient, ":", f"last with {GOOD_EFFICIENCY:.0%} efficiency"),
        (outlook.last_gaining, "-.", "time stops falling"),
    )
    for count, style, label in limits:
        if count and count <= max(ends):
            axes.axvline(count, color=NEUTRAL, ls=style, lw=0.9, label=label)
