"""Numbers and durations as programs print them."""

import re
from contextlib import suppress

from scalesweep.core.wording import SECONDS_IN
from scalesweep.numerals import printed_float
from scalesweep.targets.command import units

Value = int | float | str


_GROUPED = re.compile(
    r"[-+−]?[1-9]\d{0,2}(?P<mark>[,.'’ \u00a0\u202f])\d{3}((?P=mark)\d{3})*(?!(?P=mark))([.,]\d+)?"
)
_WITH_A_UNIT = re.compile(rf"([-+−]?[\d.,]+(?:[eE][-+]?\d+)?)\s*({units.UNIT})")
_CHECKSUM = re.compile(r"[0-9a-fA-F]{7,}|\d+[dDeE]\d{4,}")
_AMBIGUOUS = re.compile(r"[-+−]?[1-9]\d{0,2},\d{3}")
_AMOUNT_AND_UNIT = re.compile(r"([\d.,]+(?:e[-+]?\d+)?)\s*([^\W\d]+)[\s,:]*")
_CLOCK = re.compile(r"(?:(?:(\d+)-)?(\d+):)?(\d+):([0-5]\d(?:[.,]\d+)?)")


class Ambiguous(str):
    """Such as 1,234. It stays text."""

    @property
    def complaint(self) -> str:
        return (
            f"{self!r} is ambiguous: the comma may mark decimals or thousands. Run the program "
            "with LC_ALL=C, or pass its output through `tr , .` or `tr -d ,`."
        )


def typed(text: str, reads_commas: bool = True) -> Value:
    """`(\\S+)` also takes the comma or the full stop after a number."""
    bare = text.rstrip(",;")
    if re.fullmatch(r"[-+]?\d{1,18}", bare):
        return int(bare)
    if _CHECKSUM.fullmatch(bare):
        return text  # A checksum, though 4071d982 would be a number to Fortran.
    for candidate in (bare, bare.removesuffix(".")):
        with suppress(ValueError):
            return printed_float(candidate)
    return _with_marks(bare.removesuffix("."), text) if reads_commas else text


def _with_marks(bare: str, text: str) -> Value:
    if _AMBIGUOUS.fullmatch(bare):
        return Ambiguous(text)
    if grouped := _GROUPED.fullmatch(bare):
        bare = bare.replace(grouped["mark"], "")
    value = typed(bare.replace(",", "."), reads_commas=False)
    return text if isinstance(value, str) else value


def amount_in(wanted: str, text: str, time_unit: str) -> tuple[Value, str]:
    """A number with a unit, converted to `wanted` or else to its base unit, and that unit.

    Any other text is `typed`, and has no unit.
    """
    value, parts = typed(text), _WITH_A_UNIT.fullmatch(text.rstrip(",;."))
    if not (isinstance(value, str) and parts) or re.fullmatch(r"[0-9a-f]+", parts[0]):
        return value, ""
    if isinstance(amount := typed(parts[1]), str) or not units.is_a_unit(parts[2]):
        return value, ""
    usual = time_unit if units.base_of(parts[2]) == "s" else units.base_of(parts[2])
    for unit in (wanted, usual):
        if factor := units.factor_between(parts[2], unit):
            return float(f"{amount * factor:.15g}"), unit
    return value, ""


def duration_in(unit: float, text: str) -> Value:
    """`unit` is in seconds, and is also that of a bare number."""
    if not isinstance(value := typed(text), str) or isinstance(value, Ambiguous):
        return value
    bare = text.rstrip(",;.").lower()
    if clock := _CLOCK.fullmatch(bare):
        amounts = (float(part.replace(",", ".")) for part in clock.groups("0"))
        return sum(a * SECONDS_IN[name] for a, name in zip(amounts, "dhms", strict=True)) / unit
    if not bare or _AMOUNT_AND_UNIT.sub("", bare):
        return text
    seconds, larger = 0.0, float("inf")
    for digits, name in _AMOUNT_AND_UNIT.findall(bare):
        if isinstance(amount := typed(digits), Ambiguous):
            return Ambiguous(text)
        if isinstance(amount, str) or not SECONDS_IN.get(name, larger) < larger:
            return text
        seconds, larger = seconds + amount * SECONDS_IN[name], SECONDS_IN[name]
    return seconds / unit
