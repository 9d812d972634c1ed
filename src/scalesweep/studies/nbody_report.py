"""What the N-body study adds to the report."""

from collections.abc import Iterator

from scalesweep.analysis.results import grouped
from scalesweep.core.wording import number
from scalesweep.present.style import Drawing, is_for_print, legend, only_some, panels, shortened
from scalesweep.present.view import SweepView

_MOST_LINES = 8


def figures(sweep: SweepView) -> Iterator[Drawing]:
    correct = [point for point in sweep.points if point["status"] == "ok"]
    if not correct:
        return
    shown = min(correct, key=lambda point: (point["bodies"] < 2, point["bodies"]))
    stored = sweep.outputs(shown, "orbit")
    if "orbit" not in stored:
        return
    figure, (orbits, energies) = panels(2, columns=1 if is_for_print() else 2, size=(2.7, 2.6))
    for path in stored["orbit"].transpose("shown_body", ...).values:
        orbits.plot(path[:, 0], path[:, 1], linewidth=1, marker="o", markersize=3, markevery=[-1])
    orbits.set(xlabel="x", ylabel="y", title=shortened(sweep.title(shown)))
    orbits.set_aspect("equal", adjustable="datalim")
    physical = [name for name in sweep.varying if name not in ("threads", "variant", "platform")]
    systems = grouped(correct, physical)
    for points in (drawn := systems[-_MOST_LINES:]):
        series = sweep.outputs(points[-1], "energy")
        if "energy" in series:
            energy = series["energy"].values
            label = shortened(sweep.title(points[-1], ["threads", "variant", "platform"]), 30)
            energies.plot(series["time"], (energy - energy[0]) / (abs(energy[0]) or 1), label=label)
    energies.set(xlabel="time", ylabel="relative change in energy")
    energies.yaxis.set_major_formatter(lambda value, _: number(value))
    energies.xaxis.set_major_formatter(lambda value, _: number(value))
    energies.locator_params("x", nbins=3)
    legend(figure)
    count = stored.sizes["shown_body"]
    yield (
        figure,
        f"The orbits of the first {count} bodies, each ending at its dot, and how the total "
        f"energy drifts.{only_some(drawn, systems, 'energies')}",
    )
