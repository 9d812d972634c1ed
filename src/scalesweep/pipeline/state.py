"""What the workflow keeps between runs to know whether its tables and report are current."""

import json
import os
import shutil
import textwrap
from contextlib import suppress

from scalesweep.loading import report_file, report_sources
from scalesweep.sources import digest
from scalesweep.store.format import MANIFEST, RESULTS, file_name
from scalesweep.store.manifest import Manifest
from scalesweep.store.tasks import WORK

PLANS = WORK / "plans"
RUNS = WORK / "runs"
TABLES_STAMP = WORK / "tables.stamp"
REPORT = RESULTS / "report.html"
FINDINGS = RESULTS / "findings.json"


def fingerprint(planned: Manifest) -> str:
    """Covers the plan, its stores, and the tables that no rule lists as outputs."""
    sweeps = planned.sweeps + planned.calibration
    files = [store for sweep in sweeps for point in sweep.points for store in sweep.stores(point)]
    files += [f"sweeps/{file_name(sweep.name)}.zarr/.zmetadata" for sweep in planned.sweeps]
    files.append(MANIFEST)
    stamps = {}
    for name in files:
        with suppress(OSError):
            status = os.stat(f"{RESULTS}/{name}")  # noqa: PTH116  (paths cost 0.2 s at 10,000 points)
            stamps[name] = (status.st_size, status.st_mtime_ns)
    return digest([json.dumps([planned.machine, sweeps], default=vars), stamps])


def report_files(manifest: Manifest) -> list[str]:
    """An edit to one of these redraws the report, and measures nothing."""
    studies = {report_file(sweep.study.name) for sweep in manifest.sweeps}
    return sorted(str(path) for path in [*report_sources(), *studies] if path is not None)


def closing_lines() -> list[str]:
    if REPORT.stat().st_mtime < (RESULTS / MANIFEST).stat().st_mtime:
        return []
    width = min(shutil.get_terminal_size((110, 0)).columns, 110)
    *lines, tally = json.loads(FINDINGS.read_bytes())["headlines"]
    wrapped = [textwrap.fill(line, width, subsequent_indent="    ") for line in lines]
    return [*wrapped, tally, f"Report: {REPORT.absolute()}"]
