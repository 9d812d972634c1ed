"""What a sweep's revisions did to each point: a tally, then what is wrong, then what is slower."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from scalesweep.analysis.change import Change, Kind
from scalesweep.analysis.history import PointHistory
from scalesweep.analysis.results import PointResult, values_of
from scalesweep.analysis.table import SweepTable
from scalesweep.core.terms import WORKING, RevisionTerms
from scalesweep.core.wording import counted, factor
from scalesweep.present.answers import Answer, Finding, Line
from scalesweep.present.changes import (
    line_of,
    movement_in_words,
    new_over_old,
    notes_on,
    tally,
    verdict_counts,
    verdict_on,
    worst_first,
)
from scalesweep.present.words import RATIO, Words, named, ratio_data, sureness

MOST_OF_A_HISTORY, MOST_BAD_LINES, MOST_EXPLAINED = 10, 100, 4


def revisions_of(table: SweepTable) -> RevisionTerms:
    assert isinstance(table.sweep.strategy, RevisionTerms)
    return table.sweep.strategy


def history_findings(words: Words) -> Iterator[Finding]:
    """The first has the answer for all of them."""
    table, terms, findings = words.table, revisions_of(words.table), list[Finding]()
    pairs = {
        change: (places, each) for each in table.histories for places, change in each.pairs.items()
    }
    told = {c: _step(c, *pairs[c], words) for c in pairs if c.differs_in or not terms.is_range}
    if table.sweep.benchmarks > 1 and pairs:
        base = "the commit before" if terms.is_range else terms.listed[0].name
        text = f"{counted(table.sweep.benchmarks, 'benchmark')}, against {base}: {tally(pairs)}."
        findings.append(Finding("suite", text, verdict_counts(pairs)))
    findings += told.values()
    findings += [
        _trend(each, words) for each in table.histories if terms.is_range or not each.pairs
    ]
    answer = _answer(told, {change: places for change, (places, _) in pairs.items()}, words)
    yield from (replace(each, answer=None if at else answer) for at, each in enumerate(findings))


def _answer(
    told: Mapping[Change, Finding], places: Mapping[Change, tuple[int, int]], words: Words
) -> Answer:
    table, terms, changes = words.table, revisions_of(words.table), worst_first(told)
    names = {change: terms.listed[after].name for change, (_, after) in places.items()}
    subject = f"{counted(len(terms.listed) - 1, 'revision')} after {terms.listed[0].name}"
    if not terms.is_range:
        compared_ones = terms.listed[1].name if len(terms.listed) == 2 else "the revisions"
        subject = f"{compared_ones} against {terms.listed[0].name}"
    use, bad = (
        f"{subject}: {tally(changes) or 'no change'}",
        [c for c in changes if c.kind <= Kind.WORSE],
    )
    undecided = sum(change.kind is Kind.INCONCLUSIVE for change in places)
    sentence, gain, sure = f"{use}.", "", f"{undecided:,} undecided" if undecided else "all decided"
    in_the_row = sure
    sound = [change for change in changes if change.telling]
    if sound and (main := sound[0].telling) and (ratio := new_over_old(main)):
        gain = f"{factor(ratio.value)} the {words.label(main.column.noun)}"
        if main.column.is_time:
            gain = f"{factor(ratio.gap)} as {'fast' if ratio.value < 1 else 'long'}"
        if changes[1:]:
            where = words.place(sound[0].result, table.problem_names)
            gain = f"{'at worst' if sound[0] in bad else 'at best'} {gain}{where and f' ({where})'}"
        else:
            sure, in_the_row = sureness(ratio), sureness(ratio, RATIO)
    if len(changes) == 1:
        (only,) = changes
        other = terms.listed[places[only][0]].name
        sentence = (
            f"{names[only]} against {other}: {verdict_on(only)}{gain and f', {gain} ({sure})'}."
        )

    def line(change: Change) -> Line:
        where = words.place(change.result, table.problem_names)
        parts = [where, names[change] if len(terms.listed) > 2 or not where else ""]
        return line_of(change, ": ".join(filter(None, parts)), words)

    # Where it fails or which commit it was takes more words than a line has.
    explained = [
        c for c in changes if c.differs_in and (terms.is_range or c.differs_in != ["time"])
    ]
    return Answer(
        sentence=sentence,
        use=use,
        gain=gain,
        sureness=in_the_row,
        is_bad_news=bool(bad),
        caveats=[told[change].text for change in explained[:MOST_EXPLAINED]],
        lines=list(map(line, changes[: max(MOST_OF_A_HISTORY, min(len(bad), MOST_BAD_LINES))])),
        ratios_are=words.ratios_are,
    )


def _about(result: PointResult, table: SweepTable, text: str) -> str:
    """A revision's name keeps its letter case."""
    return f"With {named(result, table.problem_names)}: {text}" if table.problem_names else text


def _against(change: Change, other: str) -> str:
    sentences = [f"against {other}: {verdict_on(change)}."]
    if change.runs_the_same_code:
        sentences.append("They run the same code, and so share their measurements.")
    if change.main and change.ratio:
        sentences.append(movement_in_words(change.main, change))
    return " ".join([*sentences, *notes_on(change)])


def _step(change: Change, places: tuple[int, int], history: PointHistory, words: Words) -> Finding:
    table, terms, (before, after) = words.table, revisions_of(words.table), places
    old, new, result, ratio = (
        terms.listed[before],
        terms.listed[after],
        history.results[after],
        change.ratio,
    )
    is_one_commit = terms.is_range and after == before + 1 and new.follows
    subject = f'{new.name} ("{new.subject}")' if new.commit else new.name
    text = f"{subject} {_against(change, 'the commit before it' if is_one_commit else old.name)}"
    if terms.is_range and after > before + 1:
        between = counted(after - before - 1, "commit")
        text += f" The cause may also lie in the {between} between them, which gave no time."
    elif terms.is_range and not is_one_commit:
        text += " That one is on another branch, so no single commit is named."
    data = {
        "problem": values_of(result, table.problem_names),
        "commit": new.commit or WORKING,
        "revision": new.name,
        "subject": new.subject,
        "base": old.commit or WORKING,
        "is_one_commit": is_one_commit,
        "verdict": verdict_on(change),
        "differs_in": change.differs_in,
        "status": result.status,
        **ratio_data(ratio, "ratio", "low", "high"),
    }
    return Finding("step" if change.differs_in else "revision", _about(result, table, text), data)


def _trend(history: PointHistory, words: Words) -> Finding:
    """What a whole range comes to."""
    table, listed, whole = words.table, revisions_of(words.table).listed, history.overall
    steps = sum(bool(change.differs_in) for change in history.pairs.values())
    first, last = (listed[place] for place in history.ends)
    sentences = [
        f"{len(history.results):,} of {counted(len(listed), 'revision')} were looked at, and they "
        f"show {counted(steps, 'step') if steps else 'no step'}."
    ]
    if first != last:
        sentences.append(f"In all, {last.name} {_against(whole, first.name)}")
    if undecided := sum(change.kind is Kind.INCONCLUSIVE for change in history.pairs.values()):
        sentences.append(f"In {counted(undecided, 'gap')}, noise may hide a step.")
    data = {
        "problem": values_of(whole.result, table.problem_names),
        "measured": len(history.results),
        "revisions": len(listed),
        **ratio_data(whole.ratio, "overall"),
    }
    return Finding("revision", _about(whole.result, table, " ".join(sentences)), data)
