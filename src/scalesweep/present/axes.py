"""Axes whose ticks are round values that fit, and labels that keep clear of each other."""

import math
import warnings
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.text import Annotation
from matplotlib.ticker import FuncFormatter, Locator, NullLocator

from scalesweep.core.wording import amount, has_prefixes, number

_WITHIN_A_DECADE = ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3))
_MOST_TICKS = 8
_CORNERS = ((1, 1), (1, -1), (-1, 1), (-1, -1))


class _RoundValues(Locator):
    """Ticks at round values: as many as fit once the figure is laid out, and at least two."""

    def __init__(self, least: float = 0) -> None:
        """Below `least` the axis is linear, and has a tick only at 0."""
        self._least, self._size = least, rcParams["xtick.labelsize"]

    def __call__(self) -> Any:
        axis: Any = self.axis
        low, high = sorted(axis.get_view_interval())
        zero = [0.0] if low <= 0 else []
        choices = [zero + each for each in _choices(max(low, self._least), high)]
        choices = [each for each in choices if each[1:]] or [[low, high]]
        fitting = (each for each in choices if len(each) <= _MOST_TICKS and self._fit(each))
        return next(fitting, [choices[-1][0], choices[-1][-1]])

    def _fit(self, values: list[float]) -> bool:
        axis: Any = self.axis
        is_level = axis.axis_name == "x"
        pixels = axis.axes.bbox.width if is_level else axis.axes.bbox.height
        low, high, *places = axis.get_transform().transform([*axis.get_view_interval(), *values])
        room = min(b - a for a, b in pairwise(places)) / abs(high - low) * pixels
        letters = max(len(axis.get_major_formatter()(value, 0)) for value in values)
        needed = self._size * (0.6 * letters + 0.8 if is_level else 1.6)
        return bool(room * 72 / axis.figure.dpi >= needed)


def _choices(low: float, high: float) -> Iterator[list[float]]:
    """The sets of round values in a range, the densest first."""
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    sets = [[step * 10.0**n for n in powers for step in steps] for steps in _WITHIN_A_DECADE]
    sets += [[10.0**n for n in powers if n % stride == 0] for stride in (1, 2, 3, 5, 10, 50)]
    return ([value for value in values if low <= value <= high] for values in sets)


def log_axis(axes: Any, which: str, *, unit: str = "") -> None:
    """Call it after plotting. A value of zero gets a tick of its own, below the others."""
    axis, least = getattr(axes, f"{which}axis"), 0.0
    set_scale, set_limits = (getattr(axes, f"set_{which}{name}") for name in ("scale", "lim"))
    if min(axis.get_data_interval()) == 0 and math.isfinite(axis.get_minpos()):
        least, most = (
            10.0 ** math.floor(math.log10(axis.get_minpos())),
            max(axis.get_data_interval()),
        )
        gap = max(1, math.log10(most / least) / 4)
        set_scale("symlog", linthresh=least, linscale=gap)
        set_limits(-0.3 * least, most * 2**gap)
    else:
        with warnings.catch_warnings(action="ignore"):  # Of equal limits, which are widened below.
            set_scale("log")
            axes.autoscale_view()
        low, high = sorted(axis.get_view_interval())
        if high / low < 3:
            set_limits(low / 1.5, high * 1.5)
    axis.set_major_locator(_RoundValues(least))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(_with_prefixes(unit))


def _with_prefixes(unit: str) -> FuncFormatter:
    """Any other unit belongs in the axis's label. A round number of seconds is none of hours."""
    return FuncFormatter(
        lambda value, _: (
            f"{number(value)} s"
            if unit == "s" and value >= 1
            else amount(value, unit if has_prefixes(unit) else "")
        )
    )


def value_axis(
    axes: Any, which: str, label: str, unit: str, with_zero: bool = False, is_linear: bool = False
) -> None:
    """For any column. Call it after plotting: it is logarithmic unless a value rules that out."""
    axis = getattr(axes, f"{which}axis")
    axis.set_label_text(label)
    low, high = sorted(axis.get_data_interval())
    if not is_linear and (low > 0 or (with_zero and low == 0 < high)):
        log_axis(axes, which, unit=unit)
    elif has_prefixes(unit) or not is_linear:
        axis.set_major_formatter(_with_prefixes(unit))
    if low == high == 0:  # Matplotlib would make up a range on both sides of it.
        axis.set_ticks([0])
        getattr(axes, f"set_{which}lim")(-0.05, 1)


class PointLabels(Artist):
    """Each takes the first free corner of its point. One that finds none is left out."""

    def __init__(self, axes: Any, places: Mapping[str, tuple[float, float]]) -> None:
        super().__init__()
        self._places = list(places.values())
        self._labels = [
            Annotation(text, place, (0, 0), textcoords="offset points", size="small")
            for text, place in places.items()
        ]
        self.set(in_layout=False, zorder=4)
        axes.add_artist(self)

    def draw(self, renderer: Any) -> None:
        axes: Any = self.axes
        taken: list[Any] = []
        dots = axes.transData.transform(self._places) if self._places else []
        for label in self._labels:
            label.axes = axes
            label.set_figure(axes.figure)
            for right, up in _CORNERS:
                label.set_position((4 * right, 3 * up))
                label.set(ha="left" if right > 0 else "right", va="bottom" if up > 0 else "top")
                box = label.get_window_extent(renderer)
                is_inside = axes.bbox.count_contains(box.corners()) == len(_CORNERS)
                if is_inside and not (box.count_overlaps(taken) or box.count_contains(dots)):
                    taken.append(box)
                    label.draw(renderer)
                    break
