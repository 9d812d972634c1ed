"""For each count of cores that was split into ranks and threads in several ways: the best."""

from collections.abc import Iterator

from scalesweep.analysis.hardware import calm_groups, cores, fastest_by_count
from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable, values_of
from scalesweep.present.findings.base import Analysis, Finding
from scalesweep.present.findings.limits import unmet_limit
from scalesweep.present.words import compared, named, sentence


class BestSplit(Finding, kind="best_split"):
    @classmethod
    def find(cls, analysis: Analysis) -> Iterator[Finding]:
        table, resource = analysis.table.for_scaling, cores(analysis.table)
        if resource is None or len(resource.parameters) < 2:
            return
        for group in calm_groups(table, *resource.parameters):
            results = [result for result in group if not result.misses] or group
            for best in reversed(fastest_by_count(table, results, resource)):
                if others := [r for r in results if r.cores == best.cores and r is not best]:
                    yield _in_words(best, min(others, key=table.cost), resource.parameters, table)


def _in_words(
    best: PointResult, second: PointResult, names: list[str], table: SweepTable
) -> Finding:
    ratio, held = table.ratio(second, best), table.others(*names)
    one, other = named(best, names), named(second, names)
    outcome, behind = ratio.outcome(table.sweep.precision), compared(ratio, table.objective)
    if outcome == "slower":
        text = f"the best split is {one}. The next, {other}, {behind}."
    elif outcome == "same":
        text = f"the best split is {one}, tied with {other}."
    else:
        text = f"the best split so far is {one}. {other} is undecided, and {behind}."
    text = " ".join([text, *unmet_limit(best, table)])
    data = {
        "held": values_of(best, held),
        "cores": best.cores,
        "id": best.id,
        "split": values_of(best, names),
        "clear": outcome == "slower",
    }
    return BestSplit(sentence(best, held, f"on {best.cores} cores, {text}"), data, weight=4)
