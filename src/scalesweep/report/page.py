"""The whole report: the page, findings.json, and the figures and tables as files."""

import base64
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path

from scalesweep.findings.health import health, status_counts
from scalesweep.model.rounds import FORMAT_VERSION
from scalesweep.model.sweeps import MOST_ROUNDS, Manifest, Presentation
from scalesweep.report.html import render
from scalesweep.report.overview import HEADINGS
from scalesweep.report.provenance import provenance
from scalesweep.report.sections import Common, Section, Sections
from scalesweep.store.format import FINDINGS, file_name, write_whole
from scalesweep.store.unfinished import latest_manifest
from scalesweep.tables.ceilings import read_ceilings
from scalesweep.tables.export import column_names, strict_json
from scalesweep.tables.machines import gather
from scalesweep.tables.table import SweepTable, build_tables
from scalesweep.wording import counted, listing, suggestion

UNFINISHED_NOTE = "The run has not finished, so these verdicts may change."


@dataclass(frozen=True)
class Destination:
    page: Path
    folder: Path
    """For findings.json and the folders figures and tables, whose old files are deleted."""
    cache: Path

    @property
    def findings(self) -> Path:
        return self.folder / FINDINGS


def write_report(folders: Sequence[Path], to: Destination) -> None:
    manifests = _manifests(folders)
    tables = [table for at, manifest in manifests.items() for table in build_tables(manifest, at)]
    shared = Common(
        ceilings={each.machine: read_ceilings(each, at) for at, each in manifests.items()},
        presentation=_joint([manifest.presentation for manifest in manifests.values()]),
    )
    sections, ceilings = _sections(tables, shared, to.cache)
    _save_files(to.folder, {file_name(name): s for name, s in sections.items()}, ceilings)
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
    write_whole(to.findings, strict_json(findings))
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
        most_rounds=MOST_ROUNDS,
        version=metadata.version("scalesweep"),
        **vars(provenance(tables)),
    )
    write_whole(to.page, page)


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
    found = {folder: latest_manifest(folder) for folder in folders}
    labels = [manifest.machine for manifest in found.values()]
    return {
        folder: replace(each, machine=str(folder)) if labels.count(each.machine) > 1 else each
        for folder, each in found.items()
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


def _sections(
    tables: list[SweepTable], shared: Common, cache: Path
) -> tuple[dict[str, Section], Section]:
    variants = list(dict.fromkeys(name for table in tables for name in _variants(table)))
    places = {name: place for place, name in enumerate(variants)}
    drawer = Sections(shared, cache)
    sections = {
        each.title: drawer.of_sweep(each, {name: places[name] for name in _variants(each.whole)})
        for each in gather(tables)
    }
    ceilings = drawer.of_ceilings()
    drawer.save()
    return sections, ceilings


def _variants(table: SweepTable) -> list[str]:
    name = table.roles.variant
    return [str(result[name]) for result in table.results] if name else []


def _save_files(folder: Path, sections: Mapping[str, Section], ceilings: Section) -> None:
    wanted: dict[Path, bytes] = {}
    for prefix, section in {
        "machine": ceilings,
        **{f"{n}-": s for n, s in sections.items()},
    }.items():
        for number, files in enumerate(section.figures, 1):
            for ending, data in files.items():
                wanted[folder / f"figures/{prefix}{number}.{ending}"] = base64.b64decode(data)
        for ending, text in section.tables.items():
            wanted[folder / f"tables/{prefix}{ending}"] = text.encode(errors="backslashreplace")
    ours = (
        "figures/*[0-9].svg",
        "figures/*[0-9].pdf",
        "figures/*[0-9].png",
        "tables/*-strong*",
        "tables/*-weak*",
        "tables/*-forecast.*",
    )
    for path in {path for pattern in ours for path in folder.glob(pattern)} - wanted.keys():
        path.unlink(missing_ok=True)
    for path, content in wanted.items():
        if not path.exists() or path.read_bytes() != content:
            write_whole(path, content)
