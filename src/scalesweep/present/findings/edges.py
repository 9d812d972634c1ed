"""What a find has found, for each of its problems."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

from scalesweep.analysis.edges import Edge
from scalesweep.core.report import Status
from scalesweep.core.wording import counted, listing
from scalesweep.present.answers import NO_WINNER, Answer, Finding, Line, bar_of
from scalesweep.present.reasons import excluded_line, why_excluded
from scalesweep.present.words import RATIO, Words, capitalised, named, sureness

_NOTES = {"yes": "qualifies", "no": "does not win", "unclear": "no clear win or loss"}
_WHY_NONE = {
    "unfinished": "the find has not finished",
    "unmeasured": "no value could be judged",
    "none": "no value qualifies",
    "not_monotonic": "there is no single edge",
}


def edge_findings(words: Words) -> Iterator[Finding]:
    """The first has the answer for all of them."""
    told = [EdgeWords(edge, words) for edge in words.table.edges]
    for place, each in enumerate(told):
        edge, line, found = each.edge, each.edge.line, each.edge.found
        data: dict[str, Any] = {
            "problem": edge.state.held,
            "parameter": edge.aim.along,
            "outcome": line.outcome,
        }
        data |= {"value": found and each.value(line.edge), "range": None, "id": found and found.id}
        if found and line.answers.get(line.beyond) == "unclear":
            ends = [line.edge, min(line.clearly_beyond, line.size - 1)]
            data["range"] = [each.value(at) for at in sorted(ends, reverse=edge.aim.smallest)]
        text = " ".join([each.answer.headline, *each.remarks()])
        yield Finding(
            "found",
            text,
            data,
            supported=bool(found),
            answer=None if place else _saying_what_was_sought(_of_all(told, words), each),
        )


def _saying_what_was_sought(answer: Answer, told: "EdgeWords") -> Answer:
    is_found = answer.use != NO_WINNER
    return replace(answer, use=f"{answer.use} ({told.superlative})") if is_found else answer


def _of_all(told: list["EdgeWords"], words: Words) -> Answer:
    if not told[1:]:
        return told[0].answer
    answers = {words.place(each.example, each.held): each.answer for each in told}
    lines = [
        Line(name=place, value=each.use, note=each.sentence if each.use == NO_WINNER else each.gain)
        for place, each in answers.items()
    ]
    use, subject = (
        "; ".join(f"{line.value} with {line.name}" for line in lines),
        capitalised(told[0].subject),
    )
    text = f"{subject} depends on {listing(map(words.label, told[0].held))}."
    if len({each.use for each in answers.values()}) == 1:
        found, use = told[0].edge.found, told[0].answer.use
        text = (
            f"{subject} is {found[told[0].edge.aim.along] if found else 'not found'} in "
            "every problem."
        )
    doubts: dict[str, list[str]] = {}
    for place, each in answers.items():
        for caveat in each.caveats:
            doubts.setdefault(caveat, []).append(place)
    unanswered = [each.answer.sentence for each in told if not each.edge.found]
    return Answer(
        sentence=text,
        use=use,
        sureness=listing(
            dict.fromkeys(filter(None, (e.sureness for e in answers.values()))), 2, "; "
        ),
        warnings=[warning for each in answers.values() for warning in each.warnings],
        is_bad_news=any(each.is_bad_news for each in answers.values()),
        caveats=[
            *unanswered[:3],
            *(f"With {listing(at, 3, '; ')}: {c}" for c, at in doubts.items()),
        ],
        lines=lines,
    )


class EdgeWords:
    """The find of one problem."""

    def __init__(self, edge: Edge, words: Words) -> None:
        self.edge, self._line, self._words, table = edge, edge.line, words, words.table
        sides, goal = next(iter(edge.results.values())), table.sweep.goal
        self.example, self.held, self._along = (
            sides[0],
            list(edge.state.held),
            words.label(edge.aim.along),
        )
        self._quality = "is correct" if all(r.is_checked for r in table.timed) else "runs"
        self._quality += f" with {listing(goal.limits, 3, ' and ')}" * bool(goal.limits)
        if edge.aim.rivals:
            self._than, faster = (words.setting(sides[at], edge.aim.rivals) for at in (0, -1))
            self._quality = f"lets {faster} beat {self._than}"
        if goal.across:
            self._quality += (
                f" {'over' if edge.aim.rivals else 'for'} all values of {listing(goal.across)}"
            )
        end = "smallest" if edge.aim.smallest else "largest"
        self.subject = f"the {end} {self._along} that {self._quality}"
        self.superlative = f"the {end} that {self._quality}"

    def value(self, place: int) -> Any:
        return self.edge.results[place][0].point.parameters[self.edge.aim.along]

    def _at(self, *places: int) -> str:
        ordered, aim = sorted(places, reverse=self.edge.aim.smallest), self.edge.aim
        return f"{self._along}={listing(self.edge.results[at][0][aim.along] for at in ordered)}"

    @cached_property
    def answer(self) -> Answer:
        line, words, aim, found = self._line, self._words, self.edge.aim, self.edge.found
        if found is None:
            return Answer(
                sentence=words.about(self.example, self.held, self._why_none()),
                use=NO_WINNER,
                gain=_WHY_NONE[line.outcome],
                is_bad_news=line.outcome == "unmeasured"
                or (line.outcome == "none" and not aim.rivals),
                lines=self._lines(),
            )
        gain, sure = (
            words.named_value(words.value(found)),
            f"{counted(len(line.answers), 'value')} tried",
        )
        if aim.rivals:
            ratio = self.edge.ratio(line.edge).turned()
            gain, sure = words.gain(ratio, self._than), sureness(ratio, RATIO)
        elif line.beyond in self.edge.results:
            gain += (
                f"; {self._at(line.beyond)}: "
                f"{why_excluded(self.edge.results[line.beyond][0], words.table)}"
            )
        caveats, warnings = [], []
        if line.outcome == "all":
            rest = "The axis ends there" if line.edge == line.size - 1 else "The rest is skipped"
            caveats.append(
                f"Every {self._along} that was measured qualifies. {rest}, so the edge may "
                "lie further."
            )
            warnings.append("no edge found")
        elif line.answers.get(line.beyond) == "unclear":
            caveats.append(self._why_not(line.beyond))
            if (again := line.places("yes")[-1]) > line.beyond:
                caveats.append(
                    f"It wins again with {self._at(again)}, so the edge may lie further."
                )
                warnings.append("edge in doubt")
        return Answer(
            sentence=words.about(found, self.held, f"{self.subject} is {found[aim.along]}."),
            use=self._at(line.edge),
            gain=gain,
            sureness=sure,
            warnings=warnings,
            caveats=caveats,
            lines=self._lines(),
            ratios_are=words.ratios_are,
        )

    def _why_none(self) -> str:
        line, along = self._line, self._along
        if line.outcome == "unfinished":
            return f"the find along {along} has not finished. The next run goes on with it."
        if line.outcome == "unmeasured":
            return (
                f"no value of {along} that was tried could be judged. "
                f"{self._why_not(min(line.answers))}"
            )
        unfit = line.places("no", "unclear", "failed")
        if line.outcome == "none":
            tried = f"{len(unfit):,} of {counted(line.size, 'value')}"
            return (
                f"no value of {along} that was tried {self._quality}. That is {tried}. "
                f"{self._why_not(unfit[0])}"
            )
        return (
            f"what was measured is not monotonic, so nothing is {self.subject}. These qualify: "
            f"{self._at(*line.places('yes'))}. These do not: {self._at(*unfit)}. A plain grid "
            "shows all values."
        )

    def _why_not(self, place: int) -> str:
        table, aim = self._words.table, self.edge.aim
        for result in (result for result in self.edge.results[place] if result.exclusion):
            who = named(result, [aim.along, *aim.rivals, *table.sweep.goal.across])
            return f"With {who}, it is left out ({why_excluded(result, table)})."
        if self._line.answers[place] == "no":
            return (
                f"With {self._at(place)}, it is clearly "
                f"{'slower' if table.objective.is_time else 'worse'}."
            )
        return f"With {self._at(place)}, the two are tied or within noise."

    def remarks(self) -> Iterator[str]:
        """What the page leaves to the small table."""
        line, results = self._line, [r for sides in self.edge.results.values() for r in sides]
        if self.edge.found and self.edge.aim.rivals:
            yield f"There it is {self.answer.gain} ({self.answer.sureness})."
        if line.outcome == "found" and line.answers.get(line.beyond, "unclear") != "unclear":
            yield self._why_not(line.beyond)
        elif line.outcome == "found" and line.answers.get(line.clearly_beyond) == "no":
            low, high = sorted([line.edge, line.clearly_beyond], reverse=self.edge.aim.smallest)
            yield f"The crossover lies between {self._at(low)} and {self._at(high)}."
        if line.outcome == "found" and line.answers[0] == "failed":
            yield self._why_not(0)
        if skipped := [result for result in results if result.status == Status.SKIPPED]:
            yield f"Skipped: {counted(len(skipped), 'point')}. {skipped[0].message}"

    def _lines(self) -> list[Line]:
        edge, words, lines = self.edge, self._words, []
        for place in sorted(self._line.answers, reverse=edge.aim.smallest):
            said, result = self._line.answers[place], edge.results[place][-1]
            if unfit := [each for each in edge.results[place] if each.exclusion]:
                lines.append(excluded_line(self._at(place), unfit[0], words))
                continue
            lines.append(
                Line(
                    name=self._at(place),
                    value=words.precise(result),
                    ratio=bar_of(edge.ratio(place)) if edge.aim.rivals else None,
                    note=_NOTES[said],
                    tone="good" if said == "yes" else "",
                    result=result,
                )
            )
        return lines
