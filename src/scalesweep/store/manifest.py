"""The manifest: which sweeps a results folder shows, and which points are in each."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from scalesweep.store.format import (
    FORMAT_VERSION,
    StoreError,
    require_known_version,
    store_name,
    study_folder,
)

LEADING_COLUMNS = ("sweep", "study", "id", "store", "status", "message")
MEASURED_COLUMNS = (
    "seconds",
    "seconds_low",
    "seconds_high",
    "compile_seconds",
    "peak_memory_mb",
    "error",
)
DETAIL_COLUMNS = (
    "error_tolerance",
    "return_seconds",
    "warmup_seconds",
    "cpu_ratio",
    "device_memory_mb",
    "measured_rounds",
    "sample_count",
    "timing_flags",
    "ran_on",
)
RESERVED_COLUMNS = LEADING_COLUMNS + MEASURED_COLUMNS + DETAIL_COLUMNS


@dataclass(kw_only=True)
class StudyFacts:
    """What the tables and the report need to know of a study, without importing it."""

    name: str
    settings: list[str]
    plain: dict[str, Any]
    size: str | None
    approximations: list[str]
    limits: dict[str, float]
    units: dict[str, str]


@dataclass(kw_only=True)
class Point:
    id: str
    parameters: dict[str, Any]
    unmeasured: tuple[str, str] | None = None
    """The status and message of a point that this run did not measure."""


@dataclass(kw_only=True)
class Sweep:
    name: str
    study: StudyFacts
    axes: list[list[str]]
    """Each axis is one `grid` parameter, or all the `zip` parameters."""
    rounds: int
    tolerance: float | None = None
    allow_inaccurate: bool = False
    points: list[Point]

    @property
    def swept(self) -> list[str]:
        return [name for axis in self.axes for name in axis]

    def stores(self, point: Point) -> list[str]:
        folder = study_folder(self.study.name)
        return [store_name(folder, point.id, index) for index in range(self.rounds)]


@dataclass(kw_only=True)
class Manifest:
    format_version: int = FORMAT_VERSION
    machine: str
    command: str
    sweeps: list[Sweep]
    calibration: list[Sweep] = field(default_factory=list)

    def to_json(self) -> str:
        return json.dumps(self, default=vars)


def read_manifest(path: Path) -> Manifest:
    try:
        fields = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        raise StoreError(
            f"{path.parent} is not a results folder: it has no {path.name}. "
            "A finished `snakemake` run writes one."
        ) from None
    except ValueError as error:
        raise StoreError(f"{path} is damaged ({error}). Run `snakemake` to rewrite it.") from None
    require_known_version(fields["format_version"], path)
    for key in ("sweeps", "calibration"):
        fields[key] = [_sweep(**sweep) for sweep in fields[key]]
    return Manifest(**fields)


def _sweep(study: dict[str, Any], points: list[dict[str, Any]], **rest: Any) -> Sweep:
    return Sweep(study=StudyFacts(**study), points=[Point(**point) for point in points], **rest)
