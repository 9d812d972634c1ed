"""One run of a config: its plan, its jobs, and what it leaves for the tables."""

import subprocess
import sys
import tempfile
import uuid
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from scalesweep.config.keys import Config
from scalesweep.core.sweeps import Manifest
from scalesweep.engine.claims import require_folders
from scalesweep.engine.freshness import dataset_of, plan_digest, state_of, tables_of
from scalesweep.engine.heats.recorder import Recorder
from scalesweep.engine.heats.site import Site
from scalesweep.engine.job import Job
from scalesweep.engine.planning.jobs import build_specs, make_specs
from scalesweep.engine.planning.pending import find_pending
from scalesweep.engine.planning.plan import Plan, make_plan
from scalesweep.engine.progress.handover import Handover
from scalesweep.engine.specs import JobSpec
from scalesweep.file_lock import one_at_a_time
from scalesweep.store.format import (
    SCRATCH,
    UNFINISHED,
    write_whole,
)
from scalesweep.store.index import StoreIndex
from scalesweep.store.locking import WRITING, working_on
from scalesweep.store.manifest import manifest_text
from scalesweep.store.masked import masked_manifest
from scalesweep.store.measured import JobStatus
from scalesweep.store.unfinished import with_earlier_sweeps
from scalesweep.store.written import Written

PLANS, RUNS = "plans", "runs"


def new_run_folder(results: Path) -> Path:
    return state_of(results) / RUNS / uuid.uuid4().hex[:12]


def write_plan(manifest: Manifest, results: Path, stores: StoreIndex, has_work: bool) -> Path:
    """Its time tells Snakemake whether the tables are stale."""
    path = state_of(results) / PLANS / f"{plan_digest(manifest)}.json"
    is_unfinished = has_work or (results / UNFINISHED).exists()
    if is_unfinished or not (path.exists() and tables_of(manifest, results, stores).is_current()):
        write_whole(path, manifest_text(manifest))
    return path


class Run:
    """Snakemake's rules carry out its jobs, or else `measure` does."""

    def __init__(
        self,
        config: Config,
        cores: int,
        command: str = "",
        on_cluster: bool = False,
        measure_all: bool = False,
        profile: Mapping[str, object] | None = None,
        only: Collection[str] = (),
        folder: Path | None = None,
    ) -> None:
        self.results = config.results_folder
        self.folder = folder or new_run_folder(self.results)
        self._cores, self._node_cores = cores, cores if on_cluster else None
        plan = make_plan(config, cores, command, on_cluster, profile, only)
        require_folders(plan.manifest, self.results)
        self.follow(plan, measure_all)
        self.builds = [] if measure_all else build_specs(plan, self._node_cores)
        """Jobs that come first. After them, the run is to be planned again."""
        self.unstored = JobStatus()
        """So far, also if `measure` was stopped."""

    def follow(self, plan: Plan, measure_all: bool = False) -> None:
        """It may be a part of the plan that it had."""
        specs = make_specs(find_pending(plan, measure_all), plan, self._node_cores)
        self.plan, self.specs = plan, [replace(spec, cores=self._cores) for spec in specs]
        vars(self).pop("manifest", None)

    @classmethod
    def once_built(
        cls, config: Config, cores: int, command: str = "", only: Collection[str] = ()
    ) -> "Run":
        """Makes the stale builds in this process, since their output decides what is due."""
        with working_on(config.results_folder):
            run = cls(config, cores, command, only=only)
            for spec in run.builds:
                run._carry_out(spec, Handover([]))
            return cls(config, cores, command, only=only) if run.builds else run

    @cached_property
    def manifest(self) -> Manifest:
        """The plan's, as it may be stored and shown."""
        return masked_manifest(self.plan.manifest, self.plan.secrets)

    @cached_property
    def stale_datasets(self) -> list[str]:
        """The sweeps whose datasets are to be made again, whatever the jobs will find."""
        manifest, stores = self.manifest, self.plan.store_index
        names = [sweep.name for sweep in manifest.sweeps]
        return [
            n for n in names if not dataset_of(n, manifest, self.results, stores, {}).is_current()
        ]

    def announce(self, executes: bool = True) -> Path:
        """Writes the plan, and notes in the results that a run is going on."""
        results, has_work = self.results, bool(self.specs or self.stale_datasets)
        if executes and (has_work or (results / UNFINISHED).exists()):
            if results.exists():  # Find out now, and plainly, if it is read-only.
                tempfile.TemporaryFile(dir=results).close()
            with one_at_a_time(WRITING):
                whole = with_earlier_sweeps(self.manifest, list(self.plan.config.sweeps), results)
                unfinished = replace(whole, unfinished_run=self.folder.name)
                Written(results).write({UNFINISHED: manifest_text(unfinished)})
        return write_plan(self.manifest, results, self.plan.store_index, has_work)

    def measure(self, is_quiet: bool = False) -> JobStatus:
        """Carries out the jobs in this process."""
        self.results.mkdir(parents=True, exist_ok=True)
        handover = Handover(self.specs)
        for spec in self.specs:
            if spec.needs_opencl:
                subprocess.run([sys.executable, "-Pm", "scalesweep.devices.opencl_install"])
            with working_on(self.results):
                self._carry_out(spec, handover, is_quiet)
        return self.unstored

    def _carry_out(self, spec: JobSpec, handover: Handover, is_quiet: bool = False) -> None:
        site = Site(
            scratch=self.results / SCRATCH,
            cores=spec.cores,
            terminal=sys.stderr if sys.stderr.isatty() else None,
            is_quiet=is_quiet,
            run=self.folder.name,
        )
        recorder = Recorder(self.results, spec.replacing, self.folder.name, spec.secrets)
        try:
            Job(spec, recorder, site, handover).run()
        finally:
            self.unstored |= recorder.unstored
