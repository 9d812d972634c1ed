import math
import sys
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest

from scalesweep import Output, Trial, shared_reference
from scalesweep.measure.checking import check, outputs_to_store
from scalesweep.measure.waiting import waiter_for


def verdict(result, expected, dtype=None):
    return check(Trial(run=int, expected=lambda: expected), result, dtype)


@pytest.mark.parametrize(
    ("result", "expected", "error"),
    [
        (np.array([3.0, 4.5]), [3, 4], 0.1),
        (np.array([3e200, 4.5e200]), np.array([3e200, 4e200]), 0.1),
        (np.array([3e-200, 4.5e-200]), np.array([3e-200, 4e-200]), 0.1),
        (np.array([1], np.uint8), np.array([2], np.uint8), 0.5),
        ({"big": 1e9, "small": (1.5, "text")}, {"big": 1e9, "small": (1.0, "text")}, 0.5),
        ([[1.0], [2.0]], np.array([[1.0], [2.0]]), 0),
        (0.25, 0, 0.25),
        (np.ones((3, 1)), np.ones(3), math.inf),
        (None, 1.0, math.inf),
        ((np.ones(2), np.ones(2)), (np.ones(2),), math.inf),
    ],
)
def test_relative_error(result, expected, error):
    assert verdict(result, expected).error == pytest.approx(error)


def test_nan_is_never_right_with_or_without_an_expected_value():
    assert math.isnan(verdict((np.ones(2), np.array([1, np.nan])), (np.ones(2), np.ones(2))).error)
    assert math.isnan(check(Trial(run=int), [np.nan], None).error)
    assert check(Trial(run=int), [1.0], None) is None


def test_single_precision_fails_where_double_was_asked_for():
    third = verdict(np.float32(1 / 3), 1 / 3)
    assert verdict(np.float32(1 / 3), 1 / 3, "float64").tolerance < third.error < third.tolerance


def test_outputs_by_level():
    trial = Trial(run=int, outputs=lambda r: {"all": r, "few": Output(r[:1], ["n"], summary=True)})
    assert [
        list(outputs_to_store(trial, np.ones(3), level)) for level in ("all", "summary", "none")
    ] == [["all", "few"], ["few"], []]
    clashing = Trial(run=int, outputs=lambda r: {"a": Output(r, ["n"]), "b": Output(r[:1], ["n"])})
    with pytest.raises(ValueError, match="dimension 'n'"):
        outputs_to_store(clashing, np.ones(3), "all")


def test_nested_device_results_are_waited_for(monkeypatch):
    """CuPy and PyTorch need a GPU, so stand-ins with their interfaces record the calls."""
    calls = []
    cupy = type(
        "ndarray",
        (),
        {
            "__module__": "cupy._core",
            "device": SimpleNamespace(synchronize=lambda: calls.append("cupy")),
        },
    )
    tensor = type("Tensor", (), {"__module__": "torch", "device": SimpleNamespace(type="cuda")})
    monkeypatch.setitem(
        sys.modules,
        "torch",
        SimpleNamespace(cuda=SimpleNamespace(synchronize=lambda _: calls.append("torch"))),
    )

    @dataclass
    class State:
        parts: dict

    result = [State({"a": (cupy(), 1.0)}), SimpleNamespace(b=tensor())]
    waiter_for(result)(result)
    assert calls == ["cupy", "torch"]
    assert waiter_for([np.ones(2), {"a": 1}]) is None


def test_an_opencl_array_is_waited_for_even_if_its_buffer_was_used_directly(opencl_device):
    import pyopencl as cl
    import pyopencl.array

    queue = cl.CommandQueue(cl.Context([opencl_device]))
    out = pyopencl.array.to_device(queue, np.zeros(1, np.float32))
    source = (
        "__kernel void slow(__global float *x) { for (int i = 0; i < 5000000; i++) *x = sin(*x + "
        "1); }"
    )
    event = cl.Program(queue.context, source).build().slow(queue, (1,), None, out.data)
    waiter_for({"out": out})({"out": out})
    assert event.command_execution_status == cl.command_execution_status.COMPLETE


def test_a_reference_is_computed_once_and_again_if_damaged(tmp_path, monkeypatch):
    monkeypatch.setenv("SCALESWEEP_REFERENCES", str(tmp_path))
    counter = iter(range(9))

    def ask(key):
        return int(shared_reference(key, lambda: {"n": next(counter)})["n"])

    assert [ask("a"), ask("a"), ask("b")] == [0, 0, 1]
    for path in tmp_path.iterdir():
        path.write_bytes(path.read_bytes()[:60])
    assert ask("a") == 2
