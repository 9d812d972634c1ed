"""The laws that a forecast weighs against each other: sums of terms with no negative factor."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

_IN_CORES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "/{p}": lambda p: 1 / p,
    "/√{p}": lambda p: p**-0.5,
    "": np.ones_like,
    "·log₂{p}": lambda p: np.log2(2 * p),
    "·√{p}": np.sqrt,
    "·{p}": lambda p: p,
}
SHARED, SURFACE, SERIAL, *GROWING = _IN_CORES
LOGARITHM = GROWING[0]
USUAL_POWERS = (0, 1, 1.5, 2, 3, 4)
PURE_POWER = 0.003
"""The belief in a power of the cores. Real codes follow one only for a while."""
UNUSUAL, THIRD_TERM = 0.1, 0.05
"""How much less is believed, before any fit, of another power and of a law with one more term."""


@dataclass(frozen=True)
class Term:
    power: float = 0
    """Of the size."""
    has_log: bool = False
    in_cores: str = SERIAL
    cores_power: float = 0

    def __call__(self, size: np.ndarray, cores: np.ndarray) -> np.ndarray:
        in_size = size**self.power * (np.log2(1 + size) if self.has_log else 1)
        return np.asarray(in_size * _IN_CORES[self.in_cores](cores) * cores**self.cores_power)

    def symbols(self, size: str, cores: str) -> str:
        power = {0.0: "", 1.0: f"·{size}", 2.0: f"·{size}²", 3.0: f"·{size}³"}.get(self.power)
        in_size = f"·{size}^{round(self.power, 2):g}" if power is None else power
        in_cores = (
            f"·{cores}^{self.cores_power:.2g}"
            if self.cores_power
            else self.in_cores.format(p=cores)
        )
        return in_size + f"·log₂({size})" * self.has_log + in_cores


@dataclass(frozen=True)
class Law:
    terms: tuple[Term, ...]
    belief: float = 1.0

    @property
    def is_amdahls(self) -> bool:
        return {term.in_cores for term in self.terms} == {SHARED, SERIAL}


def laws(slope: float | None, slope_in_cores: float | None) -> Iterator[Law]:
    """The slopes are roughly the powers of the size and the cores. None if one does not vary."""
    if slope_in_cores is not None:
        yield Law((Term(round(slope or 0, 2), cores_power=slope_in_cores),), PURE_POWER)
    for power, has_log, belief in _growths(slope):
        if slope_in_cores is None:
            yield Law((Term(power, has_log), Term()), belief)
            continue
        work = Term(power, has_log, SHARED)
        # An overhead may not depend on the size, or go with a surface, or with all the work.
        for share in (0, 0.5, 2 / 3, 1) if power else (0,):
            rest = round(share * power, 2)
            for in_cores in (SERIAL, *GROWING):
                yield Law((work, Term(rest, has_log and share == 1, in_cores)), belief)
            for in_cores in (SURFACE, *GROWING):
                yield Law((work, Term(rest, False, in_cores), Term()), belief * THIRD_TERM)
        for in_cores in (SERIAL, *GROWING) if power else ():
            terms = work, Term(power, has_log), Term(in_cores=in_cores)
            yield Law(terms, belief * THIRD_TERM)
        for in_cores in GROWING if power else ():  # The size may be that of one core's part.
            yield Law((Term(power, has_log), Term(power, has_log, in_cores)), belief)


def _growths(slope: float | None) -> Iterator[tuple[float, bool, float]]:
    """A cache's edge bends the slope for a while, after which it returns to a usual power."""
    if slope is None:
        yield 0, False, 1.0
        return
    for power in USUAL_POWERS:
        if slope - 1 <= power <= slope + 1.5:
            yield power, False, 1.0
            if power in (0, 1, 2, 3):
                yield power, True, 1.0
    for step in range(math.floor(20 * slope) - 6, math.ceil(20 * slope) + 10):
        if step / 20 not in USUAL_POWERS:
            yield step / 20, False, UNUSUAL
