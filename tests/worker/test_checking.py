import asyncio
import itertools
import math
import sys

import numpy as np
import pandas as pd
import pytest

from in_process import run_trial
from scalesweep import Check, Output, Trial, shared_reference
from scalesweep.worker.function.checks.outputs import outputs_to_store
from scalesweep.worker.function.waiting import waiter_for


def asserting(result):
    assert result == 1, "it is not one"


@pytest.mark.parametrize(
    ("check", "passes", "words"),
    [
        (lambda r: r == 2, True, ""),
        (lambda r: np.allclose(r, 2), True, ""),
        (lambda r: np.allclose(r, 3), False, "returned False"),
        (lambda r: np.array([r == 2, r == 3]), False, "returned False"),
        (lambda r: np.testing.assert_allclose(r, 2), True, ""),
        (lambda r: np.testing.assert_allclose(r, 3), False, "Not equal to tolerance"),
        (asserting, False, "it is not one"),
        (lambda r: np.float32(0), True, ""),
        (lambda r: Check(r == 3), False, "returned False"),
        (lambda r: np.ma.masked, False, "masked"),
        (lambda r: -0.5, False, "Error 0.5"),
        (lambda r: Check(np.float32(0.5), tolerance=np.int64(1)), True, ""),
    ],
)
def test_each_way_for_a_check_to_answer(check, passes, words):
    found = run_trial(Trial(run=lambda: 2, check=check))
    assert found.passes == passes
    assert words in found.note


def test_nan_is_not_right_even_unchecked():
    assert math.isnan(run_trial(Trial(run=lambda: [np.nan])).error)
    assert run_trial(Trial(run=lambda: [1.0])).error is None


def test_the_expected_value_is_that_of_the_inputs_before_any_run():
    values = np.arange(1.0, 5)

    def wipe():
        values[:] = 0
        return values

    found = run_trial(Trial(wipe, lambda: np.sort(values)))
    assert not found.passes
    assert "`reset`" in found.note


def test_a_buffer_that_both_write_to_hides_no_miss():
    values, out = np.arange(4.0), np.empty(4)
    for factor in (2, 3):
        trial = Trial(
            lambda factor=factor: np.multiply(values, factor, out=out),
            lambda: np.multiply(values, 2, out=out),
        )
        assert run_trial(trial).passes == (factor == 2)


@pytest.mark.parametrize(
    ("values", "solve"),
    [
        (np.array([3.0, 1, 2]), np.ndarray.sort),
        ([(3, "a"), (1, "b")], list.sort),
        ({"a": 0}, lambda out: out.update(a=1)),
        (pd.DataFrame({"a": [2, 1]}), lambda frame: frame.update({"a": [1, 2]})),
    ],
)
def test_a_reference_that_works_in_place_does_not_solve_the_kernels_problem(values, solve):
    assert not run_trial(Trial(lambda: values, lambda: (solve(values), values)[1])).passes


def test_a_reset_may_draw_new_inputs():
    values, generator = np.empty(50), np.random.default_rng(0)
    for run, passes in ((lambda: np.sort(values), True), (lambda: values.fill(0) or values, False)):
        trial = Trial(run, lambda: sorted(values), reset=lambda: generator.random(out=values))
        assert run_trial(trial).passes == passes


@pytest.mark.parametrize(
    ("run", "words"),
    [
        (lambda: None, "anything to compare"),
        (lambda: map(abs, [1]), "does no work"),
        (lambda: {"rows": (n for n in [1])}, "does no work"),
    ],
)
def test_a_run_that_shows_no_work_is_an_error(run, words):
    with pytest.raises((TypeError, ValueError), match=words):
        run_trial(Trial(run, lambda: None))


def test_a_coroutine_is_awaited():
    async def later():
        await asyncio.sleep(0)
        return 5

    assert run_trial(Trial(later, lambda: 5)).passes
    assert not run_trial(Trial(later, lambda: 6)).passes


def test_a_metric_that_cannot_be_stored_is_named_and_the_rest_are_kept():
    metrics = {"steps": np.int32(3), "field": np.ones(3), "phase": 1j, "ok": np.True_}
    found = run_trial(Trial(lambda: 1, lambda: 1, metrics=lambda _: metrics))
    assert repr([found.metrics.get(name) for name in metrics]) == "[3, None, None, True]"
    assert found.passes
    assert "'field' is left out" in found.note
    assert "'phase' is left out" in found.note


def test_outputs_by_level():
    trial = Trial(run=int, outputs=lambda r: {"all": r, "few": Output(r[:1], ["n"], summary=True)})
    assert [
        list(outputs_to_store(trial, np.ones(3), level)) for level in ("all", "summary", "none")
    ] == [["all", "few"], ["few"], []]
    clashing = Trial(run=int, outputs=lambda r: {"a": Output(r, ["n"]), "b": Output(r[:1], ["n"])})
    with pytest.raises(ValueError, match="dimension 'n'"):
        outputs_to_store(clashing, np.ones(3), "all")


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


@pytest.mark.parametrize("value", ["text", None, {"a": 1}])
def test_an_output_that_is_no_number_is_refused_at_every_level(value):
    for level in ("summary", "all"):
        with pytest.raises(ValueError, match="must be a numeric array"):
            outputs_to_store(Trial(lambda: 1, outputs=lambda _: {"x": value}), 1, level)


@pytest.mark.parametrize("size", [1, pytest.param(100_000, marks=pytest.mark.system)])
@pytest.mark.parametrize("has_a_check", [False, True])
def test_a_call_that_is_wrong_now_and_then_is_found(size, has_a_check, monkeypatch):
    monkeypatch.setattr("scalesweep.worker.function.checks.spot_checks.SHARE", 1000)
    calls, values = itertools.count(1), np.ones(size)

    def run():
        return values * (2 if next(calls) % 211 == 0 else 1)

    keys = {"check": lambda r: r[0] == 1} if has_a_check else {"expected": values.copy}
    found = run_trial(Trial(run, **keys))
    assert not found.passes


def test_the_result_of_an_early_call_is_checked_at_no_cost_in_calls(monkeypatch):
    monkeypatch.setattr("scalesweep.worker.function.checks.spot_checks.ENOUGH_CALLS", 0)
    calls = itertools.count()
    found = run_trial(Trial(lambda: min(next(calls), 1), lambda: 1))
    assert "result is 0 where 1 is expected. Its last call was right" in found.note


def test_an_own_check_takes_no_tolerance_from_the_result():
    assert not run_trial(Trial(lambda: np.float16(1), check=lambda _: 1e-3)).passes


@pytest.mark.system
def test_bfloat16_of_pytorch_needs_no_further_package(monkeypatch):
    torch = pytest.importorskip("torch")
    monkeypatch.setitem(sys.modules, "ml_dtypes", None)
    values = torch.linspace(1, 2, 50, dtype=torch.bfloat16)
    assert run_trial(Trial(lambda: values * 1.01, lambda: values)).passes
    assert not run_trial(Trial(lambda: values * 1.1, lambda: values)).passes
