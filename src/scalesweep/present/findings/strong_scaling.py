"""How one problem's time falls with more cores."""

from collections.abc import Iterator

import numpy as np
from scipy.optimize import nnls

from scalesweep.analysis.hardware import resources
from scalesweep.analysis.scaling import ScalingSeries, strong_scaling, weak_scaling
from scalesweep.analysis.table import SweepTable, values_of
from scalesweep.core.rounds import BUSY
from scalesweep.core.wording import counted
from scalesweep.present.findings.base import Analysis, Finding
from scalesweep.present.words import percent, roughly, sentence, times, where_it_stays_efficient


class StrongScaling(Finding, kind="strong_scaling"):
    @classmethod
    def find(cls, analysis: Analysis) -> Iterator[Finding]:
        table, found = analysis.table.for_scaling, strong_scaling(analysis.table)
        yield from (_in_words(each, table) for each in found)
        # Other work takes more from a point on many cores than from one on few.
        if (busy := [result for result in table.ok if BUSY in result.flags]) and resources(table):
            text = (
                f"The machine was busy during {counted(len(busy), 'point')}, so nothing is claimed "
                "about their scaling. Measure them again when it is quiet, with "
                "`--config retry=true`."
            )
            yield cls(text, {"ids": [result.id for result in busy]}, weight=8, supported=False)
        elif not found and table.ok and not weak_scaling(table):
            name = table.roles.ranks or table.roles.threads
            text = (
                f"Scaling with cores is unknown: add `{name}: [1, 2, 4]`, "
                "up to your cores, to this sweep's grid."
            )
            yield cls(text, weight=0, supported=False)


def _percent(share: float) -> str:
    """On a thousand cores, a tenth of a percent is half of the time."""
    return f"{roughly(100 * share)}%"


def _serial_share(found: ScalingSeries) -> float | None:
    """Fits time = serial + parallel / count by relative least squares, to three or more."""
    if len(found.counts) < 3:
        return None
    design = np.stack([np.ones(len(found.counts)), 1 / np.array(found.counts)], axis=1)
    speedups = np.array([ratio.value for ratio in found.ratios])
    serial, parallel = nnls(design * speedups[:, None], np.ones(len(design)))[0]
    return float(serial / (serial + parallel))


def _in_words(found: ScalingSeries, table: SweepTable) -> Finding:
    counts, first, last = found.counts, found.results[0], found.results[-1]
    gains, loses = table.is_faster(last, first), table.is_faster(first, last)
    serial_share = _serial_share(found)
    efficiency = found.ratios[-1].times(counts[0] / counts[-1])
    gain = f"run at {times(found.ratios[-1])} the speed"
    if table.objective.is_maximized:
        gain = f"give {times(found.ratios[-1])} the {table.objective.name}"
    elif not table.objective.is_time:
        gain = f"run at {times(found.ratios[-1])} the speed, by {table.objective.name},"
    text = (
        f"{counted(counts[-1], found.noun)} {gain} of "
        f"{counts[0]}, an efficiency of {percent(efficiency)}"
    )
    if loses:
        text += ". That is a loss."
    elif not gains:
        text += ". These rounds cannot tell that from no gain."
    elif efficiency.low > 1:
        text += ". More than 100% comes from added cache, which Amdahl's law does not cover."
    elif serial_share is not None and efficiency.high < 1:
        text += f". Amdahl's law puts the serial share at {_percent(serial_share)}."
    else:
        text += "."
    text += where_it_stays_efficient(found)
    data = {
        "largest_efficient": found.largest_efficient,
        "held": values_of(first, found.held),
        "of": found.noun,
        "counts": counts,
        "speedups": [ratio.value for ratio in found.ratios],
        "speedups_low": [ratio.low for ratio in found.ratios],
        "speedups_high": [ratio.high for ratio in found.ratios],
        "efficiencies": found.efficiencies,
        "serial_share": serial_share,
    }
    weight = 6 if len(counts) > 2 else 2 if gains or loses else 0.5
    return StrongScaling(sentence(first, found.held, text), data, weight=weight)
