"""The coordinates that the built-in studies store with their outputs."""

from typing import Any

from scalesweep import Output


def coordinate(
    dim: str, values: Any, units: str = "", *, summary: bool = True
) -> dict[str, Output]:
    return {dim: Output(values, [dim], units=units, summary=summary, coordinate=True)}


COMPONENT = coordinate("component", ["x", "y", "z"])
