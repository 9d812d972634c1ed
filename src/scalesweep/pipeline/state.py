"""What the workflow keeps between runs to know whether its tables and report are current."""

import json
import shutil
import sys
import textwrap
from pathlib import Path

from scalesweep.model.sweeps import Manifest
from scalesweep.store.cache import Cache
from scalesweep.store.format import (
    CALIBRATION,
    MANIFEST,
    RESULTS,
    WORK,
    file_name,
    modified,
    study_folder,
)
from scalesweep.store.index import StoreIndex
from scalesweep.store.unfinished import latest_manifest
from scalesweep.wording import counted
from scalesweep.worker.function.loading import report_file, report_sources

PLANS = WORK / "plans"
RUNS = WORK / "runs"
REPORT = RESULTS / "report.html"
FINDINGS = RESULTS / "findings.json"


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


def note_tables(plan_file: Path, planned: Manifest, store_index: StoreIndex) -> None:
    made = Cache("tables", bool, spare=0)
    made.put(_table_inputs(plan_file, planned, store_index), True)
    made.save()


def report_files(manifest: Manifest) -> list[str]:
    """An edit to one of these redraws the report, and measures nothing."""
    studies = {report_file(sweep.study.name) for sweep in manifest.sweeps}
    return sorted(str(path) for path in [*report_sources(), *studies] if path is not None)


def closing_lines() -> list[str]:
    if REPORT.stat().st_mtime < (RESULTS / MANIFEST).stat().st_mtime:
        return []
    return for_the_terminal(json.loads(FINDINGS.read_bytes())["headlines"], REPORT)


def stopping_lines() -> str:
    points = {p.id: p for sweep in latest_manifest(RESULTS).sweeps for p in sweep.points}
    stored = sum(bool(point.rounds) for point in points.values())
    return (
        f"Stopped. Every finished round is kept: {stored:,} of {counted(len(points), 'point')} "
        "so far.\nRun the same command to go on, or `scalesweep report` to see what is stored."
    )


def for_the_terminal(headlines: list[str], page: Path) -> list[str]:
    """A log keeps each headline on one line, where it can be searched for."""
    if sys.stderr.isatty():
        width = min(shutil.get_terminal_size((110, 0)).columns, 110)
        headlines = [
            textwrap.fill(line, width, subsequent_indent="    ", break_on_hyphens=False)
            for line in headlines
        ]
    return [*headlines, f"Report: {page.absolute()}"]
