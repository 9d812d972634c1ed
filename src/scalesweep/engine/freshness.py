"""Whether the tables, or a sweep's dataset, were made from the present plan and its stores."""

import json
from dataclasses import replace
from pathlib import Path

from scalesweep import __version__
from scalesweep.core.sweeps import Manifest
from scalesweep.store.cache import Cache
from scalesweep.store.digests import digest
from scalesweep.store.format import (
    CALIBRATION,
    MANIFEST,
    WORK,
    dataset_name,
    modified,
    study_folder,
)
from scalesweep.store.index import StoreIndex
from scalesweep.store.manifest import manifest_text
from scalesweep.store.measured import JobStatus


def state_of(results: Path) -> Path:
    """The folder with the plans and runs of one results folder, of which there may be several."""
    return WORK / "of" / digest(str(results))[:8]


def plan_digest(manifest: Manifest) -> str:
    """It outlasts the points that a strategy adds during the run, and reading 1 back as 1.0."""
    sweeps = [sweep.before_any_step() for sweep in manifest.sweeps]
    text = manifest_text(replace(manifest, command="", sweeps=sweeps))
    return digest(json.dumps(json.loads(text, parse_int=float)))


class Derived:
    """Files that are made from a plan and its stores. The time of `witness` stands for them all."""

    def __init__(
        self, witness: str, plan: Manifest, results: Path, stores: StoreIndex, unstored: JobStatus
    ) -> None:
        self._witness = results / witness
        self._made = Cache(digest(witness), bool, spare=0, folder=state_of(results) / "made")
        points = [(CALIBRATION, point.id) for point in plan.calibration]
        for sweep in plan.sweeps:
            points += [(study_folder(sweep.study.name), point.id) for point in sweep.points]
        found = [(stores.stamps(folder, key), unstored.get(key)) for folder, key in sorted(points)]
        self._inputs = [__version__, plan_digest(plan), found]

    def is_current(self) -> bool:
        return [self._inputs, modified(self._witness)] in self._made

    def note_as_made(self) -> None:
        self._made.put([self._inputs, modified(self._witness)], True)
        self._made.save()


def tables_of(plan: Manifest, results: Path, stores: StoreIndex) -> Derived:
    return Derived(MANIFEST, plan, results, stores, {})


def dataset_of(
    sweep: str, plan: Manifest, results: Path, stores: StoreIndex, unstored: JobStatus
) -> Derived:
    witness = f"{dataset_name(sweep)}/.zmetadata"
    return Derived(witness, plan.only(sweep), results, stores, unstored)
