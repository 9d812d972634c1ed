"""The kinetic step along one axis: radices, twiddles, and the factor in the FFT's own order."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

_ODD_RADICES = (3, 5, 7, 11, 13)


@dataclass(frozen=True)
class Stage:
    radix: int
    block: int
    """The length of each of the blocks that this stage leaves."""
    twiddles: int
    """Where its twiddles start in the table."""


@dataclass(frozen=True)
class Line:
    length: int
    padded: int
    stages: list[Stage]
    table: np.ndarray
    """The kinetic factor, then each stage's twiddles."""


def radices(length: int) -> list[int] | None:
    """None if the length has a prime factor above 13.

    The largest radix comes last, where it is fused.
    """
    found = []
    for radix in _ODD_RADICES:
        while length % radix == 0:
            found.append(radix)
            length //= radix
    if length & (length - 1):
        return None
    twos = length.bit_length() - 1
    eights = twos // 3 - (twos % 3 == 1 and twos > 1)
    rest = twos - 3 * eights
    return sorted([*found, *[8] * eights, *[4] * (rest // 2), *[2] * (rest % 2)])


def _cheapest_padding(least: int) -> int:
    """A pass costs about the same per value whatever its radix, up to 8."""
    smooth = ((n, radices(n)) for n in range(least, least + least // 4 + 2))
    return min((n * sum(max(1, r / 6) for r in found), n) for n, found in smooth if found)[1]


def plan_line(factor: np.ndarray) -> Line:
    """Multiplying modes by `factor` is a cyclic convolution, which also fits in a longer cycle."""
    length = padded = len(factor)
    if radices(length) is None:
        padded = _cheapest_padding(2 * length - 1)
        response, wrapped = np.fft.ifft(factor), np.zeros(padded, complex)
        wrapped[:length], wrapped[padded - length + 1 :] = response, response[1:]
        factor = np.fft.fft(wrapped)
    chosen = radices(padded)
    assert chosen, "a length of 1 is refused earlier"
    # After decimation in frequency, a mode's digits stand in reverse.
    parts, stages = [factor.reshape(chosen[::-1]).T.ravel() / padded], []
    for radix, done in zip(chosen, itertools.accumulate(chosen, int.__mul__), strict=True):
        block = padded // done
        stages.append(Stage(radix, block, twiddles=sum(map(len, parts))))
        turns = np.outer(np.arange(block), np.arange(1, radix)) / (block * radix)
        parts.append(np.exp(-2j * math.pi * turns).ravel())
    return Line(length, padded, stages, np.concatenate(parts))
