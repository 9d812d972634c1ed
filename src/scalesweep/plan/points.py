"""The plan: every sweep's points with their ids, and the rounds that they call for."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from scalesweep.plan.config import Config, Measure, SweepConfig
from scalesweep.plan.errors import ConfigError
from scalesweep.plan.expansion import count_points
from scalesweep.plan.studies import Studies, versions
from scalesweep.sources import digest
from scalesweep.store.format import CALIBRATION
from scalesweep.store.manifest import Manifest, Point, StudyFacts, Sweep
from scalesweep.store.tasks import Task
from scalesweep.wording import assignments, counted, suggestion

RESOURCES = ("mem_mb", "runtime", "gpu", "gpu_model", "gres", "constraint", "qos")
SLURM_RESOURCES = ("slurm_partition", "slurm_account", "slurm_extra")


@dataclass
class Plan:
    config: Config
    manifest: Manifest
    tasks: dict[str, Task] = field(default_factory=dict)
    """By store, so that a point in two sweeps is there once."""

    def add(self, task: Task) -> None:
        if twin := self.tasks.get(task.store):
            task = replace(
                twin,
                timeout=max(twin.timeout, task.timeout),
                memory_gb=max(filter(None, [twin.memory_gb, task.memory_gb]), default=None),
                default_memory=twin.default_memory and task.default_memory,
            )
        self.tasks[task.store] = task


def make_plan(config: Config, cores: int, command: str = "") -> Plan:
    """`cores` is what a job has, and what `threads: all` stands for."""
    _check_size(config)
    plan = Plan(config, Manifest(machine=config.machine, command=command, sweeps=[]))
    studies = Studies()
    plan.manifest.sweeps = _plan_sweeps(plan, config.sweeps, studies, cores)
    if config.calibrate and plan.tasks:
        plan.manifest.calibration = _plan_sweeps(plan, _calibration(plan), studies, cores)
    return plan


@contextmanager
def _naming(sweep: str) -> Iterator[None]:
    try:
        yield
    except ConfigError as error:
        raise ConfigError(f"sweep '{sweep}': {error}") from None


def _check_size(config: Config) -> None:
    total = 0
    for name, sweep in config.sweeps.items():
        with _naming(name):
            total += count_points(sweep.fixed, sweep.grid, sweep.zip)
            if total > config.max_points:
                raise ConfigError(
                    f"this brings the config to {total:,} points, and the limit is "
                    f"{config.max_points:,}. Shorten the grid, or raise 'max_points'."
                )


def _calibration(plan: Plan) -> dict[str, SweepConfig]:
    """One job per kind of node that the points run on."""
    sweeps: dict[str, SweepConfig] = {}
    for task in plan.tasks.values():
        platform = "gpu" if task.on_jax_gpu else "cpu"
        if platform not in sweeps:
            sizing = ("mem_mb", "runtime", "gpu")
            sweeps[platform] = SweepConfig(
                study=CALIBRATION,
                fixed={"platform": platform, "threads": "all"},
                measure=Measure(rounds=1, seconds=0, timeout=900, memory_gb=8, placement="compact"),
                resources={key: v for key, v in task.resources.items() if key not in sizing},
            )
    return sweeps


def _plan_sweeps(
    plan: Plan, sweeps: dict[str, SweepConfig], studies: Studies, cores: int
) -> list[Sweep]:
    requests: dict[str, dict[str, Any]] = {}
    for name, sweep in sweeps.items():
        with _naming(name):
            studies.source(sweep.study)
            _check_extras(sweep)
        shape = sweep.model_dump(include={"fixed", "grid", "zip", "exclude"})
        requests.setdefault(sweep.study, {})[name] = shape
    answers: dict[str, Any] = {}
    for study, shapes in requests.items():
        answers |= studies.ask(study, shapes, cores)
    return [_plan_sweep(plan, n, sweep, answers[n], studies, cores) for n, sweep in sweeps.items()]


def _check_extras(sweep: SweepConfig) -> None:
    for file in sweep.depends:
        if not Path(file).is_file():
            raise ConfigError(f"depends = '{file}': no such file (paths start from {Path.cwd()}).")
    for key, value in sweep.resources.items():
        if key not in (known := RESOURCES + SLURM_RESOURCES):
            raise ConfigError(f"resources: {key} = {value!r}: unknown. {suggestion(key, known)}")


def _plan_sweep(
    plan: Plan, name: str, config: SweepConfig, answer: dict[str, Any], studies: Studies, cores: int
) -> Sweep:
    measure = plan.config.measure_for(config)
    source = studies.source(config.study)
    depends = {file: studies.content_digest(Path(file)) for file in config.depends}
    timing_code = studies.timing_code()
    sources = source.digests | timing_code
    shared_identity = {
        "code": digest([source.code, list(timing_code.values())]),
        "libraries": versions(answer["distributions"]),
        "machine": plan.config.machine,
        "seconds": measure.seconds,
        "placement": measure.placement,
        "outputs": config.outputs,
        "env": config.env,
        "depends": sorted(set(depends.values())),
    }
    sweep = Sweep(
        name=name,
        study=StudyFacts(**answer["facts"]),
        axes=[list(config.zip)] * bool(config.zip) + [[key] for key in config.grid],
        rounds=measure.rounds,
        tolerance=config.tolerance,
        allow_inaccurate=config.allow_inaccurate,
        points=[],
    )
    seen = set()
    for found in answer["points"]:
        parameters, files = found["parameters"], found["files"]
        identity = shared_identity | {
            "files": {key: [answer["inputs"][f] for f in group] for key, group in files.items()},
            "processes_per_node": measure.processes_per_node
            if parameters.get("processes", 1) > 1
            else None,
        }
        point = Point(id=point_id(config.study, parameters, identity), parameters=parameters)
        if point.id in seen:
            continue
        seen.add(point.id)
        sweep.points.append(point)
        if parameters["threads"] > cores:
            wanted = counted(parameters["threads"], "thread")
            reason = f"Wants {wanted}, but the job has {counted(cores, 'core')}."
            point.unmeasured = ("skipped", f"{reason} Raise --cores, or node_cores on a cluster.")
            continue
        title = assignments({key: parameters[key] for key in sweep.swept})
        uses_opencl = found["needs_opencl"]
        for index, store in enumerate(sweep.stores(point)):
            task = Task(
                id=point.id,
                round=index,
                store=store,
                title=f"{CALIBRATION if config.study == CALIBRATION else name} {title}".strip(),
                study=config.study,
                parameters=parameters,
                identity=identity,
                sources=sources,
                inputs=depends
                | {f: answer["inputs"][f] for group in files.values() for f in group},
                tolerance=config.tolerance,
                timeout=measure.timeout,
                memory_gb=measure.memory_gb,
                default_memory=measure.memory_gb is None,
                least_memory_bytes=found["memory_bytes"],
                needs_opencl="pyopencl" in source.libraries if uses_opencl is None else uses_opencl,
                resources=config.resources,
                batch=measure.batch,
            )
            plan.add(task)
    return sweep


def point_id(study: str, parameters: dict[str, Any], identity: dict[str, Any]) -> str:
    """An input file counts by its content. The letter keeps spreadsheets from seeing a number."""
    return "p" + digest([Path(study).name, parameters | identity["files"], identity])[:19]
