"""What a first call of half a minute shows, and the further calls that it is worth."""

from types import SimpleNamespace

import pytest

from scalesweep.core.report import Flaw
from scalesweep.worker.function.checks.inputs import Inputs
from scalesweep.worker.function.compiling import Compilations
from scalesweep.worker.function.warmth import FirstCall, Warmth


def judged(usual, cold, has_imported, is_hidden=False):
    """The flaw of a kernel that keeps its result, and the seconds that it took to find."""
    kept, spent = {}, []

    def run():
        return kept.setdefault("result", 0.123)

    def call_once():
        spent.append(usual if kept else cold)
        run()
        return spent[-1]

    inputs = Inputs((lambda: None) if is_hidden else run, 1e6)
    sampler = SimpleNamespace(
        result=run(),
        first_call_work=30,
        call_wall_seconds=usual,
        has_imported=has_imported,
        call_once=call_once,
    )
    if is_hidden:
        sampler.result = kept["result"] = [0.123]
    return Warmth(inputs, sampler, Compilations(), FirstCall()).flaw(), sum(spent)


def test_calls_as_long_as_the_first_are_not_repeated():
    assert judged(29, 30, has_imported=False) == (None, 0)


@pytest.mark.parametrize(("has_imported", "repeats"), [(False, 0), (True, 1)])
def test_a_cache_is_found_and_the_long_call_is_repeated_only_after_an_import(has_imported, repeats):
    flaw, seconds = judged(1e-7, 30, has_imported)
    assert (flaw, seconds // 30) == (Flaw.REMEMBERED, repeats)


def test_a_long_import_is_no_cache():
    assert judged(1e-3, 1e-3, has_imported=True)[0] is None


def test_a_cache_in_the_imported_module_is_found():
    assert judged(1e-7, 30, has_imported=True, is_hidden=True)[0] == Flaw.REMEMBERED
