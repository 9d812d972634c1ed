"""Python's own values are checked without NumPy, and must come out as NumPy's arrays do."""

import copy
import ctypes
import enum
import math
import pickle

import numpy as np
import pytest
import zarr
from hypothesis import given, settings
from hypothesis import strategies as st

from in_process import run_trial
from scalesweep import Output, Trial
from scalesweep.worker.arrays import write_arrays
from scalesweep.worker.function.checks.answers import _Sketcher, sketch_of
from scalesweep.worker.function.checks.comparing import compare
from scalesweep.worker.function.checks.parts import plain
from scalesweep.worker.plain_arrays import PlainArray

EDGES = st.sampled_from([2**63 - 1, 2**63, 2**64, -(2**63), -(2**63) - 1])
FLOATS = st.floats(-1e100, 1e100) | st.sampled_from([math.nan, math.inf, -math.inf])
KINDS = [
    st.booleans(),
    st.integers(-9, 9) | EDGES,
    FLOATS,
    st.complex_numbers(max_magnitude=1e100),
]
NUMBER = st.one_of(KINDS)
TEXTS = [st.text("abé\0", max_size=3), st.none()]
OF_ONE_KIND = st.one_of([st.lists(kind, max_size=12) for kind in KINDS + TEXTS])
OTHERS = st.binary(max_size=4) | st.dates() | st.frozensets(st.integers()) | st.fractions()


@settings(max_examples=300)
@given(NUMBER | st.lists(NUMBER, max_size=4))
def test_type_shape_and_bytes(value):
    ours, known = PlainArray.of(value), np.asarray(value)
    assert (ours.dtype.name, ours.shape) == (known.dtype.name, known.shape)
    if known.dtype != object:
        assert (ours.dtype.str, ours.tobytes()) == (known.dtype.str, known.tobytes())


def assert_same_sketch(value):
    sketcher = _Sketcher(None, None)
    sketcher._add_array(np.asarray(value))
    known = sketcher.finish()
    ours = sketch_of(value, None)
    assert (ours is None) == (known is None)
    if known:
        assert (ours.exact, ours.tolerance) == (known.exact, known.tolerance)
        assert ours.norms == pytest.approx(known.norms, rel=1e-9)
        assert ours.sums == pytest.approx(known.sums, abs=1e-9 * max(known.norms, default=0))


@settings(max_examples=300)
@given(NUMBER | OF_ONE_KIND | OTHERS | TEXTS[0])
def test_a_sketch_is_the_one_that_earlier_releases_stored(value):
    assert_same_sketch(value)


def test_so_is_that_of_an_enum_of_texts():
    for kind in (enum.StrEnum("State", "ok"), enum.Enum("State", {"ok": "ok"}, type=str)):
        assert_same_sketch(kind.ok)


class OnlyAStruct:
    __slots__ = ("_array",)

    def __init__(self, array):
        self._array = array

    __array_struct__ = property(lambda self: self._array.__array_struct__)


@pytest.mark.parametrize("wrapped", [pickle.PickleBuffer, OnlyAStruct])
def test_whatever_numpy_reads_as_an_array_is_checked_as_one(wrapped):
    right, broken = np.array([1.0, 2.0]), np.array([1.0, math.nan])
    assert not run_trial(Trial(lambda: wrapped(broken))).passes
    assert run_trial(Trial(lambda: wrapped(right))).passes


def test_so_is_a_number_of_ctypes():
    assert compare(plain(ctypes.c_double(2)), 2.0).error == 0
    assert compare(plain(ctypes.c_double(3)), 2.0).error == 0.5


def test_a_complex_number_may_be_too_large_for_its_modulus():
    assert compare(1.5e308 + 1.5e308j, 1.5e308 + 1.5e308j).error == 0


def test_a_list_of_several_blocks_has_numpys_sketch():
    assert_same_sketch([math.sin(at) for at in range(150_000)])


@settings(max_examples=300)
@given(st.lists(st.tuples(FLOATS, FLOATS, st.booleans()), min_size=1, max_size=4))
def test_a_list_of_floats_is_compared_as_an_array_is(triples):
    found, known = [[t[0] for t in triples], [t[0] if t[2] else t[1] for t in triples]]
    for one, other in ((found, known), (found[0], known[0])):
        ours, theirs = (compare(plain(f(one)), plain(f(other))) for f in (copy.copy, np.array))
        assert ours.error == pytest.approx(theirs.error, nan_ok=True)
        assert ours.tolerance == theirs.tolerance
        assert ("infinities" in ours.note) == ("infinities" in theirs.note)


@pytest.mark.parametrize("value", [True, 7, 1.5, 2j, [], [1, 2.5], (1, 2, 3)])
def test_it_is_stored_as_zarr(value, tmp_path):
    dims = ["n"] * np.ndim(value)
    write_arrays(tmp_path, {"x": Output(PlainArray.of(value), dims)})
    np.testing.assert_array_equal(zarr.open_array(tmp_path / "x")[...], value, strict=True)
