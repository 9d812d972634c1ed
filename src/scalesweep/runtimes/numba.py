"""Numba."""

from scalesweep.model.contests import Entry
from scalesweep.runtimes.base import Runtime


class Numba(Runtime):
    def environment(self, entry: Entry, threads: int) -> dict[str, str]:
        return {"NUMBA_NUM_THREADS": str(threads)}
