"""Figures behind the findings: the roofline, error against time, and device meshes."""

import itertools
import math
from collections.abc import Iterator

import numpy as np
from matplotlib.colors import ListedColormap

from scalesweep.analysis.accuracy import trade_offs
from scalesweep.analysis.ceilings import Ceilings, Share
from scalesweep.analysis.results import grouped
from scalesweep.analysis.table import SweepTable
from scalesweep.core.wording import byte_count, number
from scalesweep.devices.layouts import ranks_and_groups
from scalesweep.present.axes import PointLabels, log_axis, value_axis
from scalesweep.present.figures.times import hollow_markers, is_usable
from scalesweep.present.marks import mark, mark_each
from scalesweep.present.style import (
    DARK_INK,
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

MOST_LINES = 8
MOST_TRADE_OFFS, MOST_MESHES = 3, 6
MOST_DRAWN_DEVICES = 64


def roofline(table: SweepTable, view: SweepView, shares: list[Share]) -> Iterator[Drawing]:
    counted_shares = [
        share for share in shares if share.bytes_per_second and share.operations_per_second
    ]
    if not counted_shares:
        return
    figure, (axes,) = panels(size=(6, 3.1))
    intensity = {
        id(share): share.operations_per_second / share.bytes_per_second for share in counted_shares
    }
    roofs = sorted({(share.flops, share.bandwidth) for share in counted_shares})
    corners = [flops / bandwidth for flops, bandwidth in roofs] + list(intensity.values())
    x = np.geomspace(min(corners) / 3, max(corners) * 3, 100)
    for (flops, bandwidth), style in zip(
        dict.fromkeys((roofs[-1], roofs[0])), ("-", "--"), strict=False
    ):
        label = f"{byte_count(bandwidth)}/s, {number(flops / 1e9)} GFLOP/s"
        axes.plot(
            x, np.minimum(flops, x * bandwidth) / 1e9, color=NEUTRAL, linestyle=style, label=label
        )
    names = [table.roles.variant] if table.roles.variant else []
    by_result = {share.result: share for share in counted_shares}
    for index, results in enumerate(grouped(by_result, names)):
        own, variant = [by_result[r] for r in results], view._named(results[0], names)
        intensities = [intensity[id(share)] for share in own]
        rates = [share.operations_per_second / 1e9 for share in own]
        mark_each(axes, results, intensities, rates)
        axes.scatter(
            intensities,
            rates,
            color=view.colour(results[0]),
            marker=MARKERS[index % len(MARKERS)],
            label=shortened(variant) if variant and index < MOST_LINES else None,
            rasterized=len(own) > 200,
            zorder=3,
        )
    axes.set(xlabel="operations per byte", ylabel="GFLOP/s")
    log_axis(axes, "x")
    log_axis(axes, "y")
    legend(figure)
    which = (
        " Each point's roof depends on its threads and cache level; the highest and lowest are "
        "drawn."
    )
    yield (
        figure,
        "Roofline: the least work that the problem needs, over the measured time."
        + which * (len(roofs) > 1),
    )


def pareto_figures(table: SweepTable, view: SweepView) -> Iterator[Drawing]:
    every = list(trade_offs(table))
    if not (trades := every[:: -(-len(every) // MOST_TRADE_OFFS) or 1]):
        return
    figure, all_axes = panels(len(trades), columns=1, size=(5.2, 2.9))
    for axes, trade in zip(all_axes, trades, strict=True):
        results, errors = list(trade.errors), trade.errors
        places = {result: (result.seconds, errors[result]) for result in results}
        axes.step(
            *np.array([places[result] for result in trade.front]).T,
            where="post",
            color=NEUTRAL,
            linewidth=0.8,
        )
        colours = [view.colour(result) for result in results]
        fills = [view.colour(result) if is_usable(result) else "white" for result in results]
        axes.scatter(
            *zip(*places.values(), strict=True),
            edgecolors=colours,
            c=fills,
            zorder=3,
            rasterized=len(places) > 200,
        )
        for result, place in places.items():
            mark(axes, result, place)
        brief = len(results) <= MOST_LINES and len(trade.varied) <= 2
        labelled = results if brief else trade.front[:MOST_LINES]
        PointLabels(axes, {shortened(view._named(r, trade.varied)): places[r] for r in labelled})
        limit = table.sweep.study.limits.get(trade.measure)
        if limit:
            axes.axhline(limit, color=NEUTRAL, linestyle=":", label="limit")
        axes.set(
            xlabel=view._label("seconds", "time per run"),
            title=shortened(view._named(results[0], trade.held)),
        )
        axes.margins(0.2)
        log_axis(axes, "x", unit="s")
        value_axis(axes, "y", view._label(trade.measure), "", with_zero=True)
    legend(figure)
    hollow = hollow_markers([result for trade in trades for result in trade.errors])
    yield (
        figure,
        f"Error against time. The line is the Pareto front. {hollow}".strip()
        + only_some(trades, every),
    )


def mesh_figures(table: SweepTable) -> Iterator[Drawing]:
    wanted = dict.fromkeys(
        (result.allocation.layout.counts, result.values.get("axis", 0))
        for result in table.results
        if result.allocation.layout
    )
    every = [(s, axis) for s, axis in wanted if math.prod(s) > 1 and axis in range(len(s))]
    meshes = [each for each in every if math.prod(each[0]) <= MOST_DRAWN_DEVICES][:MOST_MESHES]
    if not meshes:
        return
    figure, all_axes = panels(
        len(meshes), size=(3.2, 0.6 + 0.3 * min(8, max(shape[0] for shape, _ in meshes)))
    )
    tints = ListedColormap([tuple(0.6 + 0.4 * part for part in colour) for colour in PALETTE])
    for axes, (shape, axis) in zip(all_axes, meshes, strict=True):
        ranks, groups = (
            values.reshape(shape[0], -1) for values in ranks_and_groups(shape, int(axis))
        )
        axes.pcolormesh(
            groups % tints.N,
            cmap=tints,
            vmin=-0.5,
            vmax=tints.N - 0.5,
            edgecolors="white",
            linewidth=2,
        )
        for (down, across), rank in np.ndenumerate(ranks):
            text = f"r{rank}{' ' if ranks.shape[1] <= 4 else chr(10)}g{groups[down, across]}"
            axes.text(
                across + 0.5, down + 0.5, text, ha="center", va="center", size="small", c=DARK_INK
            )
        axes.set(title=f"{'x'.join(map(str, shape))}, along axis {axis}", ylim=(len(ranks), 0))
        axes.set_axis_off()
    yield (
        figure,
        "Each device's rank (r) and group (g). Axis 0 runs down. Devices of one group talk "
        f"to each other along the named axis.{only_some(meshes, every, 'layouts')}",
    )


def ceiling_figure(ceilings: Ceilings) -> Drawing:
    figure, (axes,) = panels(size=(6, 2.8))
    for threads, bandwidth, marker in zip(
        ceilings.threads, ceilings.bandwidth, itertools.cycle(MARKERS), strict=False
    ):
        axes.plot(
            np.array(ceilings.working_set) / 1e6,
            np.array(bandwidth) / 1e9,
            marker=marker,
            label=f"threads={threads}",
        )
    axes.set(xlabel="working set (MB)", ylabel="bandwidth (GB/s)")
    log_axis(axes, "x")
    log_axis(axes, "y")
    legend(figure)
    return (
        figure,
        f"Bytes read plus written per second on {ceilings.hardware}, from the first cache out "
        "to main memory.",
    )
