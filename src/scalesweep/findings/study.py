"""What a study says of its own results, in the NAME_report.py beside it."""

import json
import sys
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from scalesweep.findings.base import Analysis, Basis, Finding
from scalesweep.identity.sources import find_module
from scalesweep.tables.table import SweepTable
from scalesweep.worker.function.loading import import_file, module_name, search_folders


class StudyRemark(Finding, kind="study", heading="From this study"):
    needs = Basis.POINTS

    @classmethod
    def find(cls, analysis: Analysis) -> list[Finding]:
        try:
            given = (
                from_the_study(analysis.table, "findings", analysis.view) if analysis.view else ()
            )
            said: list[Any] = [(item, {}) if isinstance(item, str) else item for item in given]
            return [cls(str(text), json.loads(json.dumps(data)), weight=3) for text, data in said]
        except Exception as error:
            return [cls.failure("findings", error)]

    @classmethod
    def failure(cls, part: str, error: Exception) -> Self:
        text = f"The study's own {part} failed: {type(error).__name__}: {error}"
        return cls(text, weight=3, supported=False)


def from_the_study(table: SweepTable, name: str, view: Any) -> Iterable[Any]:
    """What a function in the study's NAME_report.py adds."""
    module = import_report(table.sweep.study.name) if table.timed else None
    found: Iterable[Any] = getattr(module, name, lambda _: ())(view)
    return found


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


def report_file(study: str) -> Path | None:
    """`NAME_report.py` beside a study holds its own figures. Editing it reruns no point."""
    if study.endswith(".py"):
        path = Path(study).with_name(f"{Path(study).stem}_report.py")
        return path if path.is_file() else None
    name = f"{module_name(study)}_report"
    spec = dict(find_module(name, search_folders(study))).get(name)
    return Path(spec.origin) if spec and spec.origin else None
