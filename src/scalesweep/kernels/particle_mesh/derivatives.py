"""Ways to give JAX a faster function or adjoint, and keep its other derivatives.

They need a primitive of their own. `custom_vjp` rules out forward mode, and a `custom_jvp` inside a
loop is dropped by the first derivative, so a second one would not find it.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
from jax.custom_derivatives import SymbolicZero
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

OfArrays = Callable[..., Any]


def with_slope_of(plain: OfArrays, tuned: OfArrays, *arrays: jax.Array) -> Any:
    """Calls `tuned`. To differentiate or export it, JAX takes `plain`, which equals it."""
    return _call(_Rules(tuned, partial(jax.jvp, plain), for_export=plain), arrays)


def with_adjoint(function: OfArrays, adjoint: OfArrays, *arrays: jax.Array) -> Any:
    """Calls `function`. Reverse mode takes `adjoint(arrays, result, by_result)`."""

    def jvp(given: tuple[Any, ...], tangents: tuple[Any, ...]) -> tuple[Any, Any]:
        result = with_adjoint(function, adjoint, *given)
        known, structure = jax.tree.flatten((given, result))

        def slope(*inputs: jax.Array) -> Any:
            return jax.jvp(function, inputs[: len(given)], inputs[len(known) :])[1]

        def transpose(inputs: list[Any], by_leaves: list[jax.Array]) -> list[Any]:
            given, result = jax.tree.unflatten(structure, inputs[: len(known)])
            by_result = jax.tree.unflatten(jax.tree.structure(result), by_leaves)
            return [None] * len(known) + list(adjoint(given, result, by_result))

        linear = _Rules(slope, partial(jax.jvp, slope), transpose)
        return result, _call(linear, (*known, *tangents), like=result)

    return _call(_Rules(function, jvp), arrays)


def apart_by_weights(together: OfArrays, apart: OfArrays, *arrays: jax.Array) -> Any:
    """Calls `together`. A derivative by the last array alone takes `apart`, which equals it."""

    def jvp(given: tuple[Any, ...], tangents: tuple[Any, ...]) -> Any:
        varied = [at for at, each in enumerate(tangents) if not isinstance(each, SymbolicZero)]
        function = apart if varied == [len(given) - 1] else together

        def of_varied(changed: dict[int, Any]) -> Any:
            return function(*(changed.get(at, array) for at, array in enumerate(given)))

        point, direction = {at: given[at] for at in varied}, {at: tangents[at] for at in varied}
        return jax.jvp(of_varied, [point], [direction])

    either = jax.custom_jvp(together)
    either.defjvp(jvp, symbolic_zeros=True)
    return either(*arrays)


class _Rules(NamedTuple):
    run: OfArrays
    jvp: OfArrays
    transpose: OfArrays | None = None
    for_export: OfArrays | None = None


def _call(rules: _Rules, arrays: Any, like: Any = None) -> Any:
    """`like` has the result's shapes, and saves tracing the function for them."""
    shapes, structure = jax.tree.flatten(
        jax.eval_shape(rules.run, *arrays) if like is None else like
    )
    results = _CALL.bind(*arrays, rules=rules, types=tuple(map(jax.typeof, shapes)))
    return jax.tree.unflatten(structure, results)


def _run(*arrays: jax.Array, rules: _Rules, types: Any) -> list[jax.Array]:
    return jax.tree.leaves(rules.run(*arrays))


def _lower(context: Any, *arrays: Any, rules: _Rules, types: Any) -> Any:
    if rules.for_export and context.module_context.lowering_parameters.for_export:
        rules = rules._replace(run=rules.for_export)
    return mlir.lower_fun(_run)(context, *arrays, rules=rules, types=types)


def _jvp(given: Any, tangents: Any, rules: _Rules, types: Any) -> tuple[Any, Any]:
    result, slope = rules.jvp(tuple(given), tuple(map(ad.instantiate_zeros, tangents)))
    return jax.tree.leaves(result), jax.tree.leaves(slope)


def _transpose(by_results: Any, *inputs: Any, rules: Any, types: Any) -> list[Any]:
    known = [None if ad.is_undefined_primal(each) else each for each in inputs]
    found = rules.transpose(known, [ad.instantiate_zeros(each) for each in by_results])
    return [by if each is None else None for each, by in zip(known, found, strict=True)]


def _batch(arrays: Any, axes: Any, rules: _Rules, types: Any) -> tuple[Any, Any]:
    pairs = list(zip(arrays, axes, strict=True))
    size = next(array.shape[axis] for array, axis in pairs if axis is not None)
    stacked = [batching.bdim_at_front(array, axis, size) for array, axis in pairs]
    results = jax.tree.leaves(_call(jax.tree.map(jax.vmap, rules), stacked))
    return results, [0] * len(results)


_CALL = Primitive("scalesweep_call")
_CALL.multiple_results = True
_CALL.def_impl(_run)
_CALL.def_abstract_eval(lambda *arrays, rules, types: types)
mlir.register_lowering(_CALL, _lower)
ad.primitive_jvps[_CALL] = _jvp
ad.primitive_transposes[_CALL] = _transpose
batching.primitive_batchers[_CALL] = _batch
