"""The code that a report is made by: ours, and a study's NAME_report.py."""

import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

from scalesweep.identity.sources import PACKAGE, find_module
from scalesweep.worker.function.loading import import_file, module_name, search_folders


def import_report(study: str) -> ModuleType | None:
    if (path := report_file(study)) is None:
        return None
    before = list(sys.path)
    sys.path[:0] = search_folders(study)
    try:
        is_a_file = study.endswith(".py")
        return import_file(path) if is_a_file else import_module(f"{module_name(study)}_report")
    finally:
        sys.path[:] = before


def report_sources() -> list[Path]:
    """The code and templates that every report is made by."""
    parts = ("findings", "report", "stats", "strategies", "tables", "targets")
    found = (path for part in parts for path in (PACKAGE / part).rglob("*.*"))
    return sorted(path for path in found if path.suffix != ".pyc")


def report_file(study: str) -> Path | None:
    """`NAME_report.py` beside a study holds its own figures. Editing it reruns no point."""
    if study.endswith(".py"):
        path = Path(study).with_name(f"{Path(study).stem}_report.py")
        return path if path.is_file() else None
    name = f"{module_name(study)}_report"
    spec = dict(find_module(name, search_folders(study))).get(name)
    return Path(spec.origin) if spec and spec.origin else None
