"""A sweep as a study's own `findings` and `figures` see it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from scalesweep.analysis.columns import TIME_COLUMN, Column, column_of_a_parameter
from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable
from scalesweep.core.goals import SECONDS
from scalesweep.core.report import Status
from scalesweep.core.wording import assignments, has_prefixes
from scalesweep.present.files import as_rows
from scalesweep.stats.ratios import Ratio

if TYPE_CHECKING:
    import xarray as xr

Row = dict[str, Any]
"""A point as a study's report gets it. Being public, it stays a plain mapping."""


@dataclass(frozen=True)
class SweepView:
    _table: SweepTable
    _variants: Mapping[str, int]
    """Each variant's place in the palette, the same in every sweep."""
    _labels: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def points(self) -> list[Row]:
        """The points that have a time, each a mapping with the columns of summary.csv."""
        return [
            row for row in as_rows([self._table]) if row["status"] in (Status.OK, Status.INACCURATE)
        ]

    @property
    def varying(self) -> list[str]:
        return self._table.varying

    def title(self, point: Row | PointResult, leaving_out: Sequence[str] = ()) -> str:
        is_a_row, names = isinstance(point, dict), self._table.others(*leaving_out)
        values = {n: point[column_of_a_parameter(n) if is_a_row else n] for n in names}
        return assignments({name: value for name, value in values.items() if value is not None})

    def _label(self, name: str, usual: str = "") -> str:
        """What the config's `report.labels` calls a parameter or a column."""
        return self._labels.get(name, usual or name)

    def _axis(self, quantity: Column) -> tuple[str, str]:
        """The label and the unit of a column's axis."""
        unit = "" if has_prefixes(quantity.unit) else quantity.unit
        usual = "time per run" if quantity.name == SECONDS else quantity.name
        return self._label(quantity.name, usual + (unit and f" ({unit})")), quantity.unit

    def _named(self, point: PointResult, names: Sequence[str]) -> str:
        given = [name for name in names if point[name] is not None]
        variant = self._table.roles.variant
        return ", ".join(
            (name == variant and self._labels.get(str(point[name])))
            or assignments({self._label(name): point[name]})
            for name in given or names
        )

    def outputs(self, point: Row, *names: str) -> "xr.Dataset":
        """Those of the named outputs that the point stored. No others are read."""
        from scalesweep.store.datasets import open_point

        return open_point(point["store"], names)

    def colour(self, point: Row | PointResult) -> str:
        from matplotlib.colors import to_hex

        from scalesweep.present.style import NEUTRAL, PALETTE

        variant = self._table.roles.variant
        place = self._variants.get(str(point[variant])) if variant else None
        return NEUTRAL if place is None else to_hex(PALETTE[place % len(PALETTE)])

    def _clear_gain(self, fast: Row, slow: Row) -> Ratio | None:
        """For the built-in studies: the ratio of two times, if the report's one test finds one."""
        by_id = {result.id: result for result in self._table.timed}
        ratio = self._table.ratio(by_id[slow["id"]], by_id[fast["id"]], TIME_COLUMN)
        return ratio if ratio.outcome(self._table.sweep.precision) == "slower" else None
