"""A call that is too long to repeat is judged by the first call alone."""

from types import SimpleNamespace

import pytest

from scalesweep.core.report import Flaw
from scalesweep.worker.function.checks.inputs import Inputs
from scalesweep.worker.function.compiling import Compilations
from scalesweep.worker.function.warmth import FirstCall, Warmth


@pytest.mark.parametrize(("usual", "flaw"), [(29, None), (1, Flaw.REMEMBERED)])
def test_a_kept_result_costs_a_further_call_only_after_a_far_slower_first(usual, flaw):
    kept, made = {}, []

    def run():
        return kept.setdefault("result", 0.123)

    inputs = Inputs(run, 1e6)
    sampler = SimpleNamespace(
        result=run(),
        first_call_work=30,
        call_wall_seconds=usual,
        has_imported=False,
        call_once=lambda: made.append(run()),
    )
    assert Warmth(inputs, sampler, Compilations(), FirstCall()).flaw() == flaw
    assert bool(made) == bool(flaw)
