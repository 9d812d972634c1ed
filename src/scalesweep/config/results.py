"""The folder that a config's key `results` names."""

import os
import re
from contextlib import suppress
from pathlib import Path

from scalesweep.config.errors import ConfigError
from scalesweep.config.reading import DEFAULT_CONFIG, read_file
from scalesweep.store.format import DEFAULT_RESULTS, WORK


def results_folder(given: str) -> Path:
    """The folder in one spelling: from the working directory if it lies inside, else absolute."""
    folder, here = Path(os.path.abspath(Path(given.strip()).expanduser())), Path.cwd()  # noqa: PTH100
    if here.is_relative_to(folder.resolve()):
        raise ConfigError(
            f"results = '{given}': that folder holds the project itself. Name one for results "
            "alone, such as results/scaling."
        )
    if folder.is_relative_to(here / WORK):
        raise ConfigError(f"results = '{given}': {WORK} is for caches, which may be deleted.")
    folder = folder.relative_to(here) if folder.is_relative_to(here) else folder
    if sign := re.search(r"[{}<>$]", str(folder)):
        raise ConfigError(
            f"results = '{given}': it has a '{sign[0]}', but takes no placeholder or variable."
        )
    return folder


def usual_results() -> Path:
    """The folder of the default config, for a command that is given none."""
    given = None
    with suppress(ConfigError):  # Stored results can be read without a config.
        given = read_file(DEFAULT_CONFIG).get("results")
    return results_folder(str(given)) if given else DEFAULT_RESULTS
