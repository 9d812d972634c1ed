"""The step that measures the machine's ceilings, once for each kind of node in use."""

from scalesweep.engine.planning.cases import point_id
from scalesweep.model.contests import Contest, Entry, Limits
from scalesweep.model.points import METHOD_VERSION, Identity, Point
from scalesweep.model.sweeps import Rules
from scalesweep.store.format import CALIBRATION
from scalesweep.targets.function.planning import Inspector, versions
from scalesweep.worker.function.roles import roles_among

_PROBES = "scalesweep.runners.calibration"
_SIZED_BY_THE_POINT = ("mem_mb", "runtime", "gpu")


def calibration_contests(
    contests: list[Contest], machine: str, cores: int, inspector: Inspector
) -> list[Contest]:
    """Each runs on the resources of the first sweep that uses its platform."""
    first_users: dict[str, Contest] = {}
    for contest in contests:
        for entry in contest.entries:
            first_users.setdefault("gpu" if entry.on_jax_gpu else "cpu", contest)
    return [
        Contest(
            title=CALIBRATION,
            entries=[_entry(platform, machine, cores, inspector)],
            rules=Rules(rounds=1),
            strategy="grid",
            resources={k: v for k, v in user.resources.items() if k not in _SIZED_BY_THE_POINT},
        )
        for platform, user in first_users.items()
    ]


def _entry(platform: str, machine: str, cores: int, inspector: Inspector) -> Entry:
    source = inspector.source(_PROBES)
    parameters = {"threads": cores, "platform": platform}
    roles = roles_among(parameters)
    identity = Identity(
        code=source.code,
        libraries=versions(source.libraries),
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
    return Entry(
        point=Point(id=point_id(CALIBRATION, parameters, identity), parameters=parameters),
        title=CALIBRATION,
        runner="calibration",
        study=CALIBRATION,
        folder=CALIBRATION,
        roles=roles,
        identity=identity,
        allocation=roles.allocation(parameters),
        limits=Limits(timeout=900, memory_gb=8, default_memory=False),
        sources=source.digests,
        inputs={},
    )
