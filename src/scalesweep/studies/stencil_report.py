"""What the stencil study adds to the report."""

from collections.abc import Iterator
from operator import itemgetter
from typing import Any

from scalesweep.analysis.results import grouped
from scalesweep.core.wording import duration
from scalesweep.devices.layouts import device_count, layout_shape
from scalesweep.present.style import Drawing, panels
from scalesweep.present.view import SweepView
from scalesweep.present.words import times, traffic


def _splits_axis(point: dict[str, Any]) -> bool:
    return layout_shape(point["layout"])[point["axis"]] > 1


def findings(sweep: SweepView) -> Iterator[tuple[str, dict[str, Any]]]:
    correct = [point for point in sweep.points if point["status"] == "ok"]
    held = [name for name in sweep.varying if name not in ("layout", "variant")]
    for points in grouped(correct, held):
        compiled = [point for point in points if point["variant"] == "compiler"]
        slow = max(filter(_splits_axis, compiled), key=itemgetter("seconds"), default=None)
        whole = [point for point in compiled if not _splits_axis(point)]
        if slow is None or not whole:
            continue
        fast = min(
            whole,
            key=lambda p: (device_count(p["layout"]) != device_count(slow["layout"]), p["seconds"]),
        )
        if (ratio := sweep._clear_gain(fast, slow)) is None:
            continue
        place = sweep.title(slow, ["layout", "variant"])
        text = (
            "Splitting the differenced axis is slow under "
            f"compiler{f' ({place})' if place else ''}: "
            f"{slow['layout']} takes {times(ratio)} as long as {fast['layout']}. "
            f"Per device, XLA's program for it has {traffic(slow)}."
        )
        explicit = [
            p for p in points if p["variant"] != "compiler" and p["layout"] == slow["layout"]
        ]
        if best := min(explicit, key=itemgetter("seconds"), default=None):
            text += (
                f" On that layout {best['variant']} has {traffic(best)}, and takes "
                f"{duration(best['seconds'])} against {duration(slow['seconds'])}."
            )
        yield text, {"slow": slow["id"], "fast": fast["id"], "ratio": ratio.value, "id": slow["id"]}


def figures(sweep: SweepView) -> Iterator[Drawing]:
    point = min(sweep.points, key=lambda p: (p["status"] != "ok", p["field"] is None, p["seconds"]))
    if point["status"] != "ok" or point["field"] is None:
        return
    if "result" not in (stored := sweep.outputs(point, "result")):
        return
    values = stored["result"].values
    plane = values if values.ndim == 2 else values[..., values.shape[2] // 2]
    plane = plane[:: -(-plane.shape[0] // 512), :: -(-plane.shape[1] // 512)]
    figure, (axes,) = panels(size=(4, 3.4))
    limit = abs(plane).max() or 1.0
    figure.colorbar(axes.imshow(plane, cmap="vlag", vmin=-limit, vmax=limit, aspect="auto"))
    axes.set_axis_off()
    yield (
        figure,
        f"The difference of {point['field']} along axis {point['axis']}. Axis 0 runs down.",
    )
