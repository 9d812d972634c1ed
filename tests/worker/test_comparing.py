"""Results beside their expected values."""

import copy
import math
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import scipy.fft
import scipy.sparse
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from ml_dtypes import bfloat16

from scalesweep.core.report import agree
from scalesweep.worker.function.checks.answers import sketch_of
from scalesweep.worker.function.checks.comparing import Standard, compare
from scalesweep.worker.function.checks.judging import fails
from scalesweep.worker.function.checks.parts import plain

VALUES = np.linspace(1, 2, 6)
EYE = scipy.sparse.eye(3, format="csr")


COLUMNS = np.column_stack([np.full(1000, 101325), np.linspace(0.1, 0.9, 1000)]).astype(np.float32)
LARGE = np.random.default_rng(0).random((1500, 2000), np.float32)


def zeroed_column():
    return COLUMNS * np.float32([1, 0])


def one_wrong_cell(by):
    spoilt = LARGE.copy()
    spoilt[700, 31] += by
    return spoilt


def verdict(result, expected, dtype=None):
    return compare(plain(result), plain(expected), Standard(dtype))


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
        (VALUES.astype(bfloat16), VALUES, (1.1 * VALUES).astype(bfloat16)),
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


def test_the_tolerance_never_comes_from_the_result():
    third = np.float32(1 / 3)
    assert fails(verdict(third, 1 / 3))
    assert "declare a `dtype`" in verdict(third, 1 / 3).note
    assert not fails(verdict(third, 1 / 3, "float32"))
    assert not fails(verdict(1 / 3, third))
    assert fails(verdict(third, np.nextafter(third, 1), "float64"))
    singles = Standard(has_single_inputs=True)
    assert not fails(compare(third, 1 / 3, singles))
    assert fails(compare(np.float16(1.005 / 3), 1 / 3, singles))


@pytest.mark.parametrize("scale", [1, 1e-3, 1e-8])
@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
def test_a_zeroed_column_of_small_numbers_is_found(scale, turn):
    found = verdict(turn(zeroed_column()), turn(COLUMNS * np.float32([1, scale])))
    assert fails(found)
    assert ("within [1, :]" if turn is np.transpose else "within [:, 1]") in found.note


def test_one_wrong_cell_among_millions_is_found_and_named():
    found = verdict({"u": one_wrong_cell(0.01)}, {"u": LARGE})
    assert fails(found)
    assert found.note.startswith("result['u'][700, 31] is ")
    values = [1.0] * 200_000
    assert "result[5] is 1.0000002" in verdict([*values[:5], 1 + 2e-7, *values[6:]], values).note


@pytest.mark.parametrize("dtype", [float, int])
def test_wrong_cells_are_placed_beside_the_borders_of_the_shards(dtype):
    right, standard = np.ones((64, 6), dtype), Standard(borders_of=lambda _: [[0, 32, 64], []])
    wrong = right.copy()
    wrong[30:34] = 2
    said = compare(wrong, right, standard).note
    assert "24 of 384 cells are wrong, within [30:34, :]" in said
    assert "within 2 of the shards' borders" in said
    wrong[16, 0] = 2
    assert "not only at the shards' borders" in compare(wrong, right, standard).note


@given(
    st.integers(0, 10**6), st.sampled_from([(4096,), (64, 64), (3, 1000), (12, 16, 16), (997, 4)])
)
def test_the_rounding_of_single_precision_is_no_fault(seed, shape):
    generator = np.random.default_rng(seed)
    tone = np.sin(2 * np.pi * 3 * np.indices(shape)[0] / shape[0])
    for values in (generator.random(shape), tone, generator.lognormal(0, 3, shape)):
        single = values.astype(np.float32)
        for operation in (scipy.fft.fftn, scipy.fft.rfft, lambda x: np.cumsum(abs(x), axis=0)):
            rounded, exact = operation(single), operation(single.astype(float))
            assert not fails(verdict(rounded, exact, "float32"))
            assert not fails(verdict(rounded, exact.astype(rounded.dtype)))
            assert agree(sketch_of(exact, "float32"), sketch_of(rounded, None))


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
    assert not same(True, False)
    assert same(5050, 5050.0) and same([[0, 1.5], [2.0, 3.0]], np.array([[0, 1.5], [2, 3]]))
    assert not same(10**15, 10**15 + 1)
    assert not same(COLUMNS * np.float32([1, 1e-6]), zeroed_column())
    assert not same(COLUMNS, zeroed_column())
    assert not same(LARGE, one_wrong_cell(0.2))
    assert same(LARGE, LARGE * np.float32(1 + 1e-6))


def test_objects_that_all_point_at_each_other_get_no_sketch():
    nodes = [SimpleNamespace() for _ in range(13)]
    for node in nodes:
        node.neighbours = nodes
    assert sketch_of(nodes[0], None) is None
