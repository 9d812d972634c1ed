"""The mathematics of a difference: offsets and weights."""

from dataclasses import dataclass
from math import comb


@dataclass(frozen=True, kw_only=True)
class Scheme:
    """`order` 1 is the backward difference; 2, 4, 6 and 8 are central.

    Beyond the ends the field is zero, unless it is `periodic`.
    """

    derivative: int = 1
    order: int = 1
    spacing: float = 1.0
    periodic: bool = False

    def __post_init__(self) -> None:
        if self.order not in {1: (1, 2, 4, 6, 8), 2: (2, 4, 6, 8)}.get(self.derivative, ()):
            raise ValueError(
                f"derivative = {self.derivative} with order = {self.order}: a first derivative has "
                "order 1, 2, 4, 6 or 8, and a second one 2, 4, 6 or 8"
            )

    @property
    def reach(self) -> tuple[int, int]:
        """Cells needed before and after."""
        return (1, 0) if self.order == 1 else (self.order // 2, self.order // 2)

    @property
    def weights(self) -> dict[int, float]:
        """Of f[i + offset] - f[i], which loses less to rounding than weights of f itself."""
        if self.order == 1:
            return {-1: -1 / self.spacing}
        half = self.order // 2
        return {
            # The derivatives of Lagrange's interpolating polynomial at its middle node.
            k: (-1) ** (abs(k) + 1)
            * self.derivative
            * comb(self.order, half + k)
            / comb(self.order, half)
            / (k * self.spacing) ** self.derivative
            for distance in range(half, 0, -1)
            for k in (distance, -distance)
        }
