"""How the lines along one axis are shared among a GPU's work-groups. It is tuned on an H100."""

from dataclasses import dataclass

import numpy as np

from scalesweep.kernels.gpe.lines import Line

_SECTOR_BYTES = 32
"""The least that a GPU reads from its memory at once."""
_VALUES_PER_GROUP = 512
"""Short lines are taken together until a group has this much to do."""
_RESERVED_BYTES = 256
"""Of local memory, for the driver."""
_LOCAL_GROUP, _SCRATCH_GROUP = 256, 512
"""Work-items. More of them hide the wait for scratch space."""


@dataclass(frozen=True)
class Band:
    """Neighbouring lines that one work-group transforms together."""

    line: Line
    width: int
    group: int
    """The number of its work-items."""
    is_local: bool = True
    """If not, it lies in scratch space in global memory."""
    gap_every: int = 8

    @property
    def size(self) -> int:
        """In complex values."""
        return (self.line.padded + self.line.padded // self.gap_every) * self.width

    def table(self) -> np.ndarray:
        """The line's table, with each part transposed, so that neighbours read neighbours."""
        factor, *twiddles = np.split(self.line.table, [each.twiddles for each in self.line.stages])
        parts = [factor.reshape(-1, self.line.stages[-1].radix)]
        parts += [t.reshape(s.block, -1) for t, s in zip(twiddles, self.line.stages, strict=True)]
        return np.concatenate([part.T.ravel() for part in parts])


def plan_band(
    line: Line, count: int, itemsize: int, local_bytes: int, most_items: int, *, is_strided: bool
) -> Band:
    """For `count` lines. Strided ones, the columns, fill a sector side by side if they can.

    Wasting half of each sector still takes a third of the time that scratch space does.
    """
    wanted = _SECTOR_BYTES // itemsize if is_strided else 1
    while wanted * line.padded < _VALUES_PER_GROUP:
        wanted *= 2
    width = wanted = min(wanted, count)
    while width:
        band = Band(line, width, min(_LOCAL_GROUP, most_items))
        if band.size * itemsize <= local_bytes - _RESERVED_BYTES:
            return band
        width //= 2
    return Band(line, wanted, min(_SCRATCH_GROUP, most_items), is_local=False)
