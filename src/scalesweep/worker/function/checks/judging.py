"""From a trial's last result to its error: by its own check, or by its expected value."""

import copy
import math
import traceback
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from typing import Any

from scalesweep.interface import Check, Trial
from scalesweep.worker.function.checks.comparing import Standard, compare
from scalesweep.worker.function.checks.deviations import Borders
from scalesweep.worker.function.checks.expecting import Expectation
from scalesweep.worker.function.checks.parts import (
    TOLERANCES,
    blocks,
    is_masked,
    is_of,
    map_parts,
    numeric,
    plain,
)
from scalesweep.worker.function.waiting import awaited, leaves, waiter_for
from scalesweep.worker.plain_arrays import PlainArray, np

_FALSE = "The check returned False."
NOW_AND_THEN = "Its last call was right, and another was not, as when threads race."
CHANGED_INPUTS = "`run` changed its inputs. Give the Trial a `reset` that restores them."
NOT_RESTORED = "`run` changed inputs that `reset` does not restore."
CARRIES_OVER = (
    "Each call gives another result. If `run` changes its inputs, give the Trial a `reset` that "
    "restores them."
)


def judge(
    trial: Trial, result: Any, expectation: Expectation, asked: object, layout: Sequence[int] = ()
) -> Check | None:
    """None if the study offers no check and the result is at least free of NaN."""
    standard = Standard(asked, expectation.has_single_inputs, partial(_borders, result, layout))
    if trial.check is not None:
        verdict = _own_check(trial, result)
    elif trial.expected is not None and expectation.is_early:
        verdict = compare(plain(result), expectation.kept(), standard)
    elif trial.expected is not None:
        verdict = compare(_detached(result), expectation.now(), standard)
    elif _holds_nan(result):
        verdict = Check(math.nan)
    else:
        return None
    if (tolerance := verdict.tolerance) is None:
        own = "float64" if is_all_double(result) else "float"
        tolerance = TOLERANCES[standard.precision(own, "float64")]
    return replace(verdict, error=abs(float(verdict.error)), tolerance=float(tolerance))


def _borders(result: Any, layout: Sequence[int], shape: tuple[int, ...]) -> Borders:
    """Of the result's JAX array of that shape, or else as the layout would divide it."""
    sharded = (
        leaf for _, leaf in leaves(result) if hasattr(leaf, "sharding") and leaf.shape == shape
    )
    parts = next((leaf.sharding.shard_shape(shape) for leaf in sharded), shape)
    if parts == shape and len(layout) <= len(shape):
        parts = [-(-length // count) for length, count in zip_longest(shape, layout, fillvalue=1)]
    return [
        [*range(0, n, part), n] if part < n else [] for n, part in zip(shape, parts, strict=True)
    ]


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


def is_all_double(result: Any) -> bool:
    kinds = {getattr(leaf, "dtype", type(leaf)) for _, leaf in leaves(result)}
    names = {getattr(kind, "name", getattr(kind, "__name__", str(kind))) for kind in kinds}
    floating = {
        name.removeprefix("torch.") for name in names if "float" in name or "complex" in name
    }
    return bool(floating) and floating <= {"float64", "complex128", "float", "complex"}


def fails(verdict: Check) -> bool:
    return not verdict.error <= (verdict.tolerance or 0.0)


def worst_of(last: Check, others: Iterable[Check | None]) -> Check:
    """The one with the largest error, since the sweep may have a tolerance of its own."""
    worst = last
    for verdict in filter(None, others if last.error < math.inf else ()):
        is_larger = not verdict.error <= worst.error
        if is_larger if fails(verdict) == fails(worst) else fails(verdict):
            worst = verdict
        if not worst.error < math.inf:
            break
    return worst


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
        may_run = may_run and (expectation.is_early or trial.check is not None)
        if may_run and not trial.reset and fails(compare(plain(awaited(trial.run())), last)):
            return CARRIES_OVER
    return ""
