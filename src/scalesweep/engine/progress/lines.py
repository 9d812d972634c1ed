"""What a job prints while it runs."""

import sys
import time
from typing import TextIO

from scalesweep.core.contests import Case, Contest, Proposal, Request, Why
from scalesweep.core.report import Status
from scalesweep.core.rounds import BUSY, STOPPED_EARLY, Measurement, judge
from scalesweep.core.wording import compilers_error, duration, gist, listing
from scalesweep.engine.progress.handover import Handover
from scalesweep.engine.specs import JobSpec
from scalesweep.store.format import CALIBRATION

_SECONDS_BETWEEN_ESTIMATES = 20


class Progress:
    """In a log: a line for each round that was owed, and one for each further heat of a race.

    On a terminal a bar takes the place of those that tell of nothing unusual.
    """

    def __init__(
        self, spec: JobSpec, handover: Handover, terminal: TextIO | None, is_quiet: bool = False
    ) -> None:
        self._handover, self._is_quiet = handover, is_quiet
        self._secrets, self._keeps_untraced = spec.secrets, spec.keeps_untraced
        self.workload, self.dashboard = handover.workload, None
        if terminal:
            from scalesweep.engine.progress.dashboard import Dashboard

            self.dashboard = Dashboard(terminal, spec, self.workload)
        self._tolerance: float | None = None
        self._racing = self._must_agree = False
        self._measured: set[str] = set()
        self._steps: dict[str, str] = {}
        self._estimated_at = time.monotonic()

    def begin(self, contest: Contest, proposal: Proposal) -> None:
        self._tolerance, self._racing = contest.rules.tolerance, proposal.is_race
        self._must_agree = bool(contest.rules.reading and contest.rules.reading.agree)
        self._steps = _step_labels(contest)
        cases = [request.case for request in proposal.requests]
        self.workload.begin(contest, proposal)
        if proposal.is_race:
            title = f"{contest.title} {proposal.place}".strip()
            if number := max(request.round or 0 for request in proposal.requests):
                title += f", round {number + 1}"
            brings_back = len({case.id in self._measured for case in cases}) > 1
            why = self._why_again(cases, proposal.why, contest.rules.screened)
            self.say(f"{title}: {why}. ({self.workload})", not brings_back)
            self._estimated_at = time.monotonic()
        if self.dashboard:
            self.dashboard.begin(contest, proposal)
        self._measured.update(case.id for case in cases)

    def _why_again(self, cases: list[Case], why: Why | None, is_final: bool) -> str:
        new = [case.setting for case in cases if case.id in self._measured]
        old = [case.setting for case in cases if case.id not in self._measured]
        if why is Why.BUSY:
            return f"the machine was busy, so measuring {_settings(new + old)} again"
        if why is Why.ANSWER:
            return (
                "the answers differ, so the plain setting runs again, to show that its own repeats"
            )
        if why is Why.PERCENTILE:
            return f"another round of {_settings(new + old)}, with the calls for a percentile"
        if why is Why.FIRST_LOOK:
            return f"a whole round of {_settings(new + old)}, after the first look"
        if why is Why.QUOTED:
            return f"another round of {_settings(new + old)}, for an interval to quote"
        if is_final:
            return f"the final, in a fresh round of {_settings(new + old)}"
        if new and old:
            return f"measuring {_settings(old)} again, to settle a close call with {_settings(new)}"
        return f"not yet decided, so another round of {_settings(new + old)}"

    def round_ended(self, request: Request, found: Measurement) -> None:
        status, message = judge(found, self._tolerance)
        # Whether it agrees is known only once the plain setting has run.
        line = f"{request.title}: {'ran' if status == 'ok' and self._must_agree else status}"
        if not found.seconds:
            first, *rest = message.split("\n")
            if error := compilers_error(message):
                rest = [error] * (error not in first)
            line += ", " + " ".join([gist(first), *(gist(last) for last in rest[-1:])])
        elif request.case.study != CALIBRATION:
            line += f", {duration(found.cost or found.seconds)}"
        if found.flaws and status == Status.OK:
            line += f" ({listing(map(str, found.flaws))})"
        if BUSY in found.flags:
            line += " (the machine is busy)"
        if STOPPED_EARLY in found.flags and found.seconds:
            line += " (far behind, so stopped early)"
        is_routine = status == Status.OK and BUSY not in found.flags
        self.workload.round_ended()
        if self.dashboard:
            self.dashboard.show()
        if request.case.id in self._steps and not self._racing:
            self.say(f"[{self._steps[request.case.id]}] {line}", is_routine)
        elif not self._racing:
            self._handover.position += 1
            self.say(f"[{self._handover.position}/{self._handover.owed}] {line}", is_routine)
        elif status != Status.OK:
            self.say(line)

    def heat_ended(self) -> None:
        """A log gets the time left here, since a heat's rounds all end at once."""
        now, workload = time.monotonic(), self.workload
        is_due = now - self._estimated_at >= _SECONDS_BETWEEN_ESTIMATES
        if is_due and not self._racing and workload.done < workload.total:
            self._estimated_at = now
            self.say(f"So far {workload} at this pace.", is_routine=True)

    def profiled(self, case: Case, failure: str) -> None:
        self.say(
            f"{case.title}: {f'no profile. {failure}' if failure else 'profiled'}", not failure
        )
        if self.dashboard:
            self.dashboard.doing(f"Profiled {case.title}")

    def out_of_time(self, contest: Contest) -> None:
        self.say_once(
            f"{contest.title}: the job's time is nearly up. The next run goes on with it."
        )

    def sharing(self, path: str) -> None:
        self.say_once(
            f"Several settings overwrite {path}, so they run one after another. With a file "
            "each they could take turns, which tells them apart far better."
        )

    def untraced(self, reason: str) -> None:
        if not self._keeps_untraced:
            self.say_once(
                f"The files that a point uses cannot be traced, since {reason}. So every run "
                "measures it again, unless the config has `keep_untraced: true`.",
                topic="untraced",
            )

    def say_once(self, line: str, topic: str = "") -> None:
        if (topic or line) not in self._handover.said:
            self._handover.said.add(topic or line)
            self.say(line)

    def say(self, line: str, is_routine: bool = False) -> None:
        if self._is_quiet:
            return
        line = self._secrets.in_value(line)
        if not self.dashboard:
            print(line, file=sys.stderr, flush=True)
        elif not is_routine:
            self.dashboard.bar.say(line)

    def close(self) -> None:
        if self.dashboard:
            self.dashboard.bar.close()


def _step_labels(contest: Contest) -> dict[str, str]:
    """By id. These are counted apart, since nobody knows in advance how many there will be."""
    if (each := contest.exploration) is None:
        return {}
    return {key: contest.strategy.step_label(each, n) for n, key in enumerate(each.state.ids, 1)}


def _settings(names: list[str]) -> str:
    return listing(filter(None, names), 4, "; ") or "it"
