"""Telling by their content the files of a folder that has no record of what was written.

Releases up to 0.3 kept none, and a copy made with `cp results/*` lacks it.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from scalesweep.advice import ADVICE_FILE
from scalesweep.store.format import (
    FINDINGS,
    MANIFEST,
    SUMMARY,
    SWEEPS,
    UNFINISHED,
    dataset_files,
    dataset_name,
    figure_files,
    table_files,
)

_SUMMARY = re.compile(rb"\Asweep,study,id,store,status,message,")
_FIGURE = re.compile(rb'id="figure_1"|Matplotlib')
_DATED = re.compile(rb"<dc:date>|/CreationDate")
"""Matplotlib dates a figure unless it is told not to, as it is for ours."""
_TABLE = re.compile(rb"\A.*,seconds,seconds_low,")
_PAGE = re.compile(rb"<li>Versions: scalesweep \d|<title>scalesweep comparison</title>")


def is_an_earlier_page(content: bytes) -> bool:
    return bool(_PAGE.search(content))


def written_by_earlier_releases(folder: Path) -> Iterator[str]:
    sweeps: list[str] = []
    for name in (MANIFEST, UNFINISHED):
        if _has(manifest := _json(folder / name), "format_version", "machine", "command", "sweeps"):
            sweeps += [sweep["name"] for sweep in manifest["sweeps"]]
            yield name
    if _has(findings := _json(folder / FINDINGS), "format_version", "headlines", "sweeps"):
        sweeps += findings["sweeps"]
        yield FINDINGS
    advice = _json(folder / ADVICE_FILE)
    if advice and all(_has(each, "across", "problems") for each in advice.values()):
        yield ADVICE_FILE
    if _matches(_SUMMARY, folder / SUMMARY):
        yield SUMMARY
    yield from _datasets(folder)
    for name in figure_files(folder, sweeps) if sweeps else ():
        if _matches(_FIGURE, folder / name) and not _matches(_DATED, folder / name):
            yield name
    for name in table_files(folder, sweeps):
        if (folder / name).is_file() and _matches(_TABLE, (folder / name).with_suffix(".csv")):
            yield name


def _datasets(folder: Path) -> Iterator[str]:
    """A copy under another name is its maker's."""
    for path in folder.glob(f"{SWEEPS}/*.zarr"):
        if _has(attributes := _json(path / ".zattrs"), "format_version", "sweep", "study"):
            name = dataset_name(attributes["sweep"])
            files = dataset_files(folder, name) if path == folder / name else ()
            yield from (file for file in files if (folder / file).is_file())


def _json(path: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        content = json.loads(path.read_bytes())
        return content if isinstance(content, dict) else {}
    return {}


def _has(fields: object, *keys: str) -> bool:
    return isinstance(fields, dict) and all(key in fields for key in keys)


def _matches(pattern: re.Pattern[bytes], path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return bool(pattern.search(file.read(10_000_000)))
    return False
