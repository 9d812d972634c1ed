"""What a job prints while it runs."""

import sys
from typing import TextIO

from scalesweep.engine.specs import Ticket
from scalesweep.model.contests import Contest, Entry, Proposal, Slot
from scalesweep.model.rounds import BUSY, STOPPED_EARLY, Measurement, judge
from scalesweep.model.states import Exploration, Find, Search
from scalesweep.store.format import CALIBRATION
from scalesweep.wording import duration, listing


class Progress:
    """In a log: a line for each round that was owed, and one for each further heat of a race.

    On a terminal a bar takes the place of those that tell of nothing unusual.
    """

    def __init__(self, ticket: Ticket, terminal: TextIO | None) -> None:
        self._position, self._total = ticket.first, ticket.total
        self.dashboard = None
        if terminal:
            from scalesweep.engine.progress.dashboard import Dashboard

            self.dashboard = Dashboard(terminal, ticket)
        self._tolerance: float | None = None
        self._racing = self._must_agree = False
        self._measured: set[str] = set()
        self._steps: dict[str, str] = {}
        self._said: set[str] = set()

    def begin(self, contest: Contest, proposal: Proposal) -> None:
        self._tolerance, self._racing = contest.rules.tolerance, proposal.is_race
        self._must_agree = bool(contest.rules.reading and contest.rules.reading.agree)
        self._steps = _step_labels(contest.exploration) if contest.exploration else {}
        entries = [slot.entry for slot in proposal.slots]
        if proposal.is_race:
            title = f"{contest.title} {proposal.place}".strip()
            brings_back = len({entry.id in self._measured for entry in entries}) > 1
            self._say(
                f"{title}: {self._why_again(entries, contest.rules.scouted)}.", not brings_back
            )
        if self.dashboard:
            self.dashboard.begin(contest, proposal)
        self._measured.update(entry.id for entry in entries)

    def _why_again(self, entries: list[Entry], is_final: bool) -> str:
        new = [entry.setting for entry in entries if entry.id in self._measured]
        old = [entry.setting for entry in entries if entry.id not in self._measured]
        if is_final:
            return f"the final, in a fresh round of {_settings(new + old)}"
        if new and old:
            return f"measuring {_settings(old)} again, to settle a close call with {_settings(new)}"
        return f"not yet decided, so another round of {_settings(new + old)}"

    def round_ended(self, slot: Slot, found: Measurement) -> None:
        status, message = judge(found, self._tolerance)
        # Whether it agrees is known only once the plain setting has run.
        line = f"{slot.title}: {'ran' if status == 'ok' and self._must_agree else status}"
        if not found.seconds:
            first, *rest = message.split("\n")
            line += ", " + " ".join([first[:200], *(last.strip()[:200] for last in rest[-1:])])
        elif slot.entry.study != CALIBRATION:
            line += f", {duration(found.seconds)}"
        if BUSY in found.flags:
            line += " (the machine is busy)"
        if STOPPED_EARLY in found.flags and found.seconds:
            line += " (far behind, so stopped early)"
        is_routine = status == "ok" and BUSY not in found.flags
        if self.dashboard:
            self.dashboard.round_ended()
        if slot.entry.id in self._steps and not self._racing:
            self._say(f"[{self._steps[slot.entry.id]}] {line}", is_routine)
        elif not self._racing:
            self._position += 1
            self._say(f"[{self._position}/{self._total}] {line}", is_routine)
        elif status != "ok":
            self._say(line)

    def building(self, entry: Entry) -> None:
        assert entry.build is not None
        self._say(f"Building with {entry.build.setting}." if entry.build.setting else "Building.")

    def profiled(self, entry: Entry, failure: str) -> None:
        self._say(
            f"{entry.title}: {f'no profile. {failure}' if failure else 'profiled'}", not failure
        )
        if self.dashboard:
            self.dashboard.doing(f"Profiled {entry.title}")

    def out_of_time(self, contest: Contest) -> None:
        self._say_once(
            f"{contest.title}: the job's time is nearly up. The next run goes on with it."
        )

    def sharing(self, path: str) -> None:
        self._say_once(
            f"Several settings overwrite {path}, so they run one after another. With a file "
            "each they could take turns, which tells them apart far better."
        )

    def _say_once(self, line: str) -> None:
        if line not in self._said:
            self._said.add(line)
            self._say(line)

    def _say(self, line: str, is_routine: bool = False) -> None:
        if not self.dashboard:
            print(line, file=sys.stderr, flush=True)
        elif not is_routine:
            self.dashboard.bar.say(line)

    def close(self) -> None:
        if self.dashboard:
            self.dashboard.bar.close()


def _step_labels(exploration: Exploration) -> dict[str, str]:
    """By id. These are counted apart, since nobody knows in advance how many there will be."""
    aim = exploration.aim
    form = "find {}" if isinstance(aim, Find) else "revision {}"
    if isinstance(aim, Search):
        form = "search {}" if aim.minutes else f"search {{}}/{exploration.most_points}"
    return {key: form.format(number) for number, key in enumerate(exploration.course.ids, 1)}


def _settings(names: list[str]) -> str:
    return listing(names, 4, "; ")
