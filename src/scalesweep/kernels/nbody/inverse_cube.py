"""r⁻³ from r², for a vector of pairs."""

from scalesweep.devices import simd
from scalesweep.devices.lanes import Lanes

_SERIES = (1, 3 / 2, 15 / 8, 35 / 16, 315 / 128)
"""Of (1 - e)^(-3/2)."""


def series_terms(estimate_bits: int, bits: int) -> int:
    return {(12, 64): 4, (14, 64): 3, (12, 32): 2, (14, 32): 1}[estimate_bits, bits]


def refined(squared: Lanes, estimate: Lanes, terms: int) -> Lanes:
    """With e = 1 - r²y², r⁻³ = y³(1 - e)^(-3/2). Each term of that series gains y's bits again."""
    square = estimate * estimate
    miss = squared.filled(1).plus_product(-squared, square)
    series = miss.filled(_SERIES[terms])
    for coefficient in reversed(_SERIES[:terms]):
        series = miss.filled(coefficient).plus_product(series, miss)
    return square * estimate * series


def inverse_cube(squared: Lanes, turn: int) -> Lanes:
    """With AVX2 every other vector goes to the divider, which would otherwise idle."""
    if simd.ESTIMATE_BITS is None or (simd.INSTRUCTIONS == "avx2" and turn % 2 == 0):
        return squared.filled(1) / (squared * squared.sqrt())
    terms = series_terms(simd.ESTIMATE_BITS, squared.bits)
    return refined(squared, squared.rsqrt_estimate(), terms)
