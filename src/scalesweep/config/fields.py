"""What all keys are made of: values as people type them, and a mapping that refuses a typo."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from scalesweep.core.values import as_list, to_integer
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
                raise ValueError(f"unknown key '{key}'{shown}. {suggestion(key, cls.model_fields)}")
        return {key: value for key, value in given.items() if value is not None}
