"""The check of a round: its last result, other calls' results, and what is stored of them."""

import copy
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from scalesweep import interface
from scalesweep.core.report import Report, Sketch, agree
from scalesweep.interface import Check, Output, Trial
from scalesweep.worker.function.checks import judging, outputs
from scalesweep.worker.function.checks.answers import sketch_of
from scalesweep.worker.function.checks.expecting import Expectation
from scalesweep.worker.function.checks.spot_checks import SpotChecks
from scalesweep.worker.function.reach import reads_only_singles
from scalesweep.worker.function.runtimes.base import Team
from scalesweep.worker.function.timing import Sampler
from scalesweep.worker.protocol import Order

_UNCHECKED = -1.0


class Checker:
    def __init__(self, order: Order, trial: Trial, expectation: Expectation, scratch: Path) -> None:
        self._order, self._trial, self._expectation = order, trial, expectation
        self._precision = order.number_type or (
            "float32" if reads_only_singles(trial.run) else None
        )
        self._spot_checks, self._checks_other_calls = SpotChecks(scratch), False
        self._early_answer: Sketch | None = None
        self._is_repeatable = True

    def watch(self, sampler: Sampler) -> None:
        """From before the first call."""
        trial, self._checks_other_calls = self._trial, self._order.is_alone
        # Any other check goes by the kernel's present state, and must follow its call at once.
        if (
            self._order.is_alone
            and not trial.check
            and (self._expectation.is_early or not trial.expected)
        ):
            sampler.look_at = self._spot_checks.set_aside

    def note_an_early_answer(self, sampler: Sampler) -> None:
        if self._trial.expected is None or self._trial.check:  # Nothing else shows that it repeats.
            self._early_answer = self._answer(sampler.result, sampler)

    def check(
        self, found: Report, result: Any, sampler: Sampler, team: Team, round_seconds: float
    ) -> tuple[Report, dict[str, Output]]:
        """The report with the verdict, and the arrays to store."""
        trial, order, started = self._trial, self._order, time.perf_counter()
        sampler.look_at = lambda result, seconds: None
        result, verdict = self._of_the_last_call(result)
        check_seconds, has_failed = (
            time.perf_counter() - started,
            bool(verdict and judging.fails(verdict)),
        )
        metrics, notes = outputs.metrics_to_store(trial.metrics(result) if trial.metrics else {})
        rates, more_notes = outputs.rates_to_store(trial.rates)
        answer, all_double = self._answer(result, sampler), judging.is_all_double(result)
        self._is_repeatable = self._early_answer is None or agree(self._early_answer, answer)
        arrays = outputs.outputs_to_store(
            trial, result, order.outputs if order.is_first else "none"
        )
        may_call = self._checks_other_calls and self._spot_checks.allow(
            sampler, round_seconds, check_seconds
        )
        if order.is_alone and (has_failed or may_call):
            arrays = outputs.copied(arrays)
        worst = self._of_other_calls(verdict, answer) if self._checks_other_calls else verdict
        if order.is_alone and has_failed:
            is_quick = not order.once and (found.call_wall_seconds or 0) < 1
            notes.insert(0, judging.cause_of_a_miss(trial, result, self._expectation, is_quick))
        (error,) = team.largest([_UNCHECKED if worst is None else worst.error])
        said = str(worst.note) if worst else ""
        is_occasional = worst is not verdict and not has_failed
        return replace(
            found,
            error=None if error == _UNCHECKED else error,
            tolerance=worst.tolerance if worst else None,
            where_wrong=_joined("" if trial.check else said, judging.NOW_AND_THEN * is_occasional),
            message=_joined(said if trial.check else "", *notes, *more_notes),
            answer=answer,
            own_check=trial.check is not None,
            repeatable=self._is_repeatable,
            all_double=all_double,
            short_of_memory=bool(interface.refused_bytes),
            metrics=metrics,
            rates=rates,
        ), arrays

    def _judge(self, result: Any) -> Check | None:
        layout = self._order.allocation.layout
        counts = layout.counts if layout else ()
        return judging.judge(
            self._trial, result, self._expectation, self._order.number_type, counts
        )

    def _of_the_last_call(self, result: Any) -> tuple[Any, Check | None]:
        """If `reset` draws new inputs, that is one more call, whose inputs are known."""
        trial, verdict = self._trial, self._judge(result)
        if (
            verdict
            and judging.fails(verdict)
            and self._order.is_alone
            and trial.reset
            and not trial.check
        ):
            with suppress(Exception):  # A result that cannot be copied is judged as it is.
                result = copy.deepcopy(result)
            if judging.draws_new_inputs(trial, self._expectation):
                result, self._checks_other_calls = (
                    judging.run_again(trial, self._expectation),
                    False,
                )
                verdict = self._judge(result)
        return result, verdict

    def _of_other_calls(self, last: Check | None, answer: Sketch | None) -> Check | None:
        """The worst verdict. Of an unchecked point only a NaN gets one."""
        if last:
            worst = judging.worst_of(last, map(self._judge, self._spot_checks.results()))
            is_another_problem = worst is not last and judging.draws_new_inputs(
                self._trial, self._expectation
            )
            return last if is_another_problem else worst
        for result in self._spot_checks.results():
            if verdict := self._judge(result):
                return verdict
            if answer and not self._trial.seconds:  # Its own clock may be a part of its result.
                self._is_repeatable &= agree(answer, sketch_of(result, self._precision))
            if not self._is_repeatable:
                break
        return None

    def _answer(self, result: Any, sampler: Sampler) -> Sketch | None:
        """A later round's shows only whether the answer of an unchecked point repeats."""
        is_wanted = self._order.is_first or not (self._trial.check or self._trial.expected)
        return sketch_of(result, self._precision, sampler.own_seconds) if is_wanted else None


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
