"""What `scalesweep studies` prints."""

import inspect
import types
import typing
from enum import Enum
from pathlib import Path
from typing import Annotated, Any, Literal

from scalesweep.analysis.columns import RESULT_COLUMNS
from scalesweep.config.errors import ConfigError
from scalesweep.core.values import Count
from scalesweep.core.wording import aligned, label
from scalesweep.identity.sources import built_in_studies, source_digest
from scalesweep.identity.studies import source_of
from scalesweep.worker.function.inspection import Mistake, SweepResolver, load
from scalesweep.worker.function.questions import Describe

_WORDS = {
    int: "integer",
    Count: "integer",
    float: "number",
    str: "text",
    bool: "true, false",
    Path: "file",
    Any: "any",
}


def describe_studies(names: list[str] | None) -> str:
    return "\n\n".join(_describe(name) for name in names or built_in_studies())


def _describe(name: str) -> str:
    source_of(name, source_digest)  # Names the nearest study if there is no such one.
    try:
        module = load(name)
        resolver = SweepResolver(module, Describe(study=name, reserved=list(RESULT_COLUMNS)))
    except Mistake as error:
        raise ConfigError(str(error)) from None
    try:
        defaults = resolver.point(resolver.fixed)["parameters"]
        defaults["threads"] = resolver.parameters["threads"].default
    except Mistake:  # Some parameter has no default.
        defaults = {key: parameter.default for key, parameter in resolver.parameters.items()}
    rows = [["parameter", "default", "unit", "takes"]]
    for key, parameter in resolver.parameters.items():
        default = (
            "(required)"
            if defaults[key] is parameter.empty
            else "none"
            if defaults[key] is None
            else label(defaults[key])
        )
        is_layout = key == resolver.roles.layout
        takes = "device counts, such as 2x4" if is_layout else _takes(parameter.annotation)
        rows.append([key, str(default), resolver.study.units.get(key, ""), takes])
    summary = (inspect.getdoc(module) or "").partition("\n")[0]
    return f"{name}: {summary}\n{aligned(rows, '  ')}"


def _takes(annotation: Any) -> str:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Annotated:
        return _takes(arguments[0])
    if origin in (typing.Union, types.UnionType):
        return ", ".join(_takes(option) for option in arguments if option is not type(None))
    if origin is Literal:
        return ", ".join(map(str, arguments))
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        return ", ".join(str(member.value) for member in annotation)
    if origin in (tuple, list):
        return f"list of {_takes(arguments[0])}s"
    return _WORDS.get(annotation) or getattr(annotation, "__name__", str(annotation))
