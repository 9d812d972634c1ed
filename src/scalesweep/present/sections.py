"""One sweep's part of the report. It is kept, and redrawn only when something in it changes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from scalesweep.analysis.ceilings import Ceilings
from scalesweep.analysis.machines import Gathered
from scalesweep.core.sweeps import Presentation
from scalesweep.identity.sources import PACKAGE
from scalesweep.present.findings.base import Statement
from scalesweep.present.findings.hotspots import path_of
from scalesweep.present.findings.study import report_file
from scalesweep.present.terminal import OverviewRow
from scalesweep.store.cache import Cache
from scalesweep.store.codec import to_json
from scalesweep.store.digests import content_digest
from scalesweep.store.format import modified


@dataclass(frozen=True, kw_only=True)
class Section:
    html: str = ""
    headline: str = ""
    row: OverviewRow | None = None
    statements: list[Statement] = field(default_factory=list)
    figures: list[dict[str, str]] = field(default_factory=list)
    """Each by format, in Base64."""
    tables: dict[str, str] = field(default_factory=dict)
    """By the end of the file's name."""


@dataclass(frozen=True, kw_only=True)
class Common:
    """What all sections of one page share."""

    ceilings: dict[str, list[Ceilings]]
    """By machine."""
    presentation: Presentation

    @property
    def all_ceilings(self) -> list[Ceilings]:
        return [each for found in self.ceilings.values() for each in found]


class Sections:
    """Only a section that must be drawn loads the libraries for that."""

    def __init__(self, shared: Common, cache_folder: Path) -> None:
        self._shared = shared
        self._kept = Cache("sections", Section, spare=0, folder=cache_folder)
        sources = [content_digest(path) for path in report_sources()]
        self._common = [sources, to_json(shared.all_ceilings), to_json(shared.presentation)]

    def of_sweep(self, gathered: Gathered, variants: Mapping[str, int]) -> Section:
        table = gathered.whole
        own_file = report_file(table.sweep.study.name)
        results = [*table.results, *(gathered.warm.results if gathered.warm else ())]
        times = [(found.started, found.seconds) for result in results for found in result.rounds]
        inputs: list[object] = [self._common, to_json(table.sweep), times, variants]
        inputs += [modified(path_of(result)) for result in table.ok if table.sweep.profile]
        inputs.append(content_digest(own_file) if own_file else None)
        if (section := self._kept.get(inputs)) is None:
            from scalesweep.present.drawing import draw_sweep

            section = draw_sweep(gathered, variants, self._shared)
            self._kept.put(inputs, section)
        return section

    def of_ceilings(self) -> Section:
        if not self._shared.all_ceilings:
            return Section()
        if (section := self._kept.get(self._common)) is None:
            from scalesweep.present.drawing import draw_ceilings

            section = draw_ceilings(self._shared)
            self._kept.put(self._common, section)
        return section

    def save(self) -> None:
        self._kept.save()


def report_sources() -> list[Path]:
    """The code and templates that every report is made by."""
    parts = ("analysis", "core", "present", "stats", "targets")
    found = (path for part in parts for path in (PACKAGE / part).rglob("*.*"))
    return sorted(path for path in found if path.suffix != ".pyc")
