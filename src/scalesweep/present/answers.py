"""What a sweep comes to: one short sentence, a row of the opening table, and a small table."""

from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Literal

from scalesweep.analysis.results import PointResult
from scalesweep.stats.ratios import Ratio

Tone = Literal["", "good", "poor", "bad"]
NO_WINNER, NO_FORECAST = "none", "no forecast"
MOST_LINES, MOST_FAULTS = 8, 4


@dataclass(frozen=True, kw_only=True)
class Line:
    """A line of the small table."""

    name: str
    value: str = ""
    ratio: float | None = None
    """Drawn as a bar."""
    note: str = ""
    tone: Tone = ""
    result: PointResult | None = None


@dataclass(frozen=True, kw_only=True)
class Answer:
    sentence: str
    use: str
    gain: str = ""
    sureness: str = ""
    warnings: list[str] = field(default_factory=list)
    """A few words each."""
    is_bad_news: bool = False
    """Something is wrong, fails or got slower, so its row comes first."""
    caveats: list[str] = field(default_factory=list)
    """Sentences without which it could mislead. The terminal gives them too."""
    details: list[str] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    ratios_are: str = ""
    """The heading of the bars."""
    values_are: str = ""
    """The heading of the values, if they are not of the sweep's objective."""

    @property
    def headline(self) -> str:
        return " ".join([self.sentence, *self.caveats])


@dataclass(frozen=True)
class Statement:
    """A finding as findings.json has it."""

    kind: str
    text: str
    data: Any = field(default_factory=dict)
    supported: bool = True
    """False where the data allow no claim. The text then names the sweep that would."""


@dataclass(frozen=True, eq=False)
class Finding:
    kind: str
    text: str
    data: Any = field(default_factory=dict)
    _: KW_ONLY
    weight: float = 0
    """How much it matters to someone who must choose a setting. From 1 on, the page may show it."""
    supported: bool = True
    topic: str = ""
    """Only one finding of a topic stands beside the verdict. The default is its kind."""
    answer: Answer | None = None
    """Set if it answers the sweep's own question, where the others explain."""
    qualifies: bool = False
    """True if the verdict could mislead without it, so that the terminal gives it too."""

    @property
    def statement(self) -> Statement:
        return Statement(self.kind, self.text, self.data, self.supported)


def of_several(answers: list[Answer]) -> Answer:
    """One answer for all. The last leads, since it is of the largest problem."""
    *others, last = answers
    more = f" (the last of {len(answers):,} answers)" * bool(others)
    return replace(
        last,
        use=last.use + more,
        warnings=[warning for each in answers for warning in each.warnings],
        is_bad_news=any(each.is_bad_news for each in answers),
        caveats=[
            *dict.fromkeys([*(t for e in others for t in (e.sentence, *e.caveats)), *last.caveats])
        ],
    )


def bar_of(ratio: Ratio | None) -> float | None:
    return ratio.value if ratio and ratio.is_a_factor else None
