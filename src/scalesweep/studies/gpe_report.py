"""What the Gross-Pitaevskii study adds to the report."""

from collections.abc import Iterator
from itertools import filterfalse
from typing import Any

import numpy as np

from scalesweep.core.points import is_number
from scalesweep.core.wording import duration, factor
from scalesweep.present.axes import log_axis
from scalesweep.present.style import Drawing, legend, panels, shortened
from scalesweep.present.view import SweepView

_KERNELS = ("rows", "columns", "phase", "fft", "kinetic", "inverse_fft", "sum_squares", "rescale")
_CLEARLY = 1.5
"""Different shapes do not take turns, so a smaller ratio may be the machine's drift."""
_MISLEADING = 1.5
"""The time of a step over that of its enqueuing, from which the clock is worth a warning."""


def _optimism(point: dict[str, Any]) -> float:
    """Against the bare run: a wait after every step has its own cost, which would inflate it."""
    return float(1 / point["steps_per_second"] / point["step_enqueue_seconds"])


def _correct(sweep: SweepView) -> list[dict[str, Any]]:
    return [point for point in sweep.points if point["status"] == "ok"]


def _most_misleading(sweep: SweepView) -> list[dict[str, Any]]:
    """Of each OpenCL variant, the point whose unsynchronised clock is furthest off."""
    queued = [point for point in _correct(sweep) if is_number(point["step_device_seconds"])]
    return list({point["variant"]: point for point in sorted(queued, key=_optimism)}.values())


def _lengths(point: dict[str, Any]) -> list[int]:
    return [int(length) for length in point["shape"].split("x")]


def _is_smooth(point: dict[str, Any]) -> bool:
    return all(pow(2 * 3 * 5 * 7 * 11 * 13, 64, length) == 0 for length in _lengths(point))


def _large_primes(sweep: SweepView) -> Iterator[tuple[str, dict[str, Any]]]:
    """The fastest point with such a length, if a smooth shape a little larger takes less time."""
    points = sorted(_correct(sweep), key=lambda point: point["seconds"])
    smooth = list(filter(_is_smooth, points))
    for rough in filterfalse(_is_smooth, points):
        for other in smooth:
            sides = zip(_lengths(rough), _lengths(other), strict=True)
            is_alike = sweep.title(rough, ["shape"]) == sweep.title(other, ["shape"])
            ratio = rough["seconds"] / other["seconds"]
            if is_alike and ratio > _CLEARLY and all(a <= b <= 1.1 * a for a, b in sides):
                text = (
                    f"Avoid lengths with a prime factor above 13: {sweep.title(rough)} takes "
                    f"about {factor(ratio)} as long as the larger {other['shape']}."
                )
                yield text, {"id": rough["id"], "ratio": ratio}
                return


def findings(sweep: SweepView) -> Iterator[tuple[str, dict[str, Any]]]:
    yield from _large_primes(sweep)
    misleading = [point for point in _most_misleading(sweep) if _optimism(point) > _MISLEADING]
    for point in sorted(misleading, key=_optimism)[-1:]:
        place = f" ({sweep.title(point)})" if sweep.varying else ""
        text = (
            f"An unsynchronised OpenCL clock misleads{place}: a step "
            f"is enqueued in {duration(point['step_enqueue_seconds'])} but takes "
            f"{duration(1 / point['steps_per_second'])}."
        )
        yield text, {"id": point["id"], "ratio": _optimism(point)}


def figures(sweep: SweepView) -> Iterator[Drawing]:
    for shown in _correct(sweep)[-1:]:
        yield from _final_state(sweep, shown)
    names = {"enqueue_seconds": "host, not waiting", "finish_seconds": "host, with finish"}
    names |= {f"device_seconds_{kernel}": f"device: {kernel}" for kernel in _KERNELS}
    clocked = [
        (point, stored)
        for point in _most_misleading(sweep)
        if (stored := sweep.outputs(point, *names))
    ]
    if clocked:
        figure, all_axes = panels(len(clocked), size=(6 / len(clocked) ** 0.6, 3), sharey=True)
        for axes, (point, stored) in zip(all_axes, clocked, strict=True):
            for index, (name, label) in enumerate(names.items()):
                if name in stored:
                    values = stored[name].where(stored[name] > 0)
                    axes.plot(
                        np.arange(len(values)) + 1,
                        values,
                        "--" if index > 1 else "-",
                        color=f"C{index}",
                        label=label,
                        marker=".",
                        markersize=3,
                    )
            axes.set(xlabel="step", ylabel="time per step", title=shortened(sweep.title(point)))
            axes.xaxis.get_major_locator().set_params(integer=True)
        log_axis(all_axes[0], "y", unit="s")
        legend(figure)
        yield (
            figure,
            "Three clocks on the same steps. Without waiting, the host times the queue and "
            "not the work.",
        )


def _final_state(sweep: SweepView, shown: dict[str, Any]) -> Iterator[Drawing]:
    if "psi_preview" in (stored := sweep.outputs(shown, "psi_preview")):
        psi = stored["psi_preview"].values
        figure, (left, right) = panels(
            2, size=(2.8, min(2.4, max(1.3, 2.4 * psi.shape[0] / psi.shape[1])))
        )
        figure.colorbar(
            left.imshow(np.abs(psi) ** 2, cmap="mako", origin="lower"), label="density |ψ|²"
        )
        figure.colorbar(
            right.imshow(np.angle(psi), cmap="twilight", origin="lower", vmin=-np.pi, vmax=np.pi),
            label="phase (rad)",
        )
        left.set_axis_off()
        right.set_axis_off()
        yield (
            figure,
            f"The final density and phase{f' at {sweep.title(shown)}' if sweep.varying else ''}.",
        )
