"""The temporary workflow folder in which a race is measured, and from which it is saved."""

import math
import os
import shutil
import subprocess
import tempfile
import weakref
from collections.abc import Iterable, Mapping
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from scalesweep.analysis.table import SweepTable, build_tables
from scalesweep.config.errors import ConfigError, SweepError
from scalesweep.config.keys import validate
from scalesweep.config.reading import DEFAULT_CONFIG, read_file
from scalesweep.core.values import Quoted
from scalesweep.engine.machine import usable_cores
from scalesweep.engine.runs import Run
from scalesweep.pipeline.outputs import write_tables
from scalesweep.pipeline.starter_files import copy_into, require_room, workflow_files
from scalesweep.present.files import records
from scalesweep.store.format import DEFAULT_RESULTS, WORK, write_whole
from scalesweep.store.index import StoreIndex
from scalesweep.store.measured import as_measured

SWEEP = "race"
TIMEOUT = 3600.0
_HEADING = "# Run with: snakemake --cores all. It measures only what you add or change.\n"


# The pipe closes however this process ends. The pause lets the round's processes end first.
_SWEEPER = 'read -r _; sleep 0.5; rm -rf -- "$1"'


def _delete(folder: Path, sweeper: subprocess.Popen[bytes], owner: int) -> None:
    if os.getpid() == owner:  # A fork of the caller's ends before the race does.
        shutil.rmtree(folder, ignore_errors=True)
        sweeper.kill()
        sweeper.communicate()


class _Dumper(yaml.SafeDumper):
    def represent_quoted(self, text: Quoted) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", str(text), style='"')


_Dumper.add_representer(Quoted, _Dumper.represent_quoted)


def checked_timeout(seconds: float | None) -> float:
    if seconds is not None and not 0 < seconds < math.inf:
        raise ConfigError(f"the timeout is {seconds:g}: expected a positive number of seconds.")
    return TIMEOUT if seconds is None else float(seconds)


def require_room_to_save(directory: Path, own_files: Iterable[str] = ()) -> None:
    require_room(
        directory, [str(DEFAULT_CONFIG), str(DEFAULT_RESULTS), *workflow_files(), *own_files]
    )


class RaceFolder:
    """It is deleted with this object. The config is read back from its file, as Snakemake would
    read it, so that a saved race has the same ids and depends on nothing private."""

    def __init__(self, sweep: Mapping[str, Any], files: Mapping[str, bytes], call: str) -> None:
        self._path = Path(tempfile.mkdtemp(prefix="scalesweep-race-")).resolve()
        sweeper = subprocess.Popen(
            ["sh", "-c", _SWEEPER, "sh", self._path],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            start_new_session=True,
        )
        self._delete = weakref.finalize(self, _delete, self._path, sweeper, os.getpid())
        self._saved_in: Path | None = None
        config = {"calibrate": False, "sweeps": {SWEEP: sweep}}
        text = yaml.dump(
            config, None, _Dumper, default_flow_style=None, allow_unicode=True, sort_keys=False
        )
        self._files = {str(DEFAULT_CONFIG): (_HEADING + text).encode(), **files}
        try:
            for name, content in self._files.items():
                write_whole(self._path / name, content)
            with chdir(self._path):
                self.table = self._measure(call)
        except BaseException:
            self._delete()  # A notebook keeps the traceback, and with it this object.
            raise

    def _measure(self, call: str) -> SweepTable:
        try:
            run = Run(validate(read_file(DEFAULT_CONFIG)), usable_cores(None), call)
        except SweepError as error:
            raise ConfigError(error.fault) from None
        self._plan_file, self._run = run.announce(), run.folder.name
        self._unstored = run.measure(is_quiet=True)
        shutil.rmtree(WORK / "references", ignore_errors=True)  # The inputs may be large.
        manifest = as_measured(run.manifest, StoreIndex(DEFAULT_RESULTS), self._unstored)
        (table,) = build_tables(manifest, DEFAULT_RESULTS)
        return replace(table, has_one_winner=True)

    def save(self, directory: str | os.PathLike[str]) -> None:
        require_room_to_save(Path(directory), self._files)
        with chdir(self._path):
            write_tables(DEFAULT_RESULTS, self._plan_file, self._run, self._unstored)
        own = {name: self._path / name for name in [*self._files, str(DEFAULT_RESULTS)]}
        copy_into(Path(directory), own | workflow_files())
        self._saved_in = Path(directory)

    def rows(self) -> list[dict[str, Any]]:
        """As in summary.csv. Only a saved race has stores to point to."""
        rows, folder = records([self.table]), self._saved_in
        return [
            row | {"store": str(folder / row["store"]) if folder and row["store"] else ""}
            for row in rows
        ]
