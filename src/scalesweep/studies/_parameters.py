"""Parameter types that several built-in studies share."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any, Literal

from annotated_types import Ge, Gt
from pydantic import AfterValidator

Count = Annotated[int, Ge(1)]
Natural = Annotated[int, Ge(0)]
Positive = Annotated[float, Gt(0)]
Precision = Literal["float64", "float32"]
Platform = Literal["cpu", "gpu"]


def collapsed(lengths: Sequence[Any], axes: int) -> Any:
    """One number for a square or cube, so that both spellings are one point."""
    return lengths[0] if len(lengths) in (1, axes) and len(set(lengths)) == 1 else tuple(lengths)


def expanded(lengths: Any, axes: int) -> tuple[Any, ...]:
    return tuple(lengths) if isinstance(lengths, Sequence) else (lengths,) * axes


def lengths_check(usual_axes: int, *other_axes: int) -> AfterValidator:
    def check(lengths: Any) -> Any:
        given = expanded(lengths, 1)
        if len(given) not in (1, usual_axes, *other_axes):
            raise ValueError(
                f"expected one length or {' or '.join(map(str, (usual_axes, *other_axes)))}"
            )
        return collapsed(given, usual_axes)

    return AfterValidator(check)


def record_count(values: dict[str, Any]) -> int:
    """The first state, one for every `record_every` steps, and the last."""
    return 1 + math.ceil(values["steps"] / (values["record_every"] or values["steps"]))


@contextmanager
def naming(key: str, value: Any) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{key} = {value}: {error}") from None


def require_jax_for_gpu(values: dict[str, Any]) -> None:
    if values["platform"] == "gpu" and values["variant"] not in ("jax", "xla"):
        raise ValueError(
            f"platform = gpu needs variant = jax, not {values['variant']}. "
            "To rank CPU and GPU in one sweep, zip the two."
        )


def step_count(steps: int | None, dt: float, duration: float | None, usual: int) -> int:
    if duration is None:
        return steps or usual
    if steps is not None:
        raise ValueError("give steps or duration, not both: duration is steps times dt")
    count = round(duration / dt)
    if not math.isclose(count * dt, duration, rel_tol=0.01):
        raise ValueError(f"duration = {duration:g} is not a whole number of steps of dt = {dt:g}")
    return count
