"""The whole report: the page, findings.json, and the figures and tables as files."""

import base64
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from scalesweep import __version__
from scalesweep.analysis.ceilings import read_ceilings, shares
from scalesweep.analysis.table import SweepTable, build_tables
from scalesweep.core.rounds import FORMAT_VERSION
from scalesweep.core.sweeps import Manifest, Presentation
from scalesweep.core.wording import counted, listing, suggestion
from scalesweep.present.files import column_names, strict_json
from scalesweep.present.health import health, status_counts
from scalesweep.present.kept_sections import all_sections
from scalesweep.present.markup import render
from scalesweep.present.method import method_of_a_run
from scalesweep.present.sections import Common, Section, provenance
from scalesweep.present.terminal import HEADINGS
from scalesweep.store.format import (
    CEILINGS,
    FIGURES,
    FINDINGS,
    TABLES,
    encoded,
    file_name,
)
from scalesweep.store.masked import for_showing
from scalesweep.store.unfinished import latest_manifest
from scalesweep.store.written import (
    ANOTHER_FOLDER,
    Written,
    foreign_page,
    refuse_to_replace,
    write_page,
)

UNFINISHED_NOTE = "The run has not finished, so these verdicts may change."


@dataclass(frozen=True)
class Destination:
    page: Path
    folder: Path
    """Where findings.json and the folders figures and tables go."""
    cache: Path
    is_asked_for: bool = False
    """True if the user has named the page, which may then replace any file."""
    remedy: str = ANOTHER_FOLDER

    @property
    def findings(self) -> Path:
        return self.folder / FINDINGS


def write_report(folders: Sequence[Path], to: Destination, processes: int = 1) -> list[SweepTable]:
    manifests = _manifests(folders)
    tables = [table for at, manifest in manifests.items() for table in build_tables(manifest, at)]
    shared = Common(
        ceilings={each.machine: read_ceilings(each, at) for at, each in manifests.items()},
        presentation=_joint([manifest.presentation for manifest in manifests.values()]),
        figures=os.path.relpath(to.folder / FIGURES, to.page.parent),
    )
    sections, ceilings = all_sections(tables, shared, to.cache, processes)
    counts, concerns = status_counts(tables), list(health(tables))
    tally = f"{counted(sum(counts.values()), 'point')}: " + ", ".join(
        f"{n:,} {status}" for status, n in counts.items()
    )
    notes = [UNFINISHED_NOTE] if any(table.is_unfinished for table in tables) else []
    notes += _not_drawn(shared.presentation, tables)
    headlines = [f"{name}: {section.headline}" for name, section in sections.items()]
    rows = [(number, s.row) for number, s in enumerate(sections.values(), 1) if s.row]
    rows.sort(key=lambda pair: not pair[1].is_bad_news)
    findings = {
        "format_version": FORMAT_VERSION,
        "headlines": [*headlines, *notes, tally],
        "answers": [row for _, row in rows],
        "counts": counts,
        "health": concerns,
        "ceilings": shared.all_ceilings,
        "sweeps": {name: section.statements for name, section in sections.items()},
    }
    page = render(
        "report.html",
        manifests=list(manifests.values()),
        title=shared.presentation.title or _title([row.sweep for _, row in sorted(rows)]),
        labels=shared.presentation.labels,
        headings=HEADINGS,
        rows=rows,
        sections=sections,
        ceilings=ceilings,
        tally=tally,
        notes=notes,
        health=concerns,
        method=method_of_a_run(tables, any(shares(t, shared.all_ceilings) for t in tables)),
        version=__version__,
        **vars(provenance(tables)),
    )
    _save(to, page, strict_json(findings), _as_files(sections, ceilings))
    return tables


def _title(sweeps: list[str]) -> str:
    if sweeps[5:]:
        return f"Results of {len(sweeps):,} sweeps"
    return f"{'Sweeps' if sweeps[1:] else 'Sweep'} of {listing(sweeps, 5)}"


def _not_drawn(asked: Presentation, tables: list[SweepTable]) -> Iterator[str]:
    for key, names in (("plot", asked.plot), ("phases", asked.phases)):
        for name in names:
            if name not in (known := column_names(tables)):
                yield f"report.{key}: no sweep has a column '{name}'. {suggestion(name, known)}"


def _manifests(folders: Sequence[Path]) -> dict[Path, Manifest]:
    """Folders that have the same label for their machine go by their paths."""
    manifests = {folder: latest_manifest(folder) for folder in folders}
    manifests = {
        at: replace(each, command=for_showing(each.command)) for at, each in manifests.items()
    }
    labels = [manifest.machine for manifest in manifests.values()]
    return {
        folder: replace(each, machine=for_showing(str(folder)))
        if labels.count(each.machine) > 1
        else each
        for folder, each in manifests.items()
    }


def _joint(presentations: list[Presentation]) -> Presentation:
    titles = {each.title for each in presentations}
    return Presentation(
        title=titles.pop() if len(titles) == 1 else "",
        labels={name: text for each in presentations[::-1] for name, text in each.labels.items()},
        formats=sorted({name for each in presentations for name in each.formats}),
        plot=[name for each in presentations for name in each.plot],
        phases=[name for each in presentations for name in each.phases],
    )


def _as_files(sections: Mapping[str, Section], ceilings: Section) -> dict[str, bytes]:
    files = {}
    by_start = {CEILINGS: ceilings} | {f"{file_name(n)}-": each for n, each in sections.items()}
    for start, section in by_start.items():
        for number, formats in enumerate(section.figures, 1):
            for ending, data in formats.items():
                files[f"{FIGURES}/{start}{number}.{ending}"] = base64.b64decode(data)
        for ending, text in section.tables.items():
            files[f"{TABLES}/{start}{ending}"] = encoded(text)
    return files


def _save(to: Destination, page: str, findings: str, files: Mapping[str, bytes]) -> None:
    written = Written(to.folder, to.remedy)
    taken = [] if to.is_asked_for else foreign_page(to.page)
    refuse_to_replace([*taken, *written.in_the_way([FINDINGS, *files])], to.remedy)
    earlier = {*written.below(FIGURES), *written.below(TABLES)}
    changed = {
        name: content
        for name, content in files.items()
        if name not in earlier or (to.folder / name).read_bytes() != content
    }
    written.write({**changed, FINDINGS: findings})
    written.remove(earlier - files.keys())
    write_page(to.page, page)
