"""The answer of a sweep of revisions: a tally, then what is wrong, then what is slower."""

import math
from collections import Counter
from collections.abc import Mapping

from scalesweep.analysis.results import PointResult
from scalesweep.core.wording import counted, factor, listing
from scalesweep.present.answers import Answer, Line, Tone, Words, bar_of, sureness
from scalesweep.present.findings.suites import FAILING
from scalesweep.present.words import outcome_shown, tally
from scalesweep.stats.quantities import GAINS, LOSSES
from scalesweep.strategies.revisions.pairs import (
    BEYOND,
    FIXED,
    KINDS,
    WRONG,
    Between,
    kind_of,
    links_in,
    revision_of,
    revisions_of,
)

MOST_LINES, MOST_BAD_LINES, MOST_EXPLAINED = 10, 100, 4
_TONES: dict[str, Tone] = {WRONG: "bad", FAILING: "bad", BEYOND: "bad", FIXED: "good"}
_TONES |= dict.fromkeys(LOSSES, "poor")
_TONES |= dict.fromkeys(GAINS, "good")
_WITHOUT_A_RATIO = WRONG, FAILING, BEYOND, FIXED, "worse", "better"


def answer_of_revisions(steps: Mapping[PointResult, str], words: Words) -> Answer:
    """`steps` has the whole finding for each revision that differs from the one before."""
    table, revisions = words.table, revisions_of(words.table)
    found = [each for problem in table.problems for each in links_in(problem, table)]
    undecided = sum(kind_of(each) == "inconclusive" for each in found)
    found = [each for each in found if each.link.differs_in or not revisions.is_range]
    found.sort(key=lambda each: (KINDS.index(kind_of(each)), -_size(each)))
    counts = tally(Counter(map(_plain_kind, found)), table.objective) or "no change"
    base, bad = (
        revisions.listed[0].name,
        [e for e in found if _TONES.get(kind_of(e), "good") != "good"],
    )
    subject = f"{counted(len(revisions.listed) - 1, 'revision')} after {base}"
    if not revisions.is_range:
        names = {revision_of(each.after, table).name for each in found}
        subject = f"{names.pop() if len(names) == 1 else 'the revisions'} against {base}"
    sentence, gain = f"{subject}: {counts}.", ""
    sure = f"{undecided:,} undecided" if undecided else "all decided"
    first = next((each for each in found if kind_of(each) not in _WITHOUT_A_RATIO), None)
    if first and (ratio := first.link.ratio):
        gain, sure = _gain(first, words), sureness(ratio) if len(found) == 1 else sure
        if gain and found[1:]:
            where = words.place(first.after, table.problem_names)
            gain = f"{'at worst' if first in bad else 'at best'} {gain}{where and f' ({where})'}"
    if len(found) == 1:
        only = found[0]
        name, other = (revision_of(each, table).name for each in (only.after, only.before))
        text = f"{name} against {other} is {_kind(only, words)}" + (gain and f": {gain} ({sure})")
        sentence = f"{text}."
    # Where it fails or which commit it was takes more words than a line has.
    explained = [e for e in found if revisions.is_range or kind_of(e) in _WITHOUT_A_RATIO]
    explained += [
        e for e in found if e not in explained and {"limits", "value"} & {*e.link.differs_in}
    ]
    return Answer(
        sentence=sentence,
        use=f"{subject}: {counts}",
        gain=gain,
        sureness=sure,
        is_bad_news=bool(bad),
        caveats=[steps[each.after] for each in explained if each.after in steps][:MOST_EXPLAINED],
        lines=[_line(e, words) for e in found[: max(MOST_LINES, min(len(bad), MOST_BAD_LINES))]],
        ratios_are=words.ratios_are,
    )


def _size(found: Between) -> float:
    return abs(math.log(found.link.ratio.value)) if found.link.ratio else 0


def _plain_kind(found: Between) -> str:
    """The side that fails is always the later one."""
    kind = kind_of(found).replace(FAILING, "failing")
    columns = {"worse": found.link.worse_in, "better": found.link.better_in}.get(kind)
    return f"{kind} in {listing(columns)}" if columns else kind


def _kind(found: Between, words: Words) -> str:
    return outcome_shown(_plain_kind(found), words.table.objective).replace("same", "the same")


def _gain(found: Between, words: Words) -> str:
    ratio, objective = found.link.ratio, words.table.objective
    if not (ratio and ratio.is_a_factor):
        return ""
    if objective.is_time:
        return (
            f"{factor(1 / ratio.value)} as fast"
            if ratio.value < 1
            else f"{factor(ratio.value)} as long"
        )
    share = 1 / ratio.value if objective.is_maximized else ratio.value
    return f"{factor(share)} the {words.label(objective.name)}"


def _line(found: Between, words: Words) -> Line:
    table, ratio, kind = words.table, found.link.ratio, kind_of(found)
    names = [words.place(found.after, table.problem_names)]
    if len(revisions_of(table).listed) > 2 or not names[0]:
        names.append(revision_of(found.after, table).name)
    is_sound = kind not in _WITHOUT_A_RATIO
    return Line(
        name=": ".join(filter(None, names)),
        value=words.value(found.after),
        ratio=bar_of(ratio) if is_sound else None,
        note=_kind(found, words) + (f" ({sureness(ratio)})" if ratio and is_sound else ""),
        tone=_TONES.get(kind, ""),
        result=found.after,
    )
