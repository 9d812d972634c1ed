import jax
import pytest

from in_process import run_study


@pytest.mark.parametrize("operation", ["all-reduce", "all-gather", "all-to-all", "shift"])
@pytest.mark.parametrize(("layout", "axis"), [("2x2x2", 1), ("2x3", 1)])
def test_each_operation_agrees_with_the_table(operation, layout, axis):
    found = run_study("collectives", operation=operation, layout=layout, axis=axis, size=10)
    assert found.error == 0
    assert found.metrics["collective_bytes"] >= 40


def test_the_check_catches_the_wrong_group(monkeypatch):
    summed = jax.lax.psum
    monkeypatch.setattr(jax.lax, "psum", lambda block, _: summed(block, "y"))
    assert not run_study("collectives", layout="2x2", axis=0).passes
