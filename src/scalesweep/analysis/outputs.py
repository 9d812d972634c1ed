"""What became of a point's stored outputs, judged as its study's check judges them."""

import math
from typing import TYPE_CHECKING

import numpy as np

from scalesweep.analysis.change import Excuse, Outputs, answer_names
from scalesweep.analysis.results import PointResult
from scalesweep.core.answers import answers_differ, are_comparable, prints_otherwise
from scalesweep.core.report import TIMING_NAME, Status
from scalesweep.core.sweeps import Sweep
from scalesweep.worker.function.checks.deviations import DOUBLE, Deviation, widened
from scalesweep.worker.function.loading import BUILT_IN, module_name

if TYPE_CHECKING:
    import xarray as xr

_TOLERANCE_BY_DIGITS = {3: 1e-2, 6: 1e-4}
_FINEST = 1e-9
_FEW = 8


def judge_outputs(old: PointResult, new: PointResult, sweep: Sweep) -> Outputs:
    differing = _differing(old, new)
    is_another_answer = answers_differ(old.rounds, new.rounds, sweep.tolerance)
    if prints_otherwise(old.rounds, new.rounds):
        return Outputs(dict.fromkeys(answer_names(new), math.nan))
    if is_another_answer and not differing:
        differing = dict.fromkeys(answer_names(new), math.nan)
    return Outputs(differing, _excuse(old, new, sweep, is_another_answer) if differing else None)


def _excuse(
    old: PointResult, new: PointResult, sweep: Sweep, is_another_answer: bool
) -> Excuse | None:
    """Format 1 does not say who checked a point, but the built-in studies check their own."""
    firsts = old.rounds[0], new.rounds[0]
    if not all(round_.repeatable for round_ in firsts):
        return Excuse.NOT_REPEATABLE
    if not (old.status == new.status == Status.OK and old.is_checked and new.is_checked):
        return None
    is_built_in = module_name(sweep.study.name).startswith(BUILT_IN)
    if is_built_in or any(round_.own_check for round_ in firsts):
        return Excuse.BOTH_PASS
    if are_comparable(old.rounds, new.rounds) and not is_another_answer:
        return Excuse.SAME_RESULT
    return None


def _differing(old: PointResult, new: PointResult) -> dict[str, float]:
    """Among those that both runs kept. Two right answers may each be a tolerance off the truth."""
    from scalesweep.store.datasets import open_point  # Most answers need no xarray, which is slow.

    before, after = open_point(old.store), open_point(new.store)
    differing = {}
    for name in sorted(map(str, before.variables.keys() & after.variables.keys())):
        one, other = before[name].values, after[name].values
        if "U" in (one.dtype.kind, other.dtype.kind):
            if one.tolist() != other.tolist():
                differing[name] = math.nan
            continue
        if _may_be_a_time(after[name], new) or np.array_equal(one, other, equal_nan=True):
            continue
        if one.shape != other.shape:
            differing[name] = math.inf
            continue
        allowed = new.error_tolerance if new.is_checked else _tolerance(one)
        if not (difference := _difference(one, other)) <= max(2 * allowed, 1e-12):
            differing[name] = difference
    return differing


def _may_be_a_time(output: "xr.DataArray", result: PointResult) -> bool:
    """A result that holds the kernel's own clock is judged by its answer, which leaves that out."""
    name = str(output.name)
    if output.attrs.get("timing") or (output.size == 1 and TIMING_NAME.search(name)):
        return True
    return result.rounds[0].own_clock and name.startswith("result") and output.size <= _FEW


def _tolerance(values: np.ndarray) -> float:
    if values.dtype.kind not in "fc":
        return 0.0
    return _TOLERANCE_BY_DIGITS.get(np.finfo(values.dtype).precision, _FINEST)


def _difference(one: np.ndarray, other: np.ndarray) -> float:
    """Over all, or in the worst cell or slice. Infinities and NaNs in the same places agree."""
    step = float(np.finfo(one.dtype).eps) if one.dtype.kind in "fc" else DOUBLE
    one, other = np.atleast_1d(widened(one), widened(other))
    counts = np.isfinite(one) | ((one != other) & ~(np.isnan(one) & np.isnan(other)))
    size = float(np.linalg.norm(one[counts]))
    overall = float(np.linalg.norm(other[counts] - one[counts])) / (size or 1.0)
    if not (size and math.isfinite(overall)):
        return overall
    return max(overall, Deviation(other, one, size, step).error())
