"""A point's id."""

from typing import Any

from scalesweep.core.environments import OURS, Environment
from scalesweep.core.points import Parameters
from scalesweep.identity.libraries import release_of
from scalesweep.store.digests import digest


def point_id(study: str, parameters: Parameters, identity_digest: str) -> str:
    return id_from([study, parameters, identity_digest])


def id_from(covered: list[Any]) -> str:
    """The letter keeps spreadsheets from seeing a number."""
    return "p" + digest(covered)[:19]


def versions(distributions: list[str], environment: Environment = OURS) -> dict[str, str]:
    python = environment.version.rpartition(".")[0] if environment.is_ours else environment.version
    return {"python": python} | {name: str(release_of(name, environment)) for name in distributions}
