"""Points, values and ratios as parts of a sentence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from scalesweep.analysis.columns import Column
from scalesweep.analysis.results import PointResult, values_of
from scalesweep.analysis.table import SweepTable
from scalesweep.core.goals import ENOUGH_ROUNDS
from scalesweep.core.report import COLLECTIVE_BYTES, COLLECTIVES
from scalesweep.core.wording import (
    amount,
    assignments,
    byte_count,
    counted,
    factor,
    number,
    rounded,
)
from scalesweep.stats.ratios import Outcome, Ratio


def named(result: PointResult, names: Sequence[str]) -> str:
    """A point's values of these parameters, less those that do not apply to it."""
    values = values_of(result, names)
    return assignments({n: value for n, value in values.items() if value is not None} or values)


def times(ratio: Ratio) -> str:
    """A ratio with its interval, for the middle of a sentence."""
    if ratio.is_exact:
        return f"{ratio.value:.4g}×" if abs(ratio.value - 1) < 0.02 else f"{number(ratio.value)}×"
    if ratio.has_interval:
        figures = ratio.value, ratio.low, ratio.high
        two_digits_suffice = len({1, *map(rounded, figures)}) == 4
        return "{}× ({} to {})".format(*map(roughly if two_digits_suffice else number, figures))
    return f"about {factor(ratio.value)} ({basis(ratio)})"


def times_alone(ratio: Ratio) -> str:
    """A ratio with its interval, for the end of a sentence or for a cell."""
    return times(ratio) if ratio.has_interval else f"about {factor(ratio.value)}, {basis(ratio)}"


def ratio_data(ratio: Ratio | None, *keys: str) -> dict[str, float | None]:
    """A ratio and its interval for findings.json. Values that are not positive have none."""
    ends = (ratio.value, ratio.low, ratio.high) if ratio and ratio.is_a_factor else (None,) * 3
    return dict(zip(keys, ends, strict=False))


def compared(ratio: Ratio, objective: Column) -> str:
    """What a point does beside another, from its cost over the other's."""
    if objective.is_time:
        return f"takes {times(ratio)} as long"
    if not ratio.is_a_factor:
        is_higher = (ratio.value < 1) == objective.is_maximized
        which = "the same" if ratio.value == 1 else "a higher" if is_higher else "a lower"
        return f"has {which} {objective.noun}"
    return f"has {times(ratio.turned() if objective.is_maximized else ratio)} the {objective.noun}"


def roughly(value: float) -> str:
    return number(rounded(value))


def basis(ratio: Ratio) -> str:
    """Why a ratio has no interval."""
    rounds = {1: "one round", 2: "two rounds"}.get(ratio.rounds, f"{ratio.rounds} rounds")
    if ratio.busy:
        return f"from {rounds} on a busy machine"
    return (
        f"from {rounds}" if ratio.rounds < ENOUGH_ROUNDS else f"from {rounds} that scatter widely"
    )


def percent(ratio: Ratio) -> str:
    if ratio.has_interval:
        return f"{ratio.value:.0%} ({ratio.low:.0%} to {ratio.high:.0%})"
    return f"about {ratio.value:.0%} ({basis(ratio)})"


def sentence(result: PointResult, held: Sequence[str], text: str) -> str:
    """Says first which group of points it is about."""
    if held:
        return f"With {named(result, held)}: {text}"
    return capitalised(text)


def capitalised(text: str) -> str:
    return text if "=" in text.split()[0] else text[0].upper() + text[1:]


def traffic(metrics: Mapping[str, Any]) -> str:
    """What the compiled program does, per device."""
    parts = [str(metrics[COLLECTIVES]).replace(", ", " + ").replace("none", "no collectives")]
    parts[0] += f" moving {byte_count(metrics[COLLECTIVE_BYTES])}" * bool(metrics[COLLECTIVE_BYTES])
    if "temporary_bytes" in metrics:
        parts.append(f"{byte_count(metrics['temporary_bytes'])} of temporaries")
    return " and ".join(parts)


RATIO = "ratio"
DIVISIBLE = 3
"""The digits with which the quotient of two values still rounds to their ratio."""
_SYMMETRIC = 1.3
"""An interval within this factor is given as ±."""


def sureness(ratio: Ratio, noun: str = "") -> str:
    """`noun` says what an interval is of, where no number stands before it."""
    if ratio.is_exact:
        return "exact"
    if not ratio.has_interval:
        return basis(ratio)
    if not ratio.is_a_factor:
        return f"from {counted(ratio.rounds, 'round')}"
    return f"{noun} {spread(ratio.low, ratio.value, ratio.high)}".lstrip()


def spread(low: float, value: float, high: float) -> str:
    widest = max(high / value, value / low)
    return (
        f"±{max(0.01, widest - 1):.0%}"
        if widest < _SYMMETRIC
        else f"within a factor of {rounded(widest):g}"
    )


@dataclass(frozen=True)
class Words:
    """A sweep's points and values as an answer gives them: two digits, the config's labels."""

    table: SweepTable
    labels: Mapping[str, str] = field(default_factory=dict)
    plotted: Sequence[str] = ()
    """The columns that the config's `report.plot` names."""
    quotes_messages: ClassVar[bool] = True
    """False where the points' messages stand beside the answer anyway."""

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
        """A setting by what tells it from the best."""
        names = self.table.setting_names
        return self.setting(result, [n for n in names if result[n] != best[n]] or names)

    def amount(
        self, column: Column, value: float, beside: Sequence[float] = (), digits: int = 2
    ) -> str:
        """A value, with further digits where that tells it from other exact ones."""
        others = [each for each in beside if each != value]
        telling = (
            d for d in range(digits, 6) if all(rounded(o, d) != rounded(value, d) for o in others)
        )
        digits = next(telling, 6)
        return (
            f"{value:,.{digits}g}"
            if digits > 3 and not column.unit
            else amount(value, column.unit, digits)
        )

    def value(self, result: PointResult) -> str:
        """A point's value in the objective with two digits, or nothing."""
        objective = self.table.objective
        return self.amount(objective, objective.of(result)) if result.has(objective) else ""

    def precise(
        self, result: PointResult, beside: Sequence[PointResult] = (), column: Column | None = None
    ) -> str:
        """The same with three, for a value that a reader may divide by another."""
        if not result.has(column := column or self.table.objective):
            return ""
        exact = [column.of(r) for r in beside if r.has(column) and r.costs(column).is_exact]
        return self.amount(column, column.of(result), exact, DIVISIBLE)

    def point(self, result: PointResult) -> str:
        """All that tells a point from the others of its sweep."""
        return named(result, self.table.varying)

    def named_value(self, text: str) -> str:
        objective = self.table.objective
        return text if objective.is_time else f"{self.label(objective.noun)} {text}"

    def gain(self, behind: Ratio, rival: str, outcome: Outcome = "slower") -> str:
        """How the leader stands to a rival, from the rival's cost over the leader's."""
        objective = self.table.objective
        if outcome == "same":
            return f"tied with {rival}"
        if outcome != "slower":
            is_ahead = behind.value > 1 + self.table.sweep.precision and not behind.busy
            if self.table.sweep.is_quick and is_ahead and not behind.has_interval:
                return f"perhaps {self.gain(behind, rival)}"
            return f"not shown to be {'faster' if objective.is_time else 'better'} than {rival}"
        if objective.is_time:
            return f"{factor(behind.value)} as fast as {rival}"
        if not behind.is_a_factor or abs(behind.value - 1) < 0.05:
            return f"{'higher' if objective.is_maximized else 'lower'} than {rival}"
        share = behind.value if objective.is_maximized else 1 / behind.value
        return f"{factor(share)} the {self.label(objective.noun)} of {rival}"

    @property
    def ratios_are(self) -> str:
        return "× as long" if self.table.objective.is_time else "× as bad"
