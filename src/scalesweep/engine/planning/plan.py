"""The plan: every sweep's points with their ids, grouped into contests."""

from dataclasses import dataclass, replace

from scalesweep.config.keys import Config
from scalesweep.engine.planning.calibration import calibration_contests
from scalesweep.engine.planning.sweeps import SweepPlanner
from scalesweep.model.contests import Contest, Entry, Explorer, Limits, Lineup
from scalesweep.model.sweeps import Manifest, Presentation
from scalesweep.store.cache import Cache
from scalesweep.store.format import RESULTS, study_folder
from scalesweep.store.index import Shelf
from scalesweep.strategies.grid.contests import contests_of
from scalesweep.tables.settings import inferred_settings, open_axes
from scalesweep.targets.function.planning import Inspector


@dataclass(frozen=True)
class Plan:
    config: Config
    manifest: Manifest
    contests: list[Contest]
    lineups: list[Lineup]
    explorers: dict[str, Explorer]
    """By sweep."""
    shelf: Shelf
    """The stores, as planning found them."""


def make_plan(config: Config, cores: int, command: str = "", on_cluster: bool = False) -> Plan:
    """`cores` is what a job has, and what `threads: all` stands for."""
    inspector, shelf = Inspector(), Shelf(RESULTS)
    planner = SweepPlanner(config, cores, on_cluster, inspector, shelf)
    lineups = [planner.lineup(name) for name in config.sweeps]
    inspector.present.save()
    _widen_shared_limits([lineup.entries for lineup in lineups])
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
        presentation=Presentation(**config.report.model_dump()),
    )
    return Plan(config, manifest, contests + calibration, lineups, planner.explorers, shelf)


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
