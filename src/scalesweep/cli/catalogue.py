"""What `scalesweep studies` prints."""

import inspect
import types
import typing
from enum import Enum
from pathlib import Path
from typing import Annotated, Any, Literal

from scalesweep.config.errors import ConfigError
from scalesweep.engine.planning.answers import Shape
from scalesweep.targets.function.planning import Inspector, built_in_studies
from scalesweep.wording import aligned, label
from scalesweep.worker.function.inspection import SweepResolver, load

_WORDS = {
    int: "integer",
    float: "number",
    str: "text",
    bool: "true, false",
    Path: "file",
    Any: "any",
}


def describe_studies(names: list[str] | None) -> str:
    return "\n\n".join(_describe(name) for name in names or built_in_studies())


def _describe(name: str) -> str:
    Inspector().source(name)  # Names the nearest study if there is no such one.
    module = load(name)
    resolver = SweepResolver(module, cores=1, shape=Shape())
    try:
        defaults = resolver.points()[0].parameters
        defaults["threads"] = resolver.parameters["threads"].default
    except ConfigError:  # Some parameter has no default.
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
