"""`scalesweep prune`: the stores that nothing uses."""

import shutil
from collections.abc import Iterable
from contextlib import nullcontext, suppress
from pathlib import Path

from scalesweep.config.errors import ConfigError
from scalesweep.config.keys import Config
from scalesweep.engine.planning.plan import make_plan
from scalesweep.model.sweeps import Manifest
from scalesweep.store.format import (
    CHECKOUTS,
    MANIFEST,
    POINTS,
    RESULTS,
    STORE_SUFFIX,
    DamagedStore,
    log_name,
)
from scalesweep.store.locking import no_run_live
from scalesweep.store.manifest import read_manifest
from scalesweep.store.profiles import profile_path
from scalesweep.store.rounds import read_round
from scalesweep.wording import byte_count, counted


def prune_stores(configs: list[Config], cores: int, delete: bool) -> str:
    with no_run_live("deleted") if delete else nullcontext():
        unused = _unused(configs, cores)
        size = byte_count(sum(path.stat().st_size for path in unused))
        for path in unused if delete else ():
            path.unlink()
            (RESULTS / log_name(str(path.relative_to(RESULTS)))).unlink(missing_ok=True)
            profile_path(RESULTS, path.parent.name, path.name.partition(".")[0]).unlink(
                missing_ok=True
            )
        if delete:  # A run makes those again that it needs.
            shutil.rmtree(CHECKOUTS, ignore_errors=True)
    if not unused:
        return "Every stored point is used by the config or by the last report."
    amount = f"{counted(len(unused), 'store')} ({size})"
    listed = f"No sweep uses these {amount}. Add --delete to delete them."
    return "\n".join([*map(str, unused), f"Deleted {amount}." if delete else listed])


def _unused(configs: list[Config], cores: int) -> list[Path]:
    """Every round of a point in use is kept, and so is all that the present report shows."""
    manifests = [make_plan(config, cores).manifest for config in configs]
    if (RESULTS / MANIFEST).exists():
        manifests.append(read_manifest(RESULTS / MANIFEST))
    stores = _not_in(manifests, sorted((RESULTS / POINTS).glob(f"*/*{STORE_SUFFIX}")))
    # `threads: all` stands for another number under another --cores.
    for count in _thread_counts(stores) - {cores}:
        for config in configs:
            with suppress(ConfigError):
                stores = _not_in([make_plan(config, count).manifest], stores)
    return stores


def _not_in(manifests: Iterable[Manifest], stores: list[Path]) -> list[Path]:
    used = {point.id for each in manifests for sweep in each.sweeps for point in sweep.points}
    return [path for path in stores if path.name.partition(".")[0] not in used]


def _thread_counts(stores: list[Path]) -> set[int]:
    counts = set()
    for path in stores:
        with suppress(DamagedStore):
            counts.add(read_round(path).parameters["threads"])
    return counts
