"""How the lines along one axis are shared among a GPU's work-groups."""

from dataclasses import dataclass, replace

from scalesweep.kernels.gpe.lines import Line

_SECTOR_BYTES = 32
"""The least that a GPU reads from its memory at once."""
_CACHE_LINE_BYTES = 128
_VALUES_PER_GROUP = 1024
"""Short lines are taken together until a group has this much to do."""
_RESERVED_BYTES = 256
"""Of local memory, for the driver."""


@dataclass(frozen=True)
class Band:
    """Neighbouring lines that one work-group transforms together."""

    line: Line
    width: int
    is_local: bool = True
    """If not, it lies in scratch space in global memory."""
    gap_every: int = 8

    @property
    def size(self) -> int:
        """In complex values."""
        return (self.line.padded + self.line.padded // self.gap_every) * self.width


def plan_band(line: Line, count: int, itemsize: int, local_bytes: int, *, is_strided: bool) -> Band:
    """For `count` lines. Strided ones, the columns, must fill a sector side by side."""
    least, wanted = (
        (_SECTOR_BYTES // itemsize, _CACHE_LINE_BYTES // itemsize) if is_strided else (1, 1)
    )
    while wanted * line.padded < _VALUES_PER_GROUP:
        wanted *= 2
    widest = band = Band(line, min(wanted, count))
    while band.size * itemsize > local_bytes - _RESERVED_BYTES:
        if band.width // 2 < least:
            return replace(widest, is_local=False)
        band = Band(line, band.width // 2)
    return band
