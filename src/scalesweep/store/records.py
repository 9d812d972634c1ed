"""One round of one point: a zipped Zarr group whose attributes are a `Record`."""

import json
import math
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from scalesweep.store.format import FORMAT_VERSION, DamagedStore, require_known_version

STATUSES = ("ok", "inaccurate", "error", "crashed", "timeout", "out_of_memory", "skipped")


@dataclass(kw_only=True)
class Measurement:
    """How a round ended and what it showed. docs/results-format.md defines each field."""

    status: str
    message: str = ""
    interrupted: bool = False
    seconds: float | None = None
    seconds_low: float | None = None
    seconds_high: float | None = None
    return_seconds: float | None = None
    prepare_seconds: float | None = None
    compile_seconds: float | None = None
    warmup_seconds: float | None = None
    samples: int | None = None
    calls_per_sample: int | None = None
    cpu_ratio: float | None = None
    flags: list[str] = field(default_factory=list)
    peak_memory_mb: float | None = None
    baseline_memory_mb: float | None = None
    device_memory_mb: float | None = None
    error: float | None = None
    tolerance: float | None = None
    elements: int | None = None
    bytes_moved: float | None = None
    working_set_bytes: float | None = None
    operations: float | None = None
    metrics: dict[str, Any] = field(default_factory=dict)
    rates: dict[str, float] = field(default_factory=dict)
    machine: dict[str, Any] = field(default_factory=dict)


@dataclass(kw_only=True)
class Record(Measurement):
    """A measurement, with what was measured."""

    format_version: int = FORMAT_VERSION
    id: str
    round: int
    study: str
    parameters: dict[str, Any]
    identity: dict[str, Any]
    timeout: float
    memory_gb: float
    default_memory: bool
    started: str
    wall_seconds: float


def pack(group: Path, record: Record, destination: Path) -> None:
    """Zips a folder of arrays with its record. The destination is whole or absent."""
    partial = group.with_suffix(".zip")
    with partial.open("wb") as file:
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr(".zgroup", json.dumps({"zarr_format": 2}))
            archive.writestr(".zattrs", json.dumps(asdict(record)))
            if record.status == "ok":
                for member in sorted(group.glob("*/*")):
                    archive.write(member, member.relative_to(group))
        file.flush()
        os.fsync(file.fileno())
    destination.parent.mkdir(parents=True, exist_ok=True)
    partial.replace(destination)


@contextmanager
def noticing_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, PermissionError):
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        OSError,
        EOFError,
        KeyError,
        ValueError,
        RuntimeError,
    ) as error:  # Flipped bits in a zip header can raise any of these.
        raise DamagedStore(f"{path} is damaged ({error}).") from error


def read_record(path: Path, *, verify: bool = False) -> Record:
    """With `verify`, every member is checked against its checksum."""
    with noticing_damage(path), zipfile.ZipFile(path) as archive:
        attributes = json.loads(archive.read(".zattrs"))
        require_known_version(attributes["format_version"], path)
        if verify:
            # A damaged length in the index can swallow the entries after it as a comment.
            swallowing = next(
                (entry.filename for entry in archive.infolist() if entry.comment), None
            )
            if broken := swallowing or archive.testzip():
                raise zipfile.BadZipFile(f"{broken} fails its checksum")
    return Record(**attributes)


def judge(found: Measurement, tolerance: float | None) -> tuple[str, str]:
    """Status and message under a sweep's tolerance. A store's own `ok` only means "ran"."""
    if found.status != "ok":
        return found.status, found.message
    if found.error is None:
        return "ok", "Unchecked: the study gives no expected value."
    limit = found.tolerance if tolerance is None else tolerance
    if math.isnan(found.error):
        return "inaccurate", f"The result holds NaN. {found.message}".strip()
    if limit is not None and found.error > limit:
        bound = f"is past the tolerance {limit:.2g}" if limit else "where none is allowed"
        excess = f"Error {found.error:.2g} {bound}."
        return "inaccurate", f"{excess} {found.message}".strip()
    return "ok", found.message
