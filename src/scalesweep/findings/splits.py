"""For each count of cores that was split into ranks and threads in several ways: the best."""

from collections.abc import Iterator

from scalesweep.findings.base import Analysis, Finding
from scalesweep.findings.phrases import named, sentence, times
from scalesweep.tables.hardware import calm_groups, cores, fastest_by_count
from scalesweep.tables.results import PointResult
from scalesweep.tables.table import SweepTable, seconds, values_of


class BestSplit(Finding, kind="best_split", heading="Ranks and threads"):
    @classmethod
    def find(cls, analysis: Analysis) -> Iterator[Finding]:
        table, resource = analysis.table, cores(analysis.table)
        if resource is None or len(resource.parameters) < 2:
            return
        for results in calm_groups(table, *resource.parameters):
            for best in reversed(fastest_by_count(results, resource)):
                if others := [r for r in results if r.cores == best.cores and r is not best]:
                    yield _in_words(best, min(others, key=seconds), resource.parameters, table)


def _in_words(
    best: PointResult, second: PointResult, names: list[str], table: SweepTable
) -> Finding:
    ratio, held = table.ratio(second, best), table.others(*names)
    one, other = named(best, names), named(second, names)
    outcome = ratio.outcome(table.sweep.precision)
    if outcome == "slower":
        text = f"the best split is {one}. The next, {other}, takes {times(ratio)} as long."
    elif outcome == "same":
        text = f"the best split is {one}, tied with {other}."
    else:
        text = f"the best split so far is {one}. {other} is undecided, at {times(ratio)} its time."
    data = {
        "held": values_of(best, held),
        "cores": best.cores,
        "id": best.id,
        "split": values_of(best, names),
        "clear": outcome == "slower",
    }
    return BestSplit(sentence(best, held, f"on {best.cores} cores, {text}"), data, weight=4)
