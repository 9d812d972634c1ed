"""Which settings matter, a heat map of the two that matter most, and a search's progress."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.colors import LogNorm, Normalize

from scalesweep.analysis.influence import Influence, influences_in_a_search
from scalesweep.analysis.results import PointResult, grouped
from scalesweep.analysis.table import SweepTable
from scalesweep.core.points import is_number
from scalesweep.present.axes import value_axis
from scalesweep.present.figures.goals import goal_figures
from scalesweep.present.marks import mark, mark_each
from scalesweep.present.style import (
    DARK_INK,
    LIGHT_INK,
    NEUTRAL,
    PALETTE,
    Drawing,
    legend,
    only_some,
    panels,
    shortened,
    small_panels,
)
from scalesweep.present.view import SweepView

_MOST_WRITTEN_CELLS = 36
_MOST_TICKS = 8


def influence_figures(
    table: SweepTable, view: SweepView, influence: Influence | None
) -> Iterator[Drawing]:
    problem, shares = (influence.problem, influence.shares) if influence else ([], {})
    axes_by_name = table.setting_axes
    ranked = [result for result in problem if table.standing(result)]
    if len(axes_by_name) < 2 or not ranked or (len(axes_by_name) > 2 and not shares):
        return
    figure, all_axes = panels(2 if shares else 1, size=(3.0, 2.7))
    across, down = (axes_by_name[name] for name in list(shares or axes_by_name)[:2])
    _heat_map(all_axes[-1], view, table, problem, across, down)
    where = view._named(ranked[0], table.problem_names)
    all_axes[-1].set_title(shortened(where, 32))
    caption = f"The best {table.objective.noun} at each pair of values. The best has a frame"
    caption += ", and a cross is a pair with no usable point." if problem != ranked else "."
    if shares:
        names = [shortened(view._label(name), 16) for name in shares]
        bars = all_axes[0].barh(
            range(len(names)), list(shares.values()), 0.6, tick_label=names, color=PALETTE[0]
        )
        all_axes[0].bar_label(bars, fmt="{:.0%}", padding=2)
        all_axes[0].set(xlim=(0, 1.25), xticks=[], xlabel="share of the\ndifferences")
        all_axes[0].invert_yaxis()
        all_axes[0].grid(False)
        if (grid := all_axes[0].get_gridspec()).ncols > 1:
            grid.set_width_ratios([1, 2])
        caption = f"How much each setting matters to the {table.objective.noun}. {caption}"
    caption += only_some([problem], table.problems)
    yield figure, f"With {where}: {caption[0].lower()}{caption[1:]}" if where else caption


def _places(results: list[PointResult], names: list[str]) -> dict[tuple[Any, ...], int]:
    values = list(dict.fromkeys(tuple(result[name] for name in names) for result in results))
    if all(is_number(value[0]) for value in values):
        values.sort(key=lambda value: value[0])
    return {value: place for place, value in enumerate(values)}


def _heat_map(
    axes: Any,
    view: SweepView,
    table: SweepTable,
    results: list[PointResult],
    across: list[str],
    down: list[str],
) -> None:
    quantity = table.objective
    columns, rows = _places(results, across), _places(results, down)
    times, shown = np.full((len(rows), len(columns)), np.nan), {}
    for cell in grouped(results, across + down):
        result = min(
            cell,
            key=lambda r: (
                not table.standing(r),
                not table.is_best(r),
                table.cost(r) if table.standing(r) else 0,
            ),
        )
        x, y = columns[tuple(result[n] for n in across)], rows[tuple(result[n] for n in down)]
        shown[x, y] = result
        times[y, x] = quantity.of(result) if table.standing(result) else np.nan
        mark(axes, result, (x, y), (x + 1, y + 1))
    # Small differences must not fill the whole range of colours.
    low, high = np.nanmin(times), np.nanmax(times)
    scale = LogNorm(low, max(high, 1.5 * low)) if low > 0 else Normalize(low, high)
    import seaborn

    colours = seaborn.color_palette("mako_r", as_cmap=True)
    mesh = axes.pcolormesh(times, cmap=colours, norm=scale, rasterized=times.size > 400)
    for (x, y), result in shown.items():
        if table.is_best(result):
            axes.fill(
                [x, x + 1, x + 1, x], [y, y, y + 1, y + 1], fill=False, color=PALETTE[3], lw=2
            )
        if table.standing(result) and times.size <= _MOST_WRITTEN_CELLS and len(columns) <= 4:
            ink = LIGHT_INK if scale(times[y, x]) > 0.45 else DARK_INK
            text = quantity.shown(quantity.of(result))
            axes.text(x + 0.5, y + 0.5, text, ha="center", va="center", size="small", color=ink)
    if failed := [at for at, r in shown.items() if r.rounds and not table.standing(r)]:
        axes.plot(
            *(np.array(failed).T + 0.5), "x", color="grey", ms=3, rasterized=len(failed) > 200
        )
    ticks = scale.inverse(np.linspace(0, 1, 4))
    bar = axes.figure.colorbar(mesh, ticks=ticks, format=lambda value, _: quantity.shown(value))
    bar.minorticks_off()
    _label_axis(axes.xaxis, view, columns, across)
    _label_axis(axes.yaxis, view, rows, down)
    if sum(len(label.get_text()) for label in axes.get_xticklabels()) > 28:
        axes.tick_params("x", labelrotation=35)
    axes.grid(False)


def _label_axis(
    axis: Any, view: SweepView, places: dict[tuple[Any, ...], int], names: list[str]
) -> None:
    shown = list(places)[:: -(-len(places) // _MOST_TICKS)]
    labels = [shortened(", ".join(map(str, values)), 16) for values in shown]
    axis.set_ticks([places[values] + 0.5 for values in shown], labels)
    axis.set_label_text(", ".join(map(view._label, names)))


MOST_PANELS = 4


def search_figures(table: SweepTable, view: SweepView) -> Iterator[Drawing]:
    searches = influences_in_a_search(table)
    yield from goal_figures(table, view)
    yield from _progress(table, view, searches)
    yield from influence_figures(table, view, searches[-1])


def _progress(table: SweepTable, view: SweepView, searches: list[Influence]) -> Iterator[Drawing]:
    scored = [each for each in searches if any(r.id in each.scores for r in each.problem)]
    if not (drawn := scored[-MOST_PANELS:]):
        return
    won = {decision.winner for decision in table.decisions}
    figure, all_axes = small_panels(len(drawn))
    kind = "a correct" if all(r.is_checked for r in table.ok) else "an unchecked"
    for axes, search in zip(all_axes, drawn, strict=True):
        places = {r: at for at, r in enumerate(search.problem, 1) if r.id in search.scores}
        x, y = list(places.values()), np.array([_value(r, search, table) for r in places])
        best = np.maximum if table.objective.is_maximized else np.minimum
        axes.plot(x, y, ".", color=PALETTE[0], label=f"{kind} setting", rasterized=len(x) > 200)
        axes.step(x, best.accumulate(y), where="post", color=NEUTRAL, label="best so far")
        for result, place, value in zip(places, x, y, strict=True):
            if result in won:
                axes.plot(place, value, "*", ms=11, color=PALETTE[3], label="won the final")
        mark_each(axes, places, x, y)
        axes.set_xlabel("settings tried")
        axes.set_title(shortened(view._named(search.problem[0], table.group_names)))
        axes.locator_params("x", integer=True)
        value_axis(axes, "y", *view._axis(table.objective))
    legend(figure)
    caption = "The search's first round of each setting. Fresh rounds then chose the winner."
    yield figure, caption + only_some(drawn, searches)


def _value(result: PointResult, search: Influence, table: SweepTable) -> float:
    """A time goes by the chain of ratios, which cancels the machine's changes of speed."""
    if table.objective.is_time:
        return float(np.exp(search.scores[result.id]))
    return table.objective.of(result)
