"""What a sweep comes to: one short sentence, a row of the opening table, and a small table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from scalesweep.analysis.quantities import Quantity
from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable
from scalesweep.core.wording import amount, assignments, counted, factor, rounded
from scalesweep.present.words import basis, capitalised
from scalesweep.stats.ratios import Ratio

Tone = Literal["", "good", "poor", "bad"]
NO_WINNER = "none"
_SYMMETRIC = 1.3
"""An interval within this factor is given as ±."""


@dataclass(frozen=True, kw_only=True)
class Line:
    """Of the small table."""

    name: str
    value: str = ""
    ratio: float | None = None
    """It gets a bar."""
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

    @property
    def headline(self) -> str:
        return " ".join([self.sentence, *self.caveats])

    @classmethod
    def from_text(cls, text: str, use: str = "") -> "Answer":
        first, stop, rest = text.partition(". ")
        sentence = first + stop.strip()
        return cls(sentence=sentence, use=use or sentence, caveats=[rest] if rest else [])


@dataclass(frozen=True)
class Words:
    """With two digits, and in the config's `labels`."""

    table: SweepTable
    labels: Mapping[str, str] = field(default_factory=dict)

    def label(self, name: str) -> str:
        return self.labels.get(name, name)

    def place(self, result: PointResult, names: Sequence[str]) -> str:
        return assignments({self.label(n): result[n] for n in names if result[n] is not None})

    def about(self, result: PointResult, names: Sequence[str], text: str) -> str:
        return (
            f"With {where}, {text}" if (where := self.place(result, names)) else capitalised(text)
        )

    def setting(self, result: PointResult, names: Sequence[str] | None = None) -> str:
        """Such as `tuned, 2 threads`."""
        roles, parts = self.table.roles, []
        names = self.table.setting_names if names is None else names
        counts = {roles.threads: "thread", roles.ranks: "rank"}
        for name in sorted(names, key=lambda name: (name != roles.variant, name in counts)):
            if name == roles.variant and isinstance(result[name], str):
                parts.append(self.label(result[name]))
            elif name in counts and name not in self.labels:
                parts.append(counted(result[name], counts[name]))
            else:
                parts.append(self.place(result, [name]))
        return ", ".join(filter(None, parts))

    def rival(self, result: PointResult, best: PointResult) -> str:
        """By what tells it from the best."""
        names = self.table.setting_names
        return self.setting(result, [n for n in names if result[n] != best[n]] or names)

    def amount(self, quantity: Quantity, value: float, beside: Sequence[float] = ()) -> str:
        """It has further digits where that tells it from other exact values."""
        others = [each for each in beside if each != value]
        digits = next(
            (d for d in range(2, 6) if all(rounded(o, d) != rounded(value, d) for o in others)), 6
        )
        if digits > 3 and not quantity.unit:
            return f"{value:,.{digits}g}"
        return amount(value, quantity.unit, digits)

    def value(self, result: PointResult, beside: Sequence[PointResult] = ()) -> str:
        if not result.has_a_cost:
            return ""
        objective = self.table.objective
        exact = [objective.of(r) for r in beside if r.has_a_cost and self.table.costs(r).is_exact]
        return self.amount(objective, objective.of(result), exact)

    def named_value(self, text: str) -> str:
        objective = self.table.objective
        return text if objective.is_time else f"{self.label(objective.name)} {text}"

    def gain(self, behind: Ratio, rival: str) -> str:
        """From the rival's cost over the winner's."""
        objective = self.table.objective
        if objective.is_time:
            return f"{factor(behind.value)} as fast as {rival}"
        if not behind.is_a_factor or abs(behind.value - 1) < 0.05:
            return f"{'higher' if objective.is_maximized else 'lower'} than {rival}"
        share = behind.value if objective.is_maximized else 1 / behind.value
        return f"{factor(share)} the {self.label(objective.name)} of {rival}"

    @property
    def ratios_are(self) -> str:
        return "× as long" if self.table.objective.is_time else "× as bad"


def of_several(answers: list[Answer]) -> Answer:
    """The last stands for them, since it is of the largest problem. None is left out."""
    *others, last = answers
    more = f" (the last of {len(answers):,} answers)" * bool(others)
    return replace(
        last,
        use=last.use + more,
        warnings=[warning for each in answers for warning in each.warnings],
        is_bad_news=any(each.is_bad_news for each in answers),
        caveats=[*(" ".join([each.sentence, *each.caveats]) for each in others), *last.caveats],
    )


def sureness(ratio: Ratio) -> str:
    if ratio.is_exact:
        return "exact"
    if not ratio.has_interval:
        return basis(ratio)
    if not ratio.is_a_factor:
        return f"from {counted(ratio.rounds, 'round')}"
    return spread(ratio.low, ratio.value, ratio.high)


def spread(low: float, value: float, high: float) -> str:
    widest = max(high / value, value / low)
    return (
        f"±{max(0.01, widest - 1):.0%}"
        if widest < _SYMMETRIC
        else f"within a factor of {rounded(widest):g}"
    )


def bar_of(ratio: Ratio | None) -> float | None:
    return ratio.value if ratio and ratio.is_a_factor else None
