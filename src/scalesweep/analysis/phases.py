"""The parts of a point's time, from its metrics or its printed values."""

import math
from collections.abc import Sequence

from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable
from scalesweep.core.points import is_number
from scalesweep.core.wording import SECONDS_IN


def phases_of(result: PointResult, names: Sequence[str], table: SweepTable) -> dict[str, float]:
    """In seconds. One with no unit of its own has that of a command's clock, or else seconds."""
    found, reading = {}, table.sweep.study.reading
    for name in (name for name in names if name in result.metrics):
        value, unit = result.metrics[name], table.sweep.study.units.get(name, "")
        if reading and not (unit and is_number(value)):
            found[name] = reading.as_seconds(value)
        elif is_number(value):
            found[name] = float(str(value)) * SECONDS_IN.get(unit, 1.0)
    return {name: seconds for name, seconds in found.items() if 0 <= seconds < math.inf}
