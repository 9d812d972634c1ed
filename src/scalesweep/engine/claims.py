"""The names that a run needs in its results folder, known before anything is measured."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from scalesweep.advice import ADVICE_FILE
from scalesweep.config.keys import Config
from scalesweep.core.sweeps import Manifest
from scalesweep.store.format import (
    CALIBRATION,
    FIGURES,
    FINDINGS,
    LOGS,
    MANIFEST,
    POINTS,
    PROFILES,
    REPORT,
    SCRATCH,
    SUMMARY,
    TABLES,
    TRAILS,
    UNFINISHED,
    dataset_files,
    dataset_name,
    figure_files,
    study_folder,
    table_files,
)
from scalesweep.store.written import (
    ANOTHER_FOLDER,
    SNAKEMAKES_TIME,
    Written,
    files_in_place_of,
    foreign_page,
    refuse_to_replace,
)


@dataclass(frozen=True, kw_only=True)
class Claim:
    results: Path
    sweeps: list[str]
    formats: list[str]
    calibrates: bool

    @classmethod
    def of(cls, config: Config) -> Self:
        return cls(
            results=config.results_folder,
            sweeps=list(config.sweeps),
            formats=list(config.report.formats),
            calibrates=config.calibrate,
        )

    def require_room(self) -> None:
        """Raises StoreError if a file of someone else's has one of the names."""
        refuse_to_replace(self.in_the_way(), ANOTHER_FOLDER)

    def in_the_way(self) -> list[Path]:
        results, datasets = self.results, list(map(dataset_name, self.sweeps))
        names = [MANIFEST, UNFINISHED, SUMMARY, FINDINGS, ADVICE_FILE]
        names += figure_files(results, self.sweeps, self.formats, self.calibrates)
        names += table_files(results, self.sweeps)
        names += [name for dataset in datasets for name in dataset_files(results, dataset)]
        taken = Written(results).in_the_way(names, [FIGURES, TABLES, *datasets])
        return [*foreign_page(results / REPORT), *taken]

    def added_to_datasets(self) -> list[Path]:
        """Other people's files, which only Snakemake's deleting of a whole dataset would harm."""
        written, results = Written(self.results), self.results
        inside = (p for sweep in self.sweeps for p in (results / dataset_name(sweep)).rglob("*"))
        files = (path for path in inside if not path.is_dir() and path.name != SNAKEMAKES_TIME)
        return [path for path in files if not written.holds(str(path.relative_to(results)))]


def require_folders(manifest: Manifest, results: Path) -> None:
    """Raises StoreError if a file stands where the rounds of these sweeps need a folder."""
    studies = {Path(study_folder(sweep.study.name)).name for sweep in manifest.sweeps}
    needed = [f"{top}/{study}" for top in (POINTS, LOGS, PROFILES) for study in studies]
    needed += [SCRATCH, TRAILS, CALIBRATION, f"{LOGS}/{CALIBRATION}"]
    refuse_to_replace(files_in_place_of(results / name for name in needed), ANOTHER_FOLDER)
