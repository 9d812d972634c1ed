"""What a suite comes to as a whole. Its benchmarks are too unlike for one to stand for the rest."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from scalesweep.analysis.results import NO_FAULT, PointResult
from scalesweep.analysis.table import SweepTable, seconds
from scalesweep.core.report import Status
from scalesweep.core.sweeps import BENCHMARK
from scalesweep.core.wording import counted, duration, gist, listing
from scalesweep.present.answers import Answer, Line, Words, bar_of, of_several, sureness
from scalesweep.present.findings.base import Analysis, Basis, Finding
from scalesweep.present.findings.fastest import plain_result
from scalesweep.present.findings.limits import why_not_ranked
from scalesweep.present.findings.verdict import MOST_LINES, fault_of
from scalesweep.present.words import compared, named, outcome_shown, tally
from scalesweep.stats.quantities import in_words, is_a_quantity, is_left_unranked
from scalesweep.stats.ratios import Outcome, Ratio

FAILING = "failing on a side"
_TALLIED = (FAILING, "slower", "faster", "same", "inconclusive")


def name_of(result: PointResult, table: SweepTable) -> str:
    """With whatever else tells it from the others."""
    axis = table.sweep.study.added[BENCHMARK]
    rest = named(result, table.others(axis))
    return f"{result[axis]}{rest and ' with '}{rest}"


class SuiteOverview(Finding, kind="suite"):
    """Where nothing is ranked."""

    needs, is_an_answer = Basis.RANKING, True

    @classmethod
    def find(cls, analysis: Analysis) -> Iterator[Finding]:
        table = analysis.table
        timed = [result for result in table.ok if not is_a_quantity(result.rounds)]
        rivals = [r for r in table.ok if not is_left_unranked(r.rounds, table.sweep.goal)]
        if not table.sweep.benchmarks or (table.setting_names and rivals):
            return
        counts = Counter(result.status for result in table.results)
        statuses = listing((f"{count:,} {status}" for status, count in counts.most_common()), 8)
        texts = [f"{counted(table.sweep.benchmarks, 'benchmark')}: {statuses}."]
        if timed:
            slowest = max(timed, key=seconds)
            opening = "The longest," if timed[1:] else "The one that is timed,"
            texts.append(f"{opening} {name_of(slowest, table)}, takes {duration(slowest.seconds)}.")
        if beyond := [result for result in table.ok if result.misses]:
            reason = why_not_ranked(beyond[0], table)
            texts[0] = f"{texts[0][:-1]}, {len(beyond):,} of them beyond a limit."
            texts.append(f"In {name_of(beyond[0], table)}, {reason}.")
        if failed := next(
            (result for result in table.results if result.status not in NO_FAULT), None
        ):
            texts.append(f"The first to fail is {name_of(failed, table)}: {gist(failed.message)}")
        yield cls(" ".join(texts), dict(counts), weight=5)


@dataclass(frozen=True, kw_only=True)
class BenchmarkChange:
    """One benchmark under one setting, beside the same under the plain setting."""

    result: PointResult
    ratio: Ratio
    outcome: Outcome

    @property
    def size(self) -> float:
        return abs(math.log(self.ratio.value))


@dataclass(frozen=True, eq=False, kw_only=True)
class SuiteChanges(Finding, kind="suite"):
    """One for each setting but the plain one. A count of winners would take ties for wins."""

    is_an_answer = True

    setting: str
    plain: str
    changes: list[BenchmarkChange]

    @classmethod
    def find(cls, analysis: Analysis) -> Iterator[Finding]:
        table, pairs = analysis.table, defaultdict(list)
        if table.sweep.benchmarks < 2:
            return
        for problem in table.problems:
            if not any(is_left_unranked(result.rounds, table.sweep.goal) for result in problem):
                plain = plain_result(table, problem)
                for result in (result for result in problem if result is not plain):
                    names = tuple(named(each, table.setting_names) for each in (result, plain))
                    pairs[names].append((result, plain))
        for (setting, base), sides in pairs.items():
            changes = [
                _change(*pair, table)
                for pair in sides
                if all(r.status == Status.OK and r.has_a_cost for r in pair)
            ]
            counts = Counter[str](change.outcome for change in changes)
            counts[FAILING] = sum(not _statuses(pair) <= set(NO_FAULT) for pair in sides)
            if found := {kind: counts[kind] for kind in _TALLIED if counts[kind]}:
                opening = f"With {setting}, against {base}: {tally(found, table.objective)}."
                text = " ".join([opening, *_ends(changes, table)])
                yield cls(text, found, weight=6, setting=setting, plain=base, changes=changes)

    @classmethod
    def answer(cls, analysis: Analysis, words: Words) -> Answer:
        return of_several([_answer(each, words) for each in analysis.of(cls)])


def _answer(found: SuiteChanges, words: Words) -> Answer:
    table, counts = words.table, tally(found.data, words.table.objective)
    clear = [each for each in found.changes if each.outcome in ("slower", "faster")]
    clear.sort(key=lambda each: (each.outcome != "slower", -each.size))
    lines, is_slower = [], any(each.outcome == "slower" for each in clear)
    for result in (result for result in table.results if result.status not in NO_FAULT):
        note, tone = fault_of(result, table)
        lines.append(Line(name=name_of(result, table), note=note, tone=tone, result=result))
    lines += [
        Line(
            name=name_of(each.result, table).partition(" with ")[0],
            value=words.value(each.result),
            ratio=bar_of(each.ratio),
            note=f"{outcome_shown(each.outcome, table.objective)} ({sureness(each.ratio)})",
            tone="poor" if each.outcome == "slower" else "good",
            result=each.result,
        )
        for place, each in enumerate(clear)
        if each.outcome == "slower" or place < MOST_LINES
    ]
    return Answer(
        sentence=f"With {found.setting}, against {found.plain}: {counts}.",
        use=f"{found.setting} against {found.plain}",
        gain=counts,
        sureness=f"{found.data.get('inconclusive', 'none')} undecided",
        is_bad_news=is_slower,
        caveats=list(_ends(found.changes, table))[:is_slower],
        lines=lines,
        ratios_are=words.ratios_are,
    )


def _statuses(results: Iterable[PointResult]) -> set[Status]:
    return {result.status for result in results}


def _change(result: PointResult, plain: PointResult, table: SweepTable) -> BenchmarkChange:
    ratio = table.ratio(result, plain)
    return BenchmarkChange(result=result, ratio=ratio, outcome=ratio.outcome(table.sweep.precision))


def _ends(changes: list[BenchmarkChange], table: SweepTable) -> Iterator[str]:
    for outcome, noun in (("slower", "loss"), ("faster", "gain")):
        if alike := [change for change in changes if change.outcome == outcome]:
            most = max(alike, key=lambda change: change.size)
            name = most.result[table.sweep.study.added[BENCHMARK]]
            yield f"The largest {noun} is in {name}, which {compared(most.ratio, table.objective)}."


class Quantities(Finding, kind="quantities"):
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
