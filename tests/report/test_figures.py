"""Figures show all of their data, or say what they leave out."""

import itertools
import re

import numpy as np
import pytest

from made_up import made_up_table
from scalesweep.core.points import TracedDependencies
from scalesweep.core.sweeps import Presentation
from scalesweep.present.figures.order import main_figures
from scalesweep.present.pictures import pictures
from scalesweep.present.sections import provenance
from scalesweep.present.style import panels, styled
from scalesweep.present.view import SweepView


def drawings(points, plot=(), **facts):
    table = made_up_table(points, **facts)
    with styled():
        return list(main_figures(table, SweepView(table, {}), Presentation(plot=list(plot))))


@pytest.mark.parametrize("lost", [[(1, 4)], [(1, 4), (10, 3), (100, 2)]])
def test_a_crashed_point_makes_no_spike_at_a_setting_that_is_not_slow(lost):
    sizes = {"size": [1, 10, 100], "tile": range(1, 11), "order": "abcdefghi"}
    points = [
        (
            dict(zip(sizes, each, strict=True)),
            [each[0]],
            {"status": "crashed"} if each[:2] in lost else {},
        )
        for each in itertools.product(*sizes.values())
    ]
    ((figure, caption),) = drawings(points)
    tiles = figure.axes[1]
    assert "Where a point is missing" in caption
    if lost[1:]:
        assert tiles.get_title() == "each point"
        assert len(tiles.lines[0].get_ydata()) == 270 - 27
    else:
        assert tiles.get_title() == "180 of 261 points"
        assert [set(line.get_ydata()) for line in tiles.lines] == [{55}, {10}]


def test_a_figure_counts_the_problems_that_it_has_no_room_for():
    points = [
        ({"size": n, "dt": dt}, n / dt, {"metrics": {"drift": dt**2}})
        for n, dt in itertools.product(range(1, 12), (0.1, 0.2, 0.4))
    ]
    facts = {"approximations": ["dt"], "limits": {"drift": 1}, "settings": ["dt"], "size": "size"}
    captions = [caption for _, caption in drawings(points, **facts)]
    (of_errors,) = (each for each in captions if each.startswith("Error against time"))
    assert of_errors.endswith("Only 3 of the 11 problems are drawn.")


def test_a_plotted_result_leads_on_linear_axes_and_zeros_get_no_negative_one():
    points = [({"g": g}, 1, {"metrics": {"energy": 2 + g / 100}}) for g in (-1, 0, 1, 2)]
    (energy, _), (error, _), _ = drawings(points, ["energy", "error"])
    (axes,) = energy.axes
    assert (axes.get_ylabel(), axes.get_xscale(), axes.get_yscale()) == (
        "energy",
        "linear",
        "linear",
    )
    np.testing.assert_allclose(
        axes.lines[0].get_xydata(), [[-1, 1.99], [0, 2], [1, 2.01], [2, 2.02]]
    )
    assert list(error.axes[0].get_yticks()) == [0]


def test_a_long_title_widens_the_picture():
    def width(title):
        def draw():
            figure, (axes,) = panels()
            axes.set_title(title)
            yield figure, ""

        (picture,) = pictures(draw, [], None, "")
        return float(re.match(r'<svg viewBox="\S+ 0 (\S+)', picture.inline)[1])

    assert width("short") == 5.5 * 72
    assert width("W" * 60) > 60 * 10


def test_versions_have_the_libraries_that_only_the_trace_saw():
    traced = TracedDependencies(libraries={"h5py": "3.1", "absent": None})
    assert provenance([made_up_table([({"n": 1}, 1, {"traced": traced})])]).versions == {
        "h5py": "3.1"
    }
