"""The keys of a sweep that has a `command`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PlainValidator, model_validator

from scalesweep.config.fields import AnyCase, Keys, Text, Texts
from scalesweep.config.keys import SweepConfig
from scalesweep.core.placeholders import names_in
from scalesweep.core.values import Quoted, as_list
from scalesweep.targets.command.printed import Take


class ReadFrom(Keys):
    pattern: Text
    """A regular expression. Its first group, in the match that `take` chooses, is the value."""
    file: Text | None = None
    """A file that the run writes, or a glob. The default is the program's output."""
    take: Annotated[Take, AnyCase] | None = None
    """Which of several matches counts. The default is the last."""
    unit: Text = ""
    """Such as MB/s. A value that is printed with another unit is converted to it."""


def _pattern_alone(given: Any) -> Any:
    return {"pattern": given} if isinstance(given, str) else given


def _lines(given: Any) -> str | dict[str, str]:
    if isinstance(given, str | int | float):
        return str(given)
    if isinstance(given, Mapping) and given:
        lines = {str(name): str(line) for name, line in given.items()}
        if all(isinstance(line, str | int | float) for line in given.values()):
            return lines
    raise ValueError("expected a shell line, or several by name. Quote a line that starts with {")


def _by_own_names(given: Any) -> Any:
    return given if isinstance(given, Mapping) else {Path(str(f)).name: f for f in as_list(given)}


VARIANT = "variant"
LINE_KEYS = ("command", "before", "after", "setup", "cleanup")
Lines = Annotated[
    str | dict[str, str],
    PlainValidator(_lines, json_schema_input_type=str | dict[str, str]),
]
"""One line for all points, or one for each value of `variant`."""


class CommandKeys(Keys):
    command: Lines = ""
    """In place of a study: a shell line, in which {name} stands for a parameter. Several, by
    name, are ranked against each other as the values of `variant`."""
    build: Text = ""
    """A shell line that makes the command's program in the folder {out}."""
    before: Lines = ""
    """A shell line that is run before each run, and is not timed."""
    after: Lines = ""
    """The same, after each run and once its values are read."""
    setup: Lines = ""
    """A shell line that is run before each round. The points then take no turns."""
    cleanup: Lines = ""
    """The same, after each round."""
    warmup: Annotated[int, Field(ge=0)] = 0
    """Untimed runs with which a point's first round begins."""
    launcher: Text | None = None
    """What {launch} stands for, in place of mpiexec or srun."""
    templates: Annotated[dict[str, Text], BeforeValidator(_by_own_names)] = {}
    """Input files whose placeholders are filled, and which are put into {scratch}."""
    exit_codes: Annotated[
        list[Annotated[int, Field(ge=0, le=255)]], BeforeValidator(as_list), Field(min_length=1)
    ] = [0]
    """Those that count as success, for the command and for each stage of its pipes."""
    digest: bool = False
    """Of standard output, only the size and a digest are kept."""
    read: dict[str, Annotated[ReadFrom, BeforeValidator(_pattern_alone)]] = {}
    """Values to take from the command's output, by name."""
    time: Text | None = None
    """The one of those that is the program's own clock. The default is the wall clock."""
    time_unit: Annotated[Literal["s", "ms", "us", "µs", "ns", "min", "h"], AnyCase] = "s"
    require: Texts = []
    """Conditions on those values that a correct run meets."""
    agree: Texts = []
    """Those of them that must be within `tolerance` of the plain setting's."""

    @model_validator(mode="before")
    @classmethod
    def _names_are_variants(cls, given: Any) -> Any:
        if not (isinstance(given, Mapping) and isinstance(given.get("command"), Mapping)):
            return given
        sections = [given.get(key) or {} for key in ("grid", "zip", "fixed")]
        if any(not isinstance(each, Mapping) or VARIANT in each for each in sections):
            return given
        names = [Quoted(name) for name in given["command"]]
        return {**given, "grid": {VARIANT: names, **sections[0]}}

    @model_validator(mode="before")
    @classmethod
    def _a_setup_allows_no_turns(cls, given: Any) -> Any:
        """One point's may undo another's."""
        if not (isinstance(given, Mapping) and (given.get("setup") or given.get("cleanup"))):
            return given
        measure = given.get("measure") or {}
        return (
            {**given, "measure": {**measure, "paired": False}}
            if isinstance(measure, Mapping)
            else given
        )

    def lines_of(self, key: str) -> list[str]:
        given = getattr(self, key)
        return list(given.values()) if isinstance(given, dict) else [given]

    def line_for(self, key: str, variant: str) -> str:
        given: Lines = getattr(self, key)
        return given.get(variant, "") if isinstance(given, dict) else given

    def names_in(self, *keys: str) -> set[str]:
        return {name for key in keys for line in self.lines_of(key) for name in names_in(line)}


class CommandSweep(SweepConfig, CommandKeys):
    """For annotations: such a sweep has the keys of both."""
