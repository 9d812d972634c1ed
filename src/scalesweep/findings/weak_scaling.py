"""How the time holds up as the problem grows with the cores."""

from collections.abc import Iterator
from dataclasses import dataclass

from scalesweep.findings.base import Analysis, Finding
from scalesweep.findings.phrases import percent, sentence, where_it_stays_efficient
from scalesweep.tables.scaling import ScalingSeries, weak_scaling
from scalesweep.tables.sizes import size_name
from scalesweep.tables.table import SweepTable, values_of
from scalesweep.wording import counted


@dataclass(frozen=True, eq=False, kw_only=True)
class WeakScaling(Finding, kind="weak_scaling", heading="Weak scaling"):
    series: ScalingSeries

    @classmethod
    def find(cls, analysis: Analysis) -> Iterator[Finding]:
        return (_in_words(each, analysis.table) for each in weak_scaling(analysis.table))


def _in_words(found: ScalingSeries, table: SweepTable) -> Finding:
    first = found.results[0]
    work = "size" if found.power == 1 else f"{size_name(table)}{'²³'[found.power - 2]}"
    text = (
        f"at equal {work} per {found.noun}, the efficiency is {percent(found.ratios[-1])} on "
        f"{counted(found.counts[-1], found.noun)}, against {found.counts[0]}."
    )
    text += where_it_stays_efficient(found)
    if not all(result.is_checked for result in found.results):
        text += " The answers are unchecked."
    data = {
        "held": values_of(first, found.held),
        "counts": found.counts,
        "efficiencies": found.efficiencies,
        "largest_efficient": found.largest_efficient,
    }
    return WeakScaling(sentence(first, found.held, text), data, weight=6, series=found)
