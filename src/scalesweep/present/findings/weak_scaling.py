"""How the time holds up as the problem grows with the cores."""

from collections.abc import Iterator
from dataclasses import dataclass

from scalesweep.analysis.scaling import ScalingSeries, weak_scaling
from scalesweep.analysis.table import SweepTable, values_of
from scalesweep.core.wording import counted
from scalesweep.present.answers import Answer, Line, Words, sureness
from scalesweep.present.findings.base import Analysis, Finding
from scalesweep.present.words import percent, sentence, where_it_stays_efficient
from scalesweep.stats.ratios import GOOD_EFFICIENCY


@dataclass(frozen=True, eq=False, kw_only=True)
class WeakScaling(Finding, kind="weak_scaling"):
    series: ScalingSeries

    @classmethod
    def find(cls, analysis: Analysis) -> Iterator[Finding]:
        return (_in_words(each, analysis.table) for each in weak_scaling(analysis.table))

    @classmethod
    def answer(cls, analysis: Analysis, words: Words) -> Answer:
        found = analysis.of(cls)[0].series
        last, most = found.ratios[-1], counted(found.counts[-1], found.noun)
        gain = f"{last.value:.0%} efficiency on {most}"
        text = f"weak scaling keeps {gain}, against {found.counts[0]:,} ({sureness(last)})."
        steps = zip(found.results, found.counts, found.ratios, strict=True)
        is_open = last.has_interval and last.low < GOOD_EFFICIENCY <= last.high
        return Answer(
            sentence=words.about(found.results[0], found.held, text),
            use=f"up to {counted(found.largest_efficient, found.noun)}",
            gain=gain,
            sureness=sureness(last),
            warnings=[f"{GOOD_EFFICIENCY:.0%} is within the interval"] * is_open,
            lines=[
                Line(name=counted(n, found.noun), value=words.value(r), ratio=each.value, result=r)
                for r, n, each in steps
            ],
            ratios_are="efficiency",
        )


def _in_words(found: ScalingSeries, table: SweepTable) -> Finding:
    first = found.results[0]
    work = "size" if found.power == 1 else f"{table.sweep.size}{'²³'[found.power - 2]}"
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
