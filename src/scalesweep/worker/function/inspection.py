"""The process that imports a study for planning, and checks a sweep's values against it."""

import dis
import functools
import inspect
import math
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from importlib.metadata import packages_distributions
from inspect import Parameter
from pathlib import Path
from types import ModuleType
from typing import Any

from scalesweep.core.allocation import Layout
from scalesweep.core.values import (
    as_json,
    as_list,
    as_written,
    coerce,
    device_counts,
    hint_for,
    untagged,
)
from scalesweep.core.wording import assignments, suggestion
from scalesweep.interface import Study
from scalesweep.worker.function.loading import BUILT_IN, declared_facts, import_study, signature
from scalesweep.worker.function.questions import Describe, Described, Refused, Resolve, Resolved
from scalesweep.worker.function.roles import USUAL_SETTINGS, choose_roles, with_common_parameters
from scalesweep.worker.protocol import Channel, Message
from scalesweep.worker.tracing.inside import Notes


class Mistake(Exception):
    """In a config or a study. The message is for the user."""


class SweepResolver:
    def __init__(self, module: ModuleType, asked: Describe) -> None:
        declared, self._asked = signature(module), asked
        for name in asked.in_env:
            declared.setdefault(name, Parameter(name, Parameter.KEYWORD_ONLY, annotation=Any))
        for name in declared.keys() & set(asked.reserved):
            raise Mistake(f"the parameter '{name}' has the name of a result column. Rename it.")
        typed: dict[str, Any] = {"fixed": {}, "grid": {}, "zip": {}, "exclude": []}
        self._typed = typed = typed | (untagged(asked.values) or {})
        given = {name: [value] for name, value in typed["fixed"].items()}
        self.roles = choose_roles(declared, given | typed["grid"] | typed["zip"])
        self.parameters = with_common_parameters(declared, self.roles)
        self.study: Study = declared_facts(module)
        self.module, self._given = module, [*typed["fixed"], *typed["zip"], *typed["grid"]]

    def value(self, name: str, given: Any, section: str) -> Any:
        if name not in self.parameters:
            raise Mistake(
                f"{section}: {name} = {given!r}: the study has no parameter '{name}'. "
                f"{suggestion(name, self.parameters)}"
            )
        try:
            if name == self.roles.layout:
                return str(Layout(device_counts(given)))
            value = coerce(given, self.parameters[name].annotation)
            as_json(value)
        except Exception as error:
            raise Mistake(f"{section}: {name} = {given!r}: {error}{hint_for(given)}") from None
        return self._asked.cores if (name, value) == ("threads", "all") else value

    def values(self, given: dict[str, Any], section: str) -> dict[str, Any]:
        return {name: self.value(name, value, section) for name, value in given.items()}

    def default(self, name: str) -> Any:
        default = self.parameters[name].default
        if default is Parameter.empty:
            raise Mistake(f"'{name}' has no default. Give it under 'fixed' or 'grid'.")
        if isinstance(default, float) and math.isnan(default):
            return math.nan
        return self.value(name, as_written(default), "the study's default")

    @functools.cached_property
    def fixed(self) -> dict[str, Any]:
        """With the defaults of all that the sweep leaves out."""
        fixed = self.values(self._typed["fixed"], "fixed")
        return fixed | {n: self.default(n) for n in self.parameters if n not in self._given}

    def checked(self) -> dict[str, Any]:
        typed = self._typed
        self.values(typed["fixed"], "fixed")
        axes = {
            section: {
                n: [self.value(n, v, section) for v in axis] for n, axis in typed[section].items()
            }
            for section in ("grid", "zip")
        }
        exclude = [self.values(rule, "exclude") for rule in typed["exclude"]]
        return dict(as_json({"fixed": self.fixed, **axes, "exclude": exclude}))

    def combinations(self, asked: Resolve) -> Iterator[dict[str, Any]]:
        """A point that the study does not take has the reason as its `refusal`."""

        def typed(name: str, row: int) -> Any:
            return untagged(asked.values[name][str(row)])

        value = functools.cache(lambda name, row: self.value(name, typed(name, row), "grid"))
        for rows in asked.rows:
            values = self.fixed | {name: typed(name, row) for name, row in rows.items()}
            try:
                values |= {name: value(name, row) for name, row in rows.items()}
                yield self.point(values)
            except Mistake as error:
                parameters = {name: as_json(values[name]) for name in self.parameters}
                yield {"parameters": parameters, "refusal": str(error)}

    def point(self, values: dict[str, Any]) -> dict[str, Any]:
        study = self.study
        try:
            resolved = values | study.resolve(dict(values)) if study.resolve else values
            if self.roles.layout:
                _check_processes(resolved)
        except ValueError as error:
            place = assignments({name: values[name] for name in self._given})
            raise Mistake(f"{error}" + (f" (at {place})" if place else "")) from None
        return {
            "parameters": {name: as_json(resolved[name]) for name in self.parameters},
            "files": {name: files for name, v in resolved.items() if (files := _files_in(v))},
            "memory_bytes": float(study.memory_bytes(resolved)) if study.memory_bytes else 0.0,
            "needs_opencl": bool(study.needs_opencl(resolved)) if study.needs_opencl else None,
        }

    def describe(self) -> dict[str, Any]:
        question, study = self._asked, self.study
        chosen = question.settings or []
        self._require_parameters("STUDY", [*study.settings, *study.approximations, study.size])
        self._require_parameters("'settings'", chosen)
        self._require_parameters("'size'", [question.size])
        named = dict.fromkeys([*USUAL_SETTINGS, *study.settings, *study.approximations, *chosen])
        settings = [name for name in named if name in self.parameters]
        if question.size in settings:
            raise Mistake(f"size = '{question.size}': a setting cannot also be the size.")
        is_declared = question.settings is not None or bool(study.settings)
        return {
            "name": question.study,
            "roles": vars(self.roles),
            "settings": settings,
            "undeclared": [] if is_declared else self._undeclared(settings),
            "plain": as_json(self.values(as_written(dict(study.plain)), "STUDY.plain")),
            "size": question.size or study.size,
            "approximations": list(study.approximations),
            "limits": {metric: float(bound) for metric, bound in study.limits.items()},
            "units": {column: str(unit) for column, unit in study.units.items()},
            "given": {name: self._default_or_none(name) for name in self._given},
        }

    def _default_or_none(self, name: str) -> Any:
        with suppress(Mistake, KeyError):
            return as_json(self.default(name))
        return None

    def _require_parameters(self, source: str, names: Sequence[str | None]) -> None:
        for name in filter(None, names):
            if name not in self.parameters:
                hint = suggestion(name, self.parameters)
                raise Mistake(f"{source} names '{name}', which is no parameter. {hint}")

    def _undeclared(self, settings: list[str]) -> list[str]:
        if self.module.__name__.startswith(BUILT_IN):
            return []
        known = [*settings, self.roles.number_type]
        swept = [name for name in [*self._typed["zip"], *self._typed["grid"]] if name not in known]
        in_env = self._asked.in_env
        return [name for name in swept if name in in_env or _reads(self.module.prepare, name)]


def _reads(function: Any, parameter: str) -> bool:
    """One that it never looks at only repeats the points, so its answers are bound to agree."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    if code is None or parameter in code.co_cellvars or {"locals", "vars"} & set(code.co_names):
        return True
    loads = (step.argval for step in dis.get_instructions(code) if "LOAD_FAST" in step.opname)
    return any(parameter in as_list(names) for names in loads)


def _files_in(value: Any) -> list[str]:
    if isinstance(value, dict):
        return _files_in(list(value.values()))
    if isinstance(value, list | tuple):
        return [file for item in value for file in _files_in(item)]
    return [str(value)] if isinstance(value, Path) else []


def _check_processes(values: dict[str, Any]) -> None:
    devices = Layout.parse(values["layout"]).devices
    if devices % values["processes"]:
        raise ValueError(
            f"processes = {values['processes']} cannot share the {devices} device(s) of "
            f"layout = {values['layout']} evenly."
        )


def load(study: str) -> ModuleType:
    try:
        module = import_study(study)
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if frame.name == "<module>" and frame.filename != __file__]
        place = f" ({own[0].filename}, line {own[0].lineno})" if own else ""
        raise Mistake(
            f"study '{study}' cannot be imported{place}: {type(error).__name__}: {error}"
        ) from None
    if not callable(getattr(module, "prepare", None)):
        raise Mistake(f"study '{study}' has no function 'prepare'.")
    return module


class Inspection:
    """A study is imported once for all the sweeps that it is asked about."""

    def __init__(self, load: Callable[[str], ModuleType] = load) -> None:
        self._load = functools.cache(load)
        self._resolver: SweepResolver | None = None

    def reply(self, asked: Message) -> Message:
        if isinstance(asked, Resolve) and self._resolver:
            return Resolved(list(self._resolver.combinations(asked)))
        assert isinstance(asked, Describe)
        try:
            self._resolver = SweepResolver(self._load(asked.study), asked)
            description, checked = self._resolver.describe(), self._resolver.checked()
        except Mistake as error:
            return Refused(str(error))
        installed = packages_distributions() if asked.libraries else {}
        names = sorted({name for top in asked.libraries for name in installed.get(top, ())})
        return Described(description=description, checked=checked, distributions=names)


def main() -> None:
    """The folder gets the trace of the files that the study uses."""
    channel, notes, inspection = Channel(), Notes(Path(sys.argv[1])), Inspection()
    notes.watch()
    while asked := channel.receive():
        reply = inspection.reply(asked)
        notes.note_packages()
        channel.send(reply)
