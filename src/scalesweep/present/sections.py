"""The parts of the report: each sweep's section, and where, when and with what all was measured."""

from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from scalesweep.analysis.ceilings import Ceilings
from scalesweep.analysis.table import SweepTable
from scalesweep.core.report import Machine
from scalesweep.core.sweeps import Presentation
from scalesweep.identity.sources import PACKAGE
from scalesweep.present.answers import Statement
from scalesweep.present.terminal import OverviewRow
from scalesweep.store.format import FIGURES


@dataclass(frozen=True, kw_only=True)
class Section:
    html: str = ""
    headline: str = ""
    row: OverviewRow | None = None
    statements: list[Statement] = field(default_factory=list)
    figures: list[dict[str, str]] = field(default_factory=list)
    """Each by format, in Base64."""
    tables: dict[str, str] = field(default_factory=dict)
    """The scaling tables' files, by the end of their names."""


@dataclass(frozen=True, kw_only=True)
class Common:
    """What all sections of one page share."""

    ceilings: dict[str, list[Ceilings]]
    """The ceilings of each machine."""
    presentation: Presentation
    figures: str = FIGURES
    """The folder of the figures' files, from the page."""

    def address_of(self, file_name: str) -> str:
        return quote(f"{self.figures}/{file_name}", errors="surrogateescape")

    @property
    def all_ceilings(self) -> list[Ceilings]:
        return [each for own in self.ceilings.values() for each in own]


def report_sources() -> list[Path]:
    """The code and templates that every report is made by. Byte code comes and goes meanwhile."""
    parts = ("analysis", "core", "present", "stats", "targets")
    paths = (path for part in parts for path in (PACKAGE / part).rglob("*.*"))
    return sorted(path for path in paths if path.parent.name != "__pycache__")


@dataclass(frozen=True)
class Provenance:
    hosts: list[tuple[Machine, list[str]]]
    """Each kind of machine, with the names of its hosts."""
    versions: dict[str, str]
    compilers: list[str]
    modules: list[str]
    days: str


def provenance(tables: list[SweepTable]) -> Provenance:
    rounds = [found for table in tables for result in table.results for found in result.rounds]
    kinds: dict[tuple[str, str | None, str], list[Machine]] = {}
    versions: dict[str, set[str]] = {}
    for found in rounds:
        if (machine := found.machine).processor:
            kinds.setdefault((machine.processor, machine.device, machine.system), []).append(
                machine
            )
        for name, version in (found.traced.libraries | found.identity.libraries).items():
            if version:
                versions.setdefault(name, set()).add(version)
    days = sorted({found.started[:10] for found in rounds})
    return Provenance(
        hosts=[(alike[0], sorted({m.host for m in alike})) for alike in kinds.values()],
        versions={name: " and ".join(sorted(found)) for name, found in sorted(versions.items())},
        compilers=sorted({found.machine.compiler for found in rounds} - {""}),
        modules=sorted({module for found in rounds for module in found.machine.modules}),
        days=" to ".join(dict.fromkeys(days[:1] + days[-1:])),
    )
