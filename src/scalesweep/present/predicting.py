"""`scalesweep.predict`: a forecast from any frame of measurements."""

from dataclasses import dataclass, field
from typing import Any

from scalesweep.analysis.frames import experiment
from scalesweep.present.findings.forecasts import (
    as_data,
    in_words,
    outgrowth,
    place_in_words,
    refusal,
)
from scalesweep.stats.forecasts.forecaster import TooFewPoints
from scalesweep.stats.forecasts.outlook import Outlook


@dataclass(frozen=True, kw_only=True)
class Guess:
    """Each value has a 90% interval. It prints as the report would say it."""

    seconds: float
    low: float
    high: float
    core_hours: float | None
    core_hours_low: float | None
    core_hours_high: float | None
    peak_memory_mb: float | None
    peak_memory_mb_low: float | None
    peak_memory_mb_high: float | None
    law: str
    text: str = field(repr=False)

    def __str__(self) -> str:
        return self.text


def predict(table: Any, **target: Any) -> Guess:
    """The `seconds` of a run that was not measured, from a frame with the columns that are named.

    A number is a size or a count of cores. Any other value chooses rows. Raises ValueError if the
    rows are too few, and names the cheapest ones that would do.
    """
    measured, opening = experiment(table, target), f"With {place_in_words(target)}:"
    try:
        outlook = Outlook(
            measured.observed, measured.target, measured.hardware, measured.node_cores
        )
    except TooFewPoints as lack:
        raise ValueError(f"{opening} {refusal(lack)}") from None
    data = as_data(outlook, measured.cores)
    return Guess(
        **{name: value for name, value in data.items() if name in Guess.__dataclass_fields__},
        text=" ".join([opening, *in_words(outlook, measured.cores), *outgrowth(outlook)]),
    )
