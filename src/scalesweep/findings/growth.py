"""How time grows with size: the exponent, and a prediction that is tested before it is made."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from scalesweep.stats.laws import PowerLaw, fit_law
from scalesweep.tables.results import PointResult
from scalesweep.tables.settings import may_be_the_size
from scalesweep.tables.table import SweepTable, grouped, is_number

FITTED_SIZES = 6
"""The largest ones."""
WIDEST_DOUBT = 0.5
"""Of an exponent. A wider interval does not tell one law from the next."""
TRUSTED_MISS = 0.5


def magnitude(result: PointResult, name: str) -> float:
    """A parameter's number, or the product of its lengths. NaN for anything else."""
    value: Any = result.point.parameters[name]
    if isinstance(value, list) and value and all(type(length) is int for length in value):
        value = math.prod(value)
    return float(value) if is_number(value) and value > 0 else math.nan


@lru_cache(maxsize=1)  # It reads every result, and is asked for each.
def size_name(table: SweepTable) -> str | None:
    """The swept parameter that the study calls its size, or else one that is named like a size."""
    named = (name for name in table.problem_names if may_be_the_size(name, table.sweep))
    return next(
        (name for name in named if all(magnitude(r, name) > 0 for r in table.results)), None
    )


def elements(table: SweepTable, result: PointResult) -> float:
    return result.rounds[0].elements or magnitude(result, size_name(table) or "")


@dataclass(frozen=True, kw_only=True)
class SizeLaw:
    law: PowerLaw
    sizes: list[float]
    times: list[float]
    unit: str
    example: PointResult
    held: list[str]


@dataclass(frozen=True, kw_only=True)
class Prediction:
    basis: SizeLaw
    size: float
    seconds: float
    held_out_error: float

    @property
    def is_trusted(self) -> bool:
        return abs(self.held_out_error) <= TRUSTED_MISS


@dataclass(frozen=True)
class GrowthUnknown:
    size: str | None


def size_laws(table: SweepTable) -> Iterator[SizeLaw | Prediction | GrowthUnknown]:
    size = size_name(table)
    laws = list(_laws(table, size)) if size else []
    for law in laws:
        yield law
        yield _prediction(law)
    if not laws and table.ok and table.calm == table.ok:
        yield GrowthUnknown(size or table.sweep.study.size)


def _laws(table: SweepTable, size: str) -> Iterator[SizeLaw]:
    held = table.others(size)
    for results in grouped(table.calm, held):
        by_size = dict(sorted((elements(table, result), result.seconds) for result in results))
        sizes = list(by_size)[-FITTED_SIZES:]
        times = [by_size[n] for n in sizes]
        law = fit_law(sizes, times) if len(sizes) >= 4 and sizes[-1] >= 2 * sizes[0] else None
        if law and law.doubt <= WIDEST_DOUBT:
            usual_unit = "elements" if results[0].rounds[0].elements else size
            yield SizeLaw(
                law=law,
                sizes=sizes,
                times=times,
                unit=table.sweep.study.units.get("elements") or usual_unit,
                example=results[0],
                held=held,
            )


def _prediction(basis: SizeLaw) -> Prediction:
    """The step that is tested is the one that is made: from the sizes before to the next one."""
    sizes, times = basis.sizes, basis.times
    larger = sizes[-1] ** 2 / sizes[-2]
    return Prediction(
        basis=basis,
        size=larger,
        seconds=fit_law(sizes[1:], times[1:])(larger),
        held_out_error=fit_law(sizes[:-1], times[:-1])(sizes[-1]) / times[-1] - 1,
    )
