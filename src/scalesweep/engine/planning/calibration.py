"""The step that measures the machine's ceilings, once for each kind of node in use."""

from scalesweep.config.installed import is_installed
from scalesweep.core.contests import Case, Contest, Limits, StudyTask
from scalesweep.core.points import METHOD_VERSION, Identity, Point
from scalesweep.core.sweeps import Rules
from scalesweep.identity.ids import point_id, versions
from scalesweep.identity.snapshot import Snapshot
from scalesweep.identity.sources import source_digest
from scalesweep.identity.studies import source_of
from scalesweep.identity.variables import Shell
from scalesweep.registry import STRATEGIES
from scalesweep.store.digests import digest
from scalesweep.store.format import CALIBRATION
from scalesweep.worker.function.roles import roles_among

PROBES = "scalesweep.studies._calibration"
_PROBED_WITH = {"cpu": "numba", "gpu": "jax"}
_SIZED_BY_THE_POINT = ("mem_mb", "runtime", "gpu")


def calibration_contests(
    contests: list[Contest], machine: str, cores: int, shell: Shell, snapshot: Snapshot
) -> list[Contest]:
    """Each runs on the resources of the first sweep that uses its platform."""
    first_users: dict[str, Contest] = {}
    for contest in contests:
        for case in contest.cases:
            first_users.setdefault("gpu" if case.gpu_runtime else "cpu", contest)
    return [
        Contest(
            title=CALIBRATION,
            cases=[snapshot.current(_case(platform, machine, cores, shell, user.cases[0]))],
            rules=Rules(rounds=1),
            strategy=STRATEGIES.kinds[0](),
            resources={k: v for k, v in user.resources.items() if k not in _SIZED_BY_THE_POINT},
        )
        for platform, user in first_users.items()
        if is_installed(_PROBED_WITH[platform])
    ]


def _case(platform: str, machine: str, cores: int, shell: Shell, user: Case) -> Case:
    source = source_of(PROBES, source_digest)
    libraries = versions(source.libraries)
    parameters = {"threads": cores, "platform": platform}
    roles = roles_among(parameters)
    identity = Identity(
        code=source.code,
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
        nodes=user.identity.nodes,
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
        shell=shell,
    )
