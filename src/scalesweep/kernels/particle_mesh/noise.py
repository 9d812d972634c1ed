"""White noise as a function of seed and cell, so that every layout and variant has one universe."""

import math
from typing import Any

_ROTATIONS = (13, 15, 26, 6, 17, 29, 16, 24)


def threefry(key0: Any, key1: Any, left: Any, right: Any, word: Any) -> tuple[Any, Any]:
    """Threefry-2x32 with 20 rounds (Salmon et al. 2011), for arrays and for Numba's scalars.

    `word` is the uint32 type. Numba widens every sum, hence the casts.
    """
    keys = (word(key0), word(key1), word(word(key0) ^ word(key1) ^ word(0x1BD11BDA)))
    left, right = word(left + keys[0]), word(right + keys[1])
    for group in range(1, 6):
        for turn in range(4):
            bits = _ROTATIONS[(group - 1) % 2 * 4 + turn]
            left = word(left + right)
            right = word(word(right << word(bits)) | word(right >> word(32 - bits))) ^ left
            right = word(right)
        left = word(left + keys[group % 3])
        right = word(right + keys[(group + 1) % 3] + word(group))
    return left, right


def gaussian(first: Any, second: Any, real: Any, xp: Any) -> Any:
    """Box and Muller's transform of two 32-bit words."""
    uniform = (first.astype(real) + real(0.5)) * real(2.0**-32)
    return xp.sqrt(-2 * xp.log(uniform)) * xp.cos(second.astype(real) * real(2 * math.pi / 2**32))
