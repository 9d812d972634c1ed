"""`scalesweep race`: measuring, and what it prints and writes."""

import fcntl
import os
import shlex
import stat
import subprocess
import sys
import tempfile
import termios
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from scalesweep.config.errors import ConfigError
from scalesweep.engine.heats.processes import end_on_signals
from scalesweep.present.files import csv_text, strict_json
from scalesweep.racing.commands import CommandRace, grid_values
from scalesweep.racing.display import Display, printable
from scalesweep.racing.folder import RaceFolder, require_room_to_save
from scalesweep.racing.hyperfine import exported, listed_values, scanned_values
from scalesweep.racing.names import label_of
from scalesweep.racing.verdict import RaceWords
from scalesweep.worker.command.shell import ending, kept_text


def values_given(
    grid: list[str], lists: list[str], scan: tuple[str, str, str] | None, step: str | None
) -> list[tuple[str, list[str]]]:
    if step and not scan:
        raise ConfigError("-D gives the step of -P, which is missing.")
    pairs = (assignment.partition("=") for assignment in lists)
    values = [*map(grid_values, grid), *((name, listed_values(text)) for name, _, text in pairs)]
    return values + ([(scan[0], scanned_values(*scan[1:], step))] if scan else [])


def run_race(
    race: CommandRace, exports: Mapping[str, Path | None], save: Path | None, names_its_input: bool
) -> int:
    """Returns the exit code."""
    sweep = race.sweep()
    for option, path in exports.items():
        if path and path.parent != save and not _can_be_written(path):
            raise ConfigError(f"--{option} {path}: no file can be written there.")
    if save:
        require_room_to_save(save)
    if not names_its_input and _is_given_input():
        raise ConfigError(
            "the commands would not get this input, since only one run could read it. Put it in "
            "a file and give --input FILE, or give --input null for none."
        )
    end_on_signals()
    with _set_up(race):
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
        "export-json": strict_json(exported(folder.table)) + "\n",
        "markdown": display.as_markdown(),
    }
    for option, path in exports.items():
        if path:
            path.write_text(texts[option], encoding="utf-8", errors="backslashreplace", newline="")
    return int(len(folder.table.ok) < len(folder.table.results))


def _is_given_input() -> bool:
    """An idle pipe, such as a CI service leaves, is no input unless a command feeds it."""
    with suppress(OSError, psutil.Error):
        given = os.fstat(0)
        if stat.S_IFMT(given.st_mode) not in (stat.S_IFIFO, stat.S_IFREG):
            return False
        for sibling in psutil.Process(os.getppid()).children():
            with suppress(OSError):
                if os.path.samestat(given, Path(f"/proc/{sibling.pid}/fd/1").stat()):
                    return True
        return any(fcntl.ioctl(0, termios.FIONREAD, bytes(4)))
    return False


@contextmanager
def _set_up(race: CommandRace) -> Iterator[None]:
    setup, cleanup = (race.setup, race.cleanup) if race.shares_its_setup else ("", "")
    if failure := _failure_of(setup):
        raise ConfigError(f"--setup: {failure}")
    try:
        yield
    finally:
        if failure := _failure_of(cleanup):
            print(f"--cleanup: {failure}", file=sys.stderr)


def _failure_of(line: str) -> str:
    """Its output goes to a file, since a server that it starts would hold a pipe open."""
    with tempfile.TemporaryFile() as output:
        command = ["bash", "--norc", "-c", line]
        code = line and subprocess.call(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
        return printable(f"exit code {code}. {ending(kept_text(output, []))}") if code else ""


def _can_be_written(path: Path) -> bool:
    return not path.is_dir() and os.access(path if path.exists() else path.parent, os.W_OK)


def _as_json(words: RaceWords, rows: list[dict[str, Any]]) -> str:
    best = words.best and label_of(words.best, words.table)
    return strict_json({"best": best, "verdict": words.verdict, "results": rows}) + "\n"
