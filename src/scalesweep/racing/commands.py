"""A race of shell lines."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from scalesweep.config.errors import ConfigError
from scalesweep.config.keys import MOST_GIVEN_ROUNDS
from scalesweep.core.goals import ENOUGH_ROUNDS
from scalesweep.core.placeholders import as_text, split_where_unquoted
from scalesweep.core.values import Quoted, guess
from scalesweep.core.wording import counted
from scalesweep.racing.folder import checked_timeout
from scalesweep.racing.names import told_apart
from scalesweep.targets.command.keys import VARIANT

SECONDS = 0.3
"""Of a round. It holds 15 runs of 20 ms, and further rounds tell more than further runs."""


def command_sweep(
    commands: Sequence[str],
    *,
    grid: Sequence[str],
    names: Sequence[str],
    before: Sequence[str],
    runs: int | None,
    timeout: float | None,
    allow_warm: bool = False,
) -> dict[str, Any]:
    if not all(line.strip() for line in commands):
        raise ConfigError("a command is empty.")
    given = counted(len(commands), "command")
    if len(names) > len(commands):
        raise ConfigError(f"--name is given {len(names)} times, for {given}.")
    if len(before) not in (0, 1, len(commands)):
        raise ConfigError(f"--before is given {len(before)} times, for {given}. Give one for all.")
    if runs is not None and not 1 <= runs <= MOST_GIVEN_ROUNDS:
        raise ConfigError(f"--runs {runs}: expected a number from 1 to {MOST_GIVEN_ROUNDS:,}.")
    variants, axes = told_apart([*names, *commands[len(names) :]]), _axes(grid)
    sweep: dict[str, Any] = {"command": _from_here(variants, commands, axes)}
    if before:
        sweep["before"] = _from_here(
            variants, before if before[1:] else [*before] * len(commands), axes
        )
    sweep |= {"grid": axes} if axes else {}
    sweep |= {"allow_warm": True} if allow_warm else {}
    rounds: Mapping[str, Any] = (
        {"rounds": runs, "once": True}
        if runs
        else {"brief": True, "least_rounds": ENOUGH_ROUNDS, "seconds": SECONDS}
    )
    return sweep | {
        "settings": [VARIANT, *([] if commands[1:] else axes)],
        "digest": True,
        "measure": {**rounds, "timeout": checked_timeout(timeout)},
    }


def _from_here(
    variants: Sequence[str], lines: Sequence[str], axes: Mapping[str, list[Any]]
) -> dict[str, str]:
    """A value is split into words, as it would be if it were typed there."""
    # The empty quotes keep a brace in the folder's name from starting a placeholder.
    here = shlex.quote(str(Path.cwd())).replace("{", "{''")
    texts = [name for name in axes if any(isinstance(value, str) for value in axes[name])]
    lines = [split_where_unquoted(line, texts) for line in lines]
    pairs = zip(variants, lines, strict=True)
    return {Quoted(name): f"cd {here} || exit; {line}" for name, line in pairs}


def _axes(assignments: Sequence[str]) -> dict[str, list[Any]]:
    axes: dict[str, list[Any]] = {}
    for assignment in assignments:
        name, _, values = (part.strip() for part in assignment.partition("="))
        if not (name and values):
            raise ConfigError(f"--grid {assignment}: expected a name and values, as in j=1,2,4.")
        if name in axes or name == VARIANT:
            raise ConfigError(f"--grid {assignment}: the name '{name}' is taken.")
        axes[name] = [_as_typed(value.strip()) for value in values.removesuffix(",").split(",")]
    return axes


def _as_typed(text: str) -> Any:
    """A number only if that reaches the command in the same spelling, which 3.10 would not."""
    return guess(text) if as_text(guess(text)) == text != guess(text) else Quoted(text)
