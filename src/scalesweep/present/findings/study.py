"""What a study says of its own results, in the NAME_report.py beside it."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from scalesweep.analysis.table import SweepTable
from scalesweep.identity.sources import find_module
from scalesweep.present.answers import Finding
from scalesweep.store.masked import for_showing
from scalesweep.worker.function.loading import import_file, module_name, search_folders


def study_findings(table: SweepTable, view: Any) -> list[Finding]:
    try:
        given = from_the_study(table, "findings", view)
        said: list[Any] = [(item, {}) if isinstance(item, str) else item for item in given]
        return [
            Finding("study", str(text), json.loads(json.dumps(data)), weight=3)
            for text, data in said
        ]
    except Exception as error:
        return [study_failure("findings", error)]


def study_failure(part: str, error: Exception) -> Finding:
    text = f"The study's own {part} failed: {type(error).__name__}: {error}"
    return Finding("study", for_showing(text), weight=3, supported=False)


def from_the_study(table: SweepTable, name: str, view: Any) -> Iterator[Any]:
    """What a function in the study's NAME_report.py adds. It may import its neighbours."""
    study = table.sweep.study.name
    if not table.timed or (path := report_file(study)) is None:
        return
    with _importing_from(search_folders(study)):
        is_a_file = study.endswith(".py")
        module = import_file(path) if is_a_file else import_module(f"{module_name(study)}_report")
        yield from getattr(module, name, lambda _: ())(view)


@contextmanager
def _importing_from(folders: list[str]) -> Iterator[None]:
    """Their modules are forgotten afterwards, since a later run may be of other files."""
    path, modules = list(sys.path), set(sys.modules)
    sys.path[:0] = folders
    try:
        yield
    finally:
        sys.path[:] = path
        for name in sys.modules.keys() - modules:
            file, top = str(getattr(sys.modules[name], "__file__", "")), name.partition(".")[0]
            places = tuple(f"{folder}/{top}{end}" for folder in folders for end in ("/", ".py"))
            if file.endswith(".py") and file.startswith(places):
                del sys.modules[name]


def report_file(study: str) -> Path | None:
    """`NAME_report.py` beside a study holds its own figures. Editing it reruns no point."""
    if study.endswith(".py"):
        path = Path(study).with_name(f"{Path(study).stem}_report.py")
        return path if path.is_file() else None
    name = f"{module_name(study)}_report"
    spec = dict(find_module(name, search_folders(study))).get(name)
    return Path(spec.origin) if spec and spec.origin else None
