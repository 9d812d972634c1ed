"""A sweep that has a `command`. Unlike a study, it has nothing to import."""

import re
import shlex
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any, cast

from scalesweep.analysis.columns import RESULT_COLUMNS
from scalesweep.config.errors import ConfigError
from scalesweep.config.keys import SweepConfig
from scalesweep.core.allocation import Roles
from scalesweep.core.placeholders import (
    PLACEHOLDER,
    as_text,
    names_in,
    paths_in,
    words_of,
)
from scalesweep.core.points import Parameters
from scalesweep.core.spaces import Rows
from scalesweep.core.sweeps import Description
from scalesweep.core.values import guess, hint_for, spelled_number, to_integer
from scalesweep.core.wording import assignments, suggestion
from scalesweep.engine.planning.answers import Combination, Resolution, Shape
from scalesweep.engine.planning.expansion import rows_wanted
from scalesweep.engine.planning.sweeps import Needs, SweepPlanner, Target
from scalesweep.identity.depends import sources_among
from scalesweep.identity.libraries import releases_in
from scalesweep.identity.snapshot import Snapshot
from scalesweep.identity.sources import is_recipe
from scalesweep.identity.variables import COMPILERS, steers
from scalesweep.store.digests import digest
from scalesweep.store.names import stored_as
from scalesweep.targets.command.builds import Build
from scalesweep.targets.command.keys import LINE_KEYS, VARIANT, CommandKeys, CommandSweep
from scalesweep.targets.command.readings import OutputReading
from scalesweep.targets.command.refusals import check_placeholders, check_variants, reading_of
from scalesweep.targets.command.task import CommandTask
from scalesweep.worker.command.program import LAUNCH, OUT, SCRATCH, Program

_SETTINGS = ("threads", "ranks", "variant")
_WIDE_PLACEHOLDER = re.compile(rb"\{\0+\w\0+(?:[ -|]\0+){0,60}\}")
LARGEST_TEMPLATE = 10_000_000


stored_as(
    Program,
    "command launcher env templates files patterns",
    added="before after digest exit_codes setup cleanup warmup",
)


class Command(Target):
    key, keys, reading = "command", CommandKeys, OutputReading

    def __init__(self, planner: SweepPlanner, snapshot: Snapshot) -> None:
        super().__init__(planner, snapshot)
        sweep = self._sweep = cast(CommandSweep, planner.given)
        self._cores = planner.cores
        given = [*sweep.fixed, *sweep.zip, *sweep.grid]
        has_ranks = "ranks" in given or LAUNCH in sweep.names_in("command")
        self._names = list(dict.fromkeys([*given, *(["ranks"] if has_ranks else []), "threads"]))
        for name in self._names:
            if name in RESULT_COLUMNS or not re.fullmatch(r"\w+", name):
                raise ConfigError(
                    f"the parameter '{name}' must be one word that is no result column's name."
                )
        self._reading = reading_of(sweep, self._names)
        check_variants(sweep)
        self._shared = Program(
            command="",
            digest=sweep.digest,
            warmup=sweep.warmup,
            exit_codes=tuple(sorted(set(sweep.exit_codes))),
            launcher=sweep.launcher,
            env=sweep.env,
            templates={name: _template(name, file) for name, file in sweep.templates.items()},
            files=sorted({source.file for source in sweep.read.values() if source.file}),
            patterns=[source.pattern for source in sweep.read.values()],
        )
        self._program = cache(self._program_of)
        check_placeholders(sweep, self._shared.templates, self._names, planner.added.values())
        self._named = cache(sources_among)
        self._builds: dict[str, Build] = {}
        self._environment = snapshot.workspace.environment
        self._variables = self._environment.variables(self._environment.shell()) | sweep.env
        for name in sorted(self._environment.variables({}).keys() & sweep.env.keys()):
            raise ConfigError(f"env: {name} would replace that of the environment. Leave it out.")
        self._versions = {} if self._environment.is_ours else releases_in(self._environment)
        self._mentions = cache(_mentioned_names)

    @classmethod
    def paths(cls, sweep: SweepConfig, moved: Callable[[str], str]) -> dict[str, Any]:
        templates = sweep.own(CommandKeys).templates
        return {"templates": {name: moved(file) for name, file in templates.items()}}

    @classmethod
    def lines(cls, sweep: SweepConfig) -> list[str]:
        keys = sweep.own(CommandKeys)
        return [keys.build, *(line for key in LINE_KEYS for line in keys.lines_of(key) if line)]

    @property
    def code(self) -> str:
        return self._code(self._program(""))

    def _code(self, program: Program) -> str:
        return digest([self._sweep.build, replace(program, patterns=[])])

    def _program_of(self, variant: str) -> Program:
        lines: dict[str, Any] = {key: self._sweep.line_for(key, variant) for key in LINE_KEYS}
        return replace(self._shared, **lines)

    def libraries(self, answer: Resolution) -> dict[str, str]:
        """Nobody sees which of an environment's packages it uses, so all count."""
        environment = self._environment
        return {} if environment.is_ours else {"python": environment.version} | self._versions

    def answer(self, chosen: list[Rows] | None) -> Resolution:
        shape = self.planner.shape
        checked, axes = self._checked(shape.written_out(chosen is not None)), shape.grid | shape.zip
        wanted = rows_wanted(checked, chosen)
        first, *points = (
            self._point(checked.fixed | {n: self._value(n, axes[n][rows[n]]) for n in axes})
            for rows in [wanted[0] if chosen is None else dict.fromkeys(axes, 0), *wanted]
        )
        return Resolution(
            description=self._describe(first.parameters), combinations=points, checked=checked
        )

    def needs(self, found: Combination, answer: Resolution, depends: dict[str, str]) -> Needs:
        has_its_own_line = isinstance(self._sweep.command, dict)
        program = self._program(found.parameters[VARIANT] if has_its_own_line else "")
        return Needs(
            task=CommandTask(program, self._build(found.parameters, depends)),
            code=self._code(program) if has_its_own_line else "",
        )

    def _checked(self, shape: Shape) -> Shape:
        grid, zipped = shape.grid, shape.zip
        usual = {"ranks": 1, "threads": 1} if "ranks" in self._names else {"threads": "all"}
        fixed = {name: value for name, value in usual.items() if name not in {*grid, *zipped}}
        return replace(
            shape,
            fixed=self._values(fixed | shape.fixed),
            grid={name: [self._value(name, v) for v in axis] for name, axis in grid.items()},
            zip={name: [self._value(name, v) for v in axis] for name, axis in zipped.items()},
            exclude=[self._values(rule) for rule in shape.exclude],
        )

    def _values(self, given: Parameters) -> Parameters:
        return {name: self._value(name, value) for name, value in given.items()}

    def _value(self, name: str, given: Any) -> Any:
        self._require_parameter("exclude", name)
        try:
            if name == "threads" and str(given).lower() == "all":
                return "all" if "ranks" in self._names else self._cores
            if name in ("threads", "ranks"):
                return _count(given)
            if isinstance(given, dict):
                raise ValueError("expected one value or a list")
            if name == VARIANT and isinstance(lines := self._sweep.command, dict):
                if str(given) not in lines:
                    raise ValueError(f"no such command. {suggestion(given, lines).rstrip('.')}")
                return str(given)
            if self._is_split(name):
                shlex.split(as_text(given))
            return _as_spelled(given)
        except ValueError as error:
            raise ConfigError(f"{name} = {given!r}: {error}{hint_for(given)}.") from None

    def _is_split(self, name: str) -> bool:
        lines = "\n".join([*self.lines(self._sweep), self._sweep.launcher or ""])
        return (name, ":words") in PLACEHOLDER.findall(lines)

    def _point(self, values: Parameters) -> Combination:
        if values["threads"] == "all":
            values["threads"] = max(1, self._cores // values["ranks"])
        parameters = {name: values[name] for name in self._names}
        return Combination(parameters=parameters)

    def _describe(self, first: Parameters) -> Description:
        sweep = self._sweep
        for name in sweep.settings or []:
            self._require_parameter("settings", name)
        settings = [n for n in self._names if n in _SETTINGS or n in (sweep.settings or [])]
        if sweep.size is not None:
            self._require_parameter("size", sweep.size)
        if sweep.size in settings:
            raise ConfigError(f"size = '{sweep.size}': a setting cannot also be the size.")
        swept = [name for name in [*sweep.zip, *sweep.grid] if name not in settings]
        return Description(
            name=self.key,
            roles=Roles(
                threads="threads",
                ranks="ranks" if "ranks" in self._names else None,
                variant="variant" if "variant" in self._names else None,
            ),
            settings=settings,
            undeclared=swept if sweep.settings is None else [],
            plain={name: first[name] for name in settings},
            size=sweep.size,
            approximations=[],
            limits={},
            units={name: source.unit for name, source in sweep.read.items() if source.unit}
            | ({sweep.time: sweep.time_unit} if sweep.time else {}),
            given=dict.fromkeys([*sweep.fixed, *sweep.zip, *sweep.grid]),
            reading=self._reading,
        )

    def _require_parameter(self, key: str, name: str) -> None:
        if name not in self._names:
            hint = suggestion(name, self._names)
            raise ConfigError(f"'{key}' names '{name}', which is no parameter. {hint}")

    def _build(self, values: Parameters, depends: dict[str, str]) -> Build | None:
        if not (line := self._sweep.build):
            return None
        in_the_line = {name: values[name] for name in values if name in names_in(line)}
        sources = self._sources(line, in_the_line)
        env = self._build_env((*depends, *sources))
        names = names_in(line).union(*map(names_in, env.values()))
        used = {name: value for name, value in values.items() if name in names}
        if (known := self._builds.get(repr(used))) is None:
            if OUT not in names and set(used) - set(self._sweep.fixed):
                raise ConfigError(
                    f"build: it uses {', '.join(used)} but not {{out}}, so its programs would "
                    "overwrite each other. Let it write to {out}."
                )
            revision = self.snapshot.workspace.revision
            where: list[object] = [self.planner.machine, self.planner.nodes, revision]
            if not self._environment.is_ours:
                where += [self._environment.python, self._versions]
            key = digest([line, used, env, depends, *where])
            build = Build(key=key, line=line, env=env, setting=assignments(used))
            known = self._builds[repr(used)] = build
        return known

    def _sources(self, line: str, values: Parameters) -> list[str]:
        paths = paths_in(line, values, self._variables)
        return self._named(tuple(words_of(line, values)), tuple(paths))

    def _build_env(self, files: tuple[str, ...]) -> dict[str, str]:
        """A swept variable that only a run reads, such as OMP_PROC_BIND, must cause no build."""
        mentioned = self._mentions(self._sweep.build, files)
        return {
            name: text
            for name, text in self._sweep.env.items()
            if SCRATCH not in names_in(text)
            and (
                names_in(text).isdisjoint(self._names)
                or name in mentioned
                or name == "PATH"
                or steers(name, [COMPILERS])
            )
        }


def _as_spelled(given: Any) -> Any:
    """3.10 and 010 stay text, since a program may tell them from 3.1 and 10. 1e6 is a number."""
    if isinstance(given, list | tuple):
        return list(map(_as_spelled, given))
    value = guess(given)
    is_respelled = spelled_number(given) is not given and as_text(value) != given
    is_only_small = isinstance(value, float) and f"{Decimal(str(value)):f}" == str(given)
    return str(given) if is_respelled and not is_only_small else value


def _count(given: Any) -> int:
    if (count := to_integer(given)) < 1:
        raise ValueError("expected a whole number from 1")
    return count


def _template(name: str, file: str) -> str:
    if Path(name).is_absolute() or ".." in Path(name).parts:
        raise ConfigError(f"templates: '{name}' must be a name inside {{scratch}}.")
    if not Path(file).is_file():
        raise ConfigError(f"templates: '{file}': no such file (paths start from {Path.cwd()}).")
    if Path(file).stat().st_size > LARGEST_TEMPLATE:
        raise ConfigError(f"templates: '{file}' is larger than 10 MB, the limit.")
    content = Path(file).read_bytes()
    if _WIDE_PLACEHOLDER.search(content):
        raise ConfigError(f"templates: '{file}' is saved as UTF-16 or UTF-32. Save it as UTF-8.")
    return content.decode(errors="surrogateescape")


def _mentioned_names(line: str, files: tuple[str, ...]) -> set[str]:
    """The variables of the line, and every word of a Makefile or script behind it."""
    recipes = [Path(file).read_text(errors="replace") for file in files if is_recipe(file)]
    return {*re.findall(r"\$[({]?(\w+)", line), *re.findall(r"\w+", "\n".join(recipes))}
