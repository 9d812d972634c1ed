"""The names of things in a results folder."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote

from scalesweep.advice import ADVICE_FILE
from scalesweep.core.rounds import FORMAT_VERSION

DEFAULT_RESULTS = Path("results")
WORK = Path(".scalesweep")
"""Caches and specs. Deleting this folder loses no result."""
CHECKOUTS = WORK / "revisions"
ENVIRONMENTS = WORK / "environments"
REPORT, FINDINGS, SUMMARY = "report.html", "findings.json", "summary.csv"
MANIFEST = "manifest.json"
UNFINISHED = "unfinished.json"
"""The plan of a run that has not made its tables yet."""
POINTS = "points"
CALIBRATION = "calibration"
PRUNED = "pruned"
"""It is laid out like the results folder itself."""
DAMAGED = "damaged"
SCRATCH = ".partial"
"""For rounds in progress. It lies beside the stores, so that a finished one is only renamed."""
SWEEPS, FIGURES, TABLES = "sweeps", "figures", "tables"
LOGS, PROFILES, TRAILS = "logs", "profiles", "trails"
STORE_SUFFIX = ".zarr.zip"
CEILINGS = "machine"
"""The start of the names of the machine's own figures."""
RECORD = ".scalesweep-written"
"""A line of JSON for each version of each file that was written, with its name and its digest."""
_OUR_PARTS = {REPORT, FINDINGS, SUMMARY, MANIFEST, UNFINISHED, ADVICE_FILE, RECORD, SCRATCH}
_OUR_PARTS |= {
    POINTS,
    CALIBRATION,
    PRUNED,
    DAMAGED,
    SWEEPS,
    FIGURES,
    TABLES,
    LOGS,
    PROFILES,
    TRAILS,
}
_OUR_STORE = re.compile(rf"p[0-9a-f]{{19}}(_[0-9a-f]+)?\.r\d+{re.escape(STORE_SUFFIX)}")


class StoreError(Exception):
    """Results that cannot be read or written. The message is for the user."""


class DamagedStore(StoreError):
    pass


def require_known_version(version: int, path: Path) -> None:
    if version > FORMAT_VERSION:
        raise StoreError(
            f"{path} has format version {version}, and this scalesweep reads up to version "
            f"{FORMAT_VERSION}. Upgrade scalesweep to open it."
        )


def study_folder(study: str) -> str:
    """Where a study's stores lie, from the results folder."""
    name = re.sub(r"[^\w-]", "_", Path(study).name.removesuffix(".py"))
    return f"{POINTS}/{name}"


def store_name(folder: str, point_id: str, round_index: int) -> str:
    return f"{folder}/{point_id}.r{round_index}{STORE_SUFFIX}"


def log_name(store: str) -> str:
    return f"{LOGS}/" + store.removeprefix(f"{POINTS}/").removesuffix(STORE_SUFFIX) + ".log"


def file_name(text: str) -> str:
    """Users' text as one path component. Only what would leave the folder is escaped."""
    return re.sub(r"[/\\%\x00-\x1f]|^\.", lambda match: f"%{ord(match[0]):02X}", text)


def is_in_our_part(path: Path, results: Path) -> bool:
    """Whether a path lies under one of the names that a run uses in the results folder."""
    return results in path.parents and path.parts[len(results.parts)] in _OUR_PARTS


def stores_in(results: Path) -> list[Path]:
    """The stores of its points, without other people's files in the same folders."""
    found = results.glob(f"{POINTS}/*/*{STORE_SUFFIX}")
    return sorted(path for path in found if _OUR_STORE.fullmatch(path.name))


def dataset_name(sweep: str) -> str:
    return f"{SWEEPS}/{file_name(sweep)}.zarr"


def sweep_of(dataset: Path) -> str:
    return unquote(dataset.name.removesuffix(".zarr"))


def dataset_files(results: Path, dataset: str) -> list[str]:
    """The files that Zarr would take for part of the dataset."""
    found = (
        path for part in (".z*", "*/.z*", "*/[!.]*") for path in (results / dataset).glob(part)
    )
    return [str(path.relative_to(results)) for path in found]


def figure_files(
    folder: Path,
    sweeps: Iterable[str],
    formats: Iterable[str] = ("svg", "pdf", "png"),
    with_ceilings: bool = True,
) -> list[str]:
    """The files whose names a figure of these sweeps could have."""
    starts = [f"{file_name(sweep)}-" for sweep in sweeps] + [CEILINGS] * with_ceilings
    return _named(folder, FIGURES, starts, rf"[1-9]\d?\.({'|'.join(formats)})")


def table_files(folder: Path, sweeps: Iterable[str]) -> list[str]:
    """The files whose names a scaling table of these sweeps could have."""
    starts = [f"{file_name(sweep)}-" for sweep in sweeps]
    return _named(folder, TABLES, starts, r"(strong|weak|forecast)(-gpu)?\.(csv|md|tex)")


def _named(folder: Path, inner: str, starts: list[str], ending: str) -> list[str]:
    pattern = re.compile(f"({'|'.join(map(re.escape, starts))}){ending}")
    found = (folder / inner).glob("*") if starts else ()
    return [f"{inner}/{path.name}" for path in found if pattern.fullmatch(path.name)]


def encoded(content: str | bytes) -> bytes:
    """A file's name in a message need not be valid Unicode."""
    return content.encode(errors="backslashreplace") if isinstance(content, str) else content


def write_whole(path: Path, content: str | bytes) -> None:
    """Readers see the old file or the new one, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.urandom(16).hex()}.partial")
    try:
        partial.write_bytes(encoded(content))
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def modified(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None


def stamp(path: Path | os.DirEntry[str]) -> list[int]:
    """Changes whenever the file is written, even if its time is put back."""
    status = path.stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
