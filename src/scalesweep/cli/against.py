"""`compare --against`: measuring a revision beside the working tree, without Snakemake.

It adds stores, and leaves the tables and the report as they are.
"""

import sys
import uuid

from scalesweep.config.errors import ConfigError
from scalesweep.config.keys import Config, SweepConfig
from scalesweep.engine.heats.site import JobFailure
from scalesweep.engine.job import Job, end_on_signals
from scalesweep.engine.planning.jobs import make_specs
from scalesweep.engine.planning.pending import find_pending
from scalesweep.engine.planning.plan import make_plan
from scalesweep.engine.specs import STOP, JobStatus
from scalesweep.model.revisions import WORKING
from scalesweep.pipeline.state import RUNS
from scalesweep.store.format import RESULTS, StoreError
from scalesweep.store.index import StoreIndex
from scalesweep.store.locking import mark_as_live
from scalesweep.store.measured import as_measured, with_later_points
from scalesweep.tables.table import SweepTable, build_tables

_LEAST_MARGIN = 1e-3


def why_left_out(sweep: SweepConfig) -> str:
    if sweep.is_built_in:
        return "its study is built in"
    return "it chooses its own points" if sweep.search or sweep.find else ""


def measure_against(config: Config, revision: str, cores: int, margin: float) -> list[SweepTable]:
    mark_as_live()
    end_on_signals()
    plan = make_plan(_two_sided(config, revision, margin), cores)
    run, unstored = uuid.uuid4().hex[:12], JobStatus()
    for spec in make_specs(find_pending(plan), plan, node_cores=None):
        job = Job(spec, RUNS / run / STOP, sys.stderr if sys.stderr.isatty() else None)
        try:
            job.run()
        except JobFailure as error:
            raise StoreError(str(error)) from None
        unstored |= job.recorder.receipt
    store_index = StoreIndex(RESULTS)
    explored = with_later_points(plan.manifest, run, store_index, unstored)
    return build_tables(as_measured(explored, store_index, unstored), RESULTS)


def _two_sided(config: Config, revision: str, margin: float) -> Config:
    if ".." in revision or revision == WORKING:
        raise ConfigError(f"--against {revision}: expected one commit, such as main or HEAD.")
    racing = {"rounds": "auto", "precision": max(margin, _LEAST_MARGIN), "profile": False}
    sweeps = {
        name: sweep.model_copy(
            update={
                "revisions": [revision, WORKING],
                "measure": sweep.measure.model_copy(update=racing),
            }
        )
        for name, sweep in config.sweeps.items()
        if not why_left_out(sweep)
    }
    if not sweeps:
        raise ConfigError("--against needs a plain sweep of your own study or command.")
    return config.model_copy(update={"sweeps": sweeps, "calibrate": False})
