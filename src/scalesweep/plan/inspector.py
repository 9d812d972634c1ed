"""The subprocess that imports a study and turns a sweep into checked parameter sets."""

import functools
import sys
import traceback
from importlib.metadata import packages_distributions
from inspect import Parameter
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any, Literal

from annotated_types import Ge
from pydantic_core import to_jsonable_python

from scalesweep.interface import Study
from scalesweep.loading import declared_facts, import_study, signature
from scalesweep.model.points import Layout
from scalesweep.model.sweeps import Description
from scalesweep.plan.errors import ConfigError
from scalesweep.plan.expansion import combinations
from scalesweep.plan.questions import Answer, Combination, Question, Shape
from scalesweep.plan.roles import USUAL_SETTINGS, roles_among
from scalesweep.plan.values import coerce, to_layout
from scalesweep.sources import content_digest
from scalesweep.store.codec import from_json, to_json
from scalesweep.store.columns import RESERVED_COLUMNS
from scalesweep.wording import assignments, suggestion

_Count = Annotated[int, Ge(1)]


def all_parameters(module: ModuleType) -> dict[str, Parameter]:
    """The signature's parameters, and those that every study or every sharded study takes."""
    parameters = signature(module)
    common: dict[str, tuple[Any, Any]] = {"threads": (_Count | Literal["all"], "all")}
    if "layout" in parameters:
        common |= {"platform": (Literal["cpu", "gpu"], "cpu"), "processes": (_Count, 1)}
    for name, (annotation, default) in common.items():
        declared = parameters[name].default if name in parameters else None
        parameters[name] = Parameter(
            name,
            Parameter.KEYWORD_ONLY,
            annotation=annotation,
            default=default if declared in (None, Parameter.empty) else declared,
        )
    for name in parameters.keys() & set(RESERVED_COLUMNS):
        raise ConfigError(f"the parameter '{name}' has the name of a result column. Rename it.")
    return parameters


class SweepResolver:
    def __init__(self, module: ModuleType, cores: int) -> None:
        self.parameters = all_parameters(module)
        self.study: Study = declared_facts(module)
        self.cores = cores

    def value(self, name: str, given: Any, section: str) -> Any:
        if name not in self.parameters:
            raise ConfigError(
                f"{section}: {name} = {given!r}: the study has no parameter '{name}'. "
                f"{suggestion(name, self.parameters)}"
            )
        try:
            if name == "layout":
                return to_layout(given)
            value = coerce(given, self.parameters[name].annotation)
            to_jsonable_python(value)
        except Exception as error:
            raise ConfigError(f"{section}: {name} = {given!r}: {error}") from None
        return self.cores if (name, value) == ("threads", "all") else value

    def values(self, given: dict[str, Any], section: str) -> dict[str, Any]:
        return {name: self.value(name, value, section) for name, value in given.items()}

    def axes(self, given: dict[str, list[Any]], section: str) -> dict[str, list[Any]]:
        return {
            name: [self.value(name, value, section) for value in axis]
            for name, axis in given.items()
        }

    def points(self, shape: Shape) -> list[Combination]:
        fixed = self.values(shape.fixed, "fixed")
        grid, zipped = self.axes(shape.grid, "grid"), self.axes(shape.zip, "zip")
        exclude = [self.values(rule, "exclude") for rule in shape.exclude]
        given = [*fixed, *zipped, *grid]
        for name, parameter in self.parameters.items():
            if name not in given:
                if parameter.default is Parameter.empty:
                    raise ConfigError(f"'{name}' has no default. Give it under 'fixed' or 'grid'.")
                fixed[name] = self.value(name, parameter.default, "the study's default")
        points = [
            self.point(values, given) for values in combinations(fixed, grid, zipped, exclude)
        ]
        if not points:
            raise ConfigError("'exclude' removes every point, so the sweep is empty.")
        return points

    def point(self, values: dict[str, Any], given: list[str]) -> Combination:
        study = self.study
        try:
            resolved = study.resolve(dict(values)) if study.resolve else values
            _check_processes(resolved)
        except ValueError as error:
            place = assignments({name: values[name] for name in given})
            raise ConfigError(f"{error}" + (f" (at {place})" if place else "")) from None
        return Combination(
            parameters={name: to_jsonable_python(resolved[name]) for name in self.parameters},
            files={name: files for name, v in resolved.items() if (files := _files_in(v))},
            memory_bytes=float(study.memory_bytes(resolved)) if study.memory_bytes else 0.0,
            needs_opencl=bool(study.needs_opencl(resolved)) if study.needs_opencl else None,
        )

    def describe(self, name: str) -> Description:
        study = self.study
        settings = dict.fromkeys([*USUAL_SETTINGS, *study.settings, *study.approximations])
        for declared in [*study.settings, *study.approximations, *filter(None, [study.size])]:
            if declared not in self.parameters:
                hint = suggestion(declared, self.parameters)
                raise ConfigError(f"STUDY names '{declared}', which is no parameter. {hint}")
        return Description(
            name=name,
            roles=roles_among(self.parameters),
            settings=[setting for setting in settings if setting in self.parameters],
            plain=to_jsonable_python(self.values(dict(study.plain), "STUDY.plain")),
            size=study.size,
            approximations=list(study.approximations),
            limits={metric: float(bound) for metric, bound in study.limits.items()},
            units={column: str(unit) for column, unit in study.units.items()},
        )


def _files_in(value: Any) -> list[str]:
    if isinstance(value, list | tuple):
        return [file for item in value for file in _files_in(item)]
    return [str(value)] if isinstance(value, Path) else []


def _check_processes(values: dict[str, Any]) -> None:
    if "layout" not in values:
        return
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
    resolver = SweepResolver(module, question.cores)
    description, found = resolver.describe(question.study), resolver.points(question.shape)
    installed = packages_distributions() if question.libraries else {}
    files = {file for point in found for files in point.files.values() for file in files}
    return Answer(
        description=description,
        combinations=found,
        distributions=sorted({d for top in question.libraries for d in installed.get(top, ())}),
        inputs={file: content_digest(Path(file)) for file in sorted(files)},
    )


def main() -> None:
    """Questions come on standard input. Answers go to a file, because a study may print."""
    answers: list[Answer | str] = []
    load_once = functools.cache(load)
    for question in from_json(list[Question], sys.stdin.read()):
        try:
            answers.append(answer(load_once(question.study), question))
        except ConfigError as error:
            answers.append(str(error))
    Path(sys.argv[1]).write_text(to_json(answers))


if __name__ == "__main__":
    main()
