"""Making sweeps/NAME.zarr: by a sweep's own job, or else with the tables."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from scalesweep.analysis.table import SweepTable, build_tables
from scalesweep.core.sweeps import Manifest
from scalesweep.engine.freshness import dataset_of
from scalesweep.file_lock import one_at_a_time
from scalesweep.present.gridded import over_its_axes
from scalesweep.store.format import UNFINISHED, StoreError, dataset_name
from scalesweep.store.gridded import write_sweep
from scalesweep.store.index import StoreIndex
from scalesweep.store.locking import WRITING, working_on
from scalesweep.store.manifest import manifest_text, read_manifest
from scalesweep.store.measured import JobStatus, as_measured, with_later_points
from scalesweep.store.written import Written, removed_sweeps


def make_dataset(results: Path, sweep: str, plan_file: Path, run: str, unstored: JobStatus) -> None:
    with working_on(results, is_shared=True):
        stores = StoreIndex(results)
        planned = with_later_points(read_manifest(plan_file).only(sweep), run, stores, unstored)
        measured = as_measured(planned, stores, unstored)
        (table,) = build_tables(measured, results)
        write_sweep(results, table.sweep.name, over_its_axes(table))
        dataset_of(sweep, planned, results, stores, unstored).note_as_made()
        if any(point.id in unstored for point in planned.sweeps[0].points):
            _note_why_points_have_no_store(results, measured)


def renew_datasets(
    planned: Manifest,
    tables: list[SweepTable],
    results: Path,
    stores: StoreIndex,
    unstored: JobStatus,
) -> None:
    """Those that are current stay untouched, and a sweep which has left the config leaves none."""
    for table in tables:
        dataset = dataset_of(table.sweep.name, planned, results, stores, unstored)
        if not dataset.is_current():
            write_sweep(results, table.sweep.name, over_its_axes(table))
            dataset.note_as_made()
    written = Written(results)
    for sweep in removed_sweeps(results, [table.sweep.name for table in tables]):
        written.remove_dataset(dataset_name(sweep))


def _note_why_points_have_no_store(results: Path, measured: Manifest) -> None:
    """Or they would stay pending for `load` and `open_sweep`, until a run makes the tables."""
    (sweep,) = measured.sweeps
    with one_at_a_time(WRITING), suppress(StoreError):
        unfinished = read_manifest(results / UNFINISHED)
        sweeps = [sweep if each.name == sweep.name else each for each in unfinished.sweeps]
        Written(results).write({UNFINISHED: manifest_text(replace(unfinished, sweeps=sweeps))})
