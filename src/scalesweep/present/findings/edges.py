"""What a find has found."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from scalesweep.analysis.table import SweepTable
from scalesweep.core.report import Status
from scalesweep.core.rounds import BUSY
from scalesweep.core.wording import counted, listing
from scalesweep.present.answers import Answer, Words
from scalesweep.present.findings.base import Analysis, Finding
from scalesweep.present.findings.limits import unmet_limit, why_not_ranked
from scalesweep.present.words import BUSY_CAVEAT, compared, named, sentence, times
from scalesweep.strategies.find.answer import answer_of_finds
from scalesweep.strategies.find.visited import Visited, visited_in


@dataclass(frozen=True, eq=False, kw_only=True)
class Found(Finding, kind="found"):
    is_an_answer = True

    visited: Visited

    @classmethod
    def find(cls, analysis: Analysis) -> Iterator[Finding]:
        return (_in_words(each, analysis.table) for each in visited_in(analysis.table))

    @classmethod
    def answer(cls, analysis: Analysis, words: Words) -> Answer:
        return answer_of_finds([(each.visited, each.text) for each in analysis.of(cls)], words)


def _in_words(found: Visited, table: SweepTable) -> Finding:
    line, words = found.line, _Words(found, table)
    data: dict[str, Any] = {
        "problem": found.state.held,
        "parameter": found.aim.along,
        "outcome": line.outcome,
        "value": None,
        "range": None,
    }
    if line.outcome in ("found", "all"):
        data |= {"value": words.value(line.edge), "id": found.results[line.edge][-1].id}
        if line.answers.get(line.beyond) == "unclear":
            ends = [line.edge, min(line.clearly_beyond, line.size - 1)]
            data["range"] = [words.value(at) for at in sorted(ends, reverse=found.aim.smallest)]
    first = next(iter(found.results.values()))[0]
    text = sentence(first, list(found.state.held), " ".join([words.outcome(), *words.caveats()]))
    return Found(text, data, weight=0, supported=data["value"] is not None, visited=found)


class _Words:
    def __init__(self, found: Visited, table: SweepTable) -> None:
        self._found, self._line, self._table = found, found.line, table
        self._along = found.aim.along
        self._extreme = "smallest" if found.aim.smallest else "largest"
        self._results = [result for sides in found.results.values() for result in sides]
        self._quality = (
            "is correct" if all(r.is_checked for r in self._results if r.is_timed) else "runs"
        )
        if found.aim.rivals:
            sides = next(iter(found.results.values()))
            than, faster = (named(sides[at], found.aim.rivals) for at in (0, -1))
            better = "faster" if table.objective.is_time else f"better in {table.objective.name}"
            self._quality = f"makes {faster} clearly {better} than {than}"
        elif limits := table.sweep.goal.limits:
            self._quality += f" with {listing(limits, 3, ' and ')}"
        if across := table.sweep.goal.across:
            self._quality += (
                f" {'over all' if found.aim.rivals else 'for all'} values of {listing(across)}"
            )

    def value(self, place: int) -> Any:
        return self._found.results[place][0].point.parameters[self._along]

    def _at(self, *places: int) -> str:
        ordered = sorted(places, reverse=self._found.aim.smallest)
        values = (self._found.results[place][0][self._along] for place in ordered)
        return f"{self._along}={listing(values)}"

    def outcome(self) -> str:
        line, quality = self._line, self._quality
        tried = (
            f"{len(line.answers) - len(line.places('skipped')):,} of {counted(line.size, 'value')}"
        )
        if line.outcome == "unfinished":
            return f"the find along {self._along} has not finished. The next run goes on with it."
        if line.outcome == "unmeasured":
            cause = self._why_not(min(line.answers))
            return f"no value of {self._along} that was tried could be judged. {cause}"
        if line.outcome == "none":
            return (
                f"no value of {self._along} that was tried {quality}. That is {tried}. "
                + self._why_not(line.places("no", "unclear", "failed")[0])
            )
        if line.outcome == "not_monotonic":
            return (
                f"what was measured is not monotonic, so there is no {self._extreme} "
                f"{self._along} that {quality}. These qualify: {self._at(*line.places('yes'))}. "
                f"These do not: {self._at(*line.places('no', 'unclear', 'failed'))}. A plain grid "
                "shows all values."
            )
        if line.outcome == "all":
            return (
                f"every value of {self._along} that was measured {quality}, as far as "
                f"{self._at(line.edge)}. That is {tried}. {self._beyond()} No edge is found."
            )
        opening = f"the {self._extreme} {self._along} that {quality} is"
        value = self._found.results[line.edge][0][self._along]
        return f"{opening} {value}{self._gain(line.edge)}. {self._beyond()}".strip()

    def _gain(self, place: int) -> str:
        if not self._found.aim.rivals:
            return ""
        gain = self._found.gains[place]
        if self._table.objective.is_time:
            return f", at {times(gain)} the speed"
        return f", where it {compared(gain.turned(), self._table.objective)}"

    def _beyond(self) -> str:
        line = self._line
        if line.beyond == line.size:
            return "The axis ends there." if line.edge == line.size - 1 else "The rest is skipped."
        if line.answers[line.beyond] != "unclear":
            return self._why_not(line.beyond)
        if line.places("yes")[-1] > line.beyond:
            return f"It is so again with {self._at(line.places('yes')[-1])}, but not in between."
        if line.answers.get(line.clearly_beyond) != "no":
            last = self._at(min(line.clearly_beyond, line.size - 1))
            return f"From there to {last} the two are tied or within noise."
        places = sorted([line.edge, line.clearly_beyond], reverse=self._found.aim.smallest)
        return (
            f"The crossover lies between {self._at(places[0])} and {self._at(places[1])}. In "
            "between, the two are tied or within noise."
        )

    def _why_not(self, place: int) -> str:
        sides, answer = self._found.results[place], self._line.answers[place]
        if unsound := [result for result in sides if result.status != Status.OK]:
            who = named(
                unsound[0], [self._along, *self._found.aim.rivals, *self._table.sweep.goal.across]
            )
            return f"With {who}, the status is {unsound[0].status}."
        if answer == "failed" or not self._found.aim.rivals:
            unfit = next((result for result in sides if result.misses), sides[0])
            where = named(
                unfit, [self._along, *self._found.aim.rivals, *self._table.sweep.goal.across]
            )
            return f"With {where}, {why_not_ranked(unfit, self._table)}."
        worse = "slower" if self._table.objective.is_time else "worse"
        verdict = f"it is clearly {worse}" if answer == "no" else "the two are tied or within noise"
        return f"With {self._at(place)}, {verdict}."

    def caveats(self) -> list[str]:
        line, said = self._line, []
        if line.outcome == "found" and line.answers[0] == "failed":
            said.append(self._why_not(0))
        if line.outcome in ("found", "all"):
            said += unmet_limit(self._found.results[line.edge][-1], self._table)
        if skipped := [result for result in self._results if result.status == Status.SKIPPED]:
            said.append(f"Skipped: {counted(len(skipped), 'point')}. {skipped[0].message}")
        if any(result.is_timed and not result.is_checked for result in self._results):
            said.append("The answers are unchecked.")
        if self._found.aim.rivals and any(BUSY in result.flags for result in self._results):
            said.append(BUSY_CAVEAT)
        return said
