"""`scalesweep report`: a page of whatever is stored."""

import tempfile
from pathlib import Path

from scalesweep.advice import if_from_elsewhere
from scalesweep.config.errors import ConfigError
from scalesweep.config.results import usual_results
from scalesweep.present.advice import measured_on
from scalesweep.present.page import Destination, write_report
from scalesweep.present.terminal import for_the_terminal
from scalesweep.store.format import REPORT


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
