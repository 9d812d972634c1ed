"""`scalesweep.run`: a whole run in the caller's process, without Snakemake."""

import importlib
import os
import sys
from collections.abc import Iterator, Mapping, Set
from contextlib import chdir
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scalesweep.config.errors import ConfigError
from scalesweep.config.keys import Config, validate
from scalesweep.config.reading import read_file
from scalesweep.engine.claims import Claim
from scalesweep.engine.heats.launch import START
from scalesweep.engine.machine import require_linux, usable_cores
from scalesweep.engine.runs import Run
from scalesweep.pipeline.datasets import make_dataset
from scalesweep.pipeline.made_inputs import feeding_sweeps
from scalesweep.pipeline.outputs import (
    closing_lines,
    require_no_failure,
    write_tables,
    write_the_report,
)
from scalesweep.store.locking import no_run_live, working_on

if TYPE_CHECKING:
    import pandas as pd


def run(
    config: Mapping[str, Any] | str | os.PathLike[str],
    directory: str | os.PathLike[str] = ".",
    cores: int | None = None,
) -> "pd.DataFrame":
    """Measures what has changed, writes the tables and the report, and returns what `load` does.

    `config` is a mapping or the path of a YAML file. The paths in it start from `directory`, which
    also holds the results. `cores` is as Snakemake's `--cores`, and all of them by default.
    """
    require_no_round("scalesweep.run")
    if cores not in (None, "all") and not (isinstance(cores, Integral) and cores >= 1):
        raise ConfigError(f"cores = {cores!r}: expected a whole number from 1, or None for all.")
    require_linux()
    checked, command = _checked(config, Path(directory))
    Path(directory).mkdir(parents=True, exist_ok=True)
    with chdir(directory), no_run_live("measured"):
        results = checked.results_folder
        measure_and_tabulate(checked, usable_cores(None if cores == "all" else cores), command)
        write_the_report(results)
        print("\n" + "\n".join(closing_lines(results)), file=sys.stderr)
        if checked.strict:
            require_no_failure(results)
    from scalesweep.present.files import load

    return load(Path(directory) / results)


def require_no_round(call: str) -> None:
    """A module that measures on import would do so again in each process that imports it."""
    if getattr(sys.modules["__main__"], "__file__", None) == str(START):
        raise ConfigError(
            f'a study must not call {call}. Put that under `if __name__ == "__main__":`.'
        )


def measure_and_tabulate(config: Config, cores: int, command: str = "") -> None:
    importlib.invalidate_caches()  # The caller may have written a study a moment ago.
    Claim.of(config).require_room()
    results = config.results_folder
    feeding = feeding_sweeps(config.sweeps, results)
    feeders = [name for name in feeding if any(name in read for read in feeding.values())]
    for name in feeders:
        planned = Run.once_built(config, cores, command, only=[name])
        if planned.specs or planned.stale_datasets:
            make_dataset(results, name, _announced(planned), planned.folder.name, planned.measure())
    planned = Run.once_built(config, cores, command)
    write_tables(results, _announced(planned), planned.folder.name, planned.measure())


def _announced(planned: Run) -> Path:
    with working_on(planned.results):
        return planned.announce()


def _as_typed(value: Any) -> Any:
    """Python's and NumPy's own values, as a YAML file would give them."""
    if isinstance(value, Mapping):
        return {key: _as_typed(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range | Iterator):
        return [_as_typed(item) for item in value]
    if isinstance(value, Set):
        raise ConfigError(f"{value!r:.80} is a set, which has no order. Give a list.")
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return _as_typed(value.tolist()) if hasattr(value, "tolist") else value


def _checked(config: Any, directory: Path) -> tuple[Config, str]:
    """With the call, as the report shows it."""
    if isinstance(config, Mapping):
        return validate(_as_typed(config)), "scalesweep.run"
    if not isinstance(config, str | os.PathLike):
        raise ConfigError(
            f"config = {config!r:.80}: expected a mapping or the path of a YAML file."
        )
    found = sorted({path.resolve() for path in (Path(config), directory / config) if path.exists()})
    if found[1:]:
        raise ConfigError(f"the config could be {found[0]} or {found[1]}. Give its whole path.")
    path = directory / config if found and not Path(config).exists() else Path(config)
    return validate(read_file(path)), f"scalesweep.run({os.fspath(config)!r})"
