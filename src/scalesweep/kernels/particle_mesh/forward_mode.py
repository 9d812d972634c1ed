"""Forward mode by the weights, which a hand-written adjoint would rule out."""

from collections.abc import Callable
from typing import Any

import jax
from jax.custom_derivatives import SymbolicZero


def plain_by_weights(with_adjoint: Callable[..., Any], plain: Callable[..., Any]) -> Any:
    """Both give the same result from arrays, of which the last is the weights.

    The weights move no particle, so JAX can differentiate `plain` by them alone and keep no step.
    """

    def slope(given: tuple[Any, ...], tangents: tuple[Any, ...]) -> Any:
        varied = [at for at, each in enumerate(tangents) if not isinstance(each, SymbolicZero)]
        function = plain if varied == [len(given) - 1] else with_adjoint

        def of_varied(changed: dict[int, Any]) -> Any:
            return function(*(changed.get(at, array) for at, array in enumerate(given)))

        point, direction = {at: given[at] for at in varied}, {at: tangents[at] for at in varied}
        return jax.jvp(of_varied, [point], [direction])

    either = jax.custom_jvp(with_adjoint)
    either.defjvp(slope, symbolic_zeros=True)
    return either
