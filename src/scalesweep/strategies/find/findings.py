"""What a find has found."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from scalesweep.findings.base import Analysis, Finding
from scalesweep.findings.phrases import named, sentence, times
from scalesweep.model.rounds import BUSY
from scalesweep.model.states import SearchState
from scalesweep.stats.times import Times
from scalesweep.strategies.find.bisection import Bisection, answer_of
from scalesweep.strategies.find.strategy import Find
from scalesweep.tables.results import PointResult
from scalesweep.tables.table import SweepTable
from scalesweep.wording import counted, listing
from scalesweep.worker.report import Status


@dataclass(frozen=True, kw_only=True)
class Visited:
    """Of one problem."""

    aim: Find
    state: SearchState
    line: Bisection
    results: dict[int, list[PointResult]]
    """By place: the point, or in a crossover those of `than` and `faster`."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Found(Finding, kind="found", heading="Found"):
    is_an_answer = True

    visited: Visited

    @classmethod
    def find(cls, analysis: Analysis) -> Iterator[Finding]:
        return (_in_words(each, analysis.table) for each in _visited(analysis.table))


def _visited(table: SweepTable) -> Iterator[Visited]:
    aim = table.sweep.strategy
    assert isinstance(aim, Find)
    by_id, rules = {result.id: result for result in table.results}, table.sweep.rules()
    for state in table.sweep.states:
        results = {at: [by_id[key] for key in ids] for at, ids in state.ids_by_place().items()}
        answers = {
            place: answer_of([r.times if r.rounds else Times(r.id, []) for r in sides], rules)
            for place, sides in results.items()
            if len(sides) == (2 if aim.rivals else 1)
        }
        line = Bisection.of(state.size, answers, rules)
        yield Visited(aim=aim, state=state, line=line, results=results)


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
            self._quality = f"makes {faster} clearly faster than {than}"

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
                f"{self._at(line.edge)}. That is {tried}. {self._beyond()} The limit is not found."
            )
        opening = f"the {self._extreme} {self._along} that {quality} is"
        value = self._found.results[line.edge][0][self._along]
        return f"{opening} {value}{self._gain(line.edge)}. {self._beyond()}".strip()

    def _gain(self, place: int) -> str:
        if not self._found.aim.rivals:
            return ""
        ratio = self._table.ratio(*self._found.results[place])
        return f", at {times(ratio)} the speed"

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
            who = named(unsound[0], [self._along, *self._found.aim.rivals])
            return f"With {who}, the status is {unsound[0].status}."
        if answer == "failed" or not self._found.aim.rivals:
            return f"With {self._at(place)}, it misses the study's limits."
        verdict = "it is clearly slower" if answer == "no" else "the two are tied or within noise"
        return f"With {self._at(place)}, {verdict}."

    def caveats(self) -> list[str]:
        line, said = self._line, []
        if line.outcome == "found" and line.answers[0] == "failed":
            said.append(self._why_not(0))
        if skipped := [result for result in self._results if result.status == Status.SKIPPED]:
            said.append(f"Skipped: {counted(len(skipped), 'point')}. {skipped[0].message}")
        if any(result.is_timed and not result.is_checked for result in self._results):
            said.append("The answers are unchecked.")
        if self._found.aim.rivals and any(BUSY in result.flags for result in self._results):
            said.append(
                "The machine was busy with other work, so measure again before you quote this."
            )
        return said
