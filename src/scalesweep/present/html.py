"""The templates. Everything that goes into them is escaped."""

import re
from typing import Any

import jinja2
from markupsafe import Markup, escape

from scalesweep.core import wording


def _with_code(text: str) -> Markup:
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.PackageLoader("scalesweep.present"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "default": str}
_ENVIRONMENT.filters |= {
    "assignments": wording.assignments,
    "byte_count": wording.byte_count,
    "counted": wording.counted,
    "duration": wording.duration,
    "factor": wording.factor,
    "listing": wording.listing,
    "number": wording.number,
    "with_code": _with_code,
}


def render(template: str, **values: Any) -> str:
    return _ENVIRONMENT.get_template(template).render(**values)
