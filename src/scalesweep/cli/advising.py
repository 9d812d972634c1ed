"""`scalesweep best`."""

import json
import sys
from pathlib import Path

from scalesweep.advice import best_of
from scalesweep.config.errors import ConfigError
from scalesweep.config.reading import read_assignments
from scalesweep.config.results import usual_results
from scalesweep.core.values import guess
from scalesweep.store.format import MANIFEST


def best_as_json(words: list[str]) -> str:
    """The config's folder may be left out, and so may the sweep if there is only one."""
    places = [word for word in words if "=" not in word or (Path(word) / MANIFEST).exists()]
    problem = guess(read_assignments(word for word in words if word not in places))
    if len(places) < 2 and not any((Path(place) / MANIFEST).exists() for place in places):
        places.insert(0, str(usual_results()))
    if places[2:]:
        raise ConfigError(f"{places[2]}: expected NAME=VALUE.")
    setting, origin = best_of(Path(places[0]), next(iter(places[1:]), None), problem)
    if origin:
        print(origin, file=sys.stderr)
    return json.dumps(setting)
