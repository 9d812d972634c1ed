"""Numbers as programs print them."""

import re

# Fortran writes D or Q for E, and drops the letter before an exponent of three digits.
_FORTRAN = re.compile(r"(?<=[\d.])(?:[dDqQ](?=[-+\d])|(?=[-+]\d{3}$))")


def printed_float(text: str) -> float:
    return float(_FORTRAN.sub("e", text.replace("−", "-")))
