"""The commands behind the rules: python -m scalesweep.pipeline.steps STEP ARGUMENT..."""

import gc
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path

from scalesweep.core.rounds import NOT_GUARANTEED
from scalesweep.engine import slurm
from scalesweep.engine.heats.processes import end_on_signals
from scalesweep.engine.heats.recorder import Recorder
from scalesweep.engine.heats.site import Site
from scalesweep.engine.job import Job
from scalesweep.engine.specs import STOP, read_spec
from scalesweep.pipeline import outputs
from scalesweep.store.codec import from_json
from scalesweep.store.format import SCRATCH, StoreError, write_whole
from scalesweep.store.locking import mark_as_live, working_on
from scalesweep.store.measured import JobStatus
from scalesweep.worker.protocol import explain_write_error

_TERMINAL = 3
"""The descriptor under which the rule passes on Snakemake's standard error."""
_HAS_A_TERMINAL = os.isatty(_TERMINAL)
_PARENT = os.getppid()


def measure(spec_file: Path, status_file: Path) -> None:
    end_on_signals()
    mark_as_live()
    spec = read_spec(spec_file)
    os.environ.update(spec.environment | slurm.cleared_variables())
    if spec.node_cores and not slurm.has_its_nodes_to_itself():
        print(NOT_GUARANTEED, file=sys.stderr)
    site = Site(
        scratch=spec.results / SCRATCH,
        cores=spec.cores,
        on_cluster=spec.node_cores is not None,
        terminal=os.fdopen(_TERMINAL, "w") if _HAS_A_TERMINAL else None,
        must_stop=spec_file.with_name(STOP).exists,
        parent=_PARENT,
        run=spec_file.parent.name,
        builds_anew=spec.builds_anew,
    )
    recorder = Recorder(spec.results, spec.replacing, spec_file.parent.name, spec.secrets)
    with working_on(spec.results, is_shared=site.on_cluster):
        Job(spec, recorder, site).run()
    # A measured program may have taken a name, and Snakemake deletes a rule's outputs first.
    spec.claim.require_room()
    write_whole(status_file, json.dumps(recorder.unstored))


def tables(results: Path, plan_file: Path, run_folder: Path) -> None:
    gc.disable()  # It would spend a third of the time on a large sweep's rounds, which all stay.
    unstored = JobStatus()
    for path in run_folder.glob("*.status"):
        unstored |= from_json(JobStatus, path.read_bytes())
    outputs.write_tables(results, plan_file, run_folder.name, unstored)


def report(results: Path) -> None:
    gc.disable()
    outputs.write_the_report(results)


def strict(results: Path, verdict: Path) -> None:
    outputs.require_no_failure(results)
    write_whole(verdict, "")


_STEPS: dict[str, Callable[..., None]] = {
    "measure": measure,
    "tables": tables,
    "report": report,
    "strict": strict,
}


def main() -> None:
    step, *paths = sys.argv[1:]
    try:
        _STEPS[step](*map(Path, paths))
    except StoreError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        sys.exit(explain_write_error(error))
    gc.freeze()  # Or Python would go through all those rounds as it exits.


if __name__ == "__main__":
    main()
