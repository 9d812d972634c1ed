"""What a job prints while it runs."""

import sys

from scalesweep.model.contests import Contest, Entry, Proposal, Slot
from scalesweep.model.rounds import BUSY, Measurement, judge
from scalesweep.wording import duration, listing


class Progress:
    """A line for each round that was owed, and one for each further heat of a race."""

    def __init__(self, first: int, total: int) -> None:
        self._position, self._total = first, total
        self._tolerance: float | None = None
        self._racing = self._must_agree = False
        self._measured: set[str] = set()
        self._said: set[str] = set()

    def begin(self, contest: Contest, proposal: Proposal) -> None:
        self._tolerance, self._racing = contest.rules.tolerance, proposal.is_race
        self._must_agree = bool(contest.rules.reading and contest.rules.reading.agree)
        entries = [slot.entry for slot in proposal.slots]
        if proposal.is_race:
            new = [entry.setting for entry in entries if entry.id in self._measured]
            old = [entry.setting for entry in entries if entry.id not in self._measured]
            if new and old:
                _say(
                    f"{contest.title}: measuring {_settings(old)} again, to settle a close call "
                    f"with {_settings(new)}."
                )
            else:
                _say(
                    f"{contest.title}: not yet decided, so another round of {_settings(new + old)}."
                )
        self._measured.update(entry.id for entry in entries)

    def round_ended(self, slot: Slot, found: Measurement) -> None:
        status, message = judge(found, self._tolerance)
        # Whether it agrees is known only once the plain setting has run.
        line = f"{slot.title}: {'ran' if status == 'ok' and self._must_agree else status}"
        if not found.seconds:
            first, *rest = message.split("\n")
            line += ", " + " ".join([first[:200], *(last.strip()[:200] for last in rest[-1:])])
        elif slot.entry.runner != "calibration":
            line += f", {duration(found.seconds)}"
        if BUSY in found.flags:
            line += " (the machine is busy)"
        if not self._racing:
            self._position += 1
            _say(f"[{self._position}/{self._total}] {line}")
        elif status != "ok":
            _say(line)

    def building(self, entry: Entry) -> None:
        assert entry.build is not None
        _say(f"Building with {entry.build.setting}." if entry.build.setting else "Building.")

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
            _say(line)


def _settings(names: list[str]) -> str:
    return listing(names, 4, "; ")


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
