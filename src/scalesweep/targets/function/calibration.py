"""The step that measures the machine's ceilings, once for each kind of node in use."""

from scalesweep.config.installed import is_installed
from scalesweep.identity.ids import point_id, versions
from scalesweep.identity.sources import source_digest
from scalesweep.model.contests import Case, Contest, Limits
from scalesweep.model.points import METHOD_VERSION, Identity, Point
from scalesweep.model.sweeps import Rules
from scalesweep.registry import STRATEGIES
from scalesweep.store.digests import digest
from scalesweep.store.format import CALIBRATION
from scalesweep.targets.function.sources import source_of
from scalesweep.targets.function.task import StudyTask
from scalesweep.worker.function.loading import BUILT_IN
from scalesweep.worker.function.roles import roles_among

PROBES = "scalesweep.studies._calibration"
_PROBES_AS_RELEASED = {
    "3.11": "5fad1f2550171a332d3173833f875efa",
    "3.12": "0fa2b479bea345cf0381ae38968f5188",
    "3.13": "216402183da2ef27e5df34efd603f733",
    "3.14": "216402183da2ef27e5df34efd603f733",
}
"""What stands for that module in the id, by Python's version. It only hands on what the kernels
measure, so it counts as release 3a5fba3 hashed it, and stored calibrations hold."""
_PROBED_WITH = {"cpu": "numba", "gpu": "jax"}
_SIZED_BY_THE_POINT = ("mem_mb", "runtime", "gpu")


def calibration_contests(contests: list[Contest], machine: str, cores: int) -> list[Contest]:
    """Each runs on the resources of the first sweep that uses its platform."""
    first_users: dict[str, Contest] = {}
    for contest in contests:
        for case in contest.cases:
            first_users.setdefault("gpu" if case.gpu_runtime else "cpu", contest)
    return [
        Contest(
            title=CALIBRATION,
            cases=[_case(platform, machine, cores)],
            rules=Rules(rounds=1),
            strategy=STRATEGIES.kinds[0](),
            resources={k: v for k, v in user.resources.items() if k not in _SIZED_BY_THE_POINT},
        )
        for platform, user in first_users.items()
        if is_installed(_PROBED_WITH[platform])
    ]


def _case(platform: str, machine: str, cores: int) -> Case:
    source = source_of(PROBES, source_digest)
    libraries = versions(source.libraries)
    kernels = {n: text for n, text in source.by_module.items() if not n.startswith(BUILT_IN)}
    probes = {"scalesweep.runners.calibration": _PROBES_AS_RELEASED.get(libraries["python"])}
    parameters = {"threads": cores, "platform": platform}
    roles = roles_among(parameters)
    identity = Identity(
        code=digest(kernels | probes),
        libraries=libraries,
        machine=machine,
        seconds=0,
        placement="compact",
        outputs="all",
        env={},
        depends=[],
        files={},
        processes_per_node=None,
        once=True,
        method=METHOD_VERSION,
    )
    return Case(
        point=Point(id=point_id(CALIBRATION, parameters, digest(identity)), parameters=parameters),
        title=CALIBRATION,
        task=StudyTask(PROBES),
        study=CALIBRATION,
        folder=CALIBRATION,
        roles=roles,
        identity=identity,
        allocation=roles.allocation(parameters),
        limits=Limits(timeout=900, memory_gb=8, default_memory=False),
        sources=source.digests,
        inputs={},
    )
