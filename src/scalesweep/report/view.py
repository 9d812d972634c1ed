"""A sweep as a study's own `findings` and `figures` see it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import xarray as xr

from scalesweep.analysis.evidence import values_of
from scalesweep.analysis.table import Row, Table
from scalesweep.store.datasets import open_point
from scalesweep.wording import assignments


@dataclass(frozen=True)
class SweepView:
    _table: Table
    _variants: Mapping[str, int]
    """Each variant's place in the palette, the same in every sweep."""

    @property
    def points(self) -> list[Row]:
        """Those that have a time, each a mapping with the columns of summary.csv."""
        return self._table.timed

    @property
    def varying(self) -> list[str]:
        return self._table.varying

    def title(self, point: Row, leaving_out: Sequence[str] = ()) -> str:
        return assignments(
            values_of(point, [name for name in self.varying if name not in leaving_out])
        )

    def outputs(self, point: Row, *names: str) -> xr.Dataset:
        """Those of the named outputs that the point stored. No others are read."""
        return open_point(point["store"], names)

    def colour(self, point: Row) -> str:
        from scalesweep.report.style import NEUTRAL, PALETTE

        place = self._variants.get(str(point.get("variant")))
        return NEUTRAL if place is None else str(PALETTE.as_hex()[place % len(PALETTE)])
