"""What the particle-mesh study adds to the report."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.colors import Normalize

from scalesweep.analysis.results import grouped
from scalesweep.core.wording import counted, number
from scalesweep.devices.layouts import device_count, layout_shape
from scalesweep.present.axes import log_axis, value_axis
from scalesweep.present.style import NEUTRAL, Drawing, legend, only_some, panels, shortened
from scalesweep.present.view import SweepView

Point = dict[str, Any]
_MOST_MAPS = 8


def _halo_groups(sweep: SweepView) -> list[list[Point]]:
    """Sharded points that differ in the halo alone, narrowest first."""
    sharded = sorted(
        (p for p in sweep.points if device_count(p["layout"]) > 1), key=lambda p: p["halo_used"]
    )
    return grouped(sharded, [name for name in sweep.varying if name != "halo"])


def _has_a_winner(points: list[Point]) -> bool:
    return any(point["verdict"] == "best" for point in points)


def findings(sweep: SweepView) -> Iterator[tuple[str, dict[str, Any]]]:
    groups = _halo_groups(sweep)
    groups.sort(key=lambda points: (not _has_a_winner(points), -points[0]["halo_needed"]))
    # Where the halo is not what is swept, the neediest of the recommended cases says enough.
    for points in groups if "halo" in sweep.varying else groups[:1]:
        first, place = points[0], sweep.title(points[0], ["halo"])
        needed, rule = (
            max(p["halo_needed"] for p in points),
            int(str(first["mesh"]).split("x")[0]) / 16,
        )
        text = (
            "The smallest safe halo is "
            f"{counted(needed, 'cell')}{f' ({place})' if place else ''}. JaxPM's rule of "
            f"thumb, mesh/16, gives {number(rule)}, which is "
            f"{'enough' if rule >= needed else 'too small'}."
        )
        if short := [point for point in points if point["escaped"]]:
            widest = short[-1]
            text += f" With halo={widest['halo']}, {counted(widest['escaped'], 'particle')} escaped"
            text += (
                f", and the density is off by {number(100 * widest['field_error'])}%."
                if "field_error" in widest
                else "."
            )
        yield (
            text,
            {
                "halo_needed": needed,
                "rule_of_thumb": rule,
                "ids": [point["id"] for point in points],
            },
        )


def figures(sweep: SweepView) -> Iterator[Drawing]:
    widest = max(_halo_groups(sweep), key=len, default=[sweep.points[-1]])
    stored = [
        (point, found)
        for point in widest[:_MOST_MAPS]
        if "projection" in (found := sweep.outputs(point, "projection", "reference_projection"))
    ]
    yield from _seams(stored)
    yield from _weighted(sweep)
    yield from _over_time(sweep, min(widest, key=lambda point: point["status"] != "ok"))
    for figure, caption in _projections(sweep, stored):
        yield figure, caption + only_some(stored, sweep.points, "points")
    if len(widest) > 1:
        yield _against_halo(widest)
    yield from _power(
        sweep, min(sweep.points, key=lambda p: (p["status"] != "ok", p.get("power_error", 0)))
    )


def _show(axes: Any, plane: np.ndarray, point: Point, title: str, **colours: Any) -> Any:
    image = axes.imshow(plane, interpolation="nearest" if len(plane) < 200 else "auto", **colours)
    for draw, length, count in zip(
        (axes.axhline, axes.axvline), plane.shape, layout_shape(point["layout"]), strict=True
    ):
        for border in range(1, count):
            draw(
                border * length / count - 0.5, color="#999999", linewidth=0.6, linestyle=(0, (2, 4))
            )
    axes.set_title(title, size="medium")
    axes.set_axis_off()
    return image


def _density_colours(plane: np.ndarray) -> dict[str, Any]:
    return {"cmap": "magma", "norm": Normalize(0, np.percentile(plane, 99.5))}


def _maps(
    planes: list[np.ndarray], points: list[Point], notes: list[str], label: str, **colours: Any
) -> Any:
    size = (1.9, 2.1) if points[2:] else (2.4, 2.7)
    figure, all_axes = panels(len(points), columns=3, size=size)
    for axes, plane, point, note in zip(all_axes, planes, points, notes, strict=True):
        used = f" ({point['halo_used']})" * (point["halo"] == "auto")
        image = _show(axes, plane, point, f"halo={point['halo']}{used}{note}", **colours)
    figure.colorbar(image, ax=all_axes, label=label, shrink=0.8)
    return figure


def _projections(sweep: SweepView, stored: list[tuple[Point, Any]]) -> Iterator[Drawing]:
    if stored:
        points, planes = [p for p, _ in stored], [f["projection"].values[-1] for _, f in stored]
        place = f" at {held}" if (held := sweep.title(points[0], ["halo"])) else ""
        colours = _density_colours(planes[-1])
        yield (
            _maps(planes, points, [""] * len(points), "mean weight per cell", **colours),
            f"The final density{place}, averaged along z. Dashed lines are the shards' borders.",
        )


def _seams(stored: list[tuple[Point, Any]]) -> Iterator[Drawing]:
    """Of the halos that are too small, and of the first that is not."""
    short = sum(bool(point["escaped"]) for point, _ in stored)
    if short and all("reference_projection" in found for _, found in stored):
        stored = stored[: short + 1]
        misses = [f["projection"].values[-1] - f["reference_projection"].values for _, f in stored]
        # A few lost particles would not show on the scale of many.
        scales = [max(np.percentile(abs(m), 98), abs(m).max() / 5) or 1.0 for m in misses[:short]]
        scales += [min(scales)] * len(misses[short:])
        planes = [miss / scale for miss, scale in zip(misses, scales, strict=True)]
        points, notes = [point for point, _ in stored], [f"\nscale {each:.1g}" for each in scales]
        yield (
            _maps(planes, points, notes, "difference over scale", cmap="vlag", vmin=-1, vmax=1),
            "The seams of too small a halo. Each map is the final density less that of a run on "
            "one device, and dashed lines are the shards' borders.",
        )


def _against_halo(points: list[Point]) -> Drawing:
    figure, (errors, times) = panels(2, size=(3.8, 2.8))
    halos = [point["halo_used"] for point in points]
    for name, label, marker in (
        ("field_error", "density", "o"),
        ("power_error_one_device", "P(k)", "s"),
    ):
        errors.plot(
            halos,
            [point.get(name, math.nan) for point in points],
            marker=marker,
            label=label,
        )
    times.plot(halos, [point["seconds"] for point in points], marker="o", color=NEUTRAL)
    for axes, label, is_time in (
        (errors, "error against one device", False),
        (times, "time per run", True),
    ):
        axes.axvline(
            points[-1]["halo_needed"], color=NEUTRAL, linestyle=":", label="smallest safe halo"
        )
        axes.set_xlabel("halo (cells)")
        value_axis(axes, "y", label, "s" * is_time, with_zero=True)
    legend(figure)
    return figure, "Error and time against the halo's width."


def _over_time(sweep: SweepView, point: Point) -> Iterator[Drawing]:
    stored = sweep.outputs(point, "projection", "a")
    if (count := stored.sizes.get("snapshot", 0)) > 1:
        stored = stored.isel(snapshot=slice(-_MOST_MAPS, None))
        figure, all_axes = panels(stored.sizes["snapshot"], size=(2.4, 2.5))
        colours = _density_colours(stored["projection"].values[-1])
        for axes, plane, a in zip(
            all_axes, stored["projection"].values, stored["a"].values, strict=True
        ):
            image = _show(axes, plane, point, f"a = {a:g}", **colours)
        figure.colorbar(image, ax=all_axes, label="mean weight per cell", shrink=0.8)
        yield (
            figure,
            f"The density at each snapshot, with halo={point['halo']}.{_only_the_last(count)}",
        )


def _only_the_last(snapshots: int) -> str:
    return only_some(range(_MOST_MAPS), range(snapshots), "snapshots")


def _power(sweep: SweepView, point: Point) -> Iterator[Drawing]:
    stored = sweep.outputs(point, "power", "linear_power", "a")
    if "power" not in stored:
        return
    figure, (axes,) = panels(size=(5.5, 3))
    for index, one in enumerate(
        stored.isel(snapshot=at) for at in range(stored.sizes["snapshot"])[-_MOST_MAPS:]
    ):
        axes.plot(one["k"], one["power"], color=f"C{index}", label=f"a = {float(one['a']):g}")
        axes.plot(one["k"], one["linear_power"], color=f"C{index}", linestyle=":")
    trusted, k = point.get("trusted_k", math.inf), stored["k"].values
    if trusted < k[-1]:
        axes.axvspan(max(trusted, k[0]), k[-1], color=NEUTRAL, alpha=0.12, linewidth=0)
    axes.set(xlabel="k (h/Mpc)", ylabel="P(k) ((Mpc/h)³)", title=shortened(sweep.title(point)))
    log_axis(axes, "x")
    log_axis(axes, "y")
    legend(figure)
    yield (
        figure,
        "The power spectrum. Linear theory is dotted. The mesh smooths both the force and "
        "the density. That costs about 6% of the power at a tenth of Nyquist, and more where "
        f"it is shaded.{_only_the_last(stored.sizes['snapshot'])}",
    )


def _weighted(sweep: SweepView) -> Iterator[Drawing]:
    for point in [p for p in sweep.points if p["weights"] and p["status"] == "ok"][-1:]:
        if stored := sweep.outputs(point, "projection", "unweighted_projection"):
            figure, (left, right) = panels(2, size=(2.8, 2.8))
            colours = _density_colours(weighted := stored["projection"].values[-1])
            _show(left, stored["unweighted_projection"].values, point, "unweighted", **colours)
            image = _show(
                right, weighted, point, shortened(f"weights={point['weights']}", 30), **colours
            )
            figure.colorbar(image, ax=[left, right], label="mean weight per cell", shrink=0.8)
            yield figure, "The same particles, painted without and with their weights."
