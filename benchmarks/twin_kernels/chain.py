"""A pair whose true ratio is known: `slow` takes `gap` percent more steps of a compiled chain."""

import ctypes
from pathlib import Path

from scalesweep import Trial


def prepare(library: Path, gap: int = 0, case: int = 0, variant: str = "a") -> Trial:
    count = 20_000 * (100 + gap * (variant == "slow"))
    chain = ctypes.CDLL(str(library)).chain
    chain.argtypes, chain.restype = [ctypes.c_uint64], ctypes.c_uint64
    return Trial(run=lambda: chain(count), expected=lambda: pow(6364136223846793005, count, 2**64))
