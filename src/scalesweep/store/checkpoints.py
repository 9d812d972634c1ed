"""Checkpoints: the steps that a strategy has taken, from which a later run goes on."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from scalesweep.core.contests import Exploration
from scalesweep.core.points import Point
from scalesweep.core.spaces import Step
from scalesweep.core.sweeps import Sweep
from scalesweep.masking.secrets import Secrets
from scalesweep.store.codec import from_json, to_json
from scalesweep.store.format import TRAILS, write_whole
from scalesweep.store.masked import masked_points
from scalesweep.store.names import stored_as


@dataclass(frozen=True, kw_only=True)
class Checkpoint:
    run: str = ""
    """The one that wrote it."""
    steps: list[Step] = field(default_factory=list)
    points: dict[str, Point] = field(default_factory=dict)


stored_as(Checkpoint, "run steps points")


def _path(name: str, results: Path) -> Path:
    return results / TRAILS / f"{name}.json"


def read_checkpoint(name: str, results: Path) -> Checkpoint:
    """Without one, it starts again, and takes up the stored points that it comes to."""
    with suppress(OSError, ValueError):
        return from_json(Checkpoint, _path(name, results).read_bytes())
    return Checkpoint()


def write_checkpoint(exploration: Exploration, run: str, results: Path, secrets: Secrets) -> None:
    masked = masked_points([case.point for case in exploration.cases.values()], secrets)
    points = dict(zip(exploration.cases, masked, strict=True))
    checkpoint = Checkpoint(run=run, steps=exploration.state.steps, points=points)
    write_whole(_path(exploration.state.checkpoint, results), to_json(checkpoint))


def as_explored(
    sweep: Sweep, run: str, results: Path, has_result: Callable[[Point], bool]
) -> Sweep:
    """With the steps that a run's jobs took after it was planned."""
    if not sweep.explores:
        return sweep
    points, states = {point.id: point for point in sweep.points}, []
    for state in sweep.states:
        checkpoint = read_checkpoint(state.checkpoint, results)
        if checkpoint.run == run:
            points |= {key: point for key, point in checkpoint.points.items() if has_result(point)}
            states.append(replace(state, steps=[s for s in checkpoint.steps if s.id in points]))
        else:
            states.append(state)
    ids = dict.fromkeys(key for state in states for key in state.ids)
    return replace(sweep, states=states, points=[points[key] for key in ids])
