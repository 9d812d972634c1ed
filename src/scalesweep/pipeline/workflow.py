"""One Snakemake run, as the rules see it.

Stores are not outputs of any rule: Snakemake deletes the outputs of a job that fails, and a
finished point must never be lost. Planning looks at the stores, and writes a spec for each job
that is needed. The job's output is its status.
"""

import atexit
import json
import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import chdir, contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import unquote

from scalesweep.config.errors import ConfigError
from scalesweep.engine.claims import Claim
from scalesweep.engine.freshness import state_of, tables_of
from scalesweep.engine.planning.sweeps import RESOURCES, SLURM_RESOURCES
from scalesweep.engine.runs import RUNS
from scalesweep.engine.specs import STOP, JobSpec, read_spec, sweeps_of
from scalesweep.pipeline.invocation import NO_NODE_CORES, read_invocation
from scalesweep.pipeline.losses import Losses
from scalesweep.pipeline.made_inputs import feeding_sweeps, made_inputs
from scalesweep.pipeline.outputs import (
    closing_lines,
    lines_on_datasets,
    report_files,
    stopping_lines,
)
from scalesweep.pipeline.resources import NAMES, cluster_resources
from scalesweep.pipeline.rule_names import RuleNames, rules_with_a_spec
from scalesweep.pipeline.stages import Stage, Stages, asking_for
from scalesweep.pipeline.terminal import Terminal
from scalesweep.store.digests import digest
from scalesweep.store.format import (
    DEFAULT_RESULTS,
    StoreError,
    dataset_name,
    file_name,
    write_whole,
)
from scalesweep.store.index import StoreIndex
from scalesweep.store.manifest import read_manifest
from scalesweep.store.written import ANOTHER_FOLDER, refuse_to_replace, removed_sweeps
from scalesweep.worker.protocol import explain_write_error

RUNTIME_READY = "opencl.ready"
_LOGGER = "snakemake.logging"
_REFUSING = "removed_sweeps"
"""Without this rule, Snakemake would take their old datasets for current files."""
_FIRST_PRIORITY = 900_000


@contextmanager
def _plain_errors() -> Iterator[None]:
    """It prints the reason itself, since Snakemake's scheduler drops that of an exit."""
    try:
        yield
        return
    except (ConfigError, StoreError) as error:
        reason = f"scalesweep: {error}"
    except KeyboardInterrupt:
        reason = "\nStopped while planning. All stored results are kept."
    except OSError as error:
        reason = f"scalesweep: {explain_write_error(error)}"
    print(reason, file=sys.stderr)
    raise SystemExit(1)


def _pattern_of(sweep: str) -> str:
    """Snakemake would take an escaped brace for the end of the wildcard."""
    return "".join(f"\\U{ord(letter):08x}" for letter in file_name(sweep))


def _refuse_a_removed_sweep(wildcards: Any) -> NoReturn:
    with _plain_errors():
        raise ConfigError(
            f"The dataset of '{unquote(wildcards.sweep)}' is asked for, but the config has no such "
            "sweep any more. Change the rule or the command that names it."
        )


class WorkflowRun:
    def __init__(self, workflow: Any, config: Mapping[str, Any], checkpoints: Any) -> None:
        self.workflow, self._checkpoints = workflow, checkpoints
        self.verdict: list[str] = []
        self.on_cluster = False
        self.datasets: dict[str, str] = {}
        """A pattern for the file name of each sweep, by the rule that makes its dataset."""
        self._in_the_way: list[Path] = []
        self._names = RuleNames([])
        self._made_inputs: dict[str, list[str]] = {}
        """By sweep."""
        self._stages: Stages | None = None
        self._awaited: dict[str, list[str]] = {}
        """Lists of files that planning waits for, by their digests."""
        self._spec = cache(read_spec)
        self.results, self.results_tag = DEFAULT_RESULTS, r"\w+"
        """The tag is a pattern, by which two modules of one workflow tell their jobs apart."""
        self.state = state_of(self.results)
        if not workflow.is_main_process:  # A job on a cluster node goes by its spec alone.
            self.measuring_rules = rules_with_a_spec()
            return
        with _plain_errors():
            self._invocation = invocation = read_invocation(workflow, config)
            self.results = invocation.config.results_folder
            self._in_the_way = (
                [] if invocation.only_looks else Claim.of(invocation.config).in_the_way()
            )
            if invocation.deletes_outputs:
                self._in_the_way += Claim.of(invocation.config).added_to_datasets()
        self.state = state_of(self.results)
        self.results_tag = self.state.name
        self.on_cluster = invocation.on_cluster
        self._names = RuleNames(invocation.config.sweeps)
        self.measuring_rules = self._names.measuring
        for rule, sweep in self._names.datasets.items():
            self.datasets[rule] = _pattern_of(sweep)
        if removed := removed_sweeps(self.results, invocation.config.sweeps):
            self.datasets[_REFUSING] = "|".join(map(_pattern_of, removed))
        self.verdict = [str(self.state / "strict.passed")] if invocation.config.strict else []
        self._terminal = Terminal(invocation.is_brief)
        if invocation.executes:
            self._terminal.attach(logging.getLogger(_LOGGER))
        # The user's rules may follow ours, and Snakemake offers no hook for the end of parsing.
        workflow.check = partial(self._after_parsing, workflow.check)

    def _after_parsing(self, check: Callable[[], None]) -> None:
        check()
        asked = self._invocation
        with _plain_errors():
            feeding = feeding_sweeps(asked.config.sweeps, self.results)
        for name, sweep in asked.config.sweeps.items():
            read = [str(self.results / dataset_name(other)) for other in feeding[name]]
            self._made_inputs[name] = made_inputs(sweep, self.workflow.rules) + read
        self._stages = stages = Stages(asked, self._names, self._made_inputs, self._wait_for)
        if asked.executes:
            threading.Thread(target=self._pass_on_sigterm, args=[stages], daemon=True).start()
            logging.getLogger(_LOGGER).addFilter(losses := Losses())
            atexit.register(self._close, Path.cwd(), losses, stages)
        with _plain_errors():
            for files in filter(None, self._made_inputs.values()):
                self._ask_for(files)
            if not self._in_the_way:  # That stops only a run that asks for our results.
                stages.plan_what_waits_for_nothing()

    def _ask_for(self, files: list[str]) -> None:
        asked = self.state / "inputs" / f"{digest(files)}.asked"
        self._awaited[digest(files)] = needed = [*files, str(asked)]
        if not all(Path(path).exists() for path in [*needed, str(asked.with_suffix(".made"))]):
            # Snakemake makes a missing file only if something before it has changed.
            write_whole(asked, str(time.time()))

    def _wait_for(self, files: list[str]) -> None:
        self._awaited.setdefault(digest(files), files)
        self._checkpoints.scalesweep_inputs.get(names=digest(files))

    def _planned(self, sweep: str | None = None) -> Stage:
        """If inputs or builds come first, this raises, and Snakemake asks again after them."""
        assert self._stages, "only the main process plans"
        # Snakemake lists a folder once, and would miss the files that planning adds afterwards.
        listed = self.workflow.iocache.exists_local.has_inventory
        listed -= {folder for folder in listed if Path(folder).is_relative_to(self.state)}
        with _plain_errors():
            refuse_to_replace(self._in_the_way, ANOTHER_FOLDER)
            return self._stages.of(sweep) if sweep else self._stages.of_all()

    def _close(self, directory: Path, losses: Losses, stages: Stages) -> None:
        """By now Snakemake has left its --directory."""
        if not stages.planned:
            return
        with suppress(OSError, StoreError, json.JSONDecodeError), chdir(directory):
            if self._terminal.was_interrupted or (stages.folder / STOP).exists():
                print(f"\n{stopping_lines(self.results)}", file=sys.stderr)
            elif only := self._invocation.only:
                if not self._terminal.has_failed:
                    print(f"\n{lines_on_datasets(self.results, only)}", file=sys.stderr)
            elif stages.whole:
                manifest, plan_file = stages.whole.manifest, stages.whole.plan_file
                if self.on_cluster:
                    losses.report(self.results, str(plan_file), stages.folder)
                if any(sweep.explores for sweep in manifest.sweeps):
                    manifest = read_manifest(plan_file)
                if tables_of(manifest, self.results, StoreIndex(self.results)).is_current():
                    print("\n" + "\n".join(closing_lines(self.results)), file=sys.stderr)

    def _pass_on_sigterm(self, stages: Stages) -> None:
        """After SIGTERM Snakemake waits for its running jobs, and one of ours may be a whole sweep.

        It offers no hook for this, and replaces any handler that is set while parsing.
        """
        while not getattr(getattr(self.workflow, "scheduler", None), "_user_kill", None):
            time.sleep(0.5)
        with suppress(OSError):
            (stages.folder / STOP).touch()

    def spec(self, wildcards: Any) -> JobSpec:
        return self._spec(self._run_folder(wildcards) / f"{wildcards.rule}.{wildcards.job}.spec")

    def _run_folder(self, wildcards: Any) -> Path:
        return self.state.with_name(wildcards.tag).joinpath(RUNS, wildcards.run)

    def runtime_needed(self, wildcards: Any) -> list[str]:
        is_needed = self.spec(wildcards).needs_opencl
        return [str(self._run_folder(wildcards) / RUNTIME_READY)] if is_needed else []

    def priority(self, wildcards: Any) -> int:
        return _FIRST_PRIORITY - int(wildcards.job)

    def report_sources(self, wildcards: Any) -> list[str]:
        return report_files(self._planned().manifest)

    def awaited(self, wildcards: Any) -> list[str]:
        return self._awaited.get(wildcards.names, [])

    def made_inputs(self, wildcards: Any) -> list[str]:
        return sorted({file for files in self._made_inputs.values() for file in files})

    def status_files(self, wildcards: Any) -> list[str]:
        return asking_for(self._planned().jobs)

    def dataset_files(self, wildcards: Any) -> list[str]:
        """Snakemake takes braces in an input for a wildcard. The tables then make that dataset."""
        names = [sweep for sweep in self._names.datasets.values() if "{" not in sweep]
        return [str(self.results / dataset_name(sweep)) for sweep in names]

    def inputs_of(self, rule: str) -> Callable[[Any], list[str]]:
        """A current dataset has none, so that the rules which read it do not run again."""
        if rule == _REFUSING:
            return _refuse_a_removed_sweep
        sweep = self._names.datasets[rule]

        def inputs(wildcards: Any) -> list[str]:
            planned = self._planned(sweep)
            jobs = {name: s for name, s in planned.jobs.items() if sweep in sweeps_of(s.contests)}
            if not jobs and sweep not in planned.stale_datasets:
                return []
            if not (stale := Path(self.folder(wildcards), f"{rule}.stale")).exists():
                write_whole(stale, "")
            if self._invocation.executes:  # Snakemake would trip over a backup that a kill left.
                self.workflow.persistence.cleanup_backup(self.results / dataset_name(sweep))
            return [*asking_for(jobs), str(stale), *self._made_inputs[sweep]]

        return inputs

    def plan_file(self, wildcards: Any) -> str:
        """That of a dataset's own stage, or else of the whole run."""
        return str(self._planned(unquote(wildcards.get("sweep", ""))).plan_file)

    def folder(self, wildcards: Any) -> str:
        assert self._stages, "only the main process plans"
        return str(self._stages.folder)

    def local_cores(self, wildcards: Any) -> int:
        return int(self.workflow.resource_settings.cores or 1)

    def threads(self, wildcards: Any) -> int:
        """Locally a job takes every core, which is what keeps all other jobs off the machine."""
        if not (self.workflow.remote_exec or self.workflow.non_local_exec):
            return self.local_cores(wildcards)
        if (node_cores := self.spec(wildcards).node_cores) is None:
            raise SystemExit(f"scalesweep: {NO_NODE_CORES}")
        return node_cores

    def resources(self) -> dict[str, Callable[..., Any]]:
        names = (*RESOURCES, *SLURM_RESOURCES, *NAMES)
        return {name: self._resource(name) for name in names}

    def _resource(self, name: str) -> Callable[..., Any]:
        """A resource of the job. Where the point does not set it, the profile's default holds."""

        defaults = dict((self.workflow.resource_settings.default_resources or {}).items())

        def value(wildcards: Any, input: Any, attempt: int, threads: int, async_run: Any) -> Any:
            def default(key: str) -> Any:
                given = defaults.get(key)
                if given is None or not hasattr(given, "evaluate"):
                    return given
                context = {"input": input, "attempt": attempt, "threads": threads}
                context["async_run"] = async_run
                return given.evaluate(wildcards, rulename="measure", **context).value

            spec = self.spec(wildcards)
            if not spec.node_cores:
                return 0 if name == "mem_mb" else None  # Snakemake takes no None for memory.
            own = cluster_resources(spec, default)
            return own[name] if name in own else default(name)

        return value

    def python(self, wildcards: Any) -> str:
        """A function, so that Snakemake does not take braces in the path for wildcards."""
        return sys.executable
