"""The parameter names that mean something to the engine. All other code asks for a role."""

import typing
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from enum import Enum
from inspect import Parameter
from typing import Any, Literal

from scalesweep.core.allocation import Roles
from scalesweep.core.values import Count, device_counts

USUAL_SETTINGS = ("threads", "layout", "variant", "platform", "processes")
_TYPES_AND_DEFAULTS: dict[str, tuple[Any, Any]] = {
    "threads": (Count | Literal["all"], "all"),
    "platform": (Literal["cpu", "gpu"], "cpu"),
    "processes": (Count, 1),
}


def roles_among(names: Collection[str]) -> Roles:
    def present(name: str) -> str | None:
        return name if name in names else None

    return Roles(
        threads="threads",
        layout=present("layout"),
        platform=present("platform"),
        processes=present("processes"),
        number_type=present("dtype"),
        variant=present("variant"),
    )


def choose_roles(declared: Mapping[str, Parameter], given: Mapping[str, Sequence[Any]]) -> Roles:
    """A name is the engine's only where it has the documented kind of value."""
    names = set(declared) - {"layout", "platform", "processes"}
    if "layout" in declared and _is_of_devices(declared["layout"], given.get("layout", ())):
        names |= {"layout", "platform", "processes"}
    if "platform" in declared:
        values = _declared_values(declared["platform"])
        if "layout" not in names or not values:  # Otherwise a third value is a typing error.
            values += given.get("platform", ())
        is_usual = all(str(value).lower() in ("cpu", "gpu") for value in values)
        names = names | {"platform"} if is_usual else names - {"platform"}
    return roles_among(names)


def with_common_parameters(declared: Mapping[str, Parameter], roles: Roles) -> dict[str, Parameter]:
    """Adds those that every study, or every sharded study, takes."""
    parameters = dict(declared)
    for name in filter(None, [roles.threads, roles.platform, roles.processes]):
        annotation, default = _TYPES_AND_DEFAULTS[name]
        if name in declared and declared[name].default not in (None, Parameter.empty):
            default = declared[name].default
        parameters[name] = Parameter(
            name, Parameter.KEYWORD_ONLY, annotation=annotation, default=default
        )
    return parameters


def _declared_values(parameter: Parameter) -> list[Any]:
    """Its choices, or else its default."""
    kind = parameter.annotation
    if typing.get_origin(kind) is Literal:
        return list(typing.get_args(kind))
    if isinstance(kind, type) and issubclass(kind, Enum):
        return list(kind)
    return [] if parameter.default in (None, Parameter.empty) else [parameter.default]


def _is_of_devices(layout: Parameter, given: Sequence[Any]) -> bool:
    if layout.annotation is int:
        return False
    if declared := _declared_values(layout):
        return all(not isinstance(value, int | Enum) and _axes(value) for value in declared)
    if layout.default is None and all(value is None for value in given):
        return False
    return all(map(_axes, given)) or any(_axes(value) > 1 for value in given)


def _axes(value: Any) -> int:
    """Zero for what is no layout of devices."""
    with suppress(ValueError):
        return len(device_counts(value))
    return 0
