"""`scalesweep report` and `scalesweep best`, which read whatever is stored."""

import json
import sys
import tempfile
from pathlib import Path

from scalesweep.advice import best_of, if_from_elsewhere
from scalesweep.config.errors import ConfigError
from scalesweep.config.reading import read_assignments
from scalesweep.config.results import usual_results
from scalesweep.core.values import guess
from scalesweep.present.advice import measured_on
from scalesweep.present.page import Destination, write_report
from scalesweep.present.terminal import for_the_terminal
from scalesweep.store.format import MANIFEST, REPORT


def make_report(given: list[Path], out: Path | None) -> str:
    folders = list({folder.resolve(): folder for folder in given or [usual_results()]}.values())
    usual = Path(REPORT) if folders[1:] else folders[0] / REPORT
    page = out or usual
    if page.is_dir() or page.suffix.lower() not in (".html", ".htm"):
        raise ConfigError(f"--out {page}: expected the name of a page, such as report.html.")
    # Elsewhere a folder called figures may be the user's own.
    is_at_home = not folders[1:] and page.resolve() == usual.resolve()
    beside = page.parent if is_at_home else page.with_name(f"{page.stem}_files")
    with tempfile.TemporaryDirectory() as cache:
        to = Destination(page, beside, Path(cache), bool(out), "name another page with --out")
        origin = if_from_elsewhere(measured_on(write_report(folders, to)))
    return "\n".join([*filter(None, [origin]), *for_the_terminal(to.findings, page)])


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
