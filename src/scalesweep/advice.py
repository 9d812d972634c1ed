"""`scalesweep.best`: the setting to use, for a program to read. It imports almost nothing."""

import json
import math
import os
import warnings
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from scalesweep.processor import processor

ADVICE_FILE = "best.json"


def best(
    results: str | os.PathLike[str] = "results", sweep: str | None = None, **problem: Any
) -> dict[str, Any]:
    """The whole setting that a sweep recommends, for the measured problem nearest to this one.

    Numbers are near by their ratio, and any other value must be one that was measured. Between
    measured problems it is the best of those that were right on both sides. Raises LookupError if
    none is correct and within the limits. It warns of another processor's results, or a first look.
    """
    setting, caveat = best_of(Path(results), sweep, problem)
    if caveat:
        warnings.warn(caveat, stacklevel=2)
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
    """With a caveat, if the results are another machine's or only a first look."""
    sweeps = _read(results)
    if sweep is None and len(sweeps) == 1:
        (sweep,) = sweeps
    if sweep not in sweeps:
        asked = "Name a sweep" if sweep is None else f"There is no sweep '{sweep}'"
        raise LookupError(f"{asked}. {results} has {', '.join(sweeps)}.")
    found = sweeps[sweep]
    nearest = _nearest(found["problems"], known := _known(problem, found, sweep), sweep)
    if nearest["setting"] is None:
        raise LookupError(f"sweep '{sweep}': {nearest['reason']}")
    setting = _right_at_all(nearest, _around(nearest, found["problems"], known), sweep)
    caveats = [if_from_elsewhere(found.get("measured_on", {}))]
    caveats += ["This is a first look, from `quick`."] if found.get("is_a_first_look") else []
    return dict(setting), " ".join(filter(None, caveats))


def _read(results: Path) -> dict[str, Any]:
    with suppress(FileNotFoundError):
        sweeps = dict(json.loads((results / ADVICE_FILE).read_bytes()))
        if all("usable" in each for own in sweeps.values() for each in own["problems"]):
            return sweeps
    # Earlier releases wrote less, or none.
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


def _around(
    nearest: dict[str, Any], measured: list[dict[str, Any]], asked: dict[str, Any]
) -> list[dict[str, Any]]:
    """The measured problems that enclose the asked one, the nearest among them."""
    own = nearest["problem"]
    between = [name for name, value in asked.items() if _gap(value, own[name]) > 0]
    line = [
        each
        for each in measured
        if all(each["problem"][n] == own[n] for n in asked if n not in between)
    ]
    for name in between:
        wanted, sizes = _size(asked[name]), {_size(each["problem"][name]) for each in line}
        below = max((size for size in sizes if size <= wanted), default=None)
        above = min((size for size in sizes if size >= wanted), default=None)
        line = [each for each in line if _size(each["problem"][name]) in (below, above)]
    # A parameter that was not given may move with the size, and then cannot be held.
    held = [
        each for each in line if all(each["problem"][n] == own[n] for n in own if n not in asked)
    ]
    return [nearest, *(held if held[1:] else line)] if between else [nearest]


def _size(value: Any) -> float:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        return math.prod(map(_size, value))
    return value if type(value) in (int, float) else math.nan


def _right_at_all(nearest: dict[str, Any], around: list[dict[str, Any]], sweep: str) -> Any:
    """If they have tried none in common, as searches may, one that failed in none will do."""
    candidates = [each for each in nearest["usable"] if not any(each in p["unfit"] for p in around)]
    shared = (each for each in candidates if all(each in p["usable"] for p in around))
    has_rivals = all(p["usable"] for p in around)
    if (setting := next(shared, candidates[0] if candidates and has_rivals else None)) is None:
        places = " and ".join(dict.fromkeys(json.dumps(p["problem"]) for p in around))
        raise LookupError(
            f"sweep '{sweep}': no setting was right at all of {places}. Measure this problem too."
        )
    return setting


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
