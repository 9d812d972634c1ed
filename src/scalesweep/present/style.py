"""One look for every figure, on the page and in a journal's column."""

import warnings
from collections.abc import Iterator, Sized
from contextlib import contextmanager
from typing import Any, Literal

import matplotlib
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

Drawing = tuple[Figure, str]
"""A figure and its caption."""
_COLOURS = "0173b2 de8f05 029e73 d55e00 cc78bc ca9161 fbafe4 949494 ece133 56b4e9"
PALETTE = [to_rgb(f"#{colour}") for colour in _COLOURS.split()]
"""seaborn's, for colour-blind readers. Importing it would take longer than a small figure."""
MARKERS = "osD^vP<>Xp"
NEUTRAL = "#707070"
"""A grey that shows on a light page and on a dark one."""
DARK_INK, LIGHT_INK = "#111111", "#fefefe"
"""For text on a colour. A dark page swaps black and white, and leaves these."""


def _lettering(points: float) -> dict[str, float]:
    small = ("xtick.labelsize", "ytick.labelsize", "legend.fontsize")
    return {"font.size": points, "axes.titlesize": points} | dict.fromkeys(small, 0.92 * points)


_SETTINGS: Any = {
    **_lettering(10.5),
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], ".15"),
    "axes.axisbelow": True,
    "axes.edgecolor": ".8",
    "axes.grid": True,
    "axes.prop_cycle": cycler(color=PALETTE),
    "font.sans-serif": ["DejaVu Sans", "Verdana", "sans-serif"],
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 4.8,
    "lines.solid_capstyle": "round",
    "patch.edgecolor": "white",
    "patch.force_edgecolor": True,
    "xtick.bottom": False,
    "ytick.left": False,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # Journals refuse Type 3 fonts.
    "text.parse_math": False,  # A user's $ is a dollar.
}
COLUMN_INCHES = 3.4
_IN_A_COLUMN: Any = {
    **_lettering(7.7),
    "figure.figsize": (COLUMN_INCHES, 2.4),
    "lines.markersize": 3.5,
    "lines.linewidth": 1,
}


_MEDIA: Any = {"page": {}, "column": _IN_A_COLUMN, "phone": _IN_A_COLUMN | _lettering(9)}


@contextmanager
def styled(medium: Literal["page", "column", "phone"] = "page") -> Iterator[None]:
    with matplotlib.rc_context(_SETTINGS | _MEDIA[medium]), warnings.catch_warnings():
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


def only_some(drawn: Sized, of: Sized, noun: str = "problems") -> str:
    """A sentence for the caption of a figure that has no room for all."""
    count = len(drawn)
    verb = "is" if count == 1 else "are"
    return f" Only {count} of the {len(of):,} {noun} {verb} drawn." * (count < len(of))


def small_panels(count: int) -> tuple[Any, list[Any]]:
    return panels(count, columns=2, size=(3.0, 2.4) if count > 1 else (5.2, 2.6))
