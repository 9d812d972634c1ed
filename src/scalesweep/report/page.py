"""The whole report: the page, findings.json, and the figures as files."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, is_dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

from scalesweep.analysis.ceilings import read_ceilings
from scalesweep.analysis.health import health, status_counts
from scalesweep.analysis.table import Table, build_tables
from scalesweep.model.rounds import Machine
from scalesweep.model.sweeps import FORMAT_VERSION, MOST_ROUNDS
from scalesweep.report.html import render
from scalesweep.report.phrases.health import word_health
from scalesweep.report.sections import Section, Sections
from scalesweep.store.format import MANIFEST, file_name, write_whole
from scalesweep.store.manifest import read_manifest
from scalesweep.wording import counted

MOST_HEADLINES = 12


@dataclass(frozen=True)
class Provenance:
    hosts: list[tuple[Machine, list[str]]]
    """Each kind of machine, with the names of its hosts."""
    versions: dict[str, str]
    compilers: list[str]
    modules: list[str]
    days: str


def build_report(results: Path, cache_folder: Path) -> tuple[str, str]:
    """The page and findings.json, as text."""
    manifest = read_manifest(results / MANIFEST)
    tables, machines = build_tables(manifest, results), read_ceilings(manifest, results)
    variants = list(dict.fromkeys(name for table in tables for name in _variants(table)))
    places = {name: place for place, name in enumerate(variants)}
    drawer = Sections(machines, cache_folder)
    sections = {
        table.sweep.name: drawer.of_sweep(table, {name: places[name] for name in _variants(table)})
        for table in tables
    }
    ceilings = drawer.of_ceilings()
    drawer.save()
    _save_figures(
        results / "figures",
        {f"{file_name(n)}-": s for n, s in sections.items()} | {"machine": ceilings},
    )
    counts, concerns = status_counts(tables), [word_health(found) for found in health(tables)]
    tally = f"{counted(sum(counts.values()), 'point')}: " + ", ".join(
        f"{n:,} {status}" for status, n in counts.items()
    )
    page = render(
        "report.html",
        manifest=manifest,
        sections=sections,
        ceilings=ceilings,
        tally=tally,
        health=concerns,
        most_rounds=MOST_ROUNDS,
        version=metadata.version("scalesweep"),
        **vars(_provenance(tables)),
    )
    headlines = [f"{name}: {section.headline}" for name, section in sections.items()]
    findings = {
        "format_version": FORMAT_VERSION,
        "headlines": [*headlines[:MOST_HEADLINES], tally],
        "counts": counts,
        "health": concerns,
        "ceilings": machines,
        "sweeps": {name: section.statements for name, section in sections.items()},
    }
    return page, json.dumps(_plain(findings), indent=1, ensure_ascii=False)


def _variants(table: Table) -> list[str]:
    name = table.roles.variant
    return [str(result[name]) for result in table.results] if name else []


def _plain(value: Any) -> Any:
    """Strict JSON has no NaN."""
    if is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _provenance(tables: list[Table]) -> Provenance:
    rounds = [found for table in tables for result in table.results for found in result.rounds]
    kinds: dict[tuple[str, str | None, str], list[Machine]] = {}
    versions: dict[str, set[str]] = {}
    for found in rounds:
        if (machine := found.machine).processor:
            kinds.setdefault((machine.processor, machine.device, machine.system), []).append(
                machine
            )
        for name, version in found.identity.libraries.items():
            versions.setdefault(name, set()).add(version)
    days = sorted({found.started[:10] for found in rounds})
    return Provenance(
        hosts=[(alike[0], sorted({m.host for m in alike})) for alike in kinds.values()],
        versions={name: " and ".join(sorted(found)) for name, found in sorted(versions.items())},
        compilers=sorted({found.machine.compiler for found in rounds} - {""}),
        modules=sorted({module for found in rounds for module in found.machine.modules}),
        days=" to ".join(dict.fromkeys(days[:1] + days[-1:])),
    )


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
