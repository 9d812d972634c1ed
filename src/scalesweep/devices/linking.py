"""Calling one Numba function from another without compiling it again."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def apart(function: Any) -> Any:
    """Stands for `function`, which returns nothing, and takes its arguments as one tuple.

    Numba copies a function into each of its callers and into theirs, and optimises every copy.
    """

    @intrinsic
    def call(_: Any, given: Any) -> Any:
        kinds = tuple(map(types.unliteral, given))
        function.compile(kinds)
        compiled = function.overloads[kinds]

        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            values = cgutils.unpack_tuple(builder, arguments[0])
            context.call_internal(builder, compiled.fndesc, compiled.signature, values)

        return types.void(types.Tuple(kinds)), emit

    return call
