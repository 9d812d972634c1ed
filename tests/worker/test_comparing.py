"""Results beside their expected values."""

import copy
import math
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from ml_dtypes import bfloat16

from scalesweep.core.report import agree
from scalesweep.worker.function.checks.answers import sketch_of
from scalesweep.worker.function.checks.comparing import compare
from scalesweep.worker.function.checks.judging import fails
from scalesweep.worker.function.checks.parts import plain

VALUES = np.linspace(1, 2, 6)
EYE = scipy.sparse.eye(3, format="csr")


def verdict(result, expected, dtype=None):
    return compare(plain(result), plain(expected), dtype)


def frame(index=(0, 1), name="b", value=2.0):
    return pd.DataFrame({"name": ["a", name], "value": [1.0, value]}, index=list(index))


def field(x=(0, 1), dims=("x", "y")):
    return xr.DataArray(VALUES.reshape(2, 3), {"x": list(x)}, ("x", "y")).transpose(*dims)


def records(count=1, mass=1.0):
    return np.array([(count, mass)], [("count", int), ("mass", float)])


@pytest.mark.parametrize(
    ("result", "expected", "error"),
    [
        (np.array([3.0, 4.5]), [3, 4], 0.1),
        (np.array([3e200, 4.5e200]), np.array([3e200, 4e200]), 0.1),
        (np.array([3e-200, 4.5e-200]), np.array([3e-200, 4e-200]), 0.1),
        ({"big": 1e9, "small": (1.5, "text")}, {"big": 1e9, "small": (1.0, "text")}, 0.5),
        ([[1.0], [2.0]], np.array([[1.0], [2.0]]), 0),
        (0.25, 0, 0.25),
        (np.array([1], np.uint8), np.array([2], np.uint8), math.inf),
        (np.ones((3, 1)), np.ones(3), math.inf),
        (None, 1.0, math.inf),
        ((np.ones(2), np.ones(2)), (np.ones(2),), math.inf),
    ],
)
def test_relative_error(result, expected, error):
    assert verdict(result, expected).error == pytest.approx(error)


@pytest.mark.parametrize(
    ("expected", "right", "wrong"),
    [
        (10**18, 10**18, 10**18 + 1),
        (np.array([10**18]), [10**18], np.array([10**18 + 1])),
        ([10**12, 0.5], [10**12, 0.5], [10**12 + 1, 0.5]),
        (np.array([True, False]), [True, False], [True, True]),
        (np.array(["a", "b"]), ["a", "b"], ["a", "c"]),
        ((VALUES, np.float32(1)), (VALUES, np.float32(1.00001)), (VALUES * 1.00001, np.float32(1))),
        (VALUES, VALUES.astype(bfloat16), (1.1 * VALUES).astype(bfloat16)),
        ([0, -np.inf], np.array([0, -np.inf]), np.array([0, np.inf])),
        ([1.0, np.nan], np.array([1, np.nan]), np.array([np.nan, 1])),
        (frame(), frame(value=2 + 1e-15), frame(index=(5, 6))),
        (frame(), frame(), frame(name="c")),
        (frame(), frame(), frame(value=2.1)),
        (field(), field(dims=("y", "x")), field(x=(0, 2))),
        (field().to_dataset(name="a"), field().to_dataset(name="a"), field().to_dataset(name="b")),
        (np.ma.masked_less([1.0, 5], 2), np.ma.masked_less([0.0, 5], 2), np.ma.array([1.0, 5])),
        (EYE, (EYE @ EYE).tocoo(), EYE * 2),
        (EYE, np.eye(3), scipy.sparse.eye(3, k=1)),
        (records(), records(mass=1 + 1e-12), records(count=2)),
        (1e12, 10**12, 10**12 + 7),
        (np.array([1e12, 5]), np.array([10**12, 5]), np.array([10**12, 6])),
        ((1e12, 0.1), (1e12, 0.1), (1e12, 0.9)),
        (list(np.array([1, 1e-17])), list(np.array([1, 3e-17])), list(np.array([1, 1e-3]))),
        (field(x=(1e9, 1e9 + 0.5)), field(x=(1e9, 1e9 + 0.5)), field(x=(1e9 + 0.5, 1e9 + 1))),
        (b"ab", bytearray(b"ab"), bytearray(b"ac")),
        ({1, 2}, {2, 1}, {1, 3}),
    ],
)
def test_values_count_for_what_they_mean(expected, right, wrong):
    assert not fails(verdict(right, expected))
    assert fails(verdict(wrong, expected))


def test_single_precision_fails_where_double_was_asked_for():
    third = verdict(np.float32(1 / 3), 1 / 3)
    assert verdict(np.float32(1 / 3), 1 / 3, "float64").tolerance < third.error < third.tolerance


def arrays(dtype):
    items = st.lists(st.integers(1, 9), min_size=1, max_size=4)
    return items.map(lambda values: np.array(values, dtype))


PARTS = st.one_of(
    st.integers(),
    st.floats(1e-30, 1e30),
    st.booleans(),
    st.text(max_size=2),
    *map(arrays, (np.int64, np.uint8, np.float32, np.float64, np.complex128)),
)
RESULTS = st.recursive(
    PARTS,
    lambda inner: (
        st.lists(inner, min_size=1, max_size=3)
        | st.dictionaries(st.sampled_from("abc"), inner, min_size=1)
    ),
    max_leaves=8,
)


def corrupted(value, generator):
    """A copy with one change that is past the tolerance of its part."""
    value = copy.deepcopy(value)
    if isinstance(value, dict | list):
        key = generator.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = corrupted(value[key], generator)
    elif isinstance(value, np.ndarray):
        step = {"f": 1e-2 if value.itemsize == 4 else 1e-6, "c": 1e-6j}.get(value.dtype.kind, 1)
        value[generator.randrange(value.size)] += step
    elif isinstance(value, bool):
        value = not value
    else:
        value += {int: 1, str: "x"}.get(type(value)) or value * 1e-6
    return value


@given(RESULTS, st.randoms(use_true_random=False))
def test_any_single_corruption_is_caught_and_a_copy_passes(result, generator):
    assert not fails(verdict(copy.deepcopy(result), result))
    assert fails(verdict(corrupted(result, generator), result))


def test_sketches_tell_the_same_answer_from_another():
    values = np.random.default_rng(0).random(100_000)

    def same(one, other):
        return agree(sketch_of(one, None), sketch_of(other, None))

    assert same({"u": values, "steps": 3}, {"steps": 3, "u": values * (1 + 1e-12)})
    assert not same({"u": values, "steps": 3}, {"steps": 4, "u": values})
    for other in (np.roll(values, 1), values[:-1], values * (1 + 1e-6), -values):
        assert not same(values, other)
    assert not same(None, None)
    assert not same(True, True)


def test_objects_that_all_point_at_each_other_get_no_sketch():
    nodes = [SimpleNamespace() for _ in range(13)]
    for node in nodes:
        node.neighbours = nodes
    assert sketch_of(nodes[0], None) is None
