"""The names of things in a results folder."""

import os
import re
from pathlib import Path

from scalesweep.model.rounds import FORMAT_VERSION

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
SCRATCH = ".partial"
"""For rounds in progress. It lies beside the stores, so that a finished one is only renamed."""
STORE_SUFFIX = ".zarr.zip"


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
    return "logs/" + store.removeprefix(f"{POINTS}/").removesuffix(STORE_SUFFIX) + ".log"


def file_name(text: str) -> str:
    """Users' text as one path component. Only what would leave the folder is escaped."""
    return re.sub(r"[/\\%\x00-\x1f]|^\.", lambda match: f"%{ord(match[0]):02X}", text)


def write_whole(path: Path, content: str | bytes) -> None:
    """Readers see the old file or the new one, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str):  # A file's name in a message need not be valid Unicode.
        content = content.encode(errors="backslashreplace")
    partial = path.with_name(f".{os.urandom(16).hex()}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def modified(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None


def stamp(path: Path | os.DirEntry[str]) -> list[int]:
    """Changes whenever the file is written, even if its time is put back."""
    status = path.stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
