"""From a trial's last result to its error: by its own check, or by its expected value."""

import copy
import math
import traceback
from contextlib import suppress
from dataclasses import replace
from typing import Any

from scalesweep.interface import Check, Trial
from scalesweep.worker.function.checks.comparing import compare
from scalesweep.worker.function.checks.expecting import Expectation
from scalesweep.worker.function.checks.parts import (
    FINEST,
    TOLERANCES,
    blocks,
    is_floating,
    is_masked,
    is_of,
    map_parts,
    numeric,
    numeric_parts,
    plain,
    tolerance_of,
)
from scalesweep.worker.function.waiting import awaited, leaves, waiter_for
from scalesweep.worker.plain_arrays import PlainArray, np

_FALSE = "The check returned False."
CHANGED_INPUTS = "`run` changed its inputs. Give the Trial a `reset` that restores them."
NOT_RESTORED = "`run` changed inputs that `reset` does not restore."
CARRIES_OVER = (
    "Each call gives another result. If `run` changes its inputs, give the Trial a `reset` that "
    "restores them."
)


def judge(trial: Trial, result: Any, expectation: Expectation, asked: object) -> Check | None:
    """None if the study offers no check and the result is at least free of NaN."""
    if trial.check is not None:
        verdict = _own_check(trial, result)
    elif trial.expected is not None and expectation.is_early:
        verdict = compare(plain(result), expectation.kept(), asked)
    elif trial.expected is not None:
        verdict = compare(_detached(result), expectation.now(), asked)
    elif _holds_nan(result):
        verdict = Check(math.nan)
    else:
        return None
    tolerance = _coarsest(result, asked) if verdict.tolerance is None else verdict.tolerance
    return replace(verdict, error=abs(float(verdict.error)), tolerance=float(tolerance))


def _own_check(trial: Trial, result: Any) -> Check:
    assert trial.check is not None
    try:
        said = awaited(trial.check(result))
    except AssertionError as failure:
        return Check(math.inf, note=f"The check failed: {_text_of(failure)}")
    if isinstance(said, Check):
        if isinstance(said.error, bool) or is_of(said.error, "numpy", "bool_"):
            return replace(
                said,
                error=0.0 if said.error else math.inf,
                note=said.note or ("" if said.error else _FALSE),
            )
        return said
    if is_of(said, "numpy.ma.core", "MaskedConstant"):
        return Check(math.inf, note="The check found only masked values.")
    if said is None:
        if not __debug__:
            raise ValueError("check returned nothing, and PYTHONOPTIMIZE turns assertions off")
        return Check(0.0)
    values = numeric(said)
    if values is not None and values.dtype.kind == "b" and values.size:
        return Check(0.0) if values.all() else Check(math.inf, note=_FALSE)
    with suppress(TypeError, ValueError):
        return Check(float(_only_item(said if values is None else values)))
    raise TypeError(
        f"check must return an error, a Check, True or False, or nothing, not {said!r:.100}"
    )


def _only_item(values: Any) -> Any:
    return values.item() if hasattr(values, "item") else values


def _text_of(failure: AssertionError) -> str:
    """A bare `assert` has no message, so its line stands for one."""
    text = " ".join(str(failure).split())
    return text[:1000] or traceback.extract_tb(failure.__traceback__)[-1].line or "an assertion"


def _detached(result: Any) -> Any:
    return map_parts(lambda p: copy.deepcopy(p) if hasattr(p, "__len__") else p, plain(result))


def _holds_nan(result: Any) -> bool:
    visible = (v.compressed() if is_masked(v) else v for _, v in leaves(result))
    arrays = (array for array in map(numeric, visible) if array is not None)
    return any(_has_nan(block) for array in arrays for _, block in blocks(array))


def _has_nan(block: Any) -> bool:
    if isinstance(block, PlainArray):
        return any(value != value for value in block.values)
    return bool(np.isnan(block).any())


def _coarsest(result: Any, asked: object) -> float:
    if str(asked) in TOLERANCES:
        return TOLERANCES[str(asked)]
    kinds = [array.dtype for array in numeric_parts(result).values()]
    return max((tolerance_of(k.name, None) for k in kinds if is_floating(k)), default=FINEST)


def is_all_double(result: Any) -> bool:
    kinds = {getattr(leaf, "dtype", type(leaf)) for _, leaf in leaves(result)}
    names = {getattr(kind, "name", getattr(kind, "__name__", str(kind))) for kind in kinds}
    floating = {
        name.removeprefix("torch.") for name in names if "float" in name or "complex" in name
    }
    return bool(floating) and floating <= {"float64", "complex128", "float", "complex"}


def fails(verdict: Check) -> bool:
    return not verdict.error <= (verdict.tolerance or 0.0)


def draws_new_inputs(trial: Trial, expectation: Expectation) -> bool:
    """Whether `reset` sets another problem each time, so that no earlier answer holds."""
    if trial.reset is None or not expectation.is_early:
        return False
    # Two draws may well have the same answer.
    first = _detached(expectation.now())
    return any(fails(compare(expectation.now(), first)) for _ in range(3))


def run_again(trial: Trial, expectation: Expectation) -> Any:
    """On one more draw, whose expected value replaces the first."""
    expectation.compute()
    result = awaited(trial.run())
    if wait := trial.wait or waiter_for(result):
        wait(result)
    return result


def cause_of_a_miss(trial: Trial, result: Any, expectation: Expectation, may_run: bool) -> str:
    """Whether one call left the next another problem. Finding out may spoil the result."""
    with suppress(Exception):  # The verdict stands without a hint.
        last = _detached(result)
        if expectation.is_early and fails(compare(expectation.now(), expectation.kept())):
            return NOT_RESTORED if trial.reset else CHANGED_INPUTS
        if may_run and not trial.reset and fails(compare(plain(awaited(trial.run())), last)):
            return CARRIES_OVER
    return ""
