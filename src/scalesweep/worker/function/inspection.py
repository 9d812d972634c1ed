"""The subprocess that imports a study and turns a sweep into checked parameter sets."""

import dis
import functools
import inspect
import math
import pickle
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import packages_distributions
from inspect import Parameter
from pathlib import Path
from types import ModuleType
from typing import Any

from pydantic_core import to_jsonable_python

from scalesweep.config.errors import ConfigError
from scalesweep.config.ranges import hint_for
from scalesweep.engine.planning.answers import Answer, Combination, Question, Shape
from scalesweep.engine.planning.expansion import Axes, all_allowed, check_where, ends_of_ranges
from scalesweep.interface import Study
from scalesweep.model.spaces import Rows
from scalesweep.model.sweeps import Description
from scalesweep.store.codec import to_json
from scalesweep.store.columns import RESERVED_COLUMNS
from scalesweep.store.digests import content_digest
from scalesweep.worker.allocation import Layout
from scalesweep.worker.function.loading import BUILT_IN, declared_facts, import_study, signature
from scalesweep.worker.function.roles import USUAL_SETTINGS, choose_roles, with_common_parameters
from scalesweep.worker.function.values import as_list, as_written, coerce, to_layout
from scalesweep.worker.tracing import FileWatcher
from scalesweep.worker.wording import assignments, suggestion


class SweepResolver:
    def __init__(
        self, module: ModuleType, cores: int, shape: Shape, in_env: Sequence[str] = ()
    ) -> None:
        declared, self._in_env = signature(module), in_env
        for name in in_env:
            declared.setdefault(name, Parameter(name, Parameter.KEYWORD_ONLY, annotation=Any))
        for name in declared.keys() & set(RESERVED_COLUMNS):
            raise ConfigError(f"the parameter '{name}' has the name of a result column. Rename it.")
        given = {name: [value] for name, value in shape.fixed.items()} | shape.grid | shape.zip
        self.roles = choose_roles(declared, given)
        self.parameters = with_common_parameters(declared, self.roles)
        self.study: Study = declared_facts(module)
        self.module, self.cores, self.shape = module, cores, shape

    def value(self, name: str, given: Any, section: str) -> Any:
        if name not in self.parameters:
            raise ConfigError(
                f"{section}: {name} = {given!r}: the study has no parameter '{name}'. "
                f"{suggestion(name, self.parameters)}"
            )
        try:
            if name == self.roles.layout:
                return to_layout(given)
            value = coerce(given, self.parameters[name].annotation)
            to_jsonable_python(value)
        except Exception as error:
            raise ConfigError(f"{section}: {name} = {given!r}: {error}{hint_for(given)}") from None
        return self.cores if (name, value) == ("threads", "all") else value

    def values(self, given: dict[str, Any], section: str) -> dict[str, Any]:
        return {name: self.value(name, value, section) for name, value in given.items()}

    def axes(self, given: Axes, section: str) -> dict[str, Sequence[Any]]:
        return {
            name: [self.value(name, value, section) for value in axis]
            for name, axis in given.items()
        }

    def default(self, name: str) -> Any:
        default = self.parameters[name].default
        if default is Parameter.empty:
            raise ConfigError(f"'{name}' has no default. Give it under 'fixed' or 'grid'.")
        if isinstance(default, float) and math.isnan(default):
            return math.nan
        return self.value(name, as_written(default), "the study's default")

    def _checked(self, grid: Axes, zipped: Axes) -> Shape:
        shape, fixed = self.shape, self.values(self.shape.fixed, "fixed")
        grid, zipped = self.axes(grid, "grid"), self.axes(zipped, "zip")
        exclude = [self.values(rule, "exclude") for rule in shape.exclude]
        fixed |= {name: self.default(name) for name in self.parameters if name not in self._given}
        checked = replace(shape, fixed=fixed, grid=grid, zip=zipped, exclude=exclude)
        check_where(checked)
        return checked

    @functools.cached_property
    def _given(self) -> list[str]:
        return [*self.shape.fixed, *self.shape.zip, *self.shape.grid]

    @functools.cached_property
    def _outline(self) -> Shape:
        return self._checked(ends_of_ranges(self.shape.grid), ends_of_ranges(self.shape.zip))

    def outline(self) -> Shape:
        return Shape(**_as_json(vars(self._outline)))

    def points(self) -> list[Combination]:
        checked = self._checked(self.shape.grid, self.shape.zip)
        return [self.point(values) for values in all_allowed(checked, _as_json)]

    def chosen(self, all_rows: list[Rows]) -> list[Combination]:
        axes, found = self.shape.grid | self.shape.zip, []
        value = functools.cache(lambda name, row: self.value(name, axes[name][row], "grid"))
        for rows in all_rows:
            values = self._outline.fixed | {name: axes[name][row] for name, row in rows.items()}
            try:
                values |= {name: value(name, row) for name, row in rows.items()}
                found.append(self.point(values))
            except ConfigError as error:
                parameters = {name: _as_json(values[name]) for name in self.parameters}
                found.append(Combination(parameters=parameters, refusal=str(error)))
        return found

    def point(self, values: dict[str, Any]) -> Combination:
        study = self.study
        try:
            resolved = values | study.resolve(dict(values)) if study.resolve else values
            if self.roles.layout:
                _check_processes(resolved)
        except ValueError as error:
            place = assignments({name: values[name] for name in self._given})
            raise ConfigError(f"{error}" + (f" (at {place})" if place else "")) from None
        return Combination(
            parameters={name: _as_json(resolved[name]) for name in self.parameters},
            files={name: files for name, v in resolved.items() if (files := _files_in(v))},
            memory_bytes=float(study.memory_bytes(resolved)) if study.memory_bytes else 0.0,
            needs_opencl=bool(study.needs_opencl(resolved)) if study.needs_opencl else None,
        )

    def describe(self, question: Question) -> Description:
        study, chosen = self.study, question.settings or []
        self._require_parameters("STUDY", [*study.settings, *study.approximations, study.size])
        self._require_parameters("'settings'", chosen)
        self._require_parameters("'size'", [question.size])
        named = dict.fromkeys([*USUAL_SETTINGS, *study.settings, *study.approximations, *chosen])
        settings = [name for name in named if name in self.parameters]
        if question.size in settings:
            raise ConfigError(f"size = '{question.size}': a setting cannot also be the size.")
        is_declared = question.settings is not None or bool(study.settings)
        return Description(
            name=question.study,
            roles=self.roles,
            settings=settings,
            undeclared=[] if is_declared else self._undeclared(settings),
            plain=_as_json(self.values(as_written(dict(study.plain)), "STUDY.plain")),
            size=question.size or study.size,
            approximations=list(study.approximations),
            limits={metric: float(bound) for metric, bound in study.limits.items()},
            units={column: str(unit) for column, unit in study.units.items()},
            given={name: self._default_or_none(name) for name in self._given},
        )

    def _default_or_none(self, name: str) -> Any:
        with suppress(ConfigError, KeyError):
            return _as_json(self.default(name))
        return None

    def _require_parameters(self, source: str, names: Sequence[str | None]) -> None:
        for name in filter(None, names):
            if name not in self.parameters:
                hint = suggestion(name, self.parameters)
                raise ConfigError(f"{source} names '{name}', which is no parameter. {hint}")

    def _undeclared(self, settings: list[str]) -> list[str]:
        if self.module.__name__.startswith(BUILT_IN):
            return []
        known = [*settings, self.roles.number_type]
        swept = [name for name in [*self.shape.zip, *self.shape.grid] if name not in known]
        return [name for name in swept if name in self._in_env or _reads(self.module.prepare, name)]


def _reads(function: Any, parameter: str) -> bool:
    """One that it never looks at only repeats the points, so its answers are bound to agree."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    if code is None or parameter in code.co_cellvars or {"locals", "vars"} & set(code.co_names):
        return True
    loads = (step.argval for step in dis.get_instructions(code) if "LOAD_FAST" in step.opname)
    return any(parameter in as_list(names) for names in loads)


def _as_json(value: Any) -> Any:
    return to_jsonable_python(value, fallback=lambda of_numpy: of_numpy.tolist())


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
        raise ConfigError(
            f"study '{study}' cannot be imported{place}: {type(error).__name__}: {error}"
        ) from None
    if not callable(getattr(module, "prepare", None)):
        raise ConfigError(f"study '{study}' has no function 'prepare'.")
    return module


def answer(module: ModuleType, question: Question) -> Answer:
    resolver = SweepResolver(module, question.cores, question.shape, question.in_env)
    description, checked = resolver.describe(question), Shape()
    if question.chosen is None:
        found = resolver.points()
    else:
        found, checked = resolver.chosen(question.chosen), resolver.outline()
    installed = packages_distributions() if question.libraries else {}
    files = {file for point in found for files in point.files.values() for file in files}
    return Answer(
        description=description,
        combinations=found,
        checked=checked,
        distributions=sorted({d for top in question.libraries for d in installed.get(top, ())}),
        inputs={file: content_digest(Path(file)) for file in sorted(files)},
    )


def main() -> None:
    """Questions and answers go through files, because a study may read and print."""
    asked, reply = map(Path, sys.argv[1:])
    questions, files = pickle.loads(asked.read_bytes()), FileWatcher(asked.parent)
    files.watch()
    answers: list[Answer | str] = []
    load_once = functools.cache(load)
    for question in questions:
        try:
            answers.append(answer(load_once(question.study), question))
        except ConfigError as error:
            answers.append(str(error))
    files.note_mapped_files()
    files.pause()
    reply.write_text(to_json(answers))


if __name__ == "__main__":
    main()
