"""What a finding is, and how a sweep gets its findings."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from enum import IntEnum
from functools import cache, cached_property
from typing import Any, ClassVar, TypeVar

from scalesweep.analysis.ceilings import Ceilings, Share, shares
from scalesweep.analysis.table import SweepTable
from scalesweep.present.answers import Answer, Words
from scalesweep.registry import FINDINGS

WORTH_SHOWING = 1.0
"""The least weight of a finding that stands beside the verdict."""


class Basis(IntEnum):
    """What a strategy's points can show. Each includes those before it."""

    POINTS = 0
    RANKING = 1
    """A fastest setting for each problem."""
    GRID = 2
    """Whole series, as a law of scaling or growth needs."""


@dataclass(frozen=True)
class Statement:
    kind: str
    text: str
    data: Any = field(default_factory=dict)
    """JSON for findings.json. Nothing here reads it back."""
    supported: bool = True
    """False where the data allow no claim. The text then names the sweep that would."""


@dataclass(frozen=True, eq=False)
class Finding:
    """A kind of finding is `class Name(Finding, kind=...)`, with a `find`."""

    kind: ClassVar[str]
    """In findings.json."""
    needs: ClassVar[Basis] = Basis.GRID
    is_an_answer: ClassVar[bool] = False
    """It answers the sweep's own question, where the others explain."""
    qualifies: ClassVar[bool] = False
    """Without it the verdict could mislead, so the terminal gives it too."""

    text: str
    data: Any = field(default_factory=dict)
    _: KW_ONLY
    weight: float
    """How much it matters to someone who must choose a setting, from 0 to about 10."""
    supported: bool = True
    topic: str = ""
    """Only one finding of a topic stands beside the verdict. The default is its kind."""

    def __init_subclass__(cls, *, kind: str) -> None:
        cls.kind = kind

    @classmethod
    def find(cls, analysis: "Analysis") -> Iterable["Finding"]:
        """A kind needs none of its own if another's yields it."""
        return ()

    @classmethod
    def answer(cls, analysis: "Analysis", words: Words) -> Answer:
        """Of all that it has found, if it `is_an_answer`."""
        return Answer.from_text(" ".join(each.text for each in analysis.yielded_by(cls)))

    @property
    def statement(self) -> Statement:
        return Statement(self.kind, self.text, self.data, self.supported)


Kind = TypeVar("Kind", bound=Finding)


class Analysis:
    """Of one sweep on one machine. A kind is looked for once, whichever others ask for it."""

    def __init__(
        self, table: SweepTable, ceilings: Sequence[Ceilings] = (), view: Any = None
    ) -> None:
        self.table, self.ceilings, self.view = table, list(ceilings), view
        self._found: Callable[[Any], list[Finding]] = cache(lambda kind: list(kind.find(self)))

    @cached_property
    def kinds(self) -> list[type[Finding]]:
        """The first that has an answer gives the verdict."""
        strategy = self.table.sweep.strategy
        return [*strategy.findings(), *(k for k in FINDINGS if k.needs <= strategy.shows)]

    def of(self, kind: type[Kind]) -> list[Kind]:
        return [each for each in self._found(kind) if isinstance(each, kind)]

    def yielded_by(self, kind: type[Finding]) -> list[Finding]:
        return self._found(kind)

    @cached_property
    def findings(self) -> list[Finding]:
        if self.table.pending and not any(result.rounds for result in self.table.results):
            return []
        return [each for kind in self.kinds for each in self._found(kind)]

    @cached_property
    def shares(self) -> list[Share]:
        return shares(self.table, self.ceilings)
