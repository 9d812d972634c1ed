"""What follows the measuring: the tables, the report, and the last lines on the terminal."""

import json
import os
import shutil
import sys
import textwrap
from pathlib import Path

from scalesweep.advice import ADVICE_FILE
from scalesweep.findings.advice import advice_of
from scalesweep.findings.study import report_file
from scalesweep.model.sweeps import Manifest
from scalesweep.report.overview import OverviewRow, overview_text
from scalesweep.report.sections import report_sources
from scalesweep.store.cache import Cache
from scalesweep.store.format import (
    CALIBRATION,
    MANIFEST,
    RESULTS,
    UNFINISHED,
    WORK,
    StoreError,
    file_name,
    modified,
    study_folder,
    write_whole,
)
from scalesweep.store.index import StoreIndex
from scalesweep.store.manifest import manifest_text, read_manifest
from scalesweep.store.measured import JobStatus, as_measured, with_later_points
from scalesweep.store.unfinished import latest_manifest
from scalesweep.tables.table import build_tables, read_tables
from scalesweep.wording import counted
from scalesweep.worker.report import Status

PLANS = WORK / "plans"
RUNS = WORK / "runs"
REPORT = RESULTS / "report.html"
FINDINGS_FILE = RESULTS / "findings.json"


def _table_inputs(plan_file: Path, planned: Manifest, store_index: StoreIndex) -> list[object]:
    """The plan, whose name is its digest, its stores, and the tables that no rule lists."""
    inputs: list[object] = [plan_file.name, modified(RESULTS / MANIFEST)]
    inputs += [store_index.stamps(CALIBRATION, point.id) for point in planned.calibration]
    for sweep in planned.sweeps:
        folder = study_folder(sweep.study.name)
        inputs += [
            store_index.stamps(folder, point.id)
            for point in sorted(sweep.points, key=lambda p: p.id)
        ]
        inputs.append(modified(RESULTS / f"sweeps/{file_name(sweep.name)}.zarr/.zmetadata"))
    return inputs


def tables_are_current(plan_file: Path, planned: Manifest, store_index: StoreIndex) -> bool:
    return _table_inputs(plan_file, planned, store_index) in Cache("tables", bool, spare=0)


def _note_tables(plan_file: Path, planned: Manifest, store_index: StoreIndex) -> None:
    made = Cache("tables", bool, spare=0)
    made.put(_table_inputs(plan_file, planned, store_index), True)
    made.save()


def _rewrite(plan_file: Path, planned: Manifest) -> None:
    """The plan keeps the time that Snakemake saw."""
    before = plan_file.stat()
    write_whole(plan_file, manifest_text(planned))
    os.utime(plan_file, ns=(before.st_atime_ns, before.st_mtime_ns))


def write_tables(plan_file: Path, run: str, unstored: JobStatus) -> None:
    """Its caller is the only run in the folder, so nothing that it clears away is in use."""
    from scalesweep.store.datasets import write_sweeps
    from scalesweep.tables.export import summary_csv, sweep_dataset

    planned, store_index = read_manifest(plan_file), StoreIndex(RESULTS)
    if any(sweep.explores for sweep in planned.sweeps):
        planned = with_later_points(planned, run, store_index, unstored)
        _rewrite(plan_file, planned)
    manifest = as_measured(planned, store_index, unstored)
    built = build_tables(manifest, RESULTS)
    write_sweeps(RESULTS, {table.sweep.name: sweep_dataset(table) for table in built})
    write_whole(RESULTS / MANIFEST, manifest_text(manifest))
    write_whole(RESULTS / "summary.csv", summary_csv(built))
    write_whole(RESULTS / ADVICE_FILE, json.dumps(advice_of(built)))
    (RESULTS / UNFINISHED).unlink(missing_ok=True)
    _note_tables(plan_file, planned, store_index)
    for leftover in [RESULTS / ".partial", *set(RUNS.glob("*")) - {RUNS / run}]:
        shutil.rmtree(leftover, ignore_errors=True)
    for old_plan in set(PLANS.glob("*")) - {plan_file}:
        old_plan.unlink()


def write_the_report() -> None:
    from scalesweep.report.page import Destination, write_report

    write_report([RESULTS], Destination(REPORT, RESULTS, WORK))


def require_no_failure() -> None:
    """For `strict`."""
    failed = []
    for table in read_tables(RESULTS):
        passing = {Status.OK, Status.SKIPPED}
        if table.sweep.allow_inaccurate:
            passing.add(Status.INACCURATE)
        if count := sum(r.status not in passing and not r.was_given_up for r in table.results):
            failed.append(f"{count} in '{table.sweep.name}'")
    if failed:
        raise StoreError(f"strict: points that are neither ok nor skipped: {', '.join(failed)}.")


def report_files(manifest: Manifest) -> list[str]:
    """An edit to one of these redraws the report, and measures nothing."""
    studies = {report_file(sweep.study.name) for sweep in manifest.sweeps}
    return sorted(str(path) for path in [*report_sources(), *studies] if path is not None)


def closing_lines() -> list[str]:
    if REPORT.stat().st_mtime < (RESULTS / MANIFEST).stat().st_mtime:
        return []
    return for_the_terminal(FINDINGS_FILE, REPORT)


def stopping_lines() -> str:
    points = {p.id: p for sweep in latest_manifest(RESULTS).sweeps for p in sweep.points}
    stored = sum(bool(point.rounds) for point in points.values())
    return (
        f"Stopped. Every finished round is kept: {stored:,} of {counted(len(points), 'point')} "
        "so far.\nRun the same command to go on, or `scalesweep report` to see what is stored."
    )


def for_the_terminal(findings: Path, page: Path) -> list[str]:
    """What qualifies the answers, and then the table that the page opens with."""
    found = json.loads(findings.read_bytes())
    rows = [OverviewRow(**row) for row in found["answers"]]
    *notes, tally = found["headlines"][len(rows) :]
    notes += [f"{row.sweep}: {row.remark}" for row in rows if row.remark]
    width = shutil.get_terminal_size((110, 0)).columns if sys.stderr.isatty() else None
    if width:
        notes = [
            textwrap.fill(note, min(width, 110), subsequent_indent="    ", break_on_hyphens=False)
            for note in notes
        ]
    return [*notes, tally, f"Report: {page.absolute()}", "", overview_text(rows, width)]
