"""What the Gross-Pitaevskii study adds to the report."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from scalesweep.report.style import Drawing, legend, log_axis, panels, shortened
from scalesweep.report.view import SweepView
from scalesweep.tables.table import is_number
from scalesweep.wording import duration

_KERNELS = ("rows", "columns", "phase", "fft", "kinetic", "inverse_fft", "sum_squares", "rescale")


def _optimism(point: dict[str, Any]) -> float:
    """Against the bare run: a wait after every step has its own cost, which would inflate it."""
    return float(point["seconds"] / point["steps"] / point["step_enqueue_seconds"])


def _correct(sweep: SweepView) -> list[dict[str, Any]]:
    return [point for point in sweep.points if point["status"] == "ok"]


def _most_misleading(sweep: SweepView) -> list[dict[str, Any]]:
    """Of each OpenCL variant, the point whose unsynchronised clock is furthest off."""
    queued = [point for point in _correct(sweep) if is_number(point["step_device_seconds"])]
    return list({point["variant"]: point for point in sorted(queued, key=_optimism)}.values())


def findings(sweep: SweepView) -> Iterator[tuple[str, dict[str, Any]]]:
    for point in _most_misleading(sweep):
        place = f" ({sweep.title(point)})" if sweep.varying else ""
        text = (
            f"An unsynchronised OpenCL clock misleads{place}: a step "
            f"is enqueued in {duration(point['step_enqueue_seconds'])} but takes "
            f"{duration(point['seconds'] / point['steps'])}. With a wait after each, it takes "
            f"{duration(point['step_finish_seconds'])}, of which the device's events count "
            f"{duration(point['step_device_seconds'])}. Upload takes "
            f"{duration(point['upload_seconds'])} and read-back "
            f"{duration(point['readback_seconds'])}."
        )
        yield text, {"id": point["id"], "ratio": _optimism(point)}


def figures(sweep: SweepView) -> Iterator[Drawing]:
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
        log_axis(all_axes[0], "y", time=True)
        legend(figure)
        yield (
            figure,
            "Three clocks on the same steps. Without waiting, the host times the queue and "
            "not the work.",
        )
    for shown in _correct(sweep)[-1:]:
        yield from _final_state(sweep, shown)


def _final_state(sweep: SweepView, shown: dict[str, Any]) -> Iterator[Drawing]:
    if "psi_preview" in (stored := sweep.outputs(shown, "psi_preview")):
        psi = stored["psi_preview"].values
        figure, (left, right) = panels(
            2, size=(3.9, min(3.2, max(1.5, 3.4 * psi.shape[0] / psi.shape[1])))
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
