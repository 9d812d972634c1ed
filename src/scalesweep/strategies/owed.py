"""Every point gets the rounds that it is owed, one at a time, and no more."""

from collections import Counter

from scalesweep.model.contests import Contest, Entry, History, Proposal, Slot
from scalesweep.model.rounds import PAUSES, Round


def stored(history: History) -> dict[str, list[Round]]:
    return {key: [found for found in rounds if found] for key, rounds in history.items()}


def slot_for(entry: Entry, index: int | None, history: History) -> Slot:
    paused = any(found and PAUSES in found.flags for found in history[entry.id])
    return Slot(entry, index, has_paused=paused)


def owed(contest: Contest, history: History) -> list[Slot]:
    slots = []
    for entry in contest.entries:
        missing = [index for index, found in enumerate(history.get(entry.id, ())) if found is None]
        has_paused = bool(missing) and slot_for(entry, None, history).has_paused
        slots += [Slot(entry, index, has_paused) for index in missing]
    return slots


def propose(contest: Contest, history: History) -> Proposal | None:
    earliest: dict[str, Slot] = {}
    for slot in owed(contest, history):
        earliest.setdefault(slot.entry.id, slot)
    if not earliest:
        return None
    return Proposal(list(earliest.values()), anchor=_most_met(earliest, history))


def _most_met(slots: dict[str, Slot], history: History) -> Entry | None:
    """The rival that linked the earlier heats links the next ones too, so that their ratios add."""
    rounds = [found for key in slots for found in history[key] if found]
    met = Counter(rival for found in rounds for rival in found.rivals if rival in slots)
    return slots[met.most_common(1)[0][0]].entry if met else None
