"""The commands behind the rules: python -m scalesweep.pipeline.steps STEP ARGUMENT...

Each imports only what it needs, since a run starts two of them for every sweep.
"""

import gc
import json
import os
import sys
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

from scalesweep.store.codec import from_json
from scalesweep.store.format import SCRATCH, StoreError, sweep_of, write_whole
from scalesweep.store.locking import mark_as_live, working_on
from scalesweep.store.measured import JobStatus
from scalesweep.worker.protocol import explain_write_error

_TERMINAL = 3
"""The descriptor under which the rule passes on Snakemake's standard error."""
_HAS_A_TERMINAL = os.isatty(_TERMINAL)
_PARENT = os.getppid()
_THREADS = "OMP_NUM_THREADS"
"""Snakemake sets it to the threads of the job."""


def measure(spec_file: Path, status_file: Path) -> None:
    from scalesweep.core.rounds import NOT_GUARANTEED
    from scalesweep.engine import slurm
    from scalesweep.engine.heats.processes import end_on_signals
    from scalesweep.engine.heats.recorder import Recorder
    from scalesweep.engine.heats.site import Site
    from scalesweep.engine.job import Job
    from scalesweep.engine.progress.handover import Handover, handed_over_in
    from scalesweep.engine.specs import STOP, read_spec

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
    passing = nullcontext(Handover([spec])) if site.on_cluster else handed_over_in(spec_file.parent)
    with working_on(spec.results, is_shared=site.on_cluster), passing as handover:
        Job(spec, recorder, site, handover).run()
    # A measured program may have taken a name, and Snakemake deletes a rule's outputs first.
    spec.claim.require_room()
    write_whole(status_file, json.dumps(recorder.unstored))


def _unstored(run_folder: Path) -> JobStatus:
    statuses = (from_json(JobStatus, path.read_bytes()) for path in run_folder.glob("*.status"))
    return {key: status for each in statuses for key, status in each.items()}


def dataset(path: Path, plan_file: Path, run_folder: Path) -> None:
    from scalesweep.pipeline.datasets import make_dataset

    make_dataset(path.parents[1], sweep_of(path), plan_file, run_folder.name, _unstored(run_folder))


def tables(results: Path, plan_file: Path, run_folder: Path) -> None:
    from scalesweep.pipeline.outputs import write_tables

    write_tables(results, plan_file, run_folder.name, _unstored(run_folder))


def report(results: Path) -> None:
    from scalesweep.pipeline.outputs import write_the_report

    write_the_report(results, processes=int(os.environ.get(_THREADS, 1)))


def strict(results: Path, verdict: Path) -> None:
    from scalesweep.pipeline.outputs import require_no_failure

    require_no_failure(results)
    write_whole(verdict, "")


_STEPS: dict[str, Callable[..., None]] = {
    "measure": measure,
    "dataset": dataset,
    "tables": tables,
    "report": report,
    "strict": strict,
}


def main() -> None:
    step, *paths = sys.argv[1:]
    if step != "measure":
        gc.disable()  # It would spend a third of the time on a large sweep's rounds.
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
