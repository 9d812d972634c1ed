"""The limits that a container or a scheduler puts on this process, in either kind of cgroup."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

_ROOT = Path("/sys/fs/cgroup")
_MEMBERSHIPS = Path("/proc/self/cgroup")


@cache
def _files(controller: str, *names: str) -> list[Path]:
    """Of this process's group and all above it, since any of them may hold the limit."""
    found = []
    for line in _MEMBERSHIPS.read_text().splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = Path(group.lstrip("/"))
            folders = [_ROOT / controllers / folder for folder in (own, *own.parents)]
            found += [folder / name for folder in folders for name in names]
    return [path for path in found if path.exists()]


def _texts(files: list[Path]) -> Iterator[str]:
    for path in files:
        with suppress(OSError):
            yield path.read_text()


def memory_limit_bytes() -> float:
    texts = _texts(_files("memory", "memory.max", "memory.limit_in_bytes"))
    return min((int(text) for text in texts if text.strip().isdecimal()), default=float("inf"))


def quota_cores() -> float:
    """The cores that a CPU quota lets the group keep busy, rounded up."""
    pairs = [text.split() for text in _texts(_files("cpu", "cpu.max"))]
    version_1 = (_texts(_files("cpu", f"cpu.cfs_{name}_us")) for name in ("quota", "period"))
    pairs += [[quota.strip(), period] for quota, period in zip(*version_1, strict=False)]
    quotas = (math.ceil(int(quota) / int(period)) for quota, period in pairs if quota.isdecimal())
    return min(quotas, default=math.inf)


def throttled_seconds() -> float:
    """How long a CPU quota has held the group back so far."""
    total = 0.0
    for text in _texts(_files("cpu", "cpu.stat")):
        if found := re.search(r"^throttled_(usec|time) (\d+)", text, re.M):
            total += int(found[2]) * (1e-6 if found[1] == "usec" else 1e-9)
    return total
