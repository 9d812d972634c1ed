"""The constants of the sine and cosine in phase.cl."""

import math
from fractions import Fraction
from typing import Any

import numpy as np

_PI = Fraction("3.14159265358979323846264338327950288")


def trigonometry(real: type[np.floating]) -> dict[str, Any]:
    """Taylor series that are exact to rounding on [-π/2, π/2], and π in parts (Cody and Waite)."""
    mantissa = np.finfo(real).nmant
    terms = range(10 if mantissa > 23 else 6, -1, -1)
    # A whole number of turns times a part with half the bits is exact.
    grain = 2 ** (mantissa // 2 - 2)
    high = Fraction(round(_PI * grain), grain)
    return {
        "cosine_series": [(-1) ** n / math.factorial(2 * n) for n in terms],
        "sine_series": [(-1) ** n / math.factorial(2 * n + 1) for n in terms],
        "pi_parts": [float(high), float(_PI - high)],
        "rounder": 1.5 * 2.0**mantissa,
    }
