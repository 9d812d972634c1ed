"""The plan: every sweep's points with their ids, grouped into contests."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace

from scalesweep.config.errors import ConfigError, SweepError
from scalesweep.config.keys import Config
from scalesweep.config.loading import secrets_of
from scalesweep.core.contests import Case, Contest, Limits, SweepPlan
from scalesweep.core.sweeps import Manifest, Presentation, Rules
from scalesweep.engine.planning.calibration import calibration_contests
from scalesweep.engine.planning.expansion import Allowance
from scalesweep.engine.planning.sweeps import SweepPlanner, check_resources
from scalesweep.identity.hardware import last_profile, nodes_asked_for
from scalesweep.identity.snapshot import Snapshot
from scalesweep.identity.variables import Shell, shell_now
from scalesweep.masking.secrets import Secrets
from scalesweep.registry import STRATEGIES
from scalesweep.store.index import StoreIndex


@dataclass(frozen=True)
class Plan:
    config: Config
    manifest: Manifest
    contests: list[Contest]
    sweep_plans: list[SweepPlan]
    store_index: StoreIndex
    """The stores, as planning found them."""
    secrets: Secrets
    unbuilt: list[Contest]
    """One for each stale build whose output decides whether stored rounds hold."""


def make_plan(
    config: Config,
    cores: int,
    command: str = "",
    on_cluster: bool = False,
    profile: Mapping[str, object] | None = None,
    only: Collection[str] = (),
) -> Plan:
    """`cores` is what a job has, and `profile` the resources of one whose sweep gives none.

    If `only` names sweeps, the plan leaves out the others.
    """
    shell, unbuilt = shell_now(), list[Contest]()
    profile = (last_profile() if profile is None else profile) if on_cluster else None
    store_index = StoreIndex(config.results_folder.absolute())
    allowance, secrets = Allowance(config.max_points), secrets_of(config)
    planners, sweep_plans = [], []
    for name in only or config.sweeps:  # What is too large is refused before any study is imported.
        with _naming(name, secrets):
            planners.append(planner := _planner(name, config, cores, shell, profile))
            early = allowance if planner.is_complete else Allowance(config.max_points)
            planner.strategy.reserve(planner, early)
            check_resources(planner.given)
    with Snapshot(store_index) as snapshot:
        for planner in planners:
            with _naming(planner.name, secrets):
                sweep_plans.append(sweep_plan := _sweep_plan(planner, snapshot, allowance))
            unbuilt += _builds_among(snapshot.unbuilt, sweep_plan)
            snapshot.unbuilt.clear()
    _widen_shared_limits([sweep_plan.cases for sweep_plan in sweep_plans])
    contests = [contest for each in sweep_plans for contest in each.contests(on_cluster)]
    calibration = []
    if config.calibrate:
        with Snapshot(store_index) as snapshot:
            calibration = calibration_contests(contests, config.machine, cores, shell, snapshot)
    manifest = Manifest(
        machine=config.machine,
        command=command,
        sweeps=[sweep_plan.sweep for sweep_plan in sweep_plans],
        calibration=[case.point for contest in calibration for case in contest.cases],
        presentation=Presentation(**config.report.model_dump()),
    )
    return Plan(
        config, manifest, contests + calibration, sweep_plans, store_index, secrets, unbuilt
    )


def plan_without_snakemake(config: Config, cores: int) -> Plan:
    """Nothing names an executor here, so a job with `node_cores` is taken for a cluster's."""
    return make_plan(config, cores, on_cluster=cores == config.node_cores)


def _planner(
    name: str, config: Config, cores: int, shell: Shell, profile: Mapping[str, object] | None
) -> SweepPlanner:
    """Only a cluster has a profile."""
    return SweepPlanner(
        name=name,
        given=config.sweeps[name],
        measure=config.measure_for(config.sweeps[name]),
        machine=config.machine,
        max_points=config.max_points,
        cores=cores,
        on_cluster=profile is not None,
        shell=shell,
        nodes={} if profile is None else nodes_asked_for(profile, config.sweeps[name].resources),
        all_sweeps=list(config.sweeps.values()),
        recipes=config.recipes_for(config.sweeps[name]),
    )


def _sweep_plan(planner: SweepPlanner, snapshot: Snapshot, allowance: Allowance) -> SweepPlan:
    strategy = planner.strategy
    if not planner.is_complete:
        planner = strategy.completed(planner, snapshot)
        strategy.reserve(planner, allowance)
    return strategy.plan(planner, snapshot, allowance)


def _builds_among(cases: list[Case], sweep_plan: SweepPlan) -> list[Contest]:
    """Each with the case that asks for the fewest nodes."""
    largest_first = sorted(cases, key=lambda case: -case.allocation.nodes)
    by_build = {case.task.build_key: case for case in largest_first}
    contests = (sweep_plan.contest({}, [case], Rules(rounds=1)) for case in by_build.values())
    return [replace(each, strategy=STRATEGIES.kinds[0](), profile=False) for each in contests]


@contextmanager
def _naming(sweep: str, secrets: Secrets) -> Iterator[None]:
    try:
        yield
    except ConfigError as error:
        raise SweepError(secrets.in_value(sweep), secrets.in_value(str(error))) from None


def _widen_shared_limits(sweeps: list[dict[str, Case]]) -> None:
    """A point in two sweeps is measured once, under the more generous limits."""
    widest: dict[str, Limits] = {}
    for cases in sweeps:
        for key, case in cases.items():
            widest[key] = _wider(widest[key], case.limits) if key in widest else case.limits
    for cases in sweeps:
        for key, case in cases.items():
            if case.limits is not widest[key]:
                cases[key] = replace(case, limits=widest[key])


def _wider(one: Limits, other: Limits) -> Limits:
    return Limits(
        timeout=max(one.timeout, other.timeout),
        memory_gb=max(filter(None, [one.memory_gb, other.memory_gb]), default=None),
        default_memory=one.default_memory or other.default_memory,
    )
