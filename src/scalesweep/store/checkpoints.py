"""Trails: the steps that searches and finds have taken, from which a later run goes on."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from scalesweep.model.points import Point
from scalesweep.model.states import Exploration, Step
from scalesweep.model.sweeps import Sweep
from scalesweep.store.codec import from_json, to_json
from scalesweep.store.format import RESULTS, write_whole
from scalesweep.store.names import stored_as


@dataclass(frozen=True, kw_only=True)
class Trail:
    run: str = ""
    """The one that wrote it."""
    steps: list[Step] = field(default_factory=list)
    points: dict[str, Point] = field(default_factory=dict)


stored_as(Trail, "run steps points")


def _path(name: str, results: Path = RESULTS) -> Path:
    return results / "trails" / f"{name}.json"


def read_trail(name: str, results: Path = RESULTS) -> Trail:
    """Without one, the course starts again, and takes up the stored points that it comes to."""
    with suppress(OSError, ValueError):
        return from_json(Trail, _path(name, results).read_bytes())
    return Trail()


def write_trail(exploration: Exploration, run: str) -> None:
    trail = Trail(run=run, steps=exploration.course.steps, points=exploration.points)
    write_whole(_path(exploration.course.trail), to_json(trail))


def as_explored(
    sweep: Sweep, run: str, results: Path, has_result: Callable[[Point], bool]
) -> Sweep:
    """With the steps that a run's jobs took after it was planned."""
    if not sweep.explores:
        return sweep
    points, courses = {point.id: point for point in sweep.points}, []
    for course in sweep.courses:
        trail = read_trail(course.trail, results)
        if trail.run == run:
            points |= {key: point for key, point in trail.points.items() if has_result(point)}
            courses.append(replace(course, steps=[s for s in trail.steps if s.id in points]))
        else:
            courses.append(course)
    ids = dict.fromkeys(key for course in courses for key in course.ids)
    return replace(sweep, courses=courses, points=[points[key] for key in ids])
