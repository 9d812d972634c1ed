"""What is refused in a sweep's objectives, limits, `across` and `predict` before anything runs."""

from collections.abc import Collection

from scalesweep.analysis.columns import (
    CORES,
    MEASURED,
    METRIC,
    OF_A_SERIES,
    RESULT_COLUMNS,
    column_of_a_metric,
)
from scalesweep.config.errors import ConfigError
from scalesweep.config.keys import SweepConfig
from scalesweep.core.points import Parameters, magnitude_of
from scalesweep.core.sweeps import Description
from scalesweep.core.values import guess
from scalesweep.core.wording import suggestion

_IN_THEIR_PLACE = {"speedup": "minimize: seconds", "efficiency": "minimize: core_hours"}


def check_goal(given: SweepConfig, study: Description, parameters: Collection[str]) -> None:
    """A study's metrics are known only once it has run, so a name may yet be one of those."""
    goal, axes = given.goal, [list(given.zip), *([name] for name in given.grid)]
    for name in sorted({*given.minimize} & {*given.maximize}):
        raise ConfigError(f"'{name}' is under both 'minimize' and 'maximize'. Keep one.")
    for name in goal.across:
        axis = next((axis for axis in axes if name in axis), None)
        if axis is None:
            swept = [name for axis in axes for name in axis]
            hint = suggestion(name, swept) if swept else "Give its values under 'grid'."
            raise ConfigError(f"across: '{name}' is not swept. {hint}")
        if name in study.settings:
            raise ConfigError(f"across: '{name}' is a setting, and so is what gets chosen.")
        if missing := [other for other in axis if other not in goal.across]:
            raise ConfigError(f"across: '{name}' is zipped with '{missing[0]}'. Name both.")
    if reading := study.reading:
        known = [
            *parameters,
            *(column_of_a_metric(n, parameters) for n in reading.columns),
            *MEASURED,
        ]
        for each in goal.objectives:
            _require(each.column, "maximize" if each.is_maximized else "minimize", known)
        for name in sorted(goal.limited):
            _require(name, "limits", [*known, *OF_A_SERIES])


def _require(name: str, key: str, known: list[str]) -> None:
    if name in known:
        return
    if METRIC + name in known:
        raise ConfigError(f"{key}: '{name}' is a result column. Yours is '{METRIC}{name}'.")
    if name in _IN_THEIR_PLACE:
        raise ConfigError(f"{key}: '{name}' compares two points. Use `{_IN_THEIR_PLACE[name]}`.")
    what = "says nothing of a point by itself" if name in RESULT_COLUMNS else "is no column"
    raise ConfigError(f"{key}: '{name}' {what}. {suggestion(name, known)}")


def targets_of(given: SweepConfig, study: Description, example: Parameters) -> list[Parameters]:
    """Those of `predict`, with their numbers read."""
    targets: list[Parameters] = guess(given.predict)
    if targets and given.strategy.adapts:
        raise ConfigError(f"'predict' needs a plain grid, and this has '{given.strategy.key}'.")
    counts = (CORES, study.roles.threads, study.roles.ranks)
    for target in targets:
        if not target:
            raise ConfigError("predict: an entry is empty. Write one like {n: 1e6, cores: 512}.")
        for name, value in target.items():
            if name not in (known := [*example, CORES]):
                raise ConfigError(f"predict: '{name}' is no parameter. {suggestion(name, known)}")
            if name in counts and not (type(value) is int and value > 0):
                raise ConfigError(f"predict: {name} = {value!r}: expected a whole number from 1.")
            is_a_size = name not in study.settings and magnitude_of(example.get(name)) > 0
            if is_a_size and isinstance(example[name], list) and isinstance(value, str):
                target[name] = value = guess(value.lower().split("x"))
            if isinstance(value, list) and not isinstance(example.get(name), list):
                raise ConfigError(f"predict: {name} = {value}: give each run an entry of its own.")
            if is_a_size and not 0 < magnitude_of(value) < 1e30:
                raise ConfigError(f"predict: {name} = {value!r}: expected a positive number.")
    return targets
