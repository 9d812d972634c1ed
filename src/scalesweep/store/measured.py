"""From the manifest as it was planned to the one that says what was measured."""

from dataclasses import replace
from functools import partial

from scalesweep.core.points import Point
from scalesweep.core.report import Status
from scalesweep.core.sweeps import Manifest, Rules, Sweep
from scalesweep.store.checkpoints import as_explored
from scalesweep.store.format import CALIBRATION, study_folder
from scalesweep.store.index import StoreIndex

JobStatus = dict[str, tuple[Status, str]]
"""Status and message by point id."""


def as_measured(planned: Manifest, store_index: StoreIndex, unstored: JobStatus) -> Manifest:
    """Says of each point which rounds it has, or why it has none."""

    def measured(point: Point, folder: str, rules: Rules) -> Point:
        rounds = tuple(store_index.rounds_wanted(folder, point.id, rules))
        # A job that was lost may have left only some of them.
        rounds = (
            tuple(index for index in rounds if index in store_index.stamps(folder, point.id))
            or rounds
        )
        unmeasured = point.unmeasured or unstored.get(point.id)
        if unmeasured:  # A round that cannot run here hides none that ran elsewhere.
            rounds = tuple(
                index for index in rounds if store_index.is_whole(folder, point.id, index)
            )
            if unmeasured[0] != Status.SKIPPED or not rounds:
                return replace(point, unmeasured=unmeasured)
        return replace(point, rounds=rounds, unmeasured=None)

    sweeps = []
    for sweep in planned.sweeps:
        folder, rules = study_folder(sweep.study.name), sweep.rules()
        sweeps.append(replace(sweep, points=[measured(p, folder, rules) for p in sweep.points]))
    calibration = [measured(point, CALIBRATION, Rules(rounds=1)) for point in planned.calibration]
    return replace(planned, sweeps=sweeps, calibration=calibration)


def with_later_points(
    planned: Manifest, run: str, store_index: StoreIndex, unstored: JobStatus
) -> Manifest:
    """Those that the run's searches, finds and histories chose."""

    def has_result(sweep: Sweep, point: Point) -> bool:
        is_stored = store_index.stamps(study_folder(sweep.study.name), point.id)
        return bool(is_stored or point.unmeasured or point.id in unstored)

    sweeps = [
        as_explored(sweep, run, store_index.results, partial(has_result, sweep))
        for sweep in planned.sweeps
    ]
    return replace(planned, sweeps=sweeps)
