"""Sizes, rates and durations with the units that programs print."""

import re
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from typing import Any

UNIT = r"[^\W\d_]+(?:/[^\W\d_]+)?"
_PREFIXED = re.compile(r"([kKMGT]i?)?(.*)")
_DEFINITIONS = """
    nano- = 1e-9 = n-; micro- = 1e-6 = µ- = μ- = u-; milli- = 1e-3 = m-; kilo- = 1e3 = k- = K-;
    mega- = 1e6 = M-; giga- = 1e9 = G-; tera- = 1e12 = T-; peta- = 1e15 = P-;
    kibi- = 2**10 = Ki-; mebi- = 2**20 = Mi-; gibi- = 2**30 = Gi-; tebi- = 2**40 = Ti-;
    second = [time] = s = sec; minute = 60 * second = min; hour = 60 * minute = hr; day = 24 * hour;
    byte = [size] = B = Byte; bit = byte / 8 = b = Bit; bps = bit / second; Bps = byte / second;
    flop = [arithmetic] = FLOP = Flop; FLOPS = flop / second = _ = Flops;
    op = [count] = _ = it = iter = item = req; hertz = 1 / second = Hz
"""
"""Pint's own list reads Mb as megabarn, lacks KB, and takes a second to load."""


@cache
def _registry() -> Any:
    import pint

    registry: Any = pint.UnitRegistry(None)
    for definition in _DEFINITIONS.split(";"):
        registry.define(definition.strip())
    return registry


@cache
def _one(unit: str) -> Any:
    """One of that unit, in base units. None for a word that is no unit."""
    with suppress(Exception):  # Pint has a class of error for each way in which a word can fail.
        if re.fullmatch(UNIT, unit):
            return _registry().Quantity(1.0, unit).to_root_units()
    return None


def is_a_unit(word: str) -> bool:
    return _one(word) is not None


def base_of(unit: str) -> str:
    """Such as B/s for GiB/s."""
    return f"{_one(unit).units:~C}"


def factor_between(unit: str, wanted: str) -> float | None:
    """None unless both are units of one kind."""
    one, other = _one(unit), _one(wanted) if wanted != "1/s" else _one("Hz")
    is_alike = one is not None and other is not None and one.units == other.units
    return float(one.magnitude / other.magnitude) if is_alike else None


def are_other_units(words: Collection[str]) -> bool:
    """True if they hold two different units, or one word with two prefixes, as M and k are."""
    if len(set(words)) < 2:
        return False
    units = {(one.magnitude, str(one.units)) for word in words if (one := _one(word)) is not None}
    stems = {word: _PREFIXED.sub(r"\2", word, count=1) for word in words if not is_a_unit(word)}
    return len(units) > 1 or len(set(stems.values())) < len(stems)
