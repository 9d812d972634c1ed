"""`scalesweep race`: measuring, and what it prints and writes."""

import os
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from scalesweep.config.errors import ConfigError
from scalesweep.engine.heats.processes import end_on_signals
from scalesweep.present.files import csv_text, strict_json
from scalesweep.racing.display import Display
from scalesweep.racing.folder import RaceFolder, require_room_to_save
from scalesweep.racing.names import label_of
from scalesweep.racing.verdict import RaceWords


def run_race(
    sweep: Mapping[str, Any], exports: Mapping[str, Path | None], save: Path | None
) -> int:
    """Returns the exit code."""
    for option, path in exports.items():
        if path and path.parent != save and not _can_be_written(path):
            raise ConfigError(f"--{option} {path}: no file can be written there.")
    if save:
        require_room_to_save(save)
    end_on_signals()
    folder = RaceFolder(sweep, {}, shlex.join(["scalesweep", *sys.argv[1:]]))
    display = Display(words := RaceWords(folder.table))
    if sys.stdout.isatty():
        display.print_in_colour()
    else:
        print(display.as_text(), flush=True)
    if save:
        folder.save(save)
        print(
            f"Saved in {save}. For its report, run `snakemake --cores all` there.", file=sys.stderr
        )
    rows = folder.rows()
    texts = {
        "csv": csv_text([rows[0], *(row.values() for row in rows)]),
        "json": _as_json(words, rows),
        "markdown": display.as_markdown(),
    }
    for option, path in exports.items():
        if path:
            path.write_text(texts[option], encoding="utf-8", errors="backslashreplace", newline="")
    return int(len(folder.table.ok) < len(folder.table.results))


def _can_be_written(path: Path) -> bool:
    return not path.is_dir() and os.access(path if path.exists() else path.parent, os.W_OK)


def _as_json(words: RaceWords, rows: list[dict[str, Any]]) -> str:
    best = words.best and label_of(words.best, words.table)
    return strict_json({"best": best, "verdict": words.verdict, "results": rows}) + "\n"
