"""Git revisions as an axis of a sweep."""

from dataclasses import dataclass, field

WORKING = "working"
FIRST_FEW = 5
"""Of a range: its ends, and three between."""


@dataclass(frozen=True, kw_only=True)
class Revision:
    name: str
    """As it was typed, or in a range the start of its hash."""
    commit: str
    """Empty for the working tree."""
    subject: str
    follows: bool = True
    """In a range: the revision before it is its first parent."""


@dataclass(frozen=True, kw_only=True)
class Revisions:
    listed: list[Revision]
    """The first is the base."""
    is_range: bool = False


@dataclass(frozen=True, kw_only=True)
class Tree:
    """The checkout of a revision. All paths are absolute."""

    revision: Revision
    repository: str
    root: str
    folder: str
    """Its counterpart of the working directory."""
    python_path: list[str] = field(default_factory=list)
    """Its counterparts of the repository's folders that Python imports from."""
