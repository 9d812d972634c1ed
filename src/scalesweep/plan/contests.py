"""The plan: every sweep's points with their ids, grouped into contests."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from scalesweep.analysis.settings import inferred_settings, open_axes
from scalesweep.model.contests import Contest, Entry, Limits, Lineup
from scalesweep.model.points import Point
from scalesweep.model.sweeps import Manifest, Sweep
from scalesweep.placeholders import fill_text, names_in
from scalesweep.plan.calibration import calibration_contests
from scalesweep.plan.commands import CommandSweep
from scalesweep.plan.config import Config, SweepConfig
from scalesweep.plan.entries import EntryMaker
from scalesweep.plan.errors import ConfigError
from scalesweep.plan.expansion import count_points
from scalesweep.plan.generations import Generations
from scalesweep.plan.questions import Answer, Question, Shape
from scalesweep.plan.studies import Inspector
from scalesweep.store.cache import Cache
from scalesweep.store.format import RESULTS, study_folder
from scalesweep.store.shelf import Shelf
from scalesweep.strategies.lineups import contests_of
from scalesweep.wording import counted, suggestion

RESOURCES = ("mem_mb", "runtime", "gpu", "gpu_model", "gres", "constraint", "qos")
SLURM_RESOURCES = ("slurm_partition", "slurm_account", "slurm_extra")
MOST_ROUNDS_IN_ALL = 500_000


@dataclass(frozen=True)
class Plan:
    config: Config
    manifest: Manifest
    contests: list[Contest]
    lineups: list[Lineup]
    shelf: Shelf
    """The stores, as planning found them."""


def make_plan(config: Config, cores: int, command: str = "", on_cluster: bool = False) -> Plan:
    """`cores` is what a job has, and what `threads: all` stands for."""
    _check_size(config)
    inspector, shelf = Inspector(), Shelf(RESULTS)
    generations = Generations(shelf, inspector.present)
    answers, node_cores = _answers(config, inspector, cores), cores if on_cluster else None
    entries: dict[str, dict[str, Entry]] = {}
    for name, sweep in config.sweeps.items():
        with _naming(name):
            program = CommandSweep(sweep, inspector.input_digest) if sweep.command else None
            if program:
                answers[name] = program.answer(cores)
            maker = EntryMaker(name, config, answers[name], inspector, program, node_cores)
            entries[name] = {entry.id: entry for entry in map(generations.current, maker.entries())}
    inspector.present.save()
    _widen_shared_limits(list(entries.values()))
    lineups = [_lineup(name, config, answers[name], entries[name], cores) for name in entries]
    contests: list[Contest] = []
    kept = Cache("settings", list[str], spare=100)
    for lineup in lineups:
        # A cluster's jobs are cut before any answer is known, and a later run must agree with them.
        inferred = [] if on_cluster else _inferred(lineup, shelf, kept)
        contests += contests_of(lineup, inferred, on_cluster)
    kept.save()
    calibration = []
    if config.calibrate:
        calibration = calibration_contests(contests, config.machine, cores, inspector)
    manifest = Manifest(
        machine=config.machine,
        command=command,
        sweeps=[lineup.sweep for lineup in lineups],
        calibration=[entry.point for contest in calibration for entry in contest.entries],
    )
    return Plan(config, manifest, contests + calibration, lineups, shelf)


@contextmanager
def _naming(sweep: str) -> Iterator[None]:
    try:
        yield
    except ConfigError as error:
        raise ConfigError(f"sweep '{sweep}': {error}") from None


def _check_size(config: Config) -> None:
    total = rounds = 0
    for name, sweep in config.sweeps.items():
        with _naming(name):
            points = count_points(sweep.fixed, sweep.grid, sweep.zip)
            each = config.measure_for(sweep).rounds
            total += points
            rounds += 0 if each == "auto" else points * each
            if total > config.max_points:
                raise ConfigError(
                    f"this brings the config to {total:,} points, and the limit is "
                    f"{config.max_points:,}. Shorten the grid, or raise 'max_points'."
                )
            if rounds > (most := max(MOST_ROUNDS_IN_ALL, config.max_points)):
                raise ConfigError(
                    f"this brings the config to {rounds:,} rounds, and the limit is {most:,}. "
                    "Shorten the grid, or lower 'rounds'."
                )


def _check_resources(sweep: SweepConfig) -> None:
    for key, value in sweep.resources.items():
        if key not in (known := RESOURCES + SLURM_RESOURCES):
            raise ConfigError(f"resources: {key} = {value!r}: unknown. {suggestion(key, known)}")
        if key == "gpu" and not str(value).isdecimal():
            raise ConfigError(f"resources: gpu = {value!r}: expected a number. See gpu_model.")


def _answers(config: Config, inspector: Inspector, cores: int) -> dict[str, Answer]:
    questions = {}
    for name, sweep in config.sweeps.items():
        with _naming(name):
            _check_resources(sweep)
            if sweep.command:
                continue
            source = inspector.source(sweep.study)
        first = sweep.fixed | {key: axis[0] for key, axis in (sweep.grid | sweep.zip).items()}
        questions[name] = Question(
            study=sweep.study,
            cores=cores,
            libraries=source.libraries,
            shape=Shape(fixed=sweep.fixed, grid=sweep.grid, zip=sweep.zip, exclude=sweep.exclude),
            python_path=fill_text(sweep.env.get("PYTHONPATH", ""), first),
            in_env=[key for key in first if any(key in names_in(t) for t in sweep.env.values())],
            settings=sweep.settings,
            size=sweep.size,
        )
    return inspector.ask(questions)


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
        default_memory=one.default_memory or other.default_memory,
    )


def _as_planned(entry: Entry, cores: int) -> Point:
    allocation = entry.allocation
    if allocation.cores_per_node <= cores:
        return entry.point
    wanted = counted(allocation.threads, "thread")
    if allocation.ranks:
        wanted = f"{counted(allocation.ranks_per_node, 'rank')} of {wanted} on one node"
    reason = (
        f"Wants {wanted}, but the job has "
        f"{counted(cores, 'core')}. Raise --cores, or node_cores on a cluster."
    )
    return replace(entry.point, unmeasured=("skipped", reason))


def _lineup(
    name: str, config: Config, answer: Answer, entries: dict[str, Entry], cores: int
) -> Lineup:
    given = config.sweeps[name]
    measure = config.measure_for(given)
    axes = [[key] for key in given.grid]
    if given.zip:
        axes.insert(0, list(given.zip))
    sweep = Sweep(
        name=name,
        study=answer.description,
        axes=axes,
        rounds=1 if measure.once and measure.rounds == "auto" else measure.rounds,
        precision=measure.precision,
        tolerance=given.tolerance,
        allow_inaccurate=given.allow_inaccurate,
        points=[_as_planned(entry, cores) for entry in entries.values()],
    )
    return Lineup(sweep=sweep, entries=entries, resources=given.resources, batch=measure.batch)


def _inferred(lineup: Lineup, shelf: Shelf, kept: Cache[list[str]]) -> list[str]:
    sweep, folder = lineup.sweep, study_folder(lineup.sweep.study.name)
    if not (axes := open_axes(sweep)):
        return []
    stamps = [[point.id, shelf.stamps(folder, point.id).get(0)] for point in sweep.points]
    inputs = [axes, sweep.axes, sweep.study.settings, sweep.rules(), stamps]
    if (names := kept.get(inputs)) is None:
        names = inferred_settings(sweep, lambda point: shelf.first_round(folder, point.id))
        kept.put(inputs, names)
    return names
