"""What follows the measuring: the tables, the report, and the last lines on the terminal."""

import json
import os
import re
import shlex
import shutil
from contextlib import suppress
from pathlib import Path

from scalesweep.advice import ADVICE_FILE
from scalesweep.analysis.table import build_tables, read_tables
from scalesweep.core.report import Status
from scalesweep.core.sweeps import Manifest
from scalesweep.core.wording import counted
from scalesweep.engine.freshness import state_of, tables_of
from scalesweep.engine.runs import RUNS
from scalesweep.pipeline.datasets import renew_datasets
from scalesweep.present.advice import advice_of
from scalesweep.present.findings.study import report_file
from scalesweep.present.sections import report_sources
from scalesweep.present.terminal import for_the_terminal
from scalesweep.store.format import (
    DEFAULT_RESULTS,
    FINDINGS,
    MANIFEST,
    REPORT,
    SCRATCH,
    SUMMARY,
    UNFINISHED,
    StoreError,
    dataset_name,
    write_whole,
)
from scalesweep.store.index import StoreIndex
from scalesweep.store.locking import working_on
from scalesweep.store.manifest import manifest_text, read_manifest
from scalesweep.store.measured import JobStatus, as_measured, with_later_points
from scalesweep.store.unfinished import latest_manifest
from scalesweep.store.written import Written

_OUR_SCRATCH = re.compile(r"tmp[a-z0-9_]{8}|compiled-[0-9a-f]{12}")


def _rewrite(plan_file: Path, planned: Manifest) -> None:
    """The plan keeps the time that Snakemake saw."""
    before = plan_file.stat()
    write_whole(plan_file, manifest_text(planned))
    os.utime(plan_file, ns=(before.st_atime_ns, before.st_mtime_ns))


def write_tables(results: Path, plan_file: Path, run: str, unstored: JobStatus) -> None:
    with working_on(results) as is_alone:
        _write_tables(results, plan_file, run, unstored)
        if is_alone:
            _clear_scratch(results / SCRATCH)
        runs = state_of(results) / RUNS
        for old_run in set(runs.glob("*")) - {runs / run}:
            shutil.rmtree(old_run, ignore_errors=True)
        for old_plan in set(plan_file.parent.glob("*")) - {plan_file}:
            old_plan.unlink()


def _clear_scratch(scratch: Path) -> None:
    """Deletes what killed jobs have left."""
    for leftover in scratch.glob("*"):
        if _OUR_SCRATCH.fullmatch(leftover.name):
            shutil.rmtree(leftover, ignore_errors=True)
    with suppress(OSError):
        scratch.rmdir()


def _write_tables(results: Path, plan_file: Path, run: str, unstored: JobStatus) -> None:
    from scalesweep.present.files import summary_csv

    planned, store_index = read_manifest(plan_file), StoreIndex(results)
    if any(sweep.explores for sweep in planned.sweeps):
        planned = with_later_points(planned, run, store_index, unstored)
        _rewrite(plan_file, planned)
    manifest = as_measured(planned, store_index, unstored)
    built = build_tables(manifest, results)
    renew_datasets(planned, built, results, store_index, unstored)
    written = Written(results)
    tables = {SUMMARY: summary_csv(built), ADVICE_FILE: json.dumps(advice_of(built))}
    written.write({MANIFEST: manifest_text(manifest)} | tables)
    written.remove([UNFINISHED])
    tables_of(planned, results, store_index).note_as_made()


def write_the_report(results: Path, processes: int = 1) -> None:
    from scalesweep.present.page import Destination, write_report

    write_report([results], Destination(results / REPORT, results, state_of(results)), processes)


def require_no_failure(results: Path) -> None:
    """For `strict`."""
    failed = []
    for table in read_tables(results):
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


def closing_lines(results: Path) -> list[str]:
    if (results / REPORT).stat().st_mtime < (results / MANIFEST).stat().st_mtime:
        return []
    return for_the_terminal(results / FINDINGS, results / REPORT)


def stopping_lines(results: Path) -> str:
    points = {p.id: p for sweep in latest_manifest(results).sweeps for p in sweep.points}
    stored = sum(bool(point.rounds) for point in points.values())
    return (
        f"Stopped. Every finished round is kept: {stored:,} of {counted(len(points), 'point')} "
        f"so far.\nRun the same command to go on, or {_report_command(results)} to see what is "
        "stored."
    )


def lines_on_datasets(results: Path, sweeps: list[str]) -> str:
    lines = [f"{results / dataset_name(sweep)} is up to date." for sweep in sweeps]
    return "\n".join([*lines, f"Run {_report_command(results)} for the findings and the page."])


def _report_command(results: Path) -> str:
    folder = "" if results == DEFAULT_RESULTS else f" {shlex.quote(str(results))}"
    return f"`scalesweep report{folder}`"
