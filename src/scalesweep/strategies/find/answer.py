"""The answer of a find, for each of its problems."""

from dataclasses import replace

from scalesweep.core.wording import counted, listing
from scalesweep.present.answers import NO_WINNER, Answer, Line, Tone, Words, bar_of, sureness
from scalesweep.present.findings.limits import unmet_limit
from scalesweep.present.findings.verdict import fault_of
from scalesweep.strategies.find.visited import Visited

_NOTES = {"yes": "qualifies", "no": "does not win", "unclear": "no clear win or loss"}
_WHY_NONE = {
    "unfinished": "the find has not finished",
    "unmeasured": "no value could be judged",
    "none": "no value qualifies",
    "not_monotonic": "there is no single edge",
}


def answer_of_finds(finds: list[tuple[Visited, str]], words: Words) -> Answer:
    """Each comes with its whole finding."""
    answers = [_answer(found, text, words) for found, text in finds]
    if len(answers) == 1:
        return answers[0]
    places = [words.place(next(iter(f.results.values()))[0], [*f.state.held]) for f, _ in finds]
    lines = [
        Line(name=place, value=each.use, note=each.sentence if each.use == NO_WINNER else each.gain)
        for place, each in zip(places, answers, strict=True)
    ]
    aim, uses = finds[0][0].aim, {each.use for each in answers}
    use = "; ".join(f"{line.value} with {line.name}" for line in lines)
    subject = f"The {'smallest' if aim.smallest else 'largest'} {words.label(aim.along)}"
    subject += f" {_quality(finds[0][0], words)}"
    text = f"{subject} depends on {listing(map(words.label, finds[0][0].state.held))}."
    if len(uses) == 1:
        use = uses.pop()
        text = f"{subject} is {use.rpartition('=')[2]} in every problem."
    doubts: dict[str, list[str]] = {}
    for place, each in zip(places, answers, strict=True):
        for caveat in each.caveats if each.use != NO_WINNER else ():
            doubts.setdefault(caveat, []).append(place)
    unanswered = [text for (_, text), a in zip(finds, answers, strict=True) if a.use == NO_WINNER]
    return Answer(
        sentence=text,
        use=use,
        sureness=listing(dict.fromkeys(filter(None, (each.sureness for each in answers))), 2, "; "),
        warnings=[*dict.fromkeys(warning for each in answers for warning in each.warnings)],
        is_bad_news=any(each.is_bad_news for each in answers),
        caveats=[
            *unanswered[:3],
            *(f"With {listing(at, 3, '; ')}: {caveat}" for caveat, at in doubts.items()),
        ],
        lines=lines,
    )


def _quality(found: Visited, words: Words) -> str:
    table, sides = words.table, next(iter(found.results.values()))
    if found.aim.rivals:
        than, faster = (words.setting(sides[at], found.aim.rivals) for at in (0, -1))
        return f"at which {faster} beats {than}"
    verb = "that is correct" if all(result.is_checked for result in table.timed) else "that runs"
    limits = listing(table.sweep.goal.limits, 3, " and ")
    return verb + (limits and f" with {limits}")


def _answer(found: Visited, whole: str, words: Words) -> Answer:
    line, aim, lines = found.line, found.aim, _lines(found, words)
    if line.outcome not in ("found", "all"):
        answer = Answer.from_text(whole, NO_WINNER)
        is_bad_news = line.outcome == "unmeasured" or (line.outcome == "none" and not aim.rivals)
        return replace(answer, gain=_WHY_NONE[line.outcome], lines=lines, is_bad_news=is_bad_news)
    result, along = found.results[line.edge][-1], words.label(aim.along)
    gain, sure = "", f"{counted(len(line.answers), 'value')} tried"
    if not aim.rivals and line.beyond in found.results:
        beyond = found.results[line.beyond][-1]
        fault = fault_of(beyond, words.table)[0].partition(":")[0]
        gain = (
            f"{words.named_value(words.value(result))}; {words.place(beyond, [aim.along])}: {fault}"
        )
    if aim.rivals:
        ratio = found.gains[line.edge]
        than = words.setting(found.results[line.edge][0], aim.rivals)
        gain, sure = words.gain(ratio, than), sureness(ratio)
    text = f"the {'smallest' if aim.smallest else 'largest'} {along} {_quality(found, words)} is"
    caveats, warnings = list(unmet_limit(result, words.table)), []
    if line.outcome == "all":
        caveats.append(f"Every {along} that was measured qualifies, so the edge may lie further.")
        warnings.append("no edge found")
    elif line.answers.get(line.beyond) == "unclear":
        near, again = found.results[line.beyond][-1], line.places("yes")[-1]
        caveats.append(f"With {words.place(near, [aim.along])}, the two are tied or within noise.")
        if again > line.beyond:
            further = words.place(found.results[again][-1], [aim.along])
            caveats.append(f"It wins again with {further}, so the edge may lie further.")
            warnings.append("edge in doubt")
    return Answer(
        sentence=words.about(result, list(found.state.held), f"{text} {result[aim.along]}."),
        use=words.place(result, [aim.along]),
        gain=gain or words.named_value(words.value(result)),
        sureness=sure,
        warnings=warnings,
        caveats=caveats,
        lines=lines,
        ratios_are=words.ratios_are,
    )


def _lines(found: Visited, words: Words) -> list[Line]:
    table, lines = words.table, []
    for place in sorted(found.line.answers, reverse=found.aim.smallest):
        sides, said = found.results[place], found.line.answers[place]
        result, ratio = sides[-1], None
        note = _NOTES.get(said, "")
        tone: Tone = "good" if said == "yes" else ""
        if said in ("failed", "skipped") or (said == "no" and not found.aim.rivals):
            note, tone = fault_of(max(sides, key=lambda each: each.status != "ok"), table)
        elif found.aim.rivals and all(each.has_a_cost for each in sides):
            ratio = bar_of(table.ratio(result, sides[0]))
        name, value = words.place(result, [found.aim.along]), words.value(result)
        lines.append(Line(name=name, value=value, ratio=ratio, note=note, tone=tone, result=result))
    return lines
