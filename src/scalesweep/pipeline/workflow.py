"""One Snakemake run, as the rules see it.

Stores are not outputs of any rule: Snakemake deletes the outputs of a job that fails, and a
finished point must never be lost. Planning looks at the stores, and writes a spec for each job
that is needed. The job's output is a receipt.
"""

import atexit
import json
import logging
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Mapping
from contextlib import chdir, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from scalesweep.config.errors import ConfigError
from scalesweep.engine.planning.jobs import make_specs
from scalesweep.engine.planning.pending import find_pending
from scalesweep.engine.planning.plan import make_plan
from scalesweep.engine.planning.sweeps import RESOURCES, SLURM_RESOURCES
from scalesweep.engine.specs import STOP, JobSpec, read_spec
from scalesweep.model.sweeps import Manifest
from scalesweep.pipeline.invocation import NO_NODE_CORES, Invocation, read_invocation
from scalesweep.pipeline.losses import Losses
from scalesweep.pipeline.resources import NAMES, cluster_resources
from scalesweep.pipeline.state import (
    PLANS,
    RUNS,
    closing_lines,
    report_files,
    stopping_lines,
    tables_are_current,
)
from scalesweep.pipeline.terminal import Terminal
from scalesweep.store.codec import to_json
from scalesweep.store.digests import digest
from scalesweep.store.format import RESULTS, UNFINISHED, WORK, StoreError, write_whole
from scalesweep.store.index import StoreIndex
from scalesweep.store.locking import mark_as_live
from scalesweep.store.manifest import read_manifest
from scalesweep.worker.protocol import explain_write_error

RUNTIME_READY = "opencl.ready"


class WorkflowRun:
    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        self.workflow = workflow
        self.plan_file = str(PLANS / "none.json")
        self.folder = RUNS / uuid.uuid4().hex[:12]
        self.receipts: list[str] = []
        self._report_sources: list[str] = []
        self.verdict: list[str] = []
        self.on_cluster = self._install_opencl = False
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
        plan = make_plan(config, invocation.cores, invocation.command, invocation.on_cluster)
        pending = find_pending(plan, invocation.measure_all)
        node_cores = invocation.cores if invocation.on_cluster else None
        for index, spec in enumerate(make_specs(pending, plan, node_cores)):
            spec.write(self.folder / f"{index}.spec")
            self.receipts.append(str(self.folder / f"{index}.receipt"))
        self.on_cluster, self._install_opencl = invocation.on_cluster, config.install_opencl
        self._write_plan(plan.manifest, plan.store_index, invocation.executes)
        self._report_sources = report_files(plan.manifest)
        self.verdict = [str(WORK / "strict.passed")] if config.strict else []
        if invocation.executes:
            threading.Thread(target=self._pass_on_sigterm, daemon=True).start()
            losses = Losses(self.receipts if self.on_cluster else [])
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
        while self.receipts:
            time.sleep(0.5)
            if getattr(getattr(self.workflow, "scheduler", None), "_user_kill", None):
                with suppress(OSError):
                    (self.folder / STOP).touch()
                return

    def _write_plan(self, manifest: Manifest, store_index: StoreIndex, executes: bool) -> None:
        """Its time tells Snakemake whether the tables are stale, with or without `.snakemake/`."""
        # The name must outlast the points that a search adds during the run.
        sweeps = [sweep.before_any_step() for sweep in manifest.sweeps]
        path = PLANS / f"{digest(to_json(replace(manifest, command='', sweeps=sweeps)))}.json"
        self.plan_file = str(path)
        is_unfinished = bool(self.receipts) or (RESULTS / UNFINISHED).exists()
        if (
            is_unfinished
            or not path.exists()
            or not tables_are_current(path, manifest, store_index)
        ):
            if executes and RESULTS.exists():  # Find out now, and plainly, if it is read-only.
                tempfile.TemporaryFile(dir=RESULTS).close()
            write_whole(path, to_json(manifest))
        if executes and is_unfinished:
            unfinished = replace(manifest, unfinished_run=self.folder.name)
            write_whole(RESULTS / UNFINISHED, to_json(unfinished))

    def spec(self, wildcards: Any) -> JobSpec:
        return self._spec(wildcards.run, wildcards.job)

    def runtime_needed(self, wildcards: Any) -> list[str]:
        spec = self.spec(wildcards)
        needed = self._install_opencl and (
            any(case.needs_opencl for case in spec.cases)
            or any(explorer.may_need_opencl for explorer in spec.explorers.values())
        )
        return [str(RUNS / wildcards.run / RUNTIME_READY)] if needed else []

    def priority(self, wildcards: Any) -> int:
        return len(self.receipts) - int(wildcards.job)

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
