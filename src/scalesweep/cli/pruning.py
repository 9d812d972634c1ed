"""`scalesweep prune`: setting aside the stores that nothing uses."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from pathlib import Path

from scalesweep.config.errors import ConfigError
from scalesweep.config.keys import Config
from scalesweep.core.sweeps import Manifest
from scalesweep.core.wording import byte_count, counted
from scalesweep.engine.planning.plan import make_plan, plan_without_snakemake
from scalesweep.identity.generations import first_id, with_its_processor
from scalesweep.identity.present import other_hardware
from scalesweep.store.format import (
    CHECKOUTS,
    MANIFEST,
    PRUNED,
    UNFINISHED,
    DamagedStore,
    stores_in,
)
from scalesweep.store.index import delete_store, move_store
from scalesweep.store.locking import no_run_live
from scalesweep.store.manifest import read_manifest
from scalesweep.store.rounds import read_round
from scalesweep.store.unfinished import latest_manifest

Request = tuple[Config, int]
"""A config with its --cores."""


def prune_stores(requests: list[Request], delete: bool, purge: bool) -> str:
    results, *others = {config.results_folder for config, _ in requests}
    if others:
        raise ConfigError(
            f"the configs have different results, {results} and {others[0]}. Prune each by itself."
        )
    pruned = results / PRUNED
    with no_run_live("deleted") if delete or purge else nullcontext():
        unused = _unused(requests, results)
        lines = [*map(str, unused), _verdict(unused, delete, pruned)]
        if delete:
            for path in unused:
                move_store(str(path.relative_to(results)), results, pruned)
            shutil.rmtree(CHECKOUTS, ignore_errors=True)  # A run makes those again that it needs.
        if set_aside := stores_in(pruned):
            lines.append(
                f"Deleted {_amount(set_aside)} in {pruned} for good."
                if purge
                else f"{pruned} holds {_amount(set_aside)}. A run takes back those that it "
                "needs, and `scalesweep prune --purge` deletes them for good."
            )
        for path in set_aside if purge else ():
            delete_store(str(path.relative_to(pruned)), pruned)
    return "\n".join(lines)


def _verdict(unused: list[Path], delete: bool, pruned: Path) -> str:
    if not unused:
        return "Every stored point is used by the config or by the last run."
    if delete:
        return f"Moved {_amount(unused)} to {pruned}."
    return f"No sweep uses these {_amount(unused)}. Add --delete to move them to {pruned}."


def _amount(stores: list[Path]) -> str:
    return f"{counted(len(stores), 'store')} ({byte_count(sum(p.stat().st_size for p in stores))})"


def _unused(requests: list[Request], results: Path) -> list[Path]:
    """Every round of a point in use is kept. Planning takes back those that were pruned."""
    used = _ids(
        [*(plan_without_snakemake(*each).manifest for each in requests), *_manifests(results)]
    )
    # `threads: all` stands for another number under another --cores.
    counts = _core_counts(_not_among(used, stores_in(results) + stores_in(results / PRUNED)))
    for config, cores in requests:
        others = {(count, False) for count in counts} - {(cores, cores == config.node_cores)}
        if config.node_cores:
            others |= {(cores, False), (config.node_cores, True)}
        for count, on_cluster in others:
            with suppress(ConfigError):
                used |= _ids([make_plan(config, count, on_cluster=on_cluster).manifest])
    first_ids = {first_id(each) for each in used}
    unused = _not_among(used, stores_in(results))
    return [path for path in unused if not _is_from_other_hardware(path, first_ids)]


def _is_from_other_hardware(store: Path, first_ids: set[str]) -> bool:
    """And of a point in use. Whether it still holds can be told only where it was measured."""
    with suppress(DamagedStore):
        if first_id(store.name.partition(".")[0]) in first_ids:
            return bool(other_hardware(with_its_processor(read_round(store))))
    return False


def _manifests(results: Path) -> Iterator[Manifest]:
    """Of the last run that made its tables, and of a later one that did not."""
    if (results / MANIFEST).exists():
        yield read_manifest(results / MANIFEST)
    if (results / UNFINISHED).exists():
        yield latest_manifest(results)


def _ids(manifests: Iterable[Manifest]) -> set[str]:
    return {point.id for each in manifests for sweep in each.sweeps for point in sweep.points}


def _not_among(ids: set[str], stores: list[Path]) -> list[Path]:
    return [path for path in stores if path.name.partition(".")[0] not in ids]


def _core_counts(stores: list[Path]) -> set[int]:
    counts = set()
    for path in stores:
        with suppress(DamagedStore):
            found = read_round(path)
            threads = found.parameters["threads"]
            counts |= {threads, threads * found.machine.processes}
    return counts
