"""Which rivals fit into one heat, going by what earlier heats have shown."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import accumulate

from scalesweep.core.contests import Case
from scalesweep.engine.heats.rival import Rival
from scalesweep.engine.machine import room_bytes

MOST_RIVALS = 16
"""With more, a cycle of turns is too long for the machine's speed to stay the same."""
_FULL_DEVICE = 0.9


class Seating:
    def __init__(self) -> None:
        self._needs: dict[str, float] = {}
        self._evictions: Counter[str] = Counter()
        self._loners: set[str] = set()

    def can_share(self, case: Case) -> bool:
        """Several processes cannot be stopped as one, and a single call has no turns."""
        takes_turns = case.identity.paired and not case.identity.once
        return takes_turns and case.allocation.processes == 1 and case.id not in self._loners

    def fits(self, case: Case, seated: Sequence[Rival], room: float) -> bool:
        """Until a point has run, it is taken to be as large as the largest of its rivals."""
        if not seated:
            return True
        if not case.task.holds_memory:
            return len(seated) < MOST_RIVALS
        needs = [self._need(rival.case, rival.peak_bytes) for rival in seated]
        on_device = [rival.device_share for rival in seated]
        if sum(on_device) + max(on_device) > _FULL_DEVICE:
            return False
        return len(seated) < MOST_RIVALS and sum(needs) + self._expected(case, max(needs)) <= room

    def as_many_as_fit(
        self,
        cases: list[Case],
        seated: Sequence[Rival],
        room: float,
        of_an_import: Callable[[Case], float],
    ) -> list[Case]:
        """The first of them, as long as their sizes are known or can be guessed."""
        guess = max((self._need(rival.case, rival.peak_bytes) for rival in seated), default=0.0)
        needs = (self._expected(case, guess or of_an_import(case)) for case in cases)
        count = sum(total <= room for total in accumulate(needs))
        return cases[: min(count, MOST_RIVALS - len(seated))]

    def could_meet(self, known: Case, other: Case) -> bool:
        need, room = self._need(known, 0), room_bytes([known.limits, other.limits])
        fits = not known.task.holds_memory or need + self._expected(other, need) <= room
        return self.can_share(known) and fits

    def learn(self, rival: Rival) -> None:
        self._needs[rival.case.id] = self._need(rival.case, rival.peak_bytes)

    def evict(self, rival: Rival, company: int) -> None:
        """It gets one more try among fewer, and then runs alone."""
        key = rival.case.id
        self._needs[key] = 2 * rival.peak_bytes
        self._evictions[key] += 1
        if company == 1 or self._evictions[key] > 1:
            self._loners.add(key)

    def keep_apart(self, case: Case) -> None:
        self._loners.add(case.id)

    def _need(self, case: Case, seen: float) -> float:
        return max(seen, self._needs.get(case.id, 0.0))

    def _expected(self, case: Case, like_its_rivals: float) -> float:
        on_host = 0 if case.allocation.gpus else case.least_memory_bytes
        return self._needs.get(case.id) or max(on_host, like_its_rivals)
