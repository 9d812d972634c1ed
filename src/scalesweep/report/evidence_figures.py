"""Figures behind the findings: scaling, the roofline, error against time, and device meshes."""

import itertools
import math
from collections.abc import Iterator

import numpy as np
from matplotlib.colors import ListedColormap

from scalesweep.analysis.accuracy import trade_offs
from scalesweep.analysis.ceilings import Ceilings, shares
from scalesweep.analysis.evidence import grouped, others, seconds, values_of
from scalesweep.analysis.growth import magnitude, size_name
from scalesweep.analysis.scaling import scaled_by, series, workers
from scalesweep.analysis.table import Table
from scalesweep.devices.layouts import layout_shape, ranks_and_groups
from scalesweep.report.style import (
    MARKERS,
    NEUTRAL,
    PALETTE,
    Drawing,
    legend,
    log_axis,
    panels,
    shortened,
)
from scalesweep.report.view import SweepView
from scalesweep.wording import assignments, byte_count, number

MOST_LINES = 8
MOST_DRAWN_DEVICES = 64
_ERROR_FLOOR = 1e-17


def scaling_figures(table: Table, view: SweepView) -> Iterator[Drawing]:
    size = size_name(table)
    for name, noun in scaled_by(table):
        lines = sorted(series(table, name), key=lambda rows: -seconds(rows[0]))
        if not lines:
            continue
        figure, (axes,) = panels(size=(6, 3))
        counts = sorted({workers(table, row, name) for rows in lines for row in rows})
        if size and len(counts) == 2:
            gains = [rows[0] | {"gain": seconds(rows[0]) / seconds(rows[-1])} for rows in lines]
            groups = grouped(
                sorted(gains, key=lambda row: magnitude(row[size])), others(table, name, size)
            )
            for rows, marker in zip(groups[:MOST_LINES], MARKERS, strict=False):
                x, y = [magnitude(row[size]) for row in rows], [row["gain"] for row in rows]
                axes.plot(
                    x,
                    y,
                    marker=marker,
                    color=view.colour(rows[0]),
                    label=shortened(view.title(rows[0], [name, size])),
                )
            axes.axhline(1, color=NEUTRAL, linewidth=0.8)
            axes.axhline(counts[1] / counts[0], color=NEUTRAL, linestyle=":", label="ideal")
            axes.set(
                xlabel=size, ylabel=f"speed on {counts[1]} {noun}s over {counts[0]}", ylim=(0, None)
            )
            log_axis(axes, "x")
            caption, total = (
                f"The gain from more {noun}s at each size. Below 1 they cost time.",
                len(groups),
            )
        else:
            for rows, marker in zip(lines[:MOST_LINES], MARKERS, strict=False):
                x = [workers(table, row, name) for row in rows]
                y = [x[0] * seconds(rows[0]) / seconds(row) for row in rows]
                axes.plot(
                    x,
                    y,
                    marker=marker,
                    color=view.colour(rows[0]),
                    label=shortened(view.title(rows[0], [name])),
                )
            axes.plot(counts, counts, color=NEUTRAL, linestyle=":", label="ideal")
            axes.set(
                xlabel=f"{noun}s",
                ylabel="speed-up",
                ylim=(0, None),
                xticks=counts[:: -(-len(counts) // 10)],
            )
            caption, total = (
                f"Strong scaling: the same problem on more {noun}s, taking the fewest as ideal.",
                len(lines),
            )
        legend(figure)
        yield (
            figure,
            caption
            + (f" {MOST_LINES} of {total:,} series are drawn." if total > MOST_LINES else ""),
        )


def roofline(table: Table, view: SweepView, machines: list[Ceilings]) -> Iterator[Drawing]:
    found = [s for s in shares(table, machines) if s.bytes_per_second and s.operations_per_second]
    if not found:
        return
    figure, (axes,) = panels(size=(6, 3.1))
    intensity = {id(share): share.operations_per_second / share.bytes_per_second for share in found}
    roofs = sorted({(share.flops, share.bandwidth) for share in found})
    corners = [flops / bandwidth for flops, bandwidth in roofs] + list(intensity.values())
    x = np.geomspace(min(corners) / 3, max(corners) * 3, 100)
    for (flops, bandwidth), style in zip(
        dict.fromkeys((roofs[-1], roofs[0])), ("-", "--"), strict=False
    ):
        label = f"{byte_count(bandwidth)}/s, {number(flops / 1e9)} GFLOP/s"
        axes.plot(
            x, np.minimum(flops, x * bandwidth) / 1e9, color=NEUTRAL, linestyle=style, label=label
        )
    for index, variant in enumerate(dict.fromkeys(share.row.get("variant") for share in found)):
        own = [share for share in found if share.row.get("variant") == variant]
        axes.scatter(
            [intensity[id(share)] for share in own],
            [share.operations_per_second / 1e9 for share in own],
            color=view.colour(own[0].row),
            marker=MARKERS[index % len(MARKERS)],
            label=f"variant={shortened(variant)}" if variant and index < MOST_LINES else None,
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


def pareto_figures(table: Table, view: SweepView) -> Iterator[Drawing]:
    trades = list(itertools.islice(trade_offs(table), 3))
    if not trades:
        return
    figure, all_axes = panels(len(trades), columns=1, size=(6, 3))
    for axes, trade in zip(all_axes, trades, strict=True):
        floor = max(
            _ERROR_FLOOR,
            min((r[trade.error] for r in trade.rows if r[trade.error] > 0), default=1e-15) / 10,
        )
        places = {row["id"]: (seconds(row), max(row[trade.error], floor)) for row in trade.rows}
        axes.step(
            *zip(*(places[row["id"]] for row in trade.front), strict=True),
            where="post",
            color=NEUTRAL,
            linewidth=0.8,
        )
        colours = [view.colour(row) for row in trade.rows]
        fills = [
            colour if row["status"] == "ok" else "white"
            for row, colour in zip(trade.rows, colours, strict=True)
        ]
        axes.scatter(
            *zip(*places.values(), strict=True),
            edgecolors=colours,
            c=fills,
            zorder=3,
            rasterized=len(places) > 200,
        )
        brief = len(trade.rows) <= MOST_LINES and len(trade.varied) <= 2
        for index, row in enumerate(trade.rows if brief else trade.front[:MOST_LINES]):
            text = shortened(assignments(values_of(row, trade.varied)))
            axes.annotate(
                text,
                places[row["id"]],
                (3, 5 if index % 2 else -11),
                textcoords="offset points",
                size="small",
            )
        limit = table.sweep.study.limits.get(trade.error)
        if limit:
            axes.axhline(limit, color=NEUTRAL, linestyle=":", label="limit")
        axes.set(
            xlabel="time per run",
            ylabel=trade.error,
            title=shortened(assignments(values_of(trade.rows[0], trade.held))),
        )
        axes.margins(0.2)
        log_axis(axes, "x", time=True)
        log_axis(axes, "y")
    legend(figure)
    caption = "Error against time. The line is the Pareto front; a hollow marker is a wrong answer."
    exact = any(row[trade.error] == 0 for trade in trades for row in trade.rows)
    yield figure, caption + " An error of zero is drawn a decade below the smallest other." * exact


def mesh_figures(table: Table) -> Iterator[Drawing]:
    wanted = dict.fromkeys(
        (layout_shape(row["layout"]), row.get("axis", 0)) for row in table.rows if "layout" in row
    )
    meshes = [
        (s, axis)
        for s, axis in wanted
        if 1 < math.prod(s) <= MOST_DRAWN_DEVICES and axis in range(len(s))
    ][:6]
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
            axes.text(across + 0.5, down + 0.5, text, ha="center", va="center", size="small")
        axes.set(title=f"{'x'.join(map(str, shape))}, along axis {axis}", ylim=(len(ranks), 0))
        axes.set_axis_off()
    yield (
        figure,
        "Each device's rank (r) and group (g). Axis 0 runs down. Devices of one group talk "
        "to each other along the named axis.",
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
