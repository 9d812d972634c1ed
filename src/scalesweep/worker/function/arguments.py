"""From a point's JSON values to the arguments that `prepare` declares."""

import types
import typing
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

from scalesweep.worker.function.loading import signature
from scalesweep.worker.protocol import Order


def arguments_for(module: ModuleType, order: Order, threads: int) -> dict[str, Any]:
    arguments = {}
    for name, parameter in signature(module).items():
        value = order.parameters[name]
        if name == order.roles.threads:
            value = threads
        elif name in order.task["files"] and isinstance(value, str):
            value = Path(value)
        elif name != order.roles.layout and not _has_type(value, parameter.annotation):
            from scalesweep.core.values import revived  # Most studies do without it.

            value = revived(value, parameter.annotation)
        arguments[name] = value
    return arguments


def _has_type(value: Any, annotation: Any) -> bool:
    """Whether a JSON value is already what `prepare` declares."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Annotated:  # Planning has held it to mere bounds, which change no value.
        are_bounds = all(type(each).__module__ == "annotated_types" for each in arguments[1:])
        return are_bounds and _has_type(value, arguments[0])
    if origin is Literal:
        return any(type(choice) is type(value) and choice == value for choice in arguments)
    if origin in (typing.Union, types.UnionType):
        return any(_has_type(value, option) for option in arguments)
    if origin is list and type(value) is list:
        return all(_has_type(item, (*arguments, Any)[0]) for item in value)
    return annotation is Any or annotation is type(value)
