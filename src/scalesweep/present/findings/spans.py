"""The answer of a sweep in which no setting varies: what the time depends on."""

from scalesweep.analysis.results import PointResult
from scalesweep.analysis.spans import Span
from scalesweep.core.report import Status
from scalesweep.core.wording import listing
from scalesweep.present.answers import Answer, Line, Words, bar_of, spread, sureness
from scalesweep.present.findings.limits import limits_among
from scalesweep.present.findings.verdict import MOST_FAULTS, MOST_LINES, fault_of
from scalesweep.present.words import disagreement, roughly


def of_a_span(found: Span, words: Words) -> Answer:
    table, first, last = words.table, found.first, found.last
    objective, varied, caveats = table.objective, table.others(*found.held), list[str]()
    noun = "the time" if objective.is_time else f"the {words.label(objective.name)}"
    if first is last:
        gain, sure = words.value(first), _sureness_of(first, words)
        sentence = words.about(first, table.varying, f"{noun} is {gain} ({sure}).")
    else:
        ratio = table.ratio(last, first)
        one, other = (
            f"{words.value(r, [first, last])} with {words.place(r, varied)}" for r in (first, last)
        )
        gain, sure = f"{one}, {other}", sureness(ratio)
        text, outcome = f"{noun} goes from {one} to {other}.", ratio.outcome(table.sweep.precision)
        if outcome not in ("faster", "slower"):
            verb = "hardly depends on" if outcome == "same" else "is not shown to depend on"
            text = f"{noun} {verb} {listing(map(words.label, varied))}: {one}, and {other}."
            sure = f"{'tied' if outcome == 'same' else 'undecided'} ({sure})"
        elif ratio.is_a_factor:
            size = roughly(max(ratio.value, 1 / ratio.value))
            text = f"{text[:-1]}, a factor of {size} ({sure})."
        sentence = words.about(first, found.held, text)
        caveats += filter(None, [disagreement(ratio, last, first)])
    if not found.is_steady:
        caveats.append("It does not rise or fall steadily with the size.")
    if beyond := [result for result in table.ok if result.misses]:
        who = listing((words.place(r, table.varying) or "this point" for r in beyond), 3, "; ")
        caveats.append(f"Beyond the limits ({limits_among(beyond)}): {who}.")
    return Answer(
        sentence=sentence,
        use="nothing to choose",
        gain=gain,
        sureness=sure,
        warnings=[f"{len(beyond):,} beyond a limit"] * bool(beyond),
        caveats=caveats,
        lines=_lines(found, words) if table.results[1:] else [],
        ratios_are=words.ratios_are,
    )


def _sureness_of(result: PointResult, words: Words) -> str:
    objective, count = words.table.objective, len(result.times.counted)
    if ends := objective.interval(result):
        return "exact" if ends[0] == ends[1] else spread(ends[0], objective.of(result), ends[1])
    return "from one round" if count == 1 else f"from {count} rounds that scatter widely"


def _lines(found: Span, words: Words) -> list[Line]:
    table, first = words.table, found.first
    alike = [r for r in table.ok if r.has_a_cost and all(r[n] == first[n] for n in found.held)]
    kept = {first, found.last, *alike[:: -(-len(alike) // (MOST_LINES - 2))]}
    lines = [
        Line(
            name=words.place(result, table.others(*found.held)),
            value=words.value(result),
            ratio=1 if result is first else bar_of(table.ratio(result, first)),
            result=result,
        )
        for result in alike
        if result in kept or len(alike) <= MOST_LINES
    ]
    for result in [r for r in table.results if r.status != Status.OK and r.rounds][:MOST_FAULTS]:
        note, tone = fault_of(result, table)
        lines.append(
            Line(name=words.place(result, table.varying), note=note, tone=tone, result=result)
        )
    return lines
