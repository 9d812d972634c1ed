"""What all keys are made of: values and ranges as people type them, and mappings without typos."""

import math
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from scalesweep.core.spaces import Range
from scalesweep.core.values import HOW_TO_WRITE, as_list, guess, to_integer
from scalesweep.core.wording import suggestion

AnyCase = BeforeValidator(lambda value: "none" if value is None else str(value).strip().lower())
Whole = Annotated[int, Field(ge=1), BeforeValidator(to_integer)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Text = Annotated[str, BeforeValidator(lambda v: str(v) if isinstance(v, int | float) else v)]
Texts = Annotated[list[Text], BeforeValidator(as_list)]


def texts_among(value: object) -> Iterator[str]:
    """The texts in a value, however deep. A range holds none, and is not gone through."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from texts_among(item)


class Keys(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            raise ValueError(f"expected keys such as {', '.join(list(cls.model_fields)[:3])}")
        for key, value in given.items():
            if key not in cls.model_fields:
                shown = "" if isinstance(value, Mapping) else f" (value {value!r})"
                raise ValueError(f"unknown key '{key}'{shown}. {cls._hint_at(key)}")
        return {key: value for key, value in given.items() if value is not None}

    @classmethod
    def _hint_at(cls, key: Any) -> str:
        for name, field in cls.model_fields.items():
            if isinstance(field.default, Keys) and key in type(field.default).model_fields:
                return f"It belongs under `{name}`."
        return suggestion(key, cls.model_fields)


LONGEST = 10**15
_ROUNDING = Decimal("1e-9")
"""Of a step, so that a step of 0.3333333333333333 still reaches 1 and gets no further."""


def to_axis(given: Any) -> Sequence[Any]:
    """Any other mapping is one value, for a parameter that takes a mapping."""
    if not isinstance(given, Mapping):
        return as_list(given)
    keys = {str(key).strip().lower(): value for key, value in given.items()}
    if not ({"from", "to"} <= keys.keys() and keys.keys() & {"step", "times"}):
        return [given]
    if len(keys) > 3:
        raise ValueError(f"it has too many keys. {HOW_TO_WRITE}")
    numbers = {key: _number(key, value) for key, value in keys.items()}
    start, stop = (Decimal(str(numbers[key])) for key in ("from", "to"))
    starts_whole = isinstance(numbers["from"], int)
    if "step" in numbers:
        return _arithmetic(start, stop, Decimal(str(numbers["step"])), starts_whole)
    return _geometric(start, stop, Decimal(str(numbers["times"])), starts_whole)


def _number(key: str, given: Any) -> int | float:
    value = guess(str(given))
    if isinstance(value, bool) or not isinstance(value, int | float) or abs(value) == math.inf:
        raise ValueError(f"{key} = {given!r}: expected a finite number")
    return value


def _arithmetic(start: Decimal, stop: Decimal, step: Decimal, starts_whole: bool) -> Range:
    if not step or (step < 0 and start < stop):
        raise ValueError(f"a step of {step} never leads from {start} to {stop}")
    step = abs(step) if start <= stop else -abs(step)
    is_whole = starts_whole and step == int(step)
    length = _length((stop - start) / step, exact=is_whole)
    return Range(start, stop, step, is_geometric=False, is_whole=is_whole, length=length)


def _geometric(start: Decimal, stop: Decimal, times: Decimal, starts_whole: bool) -> Range:
    if start * stop <= 0 or times <= 0 or times == 1 or (times < 1 and abs(start) < abs(stop)):
        raise ValueError(f"multiplying by {times} never leads from {start} to {stop}")
    factor = max(times, 1 / times)
    length = _length(abs((stop / start).ln()) / factor.ln(), exact=False)
    found = Range(start, stop, factor, is_geometric=True, is_whole=False, length=length)
    is_whole = starts_whole and all(found[at].is_integer() for at in (min(1, length - 1), -1))
    return Range(start, stop, factor, is_geometric=True, is_whole=is_whole, length=length)


def _length(steps: Decimal, exact: bool) -> int:
    if steps >= LONGEST:
        raise ValueError(f"it has more than {LONGEST:,} values, the limit")
    return int(steps if exact else steps + _ROUNDING) + 1
