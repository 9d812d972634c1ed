"""The commands behind the rules that follow the measuring."""

import json
import shutil
import sys
from pathlib import Path

from scalesweep.pipeline.state import FINDINGS, PLANS, REPORT, RUNS, TABLES_STAMP, fingerprint
from scalesweep.store.format import MANIFEST, RESULTS, StoreError, explain_write_error, write_whole
from scalesweep.store.manifest import read_manifest
from scalesweep.store.tasks import WORK, Receipt


def tables(plan_file: str, run_folder: str) -> None:
    from scalesweep.analysis.export import summary_csv, sweep_dataset
    from scalesweep.analysis.table import build_tables
    from scalesweep.store.datasets import write_sweeps

    planned, manifest = read_manifest(Path(plan_file)), read_manifest(Path(plan_file))
    unstored: Receipt = {}
    for receipt in Path(run_folder).glob("*.receipt"):
        unstored |= json.loads(receipt.read_bytes())
    for sweep in manifest.sweeps + manifest.calibration:
        for point in sweep.points:
            point.unmeasured = point.unmeasured or unstored.get(point.id)
    built = build_tables(manifest.sweeps, RESULTS)
    write_sweeps(RESULTS, {table.sweep.name: sweep_dataset(table) for table in built})
    write_whole(RESULTS / MANIFEST, manifest.to_json())
    write_whole(RESULTS / "summary.csv", summary_csv(built))
    write_whole(TABLES_STAMP, fingerprint(planned))
    # This job holds Snakemake's lock and follows all measuring, so nothing here is in use.
    leftovers = [RESULTS / ".partial", *(run for run in RUNS.glob("*") if run != Path(run_folder))]
    for leftover in leftovers:
        shutil.rmtree(leftover, ignore_errors=True)
    for old_plan in set(PLANS.glob("*")) - {Path(plan_file)}:
        old_plan.unlink()


def report() -> None:
    from scalesweep.report.page import build_report

    page, findings = build_report(RESULTS, WORK / "sections")
    write_whole(FINDINGS, findings)
    write_whole(REPORT, page)


def strict(verdict: str) -> None:
    from scalesweep.analysis.table import read_tables

    failed = []
    for table in read_tables(RESULTS):
        passing = ["ok", "skipped"] + ["inaccurate"] * table.sweep.allow_inaccurate
        if count := (~table.frame["status"].isin(passing)).sum():
            failed.append(f"{count} in '{table.sweep.name}'")
    if failed:
        sys.exit(f"strict: points that are neither ok nor skipped: {', '.join(failed)}.")
    write_whole(Path(verdict), "")


def main() -> None:
    step, *arguments = sys.argv[1:]
    try:
        {"tables": tables, "report": report, "strict": strict}[step](*arguments)  # type: ignore[operator]
    except StoreError as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(explain_write_error(error))


if __name__ == "__main__":
    main()
