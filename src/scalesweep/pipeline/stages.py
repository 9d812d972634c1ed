"""Planning in stages, so that a sweep waits only for its own inputs and builds.

One sweep's input can then be made from another's dataset. Usually all are in one stage.
"""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from scalesweep.core.sweeps import Manifest
from scalesweep.engine.runs import Run, new_run_folder, write_plan
from scalesweep.engine.specs import JobSpec, sweeps_of
from scalesweep.identity.hardware import remember_profile
from scalesweep.pipeline.invocation import Invocation
from scalesweep.pipeline.rule_names import RuleNames
from scalesweep.store.index import StoreIndex
from scalesweep.store.locking import let_a_busy_run_end, mark_as_live, working_on

Sweeps = tuple[str, ...]


@dataclass(frozen=True)
class Stage:
    manifest: Manifest
    plan_file: Path
    jobs: dict[str, JobSpec]
    """By the status file that each will write."""
    stale_datasets: list[str]


def asking_for(jobs: Mapping[str, JobSpec]) -> list[str]:
    """Returns their status files. Only a job that Snakemake needs gets its spec."""
    for status_file, spec in jobs.items():
        if not (path := Path(status_file).with_suffix(".spec")).exists():
            spec.write(path)
    return list(jobs)


class Stages:
    def __init__(
        self,
        invocation: Invocation,
        names: RuleNames,
        made_inputs: Mapping[str, list[str]],
        wait_for: Callable[[list[str]], None],
    ) -> None:
        """`made_inputs` are by sweep. `wait_for` raises until Snakemake has made those files."""
        self._asked, self._names, self._wait_for = invocation, names, wait_for
        self._made_inputs, self._results = made_inputs, invocation.config.results_folder
        self._wanted = invocation.only or list(made_inputs)
        self.folder, self._numbers = new_run_folder(self._results), count()
        self.planned: dict[Sweeps, Stage] = {}
        self._first_runs: dict[Sweeps, Run] = {}
        self._builds: dict[Sweeps, list[str]] = {}
        self.whole: Stage | None = None
        """Set once the tables have asked for it."""

    def plan_what_waits_for_nothing(self) -> None:
        free = tuple(name for name in self._wanted if not self._made_inputs[name])
        waiting = self._waiting_for_builds(free) if free else ()
        for sweep in free:
            if sweep not in waiting:
                self.of(sweep)
        if list(self.planned) == [tuple(self._asked.config.sweeps)]:
            self.of_all()

    def of(self, sweep: str) -> Stage:
        for sweeps, stage in self.planned.items():
            if sweep in sweeps:
                return stage
        if inputs := self._made_inputs[sweep]:
            self._wait_for(inputs)
        together = self._wanted if sweep in self._wanted else [sweep]  # It only feeds another.
        alike = tuple(name for name in together if self._made_inputs[name] == inputs)
        waiting = self._waiting_for_builds(alike)
        if sweep in waiting:
            if alike not in self._builds:
                builds = self._jobs(self._first_runs[alike].builds, new_run_folder(self._results))
                self._builds[alike] = asking_for(builds)
            self._wait_for(self._builds[alike])
        sweeps = tuple(name for name in alike if (name in waiting) == (sweep in waiting))
        run = self._new_run(sweeps) if waiting else self._first_runs[alike]
        with self._lock():
            plan_file = run.announce(self._asked.executes)
        jobs = self._jobs(run.specs, self.folder)
        self.planned[sweeps] = stage = Stage(run.manifest, plan_file, jobs, run.stale_datasets)
        return stage

    def of_all(self) -> Stage:
        """The stages as one, for the tables."""
        stages = {name: self.of(name) for name in self._made_inputs}
        if self.whole is None:
            self.whole, *others = self.planned.values()
            if others:
                self.whole = self._joined(stages)
        return self.whole

    def _joined(self, by_sweep: dict[str, Stage]) -> Stage:
        stages = list(self.planned.values())
        ceilings = {point.id: point for each in stages for point in each.manifest.calibration}
        manifest = replace(
            stages[0].manifest,
            sweeps=[stage.manifest.only(name).sweeps[0] for name, stage in by_sweep.items()],
            calibration=list(ceilings.values()),
        )
        # Stages on the same kind of node would each measure its ceilings.
        jobs, calibrated = dict[str, JobSpec](), set[str]()
        for name, spec in (job for stage in stages for job in stage.jobs.items()):
            if not sweeps_of(spec.contests):
                ids = {case.id for case in spec.cases}
                if ids <= calibrated:
                    continue
                calibrated |= ids
            jobs[name] = spec
        plan_file = write_plan(manifest, self._results, StoreIndex(self._results), bool(jobs))
        return Stage(manifest, plan_file, jobs, [])

    def _waiting_for_builds(self, sweeps: Sweeps) -> Sweeps:
        """Those of them for which a stale build's output decides what is due."""
        if sweeps not in self._first_runs:
            if self._asked.executes and not self._first_runs:
                let_a_busy_run_end()
                mark_as_live()
            self._first_runs[sweeps] = self._new_run(sweeps)
        run = self._first_runs[sweeps]
        stale = {case.task.build_key for spec in run.builds for case in spec.cases}
        return tuple(
            each.sweep.name
            for each in (run.plan.sweep_plans if stale and self._asked.executes else ())
            if any(case.task.build_key in stale for case in each.cases.values())
        )

    def _new_run(self, sweeps: Sweeps) -> Run:
        asked = self._asked
        if asked.executes and asked.on_cluster:
            remember_profile(asked.profile)
        how = asked.on_cluster, asked.measure_all, asked.profile
        with self._lock():
            return Run(asked.config, asked.cores, asked.command, *how, sweeps, self.folder)

    def _lock(self) -> AbstractContextManager[object]:
        """The jobs of an earlier stage may be at work."""
        is_shared = bool(self.planned)
        return working_on(self._results, is_shared) if self._asked.executes else nullcontext()

    def _jobs(self, specs: list[JobSpec], folder: Path) -> dict[str, JobSpec]:
        names = (f"{self._names.of_the_job(spec)}.{next(self._numbers)}.status" for spec in specs)
        return {str(folder / name): spec for name, spec in zip(names, specs, strict=True)}
