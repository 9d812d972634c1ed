"""Numbers and durations as programs print them."""

import re
from contextlib import suppress

from scalesweep.core.wording import SECONDS_IN
from scalesweep.numerals import printed_float

Value = int | float | str


_GROUPED = re.compile(
    r"[-+−]?[1-9]\d{0,2}(?P<mark>[,.'’ \u00a0\u202f])\d{3}((?P=mark)\d{3})*(?!(?P=mark))([.,]\d+)?"
)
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
    if re.fullmatch(r"[0-9a-fA-F]{16,}", bare):  # A checksum, though it may read as a number.
        return text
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
