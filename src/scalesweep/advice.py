"""`scalesweep.best`: the setting to use, for a program to read. It imports almost nothing."""

import json
import math
import os
import warnings
from importlib import import_module
from pathlib import Path
from typing import Any

from scalesweep.processor import processor

ADVICE_FILE = "best.json"


def best(
    results: str | os.PathLike[str] = "results", sweep: str | None = None, **problem: Any
) -> dict[str, Any]:
    """The whole setting that a sweep recommends, for the measured problem nearest to this one.

    Numbers are near by their ratio, and any other value must be one that was measured. Raises
    LookupError if no setting there is correct and within the limits. It warns if the results are
    from another processor than this machine's.
    """
    setting, origin = best_of(Path(results), sweep, problem)
    if origin:
        warnings.warn(origin, stacklevel=2)
    return setting


def if_from_elsewhere(measured_on: dict[str, str]) -> str:
    """A sentence that names the hardware, unless this machine has that processor."""
    if not measured_on or measured_on.keys() == {processor()[0]}:
        return ""
    return (
        f"These results were measured on {' and '.join(measured_on.values())}, not on this machine."
    )


def best_of(
    results: Path, sweep: str | None, problem: dict[str, Any]
) -> tuple[dict[str, Any], str]:
    """With a sentence on whose results they are, if they are another machine's."""
    sweeps = _read(results)
    if sweep is None and len(sweeps) == 1:
        (sweep,) = sweeps
    if sweep not in sweeps:
        asked = "Name a sweep" if sweep is None else f"There is no sweep '{sweep}'"
        raise LookupError(f"{asked}. {results} has {', '.join(sweeps)}.")
    found = sweeps[sweep]
    nearest = _nearest(found["problems"], _known(problem, found, sweep), sweep)
    if nearest["setting"] is None:
        raise LookupError(f"sweep '{sweep}': {nearest['reason']}")
    return dict(nearest["setting"]), if_from_elsewhere(found.get("measured_on", {}))


def _read(results: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((results / ADVICE_FILE).read_bytes()))
    except FileNotFoundError:  # Earlier releases wrote none.
        return dict(import_module("scalesweep.present.advice").advice_in(results))


def _known(problem: dict[str, Any], found: dict[str, Any], sweep: str) -> dict[str, Any]:
    """One setting holds for all the inputs of `across`, so those values do not matter."""
    names = list(found["problems"][0]["problem"])
    for name in problem:
        if name not in names and name not in found["across"]:
            given = ", ".join(names) or "no parameter"
            raise LookupError(f"sweep '{sweep}': its problems are given by {given}, not '{name}'.")
    return {name: value for name, value in problem.items() if name in names}


def _nearest(measured: list[dict[str, Any]], asked: dict[str, Any], sweep: str) -> dict[str, Any]:
    def distance(each: dict[str, Any]) -> float:
        return math.hypot(*(_gap(value, each["problem"][name]) for name, value in asked.items()))

    least = min(map(distance, measured))
    if not least < math.inf:
        values = {n: [*dict.fromkeys(json.dumps(e["problem"][n]) for e in measured)] for n in asked}
        choices = "; ".join(f"{name}: {', '.join(each[:12])}" for name, each in values.items())
        raise LookupError(f"sweep '{sweep}' measured nothing like {asked}. It has {choices}.")
    first, *alike = (each for each in measured if distance(each) == least)
    for other in alike:
        left_open = [n for n, v in other["problem"].items() if v != first["problem"][n]]
        if other["setting"] != first["setting"] and not asked.keys() & set(left_open):
            raise LookupError(f"sweep '{sweep}': the answer depends on {left_open[0]}. Give that.")
    return first


def _gap(asked: Any, measured: Any) -> float:
    asked = asked.tolist() if hasattr(asked, "tolist") else asked
    if (
        isinstance(asked, list | tuple)
        and isinstance(measured, list)
        and len(asked) == len(measured)
    ):
        return math.hypot(*map(_gap, asked, measured))
    if type(asked) in (int, float) and type(measured) in (int, float) and asked != measured:
        # Across zero there is no ratio, and any ratio is nearer.
        ratio = asked / measured if measured else 0
        return abs(math.log(ratio)) if ratio > 0 else 1e3 + abs(asked - measured)
    return 0.0 if measured in (asked, str(asked)) else math.inf
