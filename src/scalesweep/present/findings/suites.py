"""What a suite comes to as a whole. Its benchmarks are too unlike for one to stand for the rest."""

from collections import Counter
from collections.abc import Iterator

from scalesweep.analysis.change import Change, Kind
from scalesweep.analysis.limits import is_left_unranked
from scalesweep.analysis.matching import changes_from_the_plain
from scalesweep.analysis.results import NO_FAULT, PointResult, seconds
from scalesweep.analysis.table import SweepTable
from scalesweep.core.report import QUANTITY
from scalesweep.core.sweeps import BENCHMARK
from scalesweep.core.wording import counted, duration, gist, listing
from scalesweep.present.answers import MOST_LINES, Answer, Finding
from scalesweep.present.changes import in_full, line_of, tally, verdict_counts, worst_first
from scalesweep.present.reasons import beyond_its_limit
from scalesweep.present.words import Words, compared, named


def _name_of(result: PointResult, table: SweepTable) -> str:
    """A benchmark's name, with whatever else tells it from the others."""
    axis = table.sweep.study.added[BENCHMARK]
    rest = named(result, table.others(axis))
    return f"{result[axis]}{rest and ' with '}{rest}"


def suite_findings(words: Words) -> Iterator[Finding]:
    table = words.table
    if table.sweep.benchmarks and not (
        table.setting_names and not all(map(is_left_unranked, table.ok))
    ):
        yield _overview(table)
    yield from (_against_the_plain(changes, words) for changes in changes_from_the_plain(table))
    if results := [result for result in table.ok if result.is_a_quantity]:
        values = (
            f"{_name_of(r, table)} is {in_full(r.column(QUANTITY), r.value(QUANTITY))}"
            for r in results
        )
        text = f"{listing(values, 4, '; ')}. The column `value` has all that are no times."
        yield Finding("quantities", text, {"ids": [result.id for result in results]}, weight=2)


def _overview(table: SweepTable) -> Finding:
    """The statuses of a suite in which nothing is ranked."""
    counts, caveats = Counter(result.status for result in table.results), []
    statuses = listing((f"{count:,} {status}" for status, count in counts.most_common()), 8)
    if timed := [result for result in table.ok if not result.is_a_quantity]:
        slowest, opening = (
            max(timed, key=seconds),
            "The longest," if timed[1:] else "The one that is timed,",
        )
        caveats.append(f"{opening} {_name_of(slowest, table)}, takes {duration(slowest.seconds)}.")
    if beyond := [result for result in table.ok if result.misses]:
        statuses += f", {len(beyond):,} of them beyond a limit"
        caveats.append(f"In {_name_of(beyond[0], table)}, {beyond_its_limit(beyond[0])}.")
    for failed in [result for result in table.results if result.status not in NO_FAULT][:1]:
        caveats.append(f"The first to fail is {_name_of(failed, table)}: {gist(failed.message)}")
    text = f"{counted(table.sweep.benchmarks, 'benchmark')}: {statuses}."
    answer = Answer(sentence=text, use=text, caveats=caveats)
    return Finding("suite", answer.headline, dict(counts), answer=answer)


def sides_of(changes: list[Change], table: SweepTable) -> tuple[str, str]:
    """The names of a setting and of the plain one, from the changes between them."""
    new, old = (
        next(filter(None, sides), None)
        for sides in zip(*((c.new, c.old) for c in changes), strict=True)
    )
    return (
        named(new, table.setting_names) if new else "another setting",
        named(old, table.setting_names) if old else "the plain setting",
    )


def _against_the_plain(changes: list[Change], words: Words) -> Finding:
    """One setting in all benchmarks. A count of winners would take ties for wins."""
    table, ordered, ends = words.table, worst_first(changes), []
    (setting, plain), axis = sides_of(changes, table), table.sweep.study.added[BENCHMARK]
    for kind, noun in ((Kind.WORSE, "loss"), (Kind.BETTER, "gain")):
        if most := next((each for each in ordered if each.kind is kind), None):
            size = compared(most.ratio, table.objective) if most.ratio else "has no value"
            ends.append(f"The largest {noun} is in {most.result[axis]}, which {size}.")
    is_bad_news = any(each.kind is Kind.WORSE for each in changes)
    undecided = sum(each.kind is Kind.INCONCLUSIVE for each in changes)
    answer = Answer(
        sentence=f"With {setting}, against {plain}: {tally(changes)}.",
        use=f"{setting} against {plain}",
        gain=tally(changes),
        sureness=f"{undecided or 'none'} undecided",
        is_bad_news=is_bad_news,
        caveats=ends[:is_bad_news],
        lines=[
            line_of(each, str(each.result[axis]), words)
            for place, each in enumerate(ordered)
            if each.kind <= Kind.WORSE or (each.kind <= Kind.BETTER and place < MOST_LINES)
        ],
        ratios_are=words.ratios_are,
    )
    return Finding(
        "suite", " ".join([answer.sentence, *ends]), verdict_counts(changes), answer=answer
    )
