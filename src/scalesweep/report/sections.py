"""One sweep's part of the report. It is kept, and redrawn only when something in it changes."""

import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scalesweep.analysis.ceilings import Ceilings, shares
from scalesweep.analysis.evidence import Finding, grouped
from scalesweep.analysis.findings import analyse
from scalesweep.analysis.table import Table
from scalesweep.loading import import_report, report_file, report_sources
from scalesweep.report.cells import point_grid
from scalesweep.report.html import render
from scalesweep.report.view import SweepView
from scalesweep.sources import content_digest, digest
from scalesweep.store.format import log_name, write_whole


@dataclass(frozen=True)
class Section:
    html: str
    findings: list[Finding]
    figures: list[str]
    """As SVG."""


class SectionCache:
    def __init__(self, folder: Path) -> None:
        self._folder, self._used = folder, set[Path]()
        self._code = [content_digest(path) for path in report_sources()]

    def get(self, inputs: Any, draw: Callable[[], Section]) -> Section:
        path = self._folder / f"{digest([self._code, json.dumps(inputs, default=vars)])}.json"
        self._used.add(path)
        with suppress(OSError, ValueError):
            kept = json.loads(path.read_bytes())
            return Section(
                kept["html"], [Finding(**found) for found in kept["findings"]], kept["figures"]
            )
        section = draw()
        write_whole(path, json.dumps(section, default=vars))
        return section

    def forget_unused(self) -> None:
        for path in set(self._folder.glob("*.json")) - self._used:
            path.unlink()


def sweep_section(
    table: Table, machines: list[Ceilings], variants: Mapping[str, int], kept: SectionCache
) -> Section:
    own_file = report_file(table.sweep.study.name)
    used = {
        str(row["variant"]): variants[str(row["variant"])] for row in table.rows if "variant" in row
    }
    inputs = [table.sweep, table.rows, machines, used, own_file and content_digest(own_file)]
    return kept.get(inputs, lambda: _draw_sweep(table, machines, SweepView(table, used)))


def ceiling_section(machines: list[Ceilings], kept: SectionCache) -> Section:
    def draw() -> Section:
        from scalesweep.report.evidence_figures import ceiling_figure

        figures = _svgs(ceiling_figure(ceilings) for ceilings in machines)
        return Section(
            render("ceilings.html", machines=machines, figures=figures),
            [],
            [svg for svg, _ in figures],
        )

    return kept.get(machines, draw) if machines else Section("", [], [])


def _svgs(drawings: Iterable[Any]) -> list[tuple[str, str]]:
    from scalesweep.report.style import styled, to_svg

    with styled():
        return [(to_svg(figure), caption) for figure, caption in drawings]


def _own(table: Table, view: SweepView) -> tuple[list[Finding], list[tuple[str, str]]]:
    """What the study's NAME_report.py adds. A fault in it costs only that."""
    try:
        module = import_report(table.sweep.study.name) if table.timed else None
        said: list[Any] = [
            (item, {}) if isinstance(item, str) else item
            for item in getattr(module, "findings", lambda _: ())(view)
        ]
        findings = [Finding("study", text, json.loads(json.dumps(data))) for text, data in said]
        return findings, _svgs(getattr(module, "figures", lambda _: ())(view))
    except Exception as error:
        text = f"The study's own findings and figures failed: {type(error).__name__}: {error}"
        return [Finding("study", text, supported=False)], []


def _draw_sweep(table: Table, machines: list[Ceilings], view: SweepView) -> Section:
    from scalesweep.report import evidence_figures as evidence
    from scalesweep.report.time_figures import time_figures

    own_findings, own_figures = _own(table, view)
    findings = own_findings + analyse(table, machines)
    figures = [
        *_svgs(time_figures(table, view)),
        *_svgs(evidence.scaling_figures(table, view)),
        *_svgs(evidence.pareto_figures(table, view)),
        *own_figures,
        *_svgs(evidence.roofline(table, view, machines)),
        *_svgs(evidence.mesh_figures(table)),
    ]
    kinds: dict[str, list[Finding]] = {}
    for finding in findings:
        kinds.setdefault(
            finding.kind if finding.supported or finding.kind == "fastest" else "open", []
        ).append(finding)
    first = table.rows[0]
    html = render(
        "sweep.html",
        table=table,
        view=view,
        fixed={
            n: first[n]
            for n in table.parameters
            if first[n] is not None and all(r[n] == first[n] for r in table.rows)
        },
        kinds=kinds,
        figures=figures,
        grid=point_grid(table, {share.row["id"]: share.share for share in shares(table, machines)}),
        notes=grouped((row for row in table.rows if row["message"]), ["status", "message"]),
        log_of=lambda row: _log(table, row),
    )
    return Section(html, findings, [svg for svg, _ in figures])


def _log(table: Table, row: Mapping[str, Any]) -> str | None:
    failed = [record.round for record in table.records[row["id"]] if record.status != "ok"]
    point = next(point for point in table.sweep.points if point.id == row["id"])
    return log_name(table.sweep.stores(point)[failed[0]]) if failed else None
