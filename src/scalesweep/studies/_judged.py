"""The error of a result that an earlier round has given too, bit for bit."""

import hashlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from scalesweep import shared_reference


def digest_of(*arrays: np.ndarray) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def judged_once(key: Any, result: Sequence[np.ndarray], error: Callable[[], float]) -> float:
    """For a check that replays a run. `key` holds every parameter that the error depends on."""
    known = shared_reference(["error", key, digest_of(*result)], lambda: {"error": error()})
    return float(known["error"])
