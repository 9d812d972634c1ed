"""What a results folder shows while a run is going on, or after one was stopped."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from scalesweep.core.points import Point
from scalesweep.core.report import Status
from scalesweep.core.sweeps import Manifest, Sweep
from scalesweep.store.format import CALIBRATION, MANIFEST, UNFINISHED, StoreError, study_folder
from scalesweep.store.index import StoreIndex
from scalesweep.store.manifest import read_manifest
from scalesweep.store.measured import as_measured, with_later_points


def latest_manifest(results: Path) -> Manifest:
    planned = None
    with suppress(StoreError):  # Also if the run ends in this very moment.
        planned = read_manifest(results / UNFINISHED)
    return _so_far(planned, StoreIndex(results)) if planned else read_manifest(results / MANIFEST)


def with_earlier_sweeps(planned: Manifest, names: list[str], results: Path) -> Manifest:
    """A run of some of the named sweeps leaves the others as they were."""
    sweeps = {sweep.name: sweep for sweep in planned.sweeps}
    if sweeps.keys() != set(names):
        with suppress(StoreError):
            earlier = latest_manifest(results)
            sweeps = {sweep.name: _as_planned(sweep) for sweep in earlier.sweeps} | sweeps
    in_order = [sweeps[name] for name in names if name in sweeps]
    return replace(planned, sweeps=in_order)


def _as_planned(sweep: Sweep) -> Sweep:
    """A pending point may yet be measured."""
    points = [replace(p, unmeasured=None) if _is_pending(p) else p for p in sweep.points]
    return replace(sweep, points=points)


def _is_pending(point: Point) -> bool:
    return bool(point.unmeasured and point.unmeasured[0] == Status.PENDING)


def _so_far(planned: Manifest, store_index: StoreIndex) -> Manifest:
    measured = as_measured(
        with_later_points(planned, planned.unfinished_run, store_index, {}), store_index, {}
    )
    marked = with_pending_points(measured, store_index)
    return replace(marked, sweeps=list(map(_without_untaken_steps, marked.sweeps)))


def with_pending_points(measured: Manifest, store_index: StoreIndex) -> Manifest:
    def marked(point: Point, folder: str) -> Point:
        if point.unmeasured or 0 in store_index.stamps(folder, point.id):
            return point
        return replace(point, rounds=(), unmeasured=(Status.PENDING, "Not measured yet."))

    sweeps = []
    for sweep in measured.sweeps:
        points = [marked(point, study_folder(sweep.study.name)) for point in sweep.points]
        sweeps.append(replace(sweep, points=points))
    calibration = [marked(point, CALIBRATION) for point in measured.calibration]
    return replace(measured, sweeps=sweeps, calibration=calibration)


def _without_untaken_steps(sweep: Sweep) -> Sweep:
    """A find or a history would take a pending point for one that cannot run."""
    taken = {point.id for point in sweep.points if point.rounds}
    if not sweep.explores or not taken:
        return sweep
    kept = {p.id: p for p in sweep.points if not _is_pending(p)}
    states = [
        replace(state, steps=[step for step in state.steps if step.id in kept])
        for state in sweep.states
    ]
    return replace(sweep, points=list(kept.values()), states=[c for c in states if c.steps])
