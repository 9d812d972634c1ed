"""The x, y and z of a vector of bodies, and arithmetic on them."""

from scalesweep.devices.lanes import Lanes

Triple = list[Lanes]


def plus(left: Triple, right: Triple) -> Triple:
    return [a + b for a, b in zip(left, right, strict=True)]


def minus(left: Triple, right: Triple) -> Triple:
    return [a - b for a, b in zip(left, right, strict=True)]


def plus_scaled(sums: Triple, factor: Lanes, vectors: Triple) -> Triple:
    return [total.plus_product(factor, part) for total, part in zip(sums, vectors, strict=True)]


def softened_square(offset: Triple, softening2: Lanes) -> Lanes:
    squared = softening2
    for part in offset:
        squared = squared.plus_product(part, part)
    return squared
