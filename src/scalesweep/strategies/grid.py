"""Every point gets the rounds that it is owed, one at a time, and no more."""

from scalesweep.model.contests import Contest, History, Proposal, Slot


def owed(contest: Contest, history: History) -> list[Slot]:
    return [
        Slot(entry, index)
        for entry in contest.entries
        for index, found in enumerate(history.get(entry.id, ()))
        if found is None
    ]


def propose(contest: Contest, history: History) -> Proposal | None:
    earliest: dict[str, Slot] = {}
    for slot in owed(contest, history):
        earliest.setdefault(slot.entry.id, slot)
    return Proposal(list(earliest.values())) if earliest else None
