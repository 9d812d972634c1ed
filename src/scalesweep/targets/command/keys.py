"""The keys of a sweep that has a `command`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from scalesweep.config.fields import AnyCase, Keys, Text, Texts
from scalesweep.config.keys import SweepConfig
from scalesweep.targets.command.printed import Take
from scalesweep.worker.function.values import as_list


class ReadFrom(Keys):
    pattern: Text
    """A regular expression. Its first group, in the match that `take` chooses, is the value."""
    file: Text | None = None
    """A file that the run writes. The default is the program's output."""
    take: Annotated[Take, AnyCase] | None = None
    """Which of several matches counts. The default is the last."""


def _pattern_alone(given: Any) -> Any:
    return {"pattern": given} if isinstance(given, str) else given


def _by_own_names(given: Any) -> Any:
    return given if isinstance(given, Mapping) else {Path(str(f)).name: f for f in as_list(given)}


class CommandKeys(Keys):
    command: Text = ""
    """In place of a study: a shell line, in which {name} stands for a parameter."""
    build: Text = ""
    """A shell line that makes the command's program in the folder {out}."""
    before: Text = ""
    """A shell line that is run before each run, and is not timed."""
    after: Text = ""
    """The same, after each run and once its values are read."""
    launcher: Text | None = None
    """What {launch} stands for, in place of mpiexec or srun."""
    templates: Annotated[dict[str, Text], BeforeValidator(_by_own_names)] = {}
    """Input files whose placeholders are filled, and which are put into {scratch}."""
    read: dict[str, Annotated[ReadFrom, BeforeValidator(_pattern_alone)]] = {}
    """Values to take from the command's output, by name."""
    time: Text | None = None
    """The one of those that is the program's own clock. The default is the wall clock."""
    time_unit: Annotated[Literal["s", "ms", "us", "µs", "ns", "min", "h"], AnyCase] = "s"
    require: Texts = []
    """Conditions on those values that a correct run meets."""
    agree: Texts = []
    """Those of them that must be within `tolerance` of the plain setting's."""


class CommandSweep(SweepConfig, CommandKeys):
    """For annotations: such a sweep has the keys of both."""
