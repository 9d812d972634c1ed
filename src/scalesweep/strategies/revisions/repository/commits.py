"""A git revision, or the working tree."""

from dataclasses import dataclass

from scalesweep.store.names import stored_as

WORKING = "working"


@dataclass(frozen=True, kw_only=True)
class Revision:
    name: str
    """As it was typed, or in a range the start of its hash."""
    commit: str
    """Empty for the working tree."""
    subject: str
    follows: bool = True
    """In a range: the revision before it is its first parent."""


stored_as(Revision, "name commit subject follows")
