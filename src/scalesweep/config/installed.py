"""What the light install leaves out, and how to get it."""

import sys
from collections.abc import Iterable
from importlib.util import find_spec

from scalesweep.config.errors import ConfigError
from scalesweep.core.wording import listing

SIMULATION_LIBRARIES = frozenset({"diffrax", "equinox", "jax", "numba", "pyopencl", "reikna"})


def is_installed(package: str) -> bool:
    """A module that has replaced itself, as humanfriendly does, has no spec to find."""
    return sys.modules.get(package) is not None or find_spec(package) is not None


def what_to_install(packages: Iterable[str]) -> str:
    """The end of a sentence, or nothing if all are there."""
    if not (lacking := sorted(name for name in packages if not is_installed(name))):
        return ""
    return (
        f"needs {listing(lacking, len(lacking))}, which the light install leaves out. "
        f"Run `pip install {' '.join(lacking)}`."
    )


def require_installed(subject: str, packages: Iterable[str]) -> None:
    if remedy := what_to_install(packages):
        raise ConfigError(f"{subject} {remedy}")
