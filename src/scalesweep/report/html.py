"""The templates. Everything that goes into them is escaped."""

import base64
from typing import Any

import jinja2

from scalesweep import wording
from scalesweep.report.phrases.statement import named

_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.PackageLoader("scalesweep.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.filters |= {
    "assignments": wording.assignments,
    "byte_count": wording.byte_count,
    "counted": wording.counted,
    "duration": wording.duration,
    "factor": wording.factor,
    "listing": wording.listing,
    "named": named,
    "number": wording.number,
    "data_address": lambda svg: (
        "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
    ),
}


def render(template: str, **values: Any) -> str:
    return _ENVIRONMENT.get_template(template).render(**values)
