"""Finite differences along one axis of a sharded array."""

from typing import TYPE_CHECKING

from scalesweep.lazy import lazy_names

if TYPE_CHECKING:
    from scalesweep.kernels.stencil.scheme import Scheme
    from scalesweep.kernels.stencil.sharded import Difference

__all__ = ["Difference", "Scheme"]
__getattr__ = lazy_names(__name__, {"Difference": "sharded", "Scheme": "scheme"})
