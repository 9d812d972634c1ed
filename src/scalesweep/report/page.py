"""The whole report: the page, findings.json, and the figures as files."""

import json
import math
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from scalesweep.analysis.ceilings import read_ceilings
from scalesweep.analysis.evidence import Finding
from scalesweep.analysis.health import health, status_counts
from scalesweep.analysis.table import Table, build_tables
from scalesweep.report.html import render
from scalesweep.report.sections import Section, SectionCache, ceiling_section, sweep_section
from scalesweep.store.format import FORMAT_VERSION, MANIFEST, file_name, write_whole
from scalesweep.store.manifest import read_manifest
from scalesweep.wording import counted

MOST_HEADLINES = 12


def build_report(results: Path, cache_folder: Path) -> tuple[str, str]:
    """The page and findings.json, as text."""
    manifest = read_manifest(results / MANIFEST)
    tables, machines = build_tables(manifest.sweeps, results), read_ceilings(manifest, results)
    names = dict.fromkeys(
        str(row["variant"]) for table in tables for row in table.rows if "variant" in row
    )
    variants, kept = {name: place for place, name in enumerate(names)}, SectionCache(cache_folder)
    sections = {
        table.sweep.name: sweep_section(table, machines, variants, kept) for table in tables
    }
    ceilings = ceiling_section(machines, kept)
    kept.forget_unused()
    _save_figures(
        results / "figures",
        {f"{file_name(n)}-": s for n, s in sections.items()} | {"machine": ceilings},
    )
    counts, warnings = status_counts(tables), list(health(tables))
    tally = f"{counted(sum(counts.values()), 'point')}: " + ", ".join(
        f"{n:,} {status}" for status, n in counts.items()
    )
    page = render(
        "report.html",
        manifest=manifest,
        sections=sections,
        ceilings=ceilings,
        tally=tally,
        health=warnings,
        version=metadata.version("scalesweep"),
        **_provenance(tables),
    )
    findings = {
        "format_version": FORMAT_VERSION,
        "headlines": [*_headlines(sections), tally],
        "counts": counts,
        "health": warnings,
        "ceilings": machines,
        "sweeps": {name: section.findings for name, section in sections.items()},
    }
    return page, json.dumps(_plain(findings), indent=1, ensure_ascii=False)


def _plain(value: Any) -> Any:
    """Strict JSON has no NaN."""
    if hasattr(value, "__dataclass_fields__"):
        value = vars(value)
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _headlines(sections: Mapping[str, Section]) -> list[str]:
    """A line per sweep, about its longest-running problem, and one of the study's own."""

    def weight(finding: Finding) -> float:
        return float(finding.data.get("seconds", 0))

    lines = []
    for name, section in list(sections.items())[:MOST_HEADLINES]:
        ranked = max((found for found in section.findings if found.kind == "fastest"), key=weight)
        own = [found for found in section.findings if found.kind == "study"][:1]
        lines.append(f"{name}: " + " ".join(found.text for found in [ranked, *own]))
    return lines


def _provenance(tables: list[Table]) -> dict[str, Any]:
    records = [record for table in tables for rounds in table.records.values() for record in rounds]
    hosts: dict[tuple[Any, ...], dict[str, Any]] = {}
    versions: dict[str, set[str]] = {}
    for record in records:
        if machine := record.machine:
            host = hosts.setdefault(
                (machine["processor"], machine.get("device"), machine["system"]),
                machine | {"hosts": set()},
            )
            host["hosts"].add(machine["host"])
        for name, version in record.identity["libraries"].items():
            versions.setdefault(name, set()).add(version)
    days = sorted({record.started[:10] for record in records})
    return {
        "hosts": list(hosts.values()),
        "versions": {name: " and ".join(sorted(found)) for name, found in sorted(versions.items())},
        "days": " to ".join(dict.fromkeys(days[:1] + days[-1:])),
    }


def _save_figures(folder: Path, sections: Mapping[str, Section]) -> None:
    wanted = {
        folder / f"{prefix}{number}.svg": svg
        for prefix, section in sections.items()
        for number, svg in enumerate(section.figures, 1)
    }
    for path in set(folder.glob("*.svg")) - wanted.keys():
        path.unlink()
    for path, svg in wanted.items():
        if not path.exists() or path.read_bytes() != svg.encode():
            write_whole(path, svg)
