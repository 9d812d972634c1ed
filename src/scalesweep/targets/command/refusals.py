"""What is refused in a command sweep before anything runs."""

import difflib
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from scalesweep.config.errors import ConfigError
from scalesweep.core import conditions
from scalesweep.core.placeholders import fill_pattern, names_in
from scalesweep.core.wording import SECONDS_IN, suggestion
from scalesweep.store.digests import digest
from scalesweep.targets.command.keys import LINE_KEYS, VARIANT, CommandSweep, ReadFrom
from scalesweep.targets.command.printed import Pattern
from scalesweep.targets.command.readings import OutputReading
from scalesweep.worker.command.digests import SUMMARY_PATTERNS
from scalesweep.worker.command.program import LAUNCH, OUT, SCRATCH

_BRACED = re.compile(r"(?<!\$)\{([A-Za-z_][\w-]*)(:\w[\w.]*)?\}")
_AWK = ("print", "next", "exit", "getline")


def reading_of(sweep: CommandSweep, parameters: Collection[str]) -> OutputReading:
    if sweep.digest:
        ours = {name: ReadFrom(pattern=pattern) for name, pattern in SUMMARY_PATTERNS.items()}
        sweep = sweep.model_copy(update={"read": ours | sweep.read})
    for name, source in sweep.read.items():
        if not name.isidentifier() or name in parameters:
            raise ConfigError(f"read: '{name}' must be one word that is no parameter's name.")
        try:
            re.compile(fill_pattern(source.pattern, dict.fromkeys(parameters, 1)))
        except re.error as error:
            raise ConfigError(
                f"read: {name} = '{source.pattern}': not a pattern: {error}."
            ) from None
    for key, names in (("time", filter(None, [sweep.time])), ("agree", sweep.agree)):
        for name in names:
            if name not in sweep.read:
                hint = suggestion(name, sweep.read) if sweep.read else "Add a pattern for it."
                raise ConfigError(f"{key}: '{name}' is not among the values of 'read'. {hint}")
    if sweep.time and sweep.read[sweep.time].take == "all":
        raise ConfigError(f"time: '{sweep.time}' must be one number. Use `take: sum`, or another.")
    if "time_unit" in sweep.model_fields_set and not sweep.time:
        raise ConfigError("'time_unit' needs 'time', the value of 'read' that it is the unit of.")
    for condition in sweep.require:
        _check_condition(condition, [*sweep.read, *parameters])
    patterns = {
        name: Pattern(regex=s.pattern, file=s.file, take=s.take, unit=s.unit)
        for name, s in sweep.read.items()
    }
    unitless = {name: replace(pattern, unit="") for name, pattern in patterns.items()}
    return OutputReading(
        patterns=patterns,
        time=sweep.time,
        seconds_per_unit=SECONDS_IN[sweep.time_unit],
        require=sweep.require,
        agree=sweep.agree,
        digest=digest([unitless, sweep.time, sweep.require, sweep.agree])[:12],
    )


def check_variants(sweep: CommandSweep) -> None:
    known = list(sweep.command) if isinstance(sweep.command, dict) else []
    for key in LINE_KEYS:
        lines = getattr(sweep, key)
        for name, line in lines.items() if isinstance(lines, dict) else ():
            if name not in known:
                hint = suggestion(name, known) if known else "Give 'command' its lines by name."
                raise ConfigError(f"{key}: no command is called '{name}'. {hint}")
            if key == "command" and not line.strip():
                raise ConfigError(f"command: the line of '{name}' is empty.")


def _check_condition(condition: str, known: list[str]) -> None:
    try:
        unknown = conditions.names_used(condition) - set(known)
    except ValueError as error:
        raise ConfigError(f"require: '{condition[:200]}': {error}") from None
    for name in sorted(unknown):
        raise ConfigError(
            f"require: '{condition}': '{name}' is no value of 'read' and no parameter. "
            + suggestion(name, known)
        )


def check_placeholders(
    sweep: CommandSweep,
    templates: Mapping[str, str],
    parameters: Collection[str],
    ours: Iterable[str],
) -> None:
    at_a_run = {key: "\n".join(sweep.lines_of(key)) for key in LINE_KEYS}
    at_a_run |= {f"env: {name}": text for name, text in sweep.env.items()}
    at_a_run |= {f"templates: {name}": text for name, text in templates.items()}
    at_a_run |= {
        f"read: {name}": f"{source.file} {source.pattern}" for name, source in sweep.read.items()
    }
    texts = at_a_run | {"build": sweep.build, "launcher": sweep.launcher or ""}
    for key, text in texts.items():
        own = ["nodes", "ranks_per_node"] if key == "launcher" else [OUT, SCRATCH, LAUNCH]
        _refuse_near_misses(key, text, [*parameters, *own])
    used = set(ours).union(*map(names_in, texts.values()))
    used |= {name for condition in sweep.require for name in conditions.names_used(condition)}
    if isinstance(sweep.command, dict):
        used.add(VARIANT)
    if LAUNCH in sweep.names_in("command"):
        used.add("ranks")
    elif sweep.launcher is not None:
        raise ConfigError("'launcher' says what {launch} stands for, but the command has none.")
    for name in sorted(set(parameters) - used - {"threads"}):
        remedy = "{launch} before the program" if name == "ranks" else f"{{{name}}} in the command"
        raise ConfigError(f"the parameter '{name}' is used nowhere. Put {remedy}, or drop it.")
    _check_folders(sweep, used, templates, parameters)


def _refuse_near_misses(key: str, text: str, known: list[str]) -> None:
    by_lower_case = {name.lower(): name for name in known}
    for match in _BRACED.finditer(text):
        name, form = match[1], match[2]
        if name in known and form not in (None, ":words"):
            raise ConfigError(f"{key}: {match[0]}: write {{{name}}} or {{{name}:words}}.")
        near = difflib.get_close_matches(name.lower(), by_lower_case, 1, cutoff=0.75)
        if near and name not in known and name not in _AWK:
            meant = by_lower_case[near[0]]
            raise ConfigError(f"{key}: {match[0]} is no parameter. Did you mean {{{meant}}}?")


def _check_folders(
    sweep: CommandSweep, used: set[str], templates: Mapping[str, str], parameters: Collection[str]
) -> None:
    for name in sorted({OUT, SCRATCH, LAUNCH} & set(parameters)):
        raise ConfigError(f"{{{name}}} has a meaning of its own. Rename the parameter '{name}'.")
    if OUT in used and not sweep.build:
        raise ConfigError("{out} is the build's folder, but there is no 'build'. Use {scratch}.")
    for name in sorted({SCRATCH, LAUNCH} & names_in(sweep.build)):
        raise ConfigError(f"build: {{{name}}} belongs to a run. A build writes to {{out}}.")
    if LAUNCH in sweep.names_in(*LINE_KEYS[1:]):
        raise ConfigError("{launch} belongs in the command, and not in an untimed line.")
    if templates and SCRATCH not in used:
        example = f"{{scratch}}/{next(iter(templates))}"
        raise ConfigError(
            f"'templates' are filled into {{scratch}}. Let the command read {example}."
        )
