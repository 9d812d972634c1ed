"""How time grows with size: the exponent, and a prediction that is tested before it is made."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from scalesweep.analysis.evidence import (
    Finding,
    grouped,
    is_number,
    lead,
    others,
    problem_names,
    seconds,
    sentence,
    values_of,
)
from scalesweep.analysis.intervals import t_quantile
from scalesweep.analysis.table import Row, Table
from scalesweep.wording import duration, number

FITTED_SIZES = 4
"""The largest ones. At small sizes fixed costs hide the law."""
TRUSTED_MISS = 0.5
_SIZE_LIKE = re.compile(
    r"size|shape|length|count|points|cells|rows|^n[xyz]?$|^(n|num)_", re.IGNORECASE
)


def magnitude(value: Any) -> float:
    """A number, or the product of lengths such as 64x128. NaN for anything else."""
    if isinstance(value, str) and re.fullmatch(r"\d+(x\d+)+", value):
        return float(math.prod(map(int, value.split("x"))))
    return float(value) if is_number(value) and value > 0 else math.nan


@lru_cache(maxsize=1)  # It reads every row, and is asked for each.
def size_name(table: Table) -> str | None:
    """The swept parameter that the study calls its size, or else one that is named like a size."""
    declared = table.sweep.study.size
    named = (
        name
        for name in problem_names(table)
        if (name == declared if declared else _SIZE_LIKE.search(name))
    )
    return next(
        (name for name in named if all(magnitude(row[name]) > 0 for row in table.rows)), None
    )


def elements(table: Table, row: Row) -> float:
    return table.record(row).elements or magnitude(row[size_name(table) or ""])


@dataclass(frozen=True)
class PowerLaw:
    exponent: float
    doubt: float
    """Half the exponent's 95% interval."""
    log_factor: float

    def __call__(self, size: float) -> float:
        return math.exp(self.log_factor + self.exponent * math.log(size))


def fit_power_law(sizes: Sequence[float], times: Sequence[float]) -> PowerLaw:
    x, y = np.log(sizes), np.log(times)
    exponent, log_factor = np.polyfit(x, y, 1)
    doubt, freedom = math.inf, len(x) - 2
    if freedom:
        scatter = np.sum((y - log_factor - exponent * x) ** 2) / freedom
        doubt = t_quantile(0.95, freedom) * math.sqrt(scatter / np.sum((x - x.mean()) ** 2))
    return PowerLaw(float(exponent), doubt, float(log_factor))


def size_laws(table: Table) -> Iterator[Finding]:
    size, said = size_name(table), False
    held = others(table, size or "")
    for rows in grouped(table.ok, held) if size else ():
        times = dict(sorted((elements(table, row), seconds(row)) for row in rows))
        sizes = list(times)[-FITTED_SIZES:]
        if len(sizes) >= 3 and sizes[-1] >= 2 * sizes[0]:
            said = True
            counted_in = table.sweep.study.units.get("elements") or (
                "elements" if table.record(rows[0]).elements else size
            )
            yield from _law(sizes, [times[n] for n in sizes], str(counted_in), rows[0], held)
    if not said and table.ok:
        name = size or table.sweep.study.size or "a size parameter"
        text = (
            f"Growth with size is unknown: put three or more values of {name}, spanning a factor "
            "of two, in this sweep's grid."
        )
        yield Finding("size_exponent", text, supported=False)


def _law(
    sizes: list[float], times: list[float], unit: str, row: Row, held: list[str]
) -> Iterator[Finding]:
    law, start, data = fit_power_law(sizes, times), lead(row, held), {"held": values_of(row, held)}
    low, high = law.exponent - law.doubt, law.exponent + law.doubt
    text = (
        f"time grows as {unit} to the power {law.exponent:.2f} (95% interval {low:.2f} to "
        f"{high:.2f}), "
        f"for {unit} from {number(sizes[0])} to {number(sizes[-1])}."
    )
    yield Finding(
        "size_exponent",
        sentence(start, text),
        data | {"exponent": law.exponent, "low": low, "high": high},
    )
    # The same step as the one that is tested: from the sizes before to the next one.
    miss = fit_power_law(sizes[:-1], times[:-1])(sizes[-1]) / times[-1] - 1
    tested = (
        f"Held out, the largest measured size was predicted {abs(miss):.0%} too "
        f"{'high' if miss > 0 else 'low'}"
    )
    if abs(miss) > TRUSTED_MISS:
        text = f"no prediction is made. {tested}, so the law has not settled: sweep larger sizes."
        yield Finding(
            "prediction", sentence(start, text), data | {"held_out_error": miss}, supported=False
        )
        return
    larger = sizes[-1] ** 2 / sizes[-2]
    predicted = fit_power_law(sizes[1:], times[1:])(larger)
    text = (
        f"predicted, not measured: {duration(predicted)} with {unit} at {number(larger)}. {tested}."
    )
    yield Finding(
        "prediction",
        sentence(start, text),
        data | {"size": larger, "seconds": predicted, "held_out_error": miss},
    )
