"""What a suite comes to as a whole. Its benchmarks are too unlike for one to stand for the rest."""

from collections import Counter
from collections.abc import Iterator

from scalesweep.findings.base import Analysis, Basis, Finding
from scalesweep.findings.phrases import named
from scalesweep.model.sweeps import BENCHMARK
from scalesweep.stats.quantities import in_words, is_a_quantity
from scalesweep.tables.results import PointResult
from scalesweep.tables.table import SweepTable, seconds
from scalesweep.wording import counted, duration, gist, listing
from scalesweep.worker.report import Status


def name_of(result: PointResult, table: SweepTable) -> str:
    """With whatever else tells it from the others."""
    axis = table.sweep.study.added[BENCHMARK]
    rest = named(result, table.others(axis))
    return f"{result[axis]}{rest and ' with '}{rest}"


class SuiteOverview(Finding, kind="suite", heading="The suite"):
    """Where nothing is ranked."""

    needs, is_an_answer = Basis.RANKING, True

    @classmethod
    def find(cls, analysis: Analysis) -> Iterator[Finding]:
        table = analysis.table
        timed = [result for result in table.ok if not is_a_quantity(result.rounds)]
        if not table.sweep.benchmarks or (table.setting_names and timed):
            return
        counts = Counter(result.status for result in table.results)
        statuses = listing((f"{count:,} {status}" for status, count in counts.most_common()), 8)
        texts = [f"{counted(table.sweep.benchmarks, 'benchmark')}: {statuses}."]
        if timed:
            slowest = max(timed, key=seconds)
            opening = "The longest," if timed[1:] else "The one that is timed,"
            texts.append(f"{opening} {name_of(slowest, table)}, takes {duration(slowest.seconds)}.")
        passing = (Status.OK, Status.SKIPPED, Status.PENDING)
        if failed := next(
            (result for result in table.results if result.status not in passing), None
        ):
            texts.append(f"The first to fail is {name_of(failed, table)}: {gist(failed.message)}")
        yield cls(" ".join(texts), dict(counts), weight=5)


class Quantities(Finding, kind="quantities", heading="Other quantities"):
    needs = Basis.RANKING

    @classmethod
    def find(cls, analysis: Analysis) -> Iterator[Finding]:
        table = analysis.table
        if results := [result for result in table.ok if is_a_quantity(result.rounds)]:
            values = (
                f"{name_of(result, table)} is {in_words(result.rounds)}" for result in results
            )
            text = f"{listing(values, 4, '; ')}. The column `value` has all that are no times."
            yield cls(text, {"ids": [result.id for result in results]}, weight=2)
