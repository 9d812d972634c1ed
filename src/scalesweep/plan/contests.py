"""The plan: every sweep's points with their ids, grouped into contests."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from scalesweep.model.contests import Contest, Entry, Limits
from scalesweep.model.points import Point
from scalesweep.model.sweeps import Manifest, Sweep
from scalesweep.plan.calibration import calibration_contests
from scalesweep.plan.config import Config, SweepConfig
from scalesweep.plan.entries import make_entries
from scalesweep.plan.errors import ConfigError
from scalesweep.plan.expansion import count_points
from scalesweep.plan.questions import Answer, Shape
from scalesweep.plan.studies import Inspector
from scalesweep.wording import assignments, counted, suggestion

RESOURCES = ("mem_mb", "runtime", "gpu", "gpu_model", "gres", "constraint", "qos")
SLURM_RESOURCES = ("slurm_partition", "slurm_account", "slurm_extra")
ROUNDS_ACROSS_JOBS = 3
"""Rivals in separate cluster jobs cannot race, so `rounds: auto` gives each at least these."""


@dataclass(frozen=True)
class Plan:
    config: Config
    manifest: Manifest
    contests: list[Contest]


def make_plan(config: Config, cores: int, command: str = "", on_cluster: bool = False) -> Plan:
    """`cores` is what a job has, and what `threads: all` stands for."""
    _check_size(config)
    inspector = Inspector()
    answers = _answers(config, inspector, cores)
    entries = {name: make_entries(name, config, answers[name], inspector) for name in config.sweeps}
    _widen_shared_limits(list(entries.values()))
    sweeps: list[Sweep] = []
    contests: list[Contest] = []
    for name in config.sweeps:
        points = [_as_planned(entry, cores) for entry in entries[name].values()]
        sweeps.append(_sweep(name, config, answers[name], points))
        contests += _contests(sweeps[-1], entries[name], config, on_cluster)
    calibration = []
    if config.calibrate:
        calibration = calibration_contests(contests, config.machine, cores, inspector)
    manifest = Manifest(
        machine=config.machine,
        command=command,
        sweeps=sweeps,
        calibration=[entry.point for contest in calibration for entry in contest.entries],
    )
    return Plan(config, manifest, contests + calibration)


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


def _check_extras(sweep: SweepConfig) -> None:
    for file in sweep.depends:
        if not Path(file).is_file():
            raise ConfigError(f"depends = '{file}': no such file (paths start from {Path.cwd()}).")
    for key, value in sweep.resources.items():
        if key not in (known := RESOURCES + SLURM_RESOURCES):
            raise ConfigError(f"resources: {key} = {value!r}: unknown. {suggestion(key, known)}")


def _answers(config: Config, inspector: Inspector, cores: int) -> dict[str, Answer]:
    """By sweep. Each study is imported once, for all its sweeps."""
    shapes: dict[str, dict[str, Shape]] = {}
    for name, sweep in config.sweeps.items():
        with _naming(name):
            inspector.source(sweep.study)
            _check_extras(sweep)
        shapes.setdefault(sweep.study, {})[name] = Shape(
            fixed=sweep.fixed, grid=sweep.grid, zip=sweep.zip, exclude=sweep.exclude
        )
    return inspector.ask(shapes, cores)


def _widen_shared_limits(sweeps: list[dict[str, Entry]]) -> None:
    """A point in two sweeps is measured once, under the more generous limits."""
    widest: dict[str, Limits] = {}
    for entries in sweeps:
        for key, entry in entries.items():
            widest[key] = _wider(widest[key], entry.limits) if key in widest else entry.limits
    for entries in sweeps:
        for key, entry in entries.items():
            if entry.limits is not widest[key]:
                entries[key] = replace(entry, limits=widest[key])


def _wider(one: Limits, other: Limits) -> Limits:
    return Limits(
        timeout=max(one.timeout, other.timeout),
        memory_gb=max(filter(None, [one.memory_gb, other.memory_gb]), default=None),
        default_memory=one.default_memory and other.default_memory,
    )


def _as_planned(entry: Entry, cores: int) -> Point:
    if entry.allocation.threads <= cores:
        return entry.point
    reason = (
        f"Wants {counted(entry.allocation.threads, 'thread')}, but the job has "
        f"{counted(cores, 'core')}. Raise --cores, or node_cores on a cluster."
    )
    return replace(entry.point, unmeasured=("skipped", reason))


def _sweep(name: str, config: Config, answer: Answer, points: list[Point]) -> Sweep:
    given = config.sweeps[name]
    measure = config.measure_for(given)
    axes = [[key] for key in given.grid]
    if given.zip:
        axes.insert(0, list(given.zip))
    return Sweep(
        name=name,
        study=answer.description,
        axes=axes,
        rounds=1 if measure.once and measure.rounds == "auto" else measure.rounds,
        precision=measure.precision,
        tolerance=given.tolerance,
        allow_inaccurate=given.allow_inaccurate,
        points=points,
    )


def _contests(
    sweep: Sweep, entries: dict[str, Entry], config: Config, on_cluster: bool
) -> Iterator[Contest]:
    given = config.sweeps[sweep.name]
    measure = config.measure_for(given)
    names = [name for name in sweep.swept if name not in sweep.study.settings]
    for problem in sweep.problems():
        values = {name: problem[0].parameters[name] for name in names}
        runnable = [entries[point.id] for point in problem if not point.unmeasured]
        parts, rules = _by_allocation(runnable, on_cluster), sweep.rules(problem)
        if len(parts) > 1:
            rules = replace(rules, least_rounds=ROUNDS_ACROSS_JOBS)
        for part in parts:
            yield Contest(
                title=f"{sweep.name} {assignments(values)}".strip(),
                entries=part,
                rules=rules,
                strategy="race" if rules.rounds == "auto" else "grid",
                resources=given.resources,
                batch=measure.batch,
            )


def _by_allocation(entries: list[Entry], on_cluster: bool) -> list[list[Entry]]:
    """On a cluster, points that need other nodes or GPUs are separate jobs."""
    parts: dict[object, list[Entry]] = {}
    for entry in entries:
        parts.setdefault(entry.allocation.job_shape if on_cluster else None, []).append(entry)
    return list(parts.values())
