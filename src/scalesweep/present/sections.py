"""One sweep's part of the report, as it is drawn and kept."""

from dataclasses import dataclass, field
from pathlib import Path

from scalesweep.analysis.ceilings import Ceilings
from scalesweep.core.sweeps import Presentation
from scalesweep.identity.sources import PACKAGE
from scalesweep.present.answers import Statement
from scalesweep.present.terminal import OverviewRow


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


def report_sources() -> list[Path]:
    """The code and templates that every report is made by."""
    parts = ("analysis", "core", "present", "stats", "targets")
    found = (path for part in parts for path in (PACKAGE / part).rglob("*.*"))
    return sorted(path for path in found if path.suffix != ".pyc")
