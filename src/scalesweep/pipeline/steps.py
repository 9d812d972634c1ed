"""The commands behind the rules that follow the measuring."""

import gc
import json
import os
import shutil
import sys
from pathlib import Path

from scalesweep.engine.specs import JobStatus
from scalesweep.model.sweeps import Manifest
from scalesweep.pipeline.state import PLANS, REPORT, RUNS, note_tables
from scalesweep.store.codec import to_json
from scalesweep.store.format import MANIFEST, RESULTS, UNFINISHED, WORK, StoreError, write_whole
from scalesweep.store.index import StoreIndex
from scalesweep.store.manifest import read_manifest
from scalesweep.store.measured import as_measured, with_later_points
from scalesweep.worker.protocol import explain_write_error
from scalesweep.worker.report import Status


def _rewrite(plan_file: Path, planned: Manifest) -> None:
    """The plan keeps the time that Snakemake saw."""
    before = plan_file.stat()
    write_whole(plan_file, to_json(planned))
    os.utime(plan_file, ns=(before.st_atime_ns, before.st_mtime_ns))


def tables(plan_file: str, run_folder: str) -> None:
    from scalesweep.store.datasets import write_sweeps
    from scalesweep.tables.export import summary_csv, sweep_dataset
    from scalesweep.tables.table import build_tables

    planned, store_index = read_manifest(Path(plan_file)), StoreIndex(RESULTS)
    unstored: JobStatus = {}
    for receipt in Path(run_folder).glob("*.receipt"):
        unstored |= {key: tuple(why) for key, why in json.loads(receipt.read_bytes()).items()}
    if any(sweep.explores for sweep in planned.sweeps):
        planned = with_later_points(planned, Path(run_folder).name, store_index, unstored)
        _rewrite(Path(plan_file), planned)
    manifest = as_measured(planned, store_index, unstored)
    built = build_tables(manifest, RESULTS)
    write_sweeps(RESULTS, {table.sweep.name: sweep_dataset(table) for table in built})
    write_whole(RESULTS / MANIFEST, to_json(manifest))
    write_whole(RESULTS / "summary.csv", summary_csv(built))
    (RESULTS / UNFINISHED).unlink(missing_ok=True)
    note_tables(Path(plan_file), planned, store_index)
    # This job holds Snakemake's lock and follows all measuring, so nothing here is in use.
    leftovers = [RESULTS / ".partial", *(run for run in RUNS.glob("*") if run != Path(run_folder))]
    for leftover in leftovers:
        shutil.rmtree(leftover, ignore_errors=True)
    for old_plan in set(PLANS.glob("*")) - {Path(plan_file)}:
        old_plan.unlink()


def report() -> None:
    from scalesweep.report.page import Destination, write_report

    write_report([RESULTS], Destination(REPORT, RESULTS, WORK))


def strict(verdict: str) -> None:
    from scalesweep.tables.table import read_tables

    failed = []
    for table in read_tables(RESULTS):
        passing = {Status.OK, Status.SKIPPED}
        if table.sweep.allow_inaccurate:
            passing.add(Status.INACCURATE)
        if count := sum(r.status not in passing and not r.was_given_up for r in table.results):
            failed.append(f"{count} in '{table.sweep.name}'")
    if failed:
        sys.exit(f"strict: points that are neither ok nor skipped: {', '.join(failed)}.")
    write_whole(Path(verdict), "")


def main() -> None:
    step, *arguments = sys.argv[1:]
    gc.disable()  # It would spend a third of the time on a large sweep's rounds, which all stay.
    try:
        {"tables": tables, "report": report, "strict": strict}[step](*arguments)  # type: ignore[operator]
    except StoreError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        sys.exit(explain_write_error(error))
    gc.freeze()  # Or Python would go through them all as it exits.


if __name__ == "__main__":
    main()
