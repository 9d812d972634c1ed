"""A race of shell lines."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scalesweep.config.errors import ConfigError
from scalesweep.config.keys import MOST_GIVEN_ROUNDS
from scalesweep.core.goals import ENOUGH_ROUNDS
from scalesweep.core.placeholders import as_text, names_in, split_where_unquoted
from scalesweep.core.values import Quoted, guess
from scalesweep.core.wording import counted
from scalesweep.racing.folder import checked_timeout
from scalesweep.racing.hyperfine import without_a_shell
from scalesweep.racing.names import told_apart
from scalesweep.targets.command.keys import VARIANT

SECONDS = 0.3
"""Of a round. It holds 15 runs of 20 ms, and further rounds tell more than further runs."""
_ALL_CODES = [code for code in range(256) if code not in (126, 127)]
"""With those two, bash says that it could not start a program at all."""


@dataclass(frozen=True, kw_only=True)
class CommandRace:
    """As the command line gives it."""

    commands: Sequence[str]
    names: Sequence[str] = ()
    values: Sequence[tuple[str, list[str]]] = ()
    """Of each placeholder, with its name."""
    before: Sequence[str] = ()
    setup: str = ""
    cleanup: str = ""
    input: Path | None = None
    runs: int | None = None
    warmup: int = 0
    timeout: float | None = None
    allow_warm: bool = False
    ignores_failure: bool = False
    has_a_shell: bool = True

    @property
    def shares_its_setup(self) -> bool:
        """If so, it is run once around the whole race, and the commands can take turns."""
        return names_in(f"{self.setup} {self.cleanup}").isdisjoint(dict(self.values))

    def sweep(self) -> dict[str, Any]:
        self._check()
        commands, names, before, axes = self.commands, self.names, self.before, _axes(self.values)
        variants = told_apart([*names, *commands[len(names) :]])
        lines = commands if self.has_a_shell else list(map(without_a_shell, commands))
        if self.input:
            lines = [f"exec <{_quoted(self.input)}; {line}" for line in lines]
        untimed = {"before": before if before[1:] else [*before] * len(commands)}
        if not self.shares_its_setup:
            untimed |= {"setup": [self.setup] * len(lines), "cleanup": [self.cleanup] * len(lines)}
        sweep: dict[str, Any] = {
            key: _from_here(variants, own, axes)
            for key, own in ({"command": lines} | untimed).items()
            if any(own)
        }
        optional = {
            "grid": axes,
            "warmup": self.warmup,
            "allow_warm": self.allow_warm,
            "exit_codes": _ALL_CODES * self.ignores_failure,
        }
        rounds: Mapping[str, Any] = (
            {"rounds": self.runs, "once": True}
            if self.runs
            else {"brief": True, "least_rounds": ENOUGH_ROUNDS, "seconds": SECONDS}
        )
        return (
            sweep
            | {key: value for key, value in optional.items() if value}
            | {
                "settings": [VARIANT, *([] if commands[1:] else axes)],
                "digest": True,
                "measure": {**rounds, "profile": False, "timeout": checked_timeout(self.timeout)},
            }
        )

    def _check(self) -> None:
        names, before, runs = len(self.names), len(self.before), self.runs
        if not all(line.strip() for line in self.commands):
            raise ConfigError("a command is empty.")
        given = counted(len(self.commands), "command")
        if names > len(self.commands):
            raise ConfigError(f"--name is given {names} times, for {given}.")
        if before not in (0, 1, len(self.commands)):
            raise ConfigError(f"--before is given {before} times, for {given}. Give one for all.")
        if runs is not None and not 1 <= runs <= MOST_GIVEN_ROUNDS:
            raise ConfigError(f"--runs {runs}: expected a number from 1 to {MOST_GIVEN_ROUNDS:,}.")
        if self.input and not self.input.is_file():
            raise ConfigError(f"--input {self.input}: expected a file, which each run reads anew.")


def _quoted(path: Path) -> str:
    """The empty quotes keep a brace in its name from starting a placeholder."""
    return shlex.quote(str(path)).replace("{", "{''")


def _from_here(
    variants: Sequence[str], lines: Sequence[str], axes: Mapping[str, list[Any]]
) -> dict[str, str]:
    """A value is split into words, as it would be if it were typed there."""
    here = _quoted(Path.cwd())
    texts = [name for name in axes if any(isinstance(value, str) for value in axes[name])]
    lines = [split_where_unquoted(line, texts) for line in lines]
    pairs = zip(variants, lines, strict=True)
    return {Quoted(name): f"cd {here} || exit; {line}" for name, line in pairs}


def grid_values(assignment: str) -> tuple[str, list[str]]:
    name, _, values = (part.strip() for part in assignment.partition("="))
    if not (name and values):
        raise ConfigError(f"--grid {assignment}: expected a name and values, as in j=1,2,4.")
    return name, [value.strip() for value in values.removesuffix(",").split(",")]


def _axes(given: Sequence[tuple[str, list[str]]]) -> dict[str, list[Any]]:
    axes: dict[str, list[Any]] = {}
    for name, values in given:
        if name in axes or name == VARIANT:
            raise ConfigError(f"{name}={','.join(values)}: the name '{name}' is taken.")
        axes[name] = list(map(_as_typed, values))
    return axes


def _as_typed(text: str) -> Any:
    """A number only if that reaches the command in the same spelling, which 3.10 would not."""
    return guess(text) if as_text(guess(text)) == text != guess(text) else Quoted(text)
