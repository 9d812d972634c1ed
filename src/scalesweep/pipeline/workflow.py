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
from collections.abc import Callable, Mapping
from contextlib import chdir, suppress
from functools import cache
from pathlib import Path
from typing import Any

from scalesweep.config.errors import ConfigError
from scalesweep.engine.outputs import (
    PLANS,
    RUNS,
    closing_lines,
    report_files,
    stopping_lines,
    tables_are_current,
)
from scalesweep.engine.planning.sweeps import RESOURCES, SLURM_RESOURCES
from scalesweep.engine.runs import Run
from scalesweep.engine.specs import STOP, JobSpec, read_spec
from scalesweep.model.sweeps import Manifest
from scalesweep.pipeline.invocation import NO_NODE_CORES, Invocation, read_invocation
from scalesweep.pipeline.losses import Losses
from scalesweep.pipeline.resources import NAMES, cluster_resources
from scalesweep.pipeline.terminal import Terminal
from scalesweep.store.format import RESULTS, WORK, StoreError
from scalesweep.store.index import StoreIndex
from scalesweep.store.locking import mark_as_live
from scalesweep.store.manifest import read_manifest
from scalesweep.worker.protocol import explain_write_error

RUNTIME_READY = "opencl.ready"


class WorkflowRun:
    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        self.workflow = workflow
        self.plan_file = str(PLANS / "none.json")
        self.folder = RUNS / "none"
        self.status_files: list[str] = []
        self._report_sources: list[str] = []
        self.verdict: list[str] = []
        self.on_cluster = False
        self._spec = cache(lambda run, job: read_spec(RUNS / run / f"{job}.spec"))
        if not workflow.is_main_process:
            return  # A job on a cluster node goes by its spec alone.
        try:
            self._plan(read_invocation(workflow, config))
        except (ConfigError, StoreError) as error:
            raise SystemExit(f"scalesweep: {error}") from None
        except KeyboardInterrupt:
            raise SystemExit("\nStopped while planning. All stored results are kept.") from None
        except OSError as error:
            raise SystemExit(f"scalesweep: {explain_write_error(error)}") from None

    def _plan(self, invocation: Invocation) -> None:
        config = invocation.config
        if invocation.executes:
            mark_as_live()
        run = Run(
            config,
            invocation.cores,
            invocation.command,
            invocation.on_cluster,
            invocation.measure_all,
        )
        plan, self.folder, self.on_cluster = run.plan, run.folder, invocation.on_cluster
        for index, spec in enumerate(run.specs):
            spec.write(self.folder / f"{index}.spec")
            self.status_files.append(str(self.folder / f"{index}.status"))
        self.plan_file = str(run.announce(invocation.executes))
        self._report_sources = report_files(plan.manifest)
        self.verdict = [str(WORK / "strict.passed")] if config.strict else []
        if invocation.executes:
            threading.Thread(target=self._pass_on_sigterm, daemon=True).start()
            losses = Losses(self.status_files if self.on_cluster else [])
            terminal, logger = Terminal(invocation.is_brief), logging.getLogger("snakemake.logging")
            logger.addFilter(losses)
            terminal.attach(logger)
            atexit.register(self._close, Path.cwd(), losses, terminal, plan.manifest)

    def _close(
        self, directory: Path, losses: Losses, terminal: Terminal, manifest: Manifest
    ) -> None:
        """By now Snakemake has left its --directory."""
        with suppress(OSError, StoreError, json.JSONDecodeError), chdir(directory):
            if terminal.was_interrupted or (self.folder / STOP).exists():
                print(f"\n{stopping_lines()}", file=sys.stderr)
                return
            losses.report(self.plan_file, self.folder)
            if any(sweep.explores for sweep in manifest.sweeps):
                manifest = read_manifest(Path(self.plan_file))
            if tables_are_current(Path(self.plan_file), manifest, StoreIndex(RESULTS)):
                print("\n" + "\n".join(closing_lines()), file=sys.stderr)

    def _pass_on_sigterm(self) -> None:
        """After SIGTERM Snakemake waits for its running jobs, and one of ours may be a whole sweep.

        It offers no hook for this, and replaces any handler that is set while parsing.
        """
        while self.status_files:
            time.sleep(0.5)
            if getattr(getattr(self.workflow, "scheduler", None), "_user_kill", None):
                with suppress(OSError):
                    (self.folder / STOP).touch()
                return

    def spec(self, wildcards: Any) -> JobSpec:
        return self._spec(wildcards.run, wildcards.job)

    def runtime_needed(self, wildcards: Any) -> list[str]:
        is_needed = self.spec(wildcards).needs_opencl
        return [str(RUNS / wildcards.run / RUNTIME_READY)] if is_needed else []

    def priority(self, wildcards: Any) -> int:
        return len(self.status_files) - int(wildcards.job)

    def report_sources(self, wildcards: Any) -> list[str]:
        return self._report_sources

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
                return given.evaluate(wildcards, async_run=async_run, **context).value

            spec = self.spec(wildcards)
            if not spec.node_cores:
                return 0 if name == "mem_mb" else None  # Snakemake takes no None for memory.
            own = cluster_resources(spec, default)
            return own[name] if name in own else default(name)

        return value

    def python(self, wildcards: Any) -> str:
        """A function, so that Snakemake does not take braces in the path for wildcards."""
        return sys.executable
