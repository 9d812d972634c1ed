"""A sweep as a study's own `findings` and `figures` see it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import xarray as xr

from scalesweep.stats.ratios import Ratio
from scalesweep.store.datasets import open_point
from scalesweep.tables.export import as_rows
from scalesweep.tables.results import PointResult
from scalesweep.tables.table import SweepTable, values_of
from scalesweep.wording import assignments
from scalesweep.worker.report import Status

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
        """Those that have a time, each a mapping with the columns of summary.csv."""
        return [
            row for row in as_rows([self._table]) if row["status"] in (Status.OK, Status.INACCURATE)
        ]

    @property
    def varying(self) -> list[str]:
        return self._table.varying

    def title(self, point: Row | PointResult, leaving_out: Sequence[str] = ()) -> str:
        return assignments(values_of(point, self._table.others(*leaving_out)))

    def _label(self, name: str, usual: str = "") -> str:
        """What the config's `report.labels` calls a parameter or a column."""
        return self._labels.get(name, usual or name)

    def _named(self, point: PointResult, names: Sequence[str]) -> str:
        return assignments({self._label(name): point[name] for name in names})

    def outputs(self, point: Row, *names: str) -> xr.Dataset:
        """Those of the named outputs that the point stored. No others are read."""
        return open_point(point["store"], names)

    def colour(self, point: Row | PointResult) -> str:
        from scalesweep.report.style import NEUTRAL, PALETTE

        variant = self._table.roles.variant
        place = self._variants.get(str(point[variant])) if variant else None
        return NEUTRAL if place is None else str(PALETTE.as_hex()[place % len(PALETTE)])

    def _clear_gain(self, fast: Row, slow: Row) -> Ratio | None:
        """For the built-in studies: the ratio of two times, if the report's one test finds one."""
        by_id = {result.id: result for result in self._table.timed}
        ratio = self._table.ratio(by_id[slow["id"]], by_id[fast["id"]])
        return ratio if ratio.outcome(self._table.sweep.precision) == "slower" else None
