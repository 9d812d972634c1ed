"""A study in Python: a module with a `prepare`."""

import types
import typing
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Literal

from scalesweep.interface import Trial
from scalesweep.model.contests import Case
from scalesweep.worker.function.loading import import_study, signature


def load(case: Case, threads: int) -> Callable[[], Trial]:
    module = import_study("_calibration" if case.study == "calibration" else case.study)
    arguments = {}
    for name, parameter in signature(module).items():
        value = case.point.parameters[name]
        if name == case.roles.threads:
            value = threads
        elif name in case.identity.files and isinstance(value, str):
            value = Path(value)
        elif name != case.roles.layout and not _has_type(value, parameter.annotation):
            from pydantic import TypeAdapter  # Its import takes longer than many a whole round.

            value = TypeAdapter(parameter.annotation).validate_python(value)
        arguments[name] = value
    return partial(module.prepare, **arguments)


def _has_type(value: Any, annotation: Any) -> bool:
    """Whether a JSON value is already what `prepare` declares."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Literal:
        return any(type(choice) is type(value) and choice == value for choice in arguments)
    if origin in (typing.Union, types.UnionType):
        return any(_has_type(value, option) for option in arguments)
    return annotation is Any or annotation is type(value)
