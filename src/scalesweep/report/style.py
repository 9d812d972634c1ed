"""One look for every figure, on the page and in a journal's column."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
import seaborn
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from scalesweep.wording import duration, number

Drawing = tuple[Figure, str]
"""A figure and its caption."""
PALETTE = seaborn.color_palette("colorblind")
MARKERS = "osD^vP<>Xp"
NEUTRAL = "#444444"
_SETTINGS: Any = {
    **seaborn.axes_style("whitegrid"),
    **seaborn.plotting_context("paper", font_scale=1.1),
    "axes.prop_cycle": cycler(color=PALETTE),
    "font.sans-serif": ["DejaVu Sans", "Verdana", "sans-serif"],
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # Journals refuse Type 3 fonts.
    "text.parse_math": False,  # A user's $ is a dollar.
}
COLUMN_INCHES = 3.4
_IN_A_COLUMN: Any = {
    **seaborn.plotting_context("paper", font_scale=0.8),
    "figure.figsize": (COLUMN_INCHES, 2.4),
    "lines.markersize": 3.5,
    "lines.linewidth": 1,
}


@contextmanager
def styled(for_a_column: bool = False) -> Iterator[None]:
    settings = _SETTINGS | _IN_A_COLUMN if for_a_column else _SETTINGS
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        # Text stays text in the SVG, and the browser has the glyphs.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def is_for_print() -> bool:
    return bool(matplotlib.rcParams["figure.figsize"][0] == COLUMN_INCHES)


def panels(
    count: int = 1, *, columns: int = 3, size: tuple[float, float] = (3.4, 2.9), **shared: Any
) -> tuple[Figure, list[Any]]:
    across = min(count, columns)
    width, height = max(5.5, size[0] * across + 1), size[1]
    if is_for_print():
        across = min(across, 2 if size[0] < 3 else 1)
        width, height = COLUMN_INCHES, 0.7 * height / across**0.5
    down = -(-count // across)
    figure = Figure(figsize=(width, height * down + 0.2), layout="constrained")
    axes = list(figure.subplots(down, across, squeeze=False, **shared).flat)
    for unused in axes[count:]:
        unused.remove()
    return figure, axes[:count]


_TICKS = ((300, (1,)), (40, (1, 3)), (5, (1, 2, 5)), (0, (1, 1.5, 2, 3, 5, 7)))
"""The labels within a decade, for an axis whose ends differ by more than a factor."""


def log_axis(axes: Any, which: str, *, time: bool = False, is_narrow: bool = False) -> None:
    """Call it after plotting: how dense the labels are depends on the range."""
    with warnings.catch_warnings(action="ignore"):  # Of equal limits, which are widened below.
        getattr(axes, f"set_{which}scale")("log")
        axes.autoscale_view()
    axis = getattr(axes, f"{which}axis")
    low, high = sorted(axis.get_view_interval())
    if high / low < 3:
        getattr(axes, f"set_{which}lim")(low / 1.5, high * 1.5)
    crowding = (high / low) ** (2.5 if is_narrow else 1)
    steps = next(steps for least, steps in _TICKS if crowding > least)
    axis.set_major_locator(LogLocator(subs=steps))
    axis.set_major_formatter(
        FuncFormatter(lambda value, _: duration(value) if time else number(value))
    )
    axis.set_minor_formatter(NullFormatter())


def legend(figure: Figure) -> None:
    """One for the whole figure, each label once."""
    entries = {
        text: handle
        for axes in figure.axes
        for handle, text in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if entries:
        letter = matplotlib.rcParams["font.size"] / 72
        fitting = int(figure.get_figwidth() / (letter * (0.55 * max(map(len, entries)) + 4.5)))
        across = max(1, min(len(entries), fitting))
        figure.set_figheight(figure.get_figheight() + 1.5 * letter * -(-len(entries) // across))
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=across)


def shortened(text: Any, most: int = 48) -> str:
    return (
        str(text)
        if len(str(text)) <= most
        else f"{str(text)[: most // 2 - 1]}…{str(text)[-most // 2 :]}"
    )


def small_panels(count: int) -> tuple[Any, list[Any]]:
    return panels(count, columns=2, size=(3.0, 2.4) if count > 1 else (5.2, 2.6))
