"""Ticks and labels that can be read, also in a figure that is saved without its page."""

import base64
import itertools

import numpy as np
import pytest

from scalesweep.present.axes import PointLabels, log_axis
from scalesweep.present.pictures import pictures
from scalesweep.present.style import panels, styled


def drawn(values, which="x", unit="s"):
    with styled():
        figure, (axes, *_) = panels(3, size=(2, 2))
        axes.plot(values, values)
        log_axis(axes, which, unit=unit)
        figure.draw_without_rendering()
        return getattr(axes, f"get_{which}ticklabels")()


@pytest.mark.parametrize("seed", range(8))
def test_any_range_gets_two_ticks_that_keep_clear_of_each_other(seed):
    rng = np.random.default_rng(seed)
    low = 10 ** rng.uniform(-9, 4)
    boxes = [
        each.get_window_extent() for each in drawn([low, low * 10 ** (12 * rng.random() ** 3)])
    ]
    assert len(boxes) >= 2
    assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))


def test_an_error_of_zero_is_drawn_at_zero():
    labels = drawn([0, 0.05, 0.5], "y", "")
    assert (labels[0].get_text(), labels[0].get_position()[1]) == ("0", 0)
    assert len(labels) >= 3


def saved(figure, caption):
    (picture,) = pictures(lambda: [(figure, caption)], ["svg"], link=None, salt="")
    return base64.b64decode(picture.files["svg"]).decode(), picture.inline


def test_labels_of_one_place_take_its_corners_and_no_more():
    with styled():
        figure, (axes,) = panels()
    PointLabels(axes, {f"label {n}": (0.5, 0.5) for n in range(6)})
    assert saved(figure, "")[0].count(">label ") == 4


def test_a_saved_figure_has_the_key_that_the_page_gives_in_its_caption():
    file, inline = saved(panels()[0], "Time. A hollow marker is wrong.")
    assert "A hollow marker is wrong." in file
    assert "hollow" not in inline
