"""A race's decision in words, with what a reader must know of its answers and outputs."""

from collections.abc import Iterator, Sequence

from scalesweep.analysis.causes import causes_in
from scalesweep.analysis.decision import Doubt
from scalesweep.analysis.results import PointResult, Reason
from scalesweep.core.wording import listing
from scalesweep.present.decisions import close_rivals
from scalesweep.present.findings.causes import cause_finding
from scalesweep.present.overview import answer_beside_the_others
from scalesweep.present.reasons import BUSY_CAVEAT, warnings_of, why_excluded
from scalesweep.present.summary import WORTH_SHOWING
from scalesweep.present.words import Words, named, sentence
from scalesweep.racing.names import label_of
from scalesweep.targets.command.keys import VARIANT
from scalesweep.worker.command.digests import digest_in, errors_in, is_of_nothing

_LONG_ENOUGH = 0.25
"""Seconds of calls, for a cause. Just after their start, a library's idle threads still spin."""


class RaceWords(Words):
    """A race calls a setting by its function's name or by its line."""

    quotes_messages = False

    def setting(self, result: PointResult, names: Sequence[str] | None = None) -> str:
        label = label_of(result, self.table)
        return label if label.isidentifier() else f"'{label}'"

    def point(self, result: PointResult) -> str:
        where = named(result, self.table.problem_names)
        return self.setting(result) + (where and f" at {where}")

    @property
    def best(self) -> PointResult | None:
        return self.table.main_decision.winner

    @property
    def verdict(self) -> str:
        table, main = self.table, self.table.main_decision
        sentences = [answer_beside_the_others(self).headline, *close_rivals(main, self)]
        unfit = {
            self.setting(r): r
            for r in reversed(table.results)
            if r.exclusion and r.exclusion.reason is not Reason.FLAWED
        }
        if unfit and self.best:
            reasons = (
                f"{self.point(r)} ({why_excluded(r, table)})" for r in reversed(unfit.values())
            )
            sentences.append(f"Left out: {listing(reasons, 3, '; ')}.")
        if main.leader:
            sentences += self._of_outputs() if table.sweep.study.reading else self._of_answers()
        if self.best and Doubt.BUSY not in main.doubts and any(r.times.is_busy for r in table.ok):
            sentences.append(BUSY_CAVEAT)
        sentences += warnings_of(table.decisions, self).values()
        causes = (
            cause_finding(each, self) for each in causes_in(table) if _is_long(each.point.result)
        )
        sentences += [each.text for each in causes if each.weight >= WORTH_SHOWING][:1]
        return " ".join(dict.fromkeys(sentences))

    def _of_answers(self) -> Iterator[str]:
        table = self.table
        if changing := dict.fromkeys(r[VARIANT] for r in table.ok if r.metrics["changes_input"]):
            verb = "change their" if len(changing) > 1 else "changes its"
            yield f"{listing(changing, 3)} {verb} input, so each call got a fresh copy."
        if unchecked := [result for result in table.ok if not result.is_checked]:
            where = (
                "" if len(unchecked) == len(table.ok) else named(unchecked[0], table.problem_names)
            )
            yield sentence(
                unchecked[0], table.problem_names if where else [], "the answers are unchecked."
            )
        if any(result.metrics.get("inputs", 1) != 1 for result in table.ok):
            yield "The calls went through several inputs from `setup`."

    def _of_outputs(self) -> Iterator[str]:
        printed = {
            result: {
                digest_in(run.output) for r in result.rounds for run in r.transcripts[r.id].runs
            }
            for result in self.table.ok
        }
        problems = [[r for r in problem if r in printed] for problem in self.table.problems]
        yield from self._silent_winner(printed)
        yield from self._ignored_failure()
        if unsteady := [result for result, digests in printed.items() if len(digests) > 1]:
            who = listing(dict.fromkeys(map(self.setting, unsteady)), 3)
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

    def _ignored_failure(self) -> Iterator[str]:
        codes = {
            f"{self.setting(result)} with {run.code}": None
            for result in self.table.ok
            for each in result.rounds
            for run in each.transcripts[each.id].runs
            if run.code
        }
        if codes:
            yield f"These failed, which -i allows: {listing(codes, 3)}."

    def _silent_winner(self, printed: dict[PointResult, set[str]]) -> Iterator[str]:
        """A program may give up and still exit with 0."""
        silent = [result for result, digests in printed.items() if all(map(is_of_nothing, digests))]
        if (
            (best := self.table.main_decision.leader) in silent
            and best
            and len(silent) < len(printed)
        ):
            said = errors_in(best.rounds[0].transcripts[best.id].runs[0].output)
            ending = said and f", and its errors end with: {said.splitlines()[-1][:200]}"
            yield f"The winner printed nothing{ending or '.'}"

    def _difference(self, problem: list[PointResult], printed: dict[PointResult, set[str]]) -> str:
        usual = max(problem, key=lambda r: sum(printed[r] == printed[other] for other in problem))
        odd = [result for result in problem if printed[result] != printed[usual]]
        text = "they printed different things."
        if len(problem) - len(odd) > 1:
            text = (
                f"the output of {listing(map(self.setting, odd), 3)} is different from the others'."
            )
        return sentence(usual, self.table.problem_names, text)


def _is_long(result: PointResult) -> bool:
    return sum(each.usage.wall_seconds for each in result.rounds if each.usage) >= _LONG_ENOUGH
