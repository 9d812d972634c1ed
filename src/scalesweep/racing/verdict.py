"""Who has won a race, and what a reader must know beside that."""

from collections.abc import Iterator
from dataclasses import dataclass

from scalesweep.analysis.results import PointResult
from scalesweep.analysis.sizes import magnitude
from scalesweep.analysis.table import SweepTable
from scalesweep.core.report import Status
from scalesweep.core.rounds import BUSY
from scalesweep.core.wording import duration, listing
from scalesweep.present.findings.base import WORTH_SHOWING, Analysis
from scalesweep.present.findings.causes.finding import Cause
from scalesweep.present.findings.warnings import warnings_of
from scalesweep.present.words import named, sentence, times
from scalesweep.racing.names import label_of
from scalesweep.racing.remedies import in_a_races_words
from scalesweep.targets.command.keys import VARIANT
from scalesweep.worker.command.digests import digest_in, errors_in, is_of_nothing

_WORTH_A_WORD = 1.15
"""The lead of another rival in a smaller problem, where one round may be all there is."""
_LONG_ENOUGH = 0.25
"""Seconds of calls, for a cause. Just after their start, a library's idle threads still spin."""


@dataclass(frozen=True)
class Verdict:
    table: SweepTable
    ranked: list[list[PointResult]]
    """The rivals that may win, fastest first, in each problem. The largest problem leads."""

    @classmethod
    def of(cls, table: SweepTable) -> "Verdict":
        fields = (sorted((r for r in each if r.standing), key=_place) for each in table.problems)
        size = table.sweep.size

        def extent(field: list[PointResult]) -> tuple[float, float]:
            return magnitude(field[0], size) if size else 0, field[0].seconds

        return cls(table, sorted(filter(None, fields), key=extent, reverse=True))

    @property
    def best(self) -> PointResult | None:
        return self.ranked[0][0] if self.ranked else None

    @property
    def text(self) -> str:
        return in_a_races_words(" ".join(self._sentences()))

    def _sentences(self) -> Iterator[str]:
        table = self.table
        if self.best is None:
            yield "There is no winner, since none ran and gave the right answer throughout."
            return
        yield self._winner(self.ranked[0])
        yield from self._upsets(self.best)
        if failed := {self._name(r): r for r in reversed(table.results) if r.status != Status.OK}:
            yield f"Left out: {listing(map(self._with_its_fault, reversed(failed.values())), 3)}."
        yield from self._of_outputs() if table.sweep.study.reading else self._of_answers()
        if any(BUSY in result.flags for result in table.ok):
            yield "The machine was busy with other work, so run it again before you quote this."
        causes = list(filter(_is_telling, Analysis(table).of(Cause)))
        for text in [*warnings_of(table.problems, table), *(each.text for each in causes[:1])]:
            yield self._with_labels(text)

    def _name(self, result: PointResult) -> str:
        label = label_of(result, self.table)
        return label if label.isidentifier() else f"'{label}'"

    def _with_its_fault(self, result: PointResult) -> str:
        fault = "wrong answer" if result.status == Status.INACCURATE else result.status
        where = named(result, self.table.problem_names)
        return f"{self._name(result)} ({fault}{where and f' with {where}'})"

    def _with_labels(self, text: str) -> str:
        table = self.table
        for result in table.ok if table.varying else ():
            where = named(result, table.problem_names)
            label = self._name(result) + (where and f" at {where}")
            text = text.replace(f" {named(result, table.varying)}: ", f" {label}: ", 1)
        return text

    def _winner(self, field: list[PointResult]) -> str:
        table, (best, *others) = self.table, field
        where, name = named(best, table.problem_names), self._name(best)
        opening = f"With {where}, {name}" if where else name
        if not others:
            interval = " to ".join(map(duration, best.interval or ()))
            return f"{opening} takes {duration(best.seconds)}{interval and f' ({interval})'}."
        rival = next((each for each in others if not table.is_faster(best, each)), others[0])
        ratio, other = table.ratio(rival, best), self._name(rival)
        precision = f"{table.sweep.precision:.0%}"
        if table.is_faster(best, rival):
            return f"{opening} is the fastest, at {times(ratio)} the speed of {other}."
        if ratio.outcome(table.sweep.precision) == "same":
            return f"{opening} and {other} are tied within {precision}."
        return f"{opening} leads, but not clearly: {other} takes {times(ratio)} as long."

    def _upsets(self, best: PointResult) -> Iterator[str]:
        table, where = self.table, dict[str, list[str]]()
        setting = named(best, table.setting_names)
        for field in self.ranked[1:]:
            own = next((r for r in field if named(r, table.setting_names) == setting), field[0])
            if own is not field[0] and table.ratio(own, field[0]).value > _WORTH_A_WORD:
                verb = "is faster" if table.is_faster(field[0], own) else "seems faster"
                said = f"{self._name(field[0])} {verb}"
                where.setdefault(said, []).append(named(own, table.problem_names))
        for said, problems in where.items():
            yield f"With {listing(problems[::-1], 3, '; ')}, {said}."

    def _of_answers(self) -> Iterator[str]:
        table = self.table
        if changing := dict.fromkeys(r[VARIANT] for r in table.ok if r.metrics["changes_input"]):
            verb = "change their" if len(changing) > 1 else "changes its"
            yield f"{listing(changing, 3)} {verb} input, so each call got a fresh copy."
        references = {str(result.metrics["checked_against"]) for result in table.timed}
        rivals = list(dict.fromkeys(result.point.parameters[VARIANT] for result in table.results))
        if unchecked := [result for result in table.ok if not result.is_checked]:
            where = (
                "" if len(unchecked) == len(table.ok) else named(unchecked[0], table.problem_names)
            )
            yield sentence(
                unchecked[0], table.problem_names if where else [], "the answers are unchecked."
            )
        for result in table.ok:
            is_the_measure = result.metrics["checked_against"] == result[VARIANT]
            if (
                is_the_measure
                and result.metrics["changes_input"]
                and not result.metrics["returns_nothing"]
            ):
                yield f"Only what {result[VARIANT]} returns is compared, and not what it changes."
                break
        if self.best and self.best.error > min(result.error_tolerance for result in table.timed):
            yield f"The winner's answer has a lower precision, and is off by {self.best.error:.2g}."
        if stand_ins := [name for name in rivals[1:] if name in references]:
            yield f"Where {rivals[0]} gave no answer, they are checked against {stand_ins[0]}."

    def _of_outputs(self) -> Iterator[str]:
        printed = {
            result: {
                digest_in(run.output) for r in result.rounds for run in r.transcripts[r.id].runs
            }
            for result in self.table.ok
        }
        problems = [[r for r in problem if r in printed] for problem in self.table.problems]
        yield from self._silent_winner(printed)
        if unsteady := [result for result, digests in printed.items() if len(digests) > 1]:
            who = listing(dict.fromkeys(map(self._name, unsteady)), 3)
            yield f"The output of {who} differs from run to run."
        elif not any(problem[1:] for problem in problems):
            return
        elif differing := [
            p for p in problems if len(set().union(*map(printed.__getitem__, p))) > 1
        ]:
            yield self._difference(differing[0], printed)
        elif all(is_of_nothing(*digests) for digests in printed.values()):
            yield "They printed nothing to compare."
        else:
            yield "They printed the same."

    def _silent_winner(self, printed: dict[PointResult, set[str]]) -> Iterator[str]:
        """A pipe whose first program fails still exits with 0."""
        silent = [result for result, digests in printed.items() if all(map(is_of_nothing, digests))]
        if self.best in silent and len(silent) < len(printed):
            said = errors_in(self.best.rounds[0].transcripts[self.best.id].runs[0].output)
            ending = said and f", and its errors end with: {said.splitlines()[-1][:200]}"
            yield f"The winner printed nothing{ending or '.'}"

    def _difference(self, problem: list[PointResult], printed: dict[PointResult, set[str]]) -> str:
        usual = max(problem, key=lambda r: sum(printed[r] == printed[other] for other in problem))
        odd = [result for result in problem if printed[result] != printed[usual]]
        text = "they printed different things."
        if len(problem) - len(odd) > 1:
            text = (
                f"the output of {listing(map(self._name, odd), 3)} is different from the others'."
            )
        return sentence(usual, self.table.problem_names, text)


def _place(result: PointResult) -> tuple[bool, float]:
    standing = result.standing
    assert standing is not None
    return not standing.leads, standing.relative.value


def _is_telling(cause: Cause) -> bool:
    usages = (found.usage for found in cause.point.result.rounds)
    seconds = sum(usage.wall_seconds for usage in usages if usage)
    return cause.weight >= WORTH_SHOWING and seconds >= _LONG_ENOUGH
