"""The processes that run one point together."""

from collections.abc import Sequence

import numpy as np


class Team:
    """A single process, which has nobody to wait for."""

    rank = 0

    def barrier(self) -> None:
        pass

    def largest(self, values: Sequence[float]) -> list[float]:
        """Each value's maximum over the processes. NaN wins."""
        return list(values)


class JaxTeam(Team):
    """Processes joined by `jax.distributed`."""

    def __init__(self, rank: int) -> None:
        self.rank = rank

    def barrier(self) -> None:
        self.largest([0.0])

    def largest(self, values: Sequence[float]) -> list[float]:
        from jax.experimental.multihost_utils import process_allgather

        # Sent as raw words, because JAX would round doubles unless x64 is on.
        words = process_allgather(np.array(values, np.float64).view(np.uint32))
        return [float(v) for v in np.ascontiguousarray(words).view(np.float64).max(axis=0)]
