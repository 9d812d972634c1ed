"""Jobs that the scheduler refused or lost. Snakemake then skips the report, so this makes it."""

import json
import logging
import re
import subprocess
import sys
from pathlib import Path

from scalesweep.core.report import Status
from scalesweep.engine.specs import read_spec
from scalesweep.store.format import write_whole
from scalesweep.store.index import StoreIndex


class Losses(logging.Filter):
    """Snakemake tells why a job failed only in its log."""

    def __init__(self) -> None:
        super().__init__()
        self._reasons: dict[str, str] = {}
        """By the outputs of the job."""

    def filter(self, record: logging.LogRecord) -> bool:
        if getattr(record, "event", None) == "job_error":
            outputs = " ".join(map(str, getattr(record, "output", ())))
            self._reasons[outputs] = str(getattr(record, "rule_msg", None) or "")
        return True

    def report(self, results: Path, plan_file: str, run_folder: Path) -> None:
        waiting = (spec.with_suffix(".status") for spec in run_folder.glob("*.spec"))
        lost = {
            status_file: why
            for status_file in waiting
            for outputs, why in self._reasons.items()
            if str(status_file) in outputs and not status_file.exists()
        }
        store_index = StoreIndex(results)
        for status_file, reason in lost.items():
            spec = read_spec(status_file.with_suffix(".spec"))
            cases, reason = spec.cases, spec.secrets.in_prose(reason)
            unmeasured = [case.id for case in cases if not store_index.stamps(case.folder, case.id)]
            write_whole(status_file, json.dumps(dict.fromkeys(unmeasured, _status(reason))))
        steps = [sys.executable, "-Pm", "scalesweep.pipeline.steps"]
        tables = [*steps, "tables", str(results), plan_file, str(run_folder)]
        if lost and subprocess.run(tables).returncode == 0:
            subprocess.run([*steps, "report", str(results)])


def _status(reason: str) -> tuple[Status, str]:
    again = "The next run submits it again."
    if refusal := re.search(
        r"sbatch failed\. The error message was '(.*?)'\.\n", reason, re.DOTALL
    ):
        said = " ".join(refusal[1].replace("sbatch: error: ", "").split())
        return Status.ERROR, f"The scheduler refused its job: {said}. {again}"
    said = " ".join(reason.partition("For further error")[0].split())[:500]
    return Status.CRASHED, " ".join(
        filter(None, ["Its job ended before it was measured.", said, again])
    )
