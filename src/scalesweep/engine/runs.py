"""One run of a config: its plan, its jobs, and what it leaves for the tables."""

import subprocess
import sys
import tempfile
import uuid
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from scalesweep.config.keys import Config
from scalesweep.core.sweeps import Manifest
from scalesweep.engine.claims import require_folders
from scalesweep.engine.heats.recorder import Recorder
from scalesweep.engine.heats.site import Site
from scalesweep.engine.job import Job
from scalesweep.engine.planning.jobs import build_specs, make_specs
from scalesweep.engine.planning.pending import find_pending
from scalesweep.engine.planning.plan import Plan, make_plan
from scalesweep.engine.specs import JobSpec
from scalesweep.store.cache import Cache
from scalesweep.store.digests import digest
from scalesweep.store.format import (
    CALIBRATION,
    MANIFEST,
    SCRATCH,
    UNFINISHED,
    WORK,
    dataset_name,
    modified,
    study_folder,
    write_whole,
)
from scalesweep.store.index import StoreIndex
from scalesweep.store.locking import working_on
from scalesweep.store.manifest import manifest_text
from scalesweep.store.masked import masked_manifest
from scalesweep.store.measured import JobStatus
from scalesweep.store.written import Written

PLANS, RUNS = "plans", "runs"


def state_of(results: Path) -> Path:
    """The folder with the plans and runs of one results folder, of which there may be several."""
    return WORK / "of" / digest(str(results))[:8]


def _table_inputs(plan_file: Path, planned: Manifest, store_index: StoreIndex) -> list[object]:
    """The plan, whose name is its digest, its stores, and the tables that no rule lists."""
    results = store_index.results
    inputs: list[object] = [plan_file.name, modified(results / MANIFEST)]
    inputs += [store_index.stamps(CALIBRATION, point.id) for point in planned.calibration]
    for sweep in planned.sweeps:
        folder = study_folder(sweep.study.name)
        inputs += [
            store_index.stamps(folder, point.id)
            for point in sorted(sweep.points, key=lambda p: p.id)
        ]
        inputs.append(modified(results / dataset_name(sweep.name) / ".zmetadata"))
    return inputs


def _made(plan_file: Path) -> Cache[bool]:
    return Cache("tables", bool, spare=0, folder=plan_file.parents[1])


def tables_are_current(plan_file: Path, planned: Manifest, store_index: StoreIndex) -> bool:
    return _table_inputs(plan_file, planned, store_index) in _made(plan_file)


def note_tables(plan_file: Path, planned: Manifest, store_index: StoreIndex) -> None:
    made = _made(plan_file)
    made.put(_table_inputs(plan_file, planned, store_index), True)
    made.save()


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
    ) -> None:
        self.results = config.results_folder
        self.folder = state_of(self.results) / RUNS / uuid.uuid4().hex[:12]
        self._cores, self._node_cores = cores, cores if on_cluster else None
        plan = make_plan(config, cores, command, on_cluster, profile)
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
    def once_built(cls, config: Config, cores: int, command: str = "") -> "Run":
        """Makes the stale builds in this process, since their output decides what is due."""
        with working_on(config.results_folder):
            run = cls(config, cores, command)
            for spec in run.builds:
                run._carry_out(spec)
            return cls(config, cores, command) if run.builds else run

    @cached_property
    def manifest(self) -> Manifest:
        """The plan's, as it may be stored and shown."""
        return masked_manifest(self.plan.manifest, self.plan.secrets)

    def announce(self, executes: bool = True) -> Path:
        """Writes the plan. Its time tells Snakemake whether the tables are stale."""
        manifest = self.plan.manifest
        # The name must outlast the points that a strategy adds during the run.
        sweeps = [sweep.before_any_step() for sweep in manifest.sweeps]
        name = digest(manifest_text(replace(manifest, command="", sweeps=sweeps)))
        path = state_of(self.results) / PLANS / f"{name}.json"
        is_unfinished = bool(self.specs) or (self.results / UNFINISHED).exists()
        is_stale = not path.exists() or not tables_are_current(
            path, manifest, self.plan.store_index
        )
        if is_unfinished or is_stale:
            if executes and self.results.exists():  # Find out now, and plainly, if it is read-only.
                tempfile.TemporaryFile(dir=self.results).close()
            write_whole(path, manifest_text(self.manifest))
        if executes and is_unfinished:
            unfinished = replace(self.manifest, unfinished_run=self.folder.name)
            Written(self.results).write({UNFINISHED: manifest_text(unfinished)})
        return path

    def measure(self, is_quiet: bool = False) -> JobStatus:
        """Carries out the jobs in this process."""
        self.results.mkdir(parents=True, exist_ok=True)
        for spec in self.specs:
            if spec.needs_opencl:
                subprocess.run([sys.executable, "-Pm", "scalesweep.devices.opencl_install"])
            with working_on(self.results):
                self._carry_out(spec, is_quiet)
        return self.unstored

    def _carry_out(self, spec: JobSpec, is_quiet: bool = False) -> None:
        site = Site(
            scratch=self.results / SCRATCH,
            cores=spec.cores,
            terminal=sys.stderr if sys.stderr.isatty() else None,
            is_quiet=is_quiet,
            run=self.folder.name,
        )
        recorder = Recorder(self.results, spec.replacing, self.folder.name, spec.secrets)
        try:
            Job(spec, recorder, site).run()
        finally:
            self.unstored |= recorder.unstored
