"""One sweep's part of the report. It is kept, and redrawn only when something in it changes."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from scalesweep.analysis.ceilings import Ceilings, shares
from scalesweep.analysis.findings import Finding, analyse
from scalesweep.analysis.histories import Difference
from scalesweep.analysis.overview import headline
from scalesweep.analysis.ranking import Fastest, NoneRecommended
from scalesweep.analysis.results import Result
from scalesweep.analysis.table import Table
from scalesweep.loading import import_report, report_file, report_sources
from scalesweep.report.cells import point_grid
from scalesweep.report.html import render
from scalesweep.report.phrases import Statement, word
from scalesweep.report.phrases.ranking import caveats, why_none
from scalesweep.report.view import SweepView
from scalesweep.sources import content_digest
from scalesweep.store.cache import Cache
from scalesweep.store.codec import to_json
from scalesweep.store.format import log_name, store_name, study_folder


@dataclass(frozen=True, kw_only=True)
class Section:
    html: str = ""
    answer_html: str = ""
    """Its lines in the table that opens the page."""
    headline: str = ""
    statements: list[Statement] = field(default_factory=list)
    figures: list[str] = field(default_factory=list)
    """As SVG."""


class Sections:
    def __init__(self, machines: list[Ceilings], cache_folder: Path) -> None:
        self._machines = machines
        self._kept = Cache("sections", Section, spare=0, folder=cache_folder)
        self._common = [[content_digest(path) for path in report_sources()], to_json(machines)]

    def of_sweep(self, table: Table, variants: Mapping[str, int]) -> Section:
        own_file = report_file(table.sweep.study.name)
        times = [(found.started, found.seconds) for r in table.results for found in r.rounds]
        inputs: list[object] = [self._common, to_json(table.sweep), times, variants]
        inputs.append(content_digest(own_file) if own_file else None)
        if (section := self._kept.get(inputs)) is None:
            section = _draw_sweep(table, self._machines, SweepView(table, variants))
            self._kept.put(inputs, section)
        return section

    def of_ceilings(self) -> Section:
        if (section := self._kept.get(self._common)) is None:
            section = _draw_ceilings(self._machines) if self._machines else Section()
            self._kept.put(self._common, section)
        return section

    def save(self) -> None:
        self._kept.save()


def _draw_ceilings(machines: list[Ceilings]) -> Section:
    from scalesweep.report.evidence_figures import ceiling_figure

    figures = _svgs(ceiling_figure(ceilings) for ceilings in machines)
    html = render("ceilings.html", machines=machines, figures=figures)
    return Section(html=html, figures=[svg for svg, _ in figures])


def _svgs(drawings: Iterable[Any]) -> list[tuple[str, str]]:
    from scalesweep.report.style import styled, to_svg

    with styled():
        return [(to_svg(figure), caption) for figure, caption in drawings]


def _own(table: Table, view: SweepView) -> tuple[list[Statement], list[tuple[str, str]]]:
    """What the study's NAME_report.py adds. A fault in it costs only that."""
    try:
        module = import_report(table.sweep.study.name) if table.timed else None
        said: list[Any] = [
            (item, {}) if isinstance(item, str) else item
            for item in getattr(module, "findings", lambda _: ())(view)
        ]
        own = [Statement("study", str(text), json.loads(json.dumps(data))) for text, data in said]
        return own, _svgs(getattr(module, "figures", lambda _: ())(view))
    except Exception as error:
        text = f"The study's own findings and figures failed: {type(error).__name__}: {error}"
        return [Statement("study", text, supported=False)], []


def _first_figures(table: Table, view: SweepView, findings: list[Finding]) -> Iterable[Any]:
    from scalesweep.report.history_figures import history_figures
    from scalesweep.report.time_figures import time_figures

    if revisions := table.sweep.revisions:
        steps = [f for f in findings if isinstance(f, Difference) and f.link.differs_in]
        return history_figures(table, revisions, steps)
    return time_figures(table, view)


def _draw_sweep(table: Table, machines: list[Ceilings], view: SweepView) -> Section:
    from scalesweep.report import evidence_figures as evidence

    own_statements, own_figures = _own(table, view)
    findings, ceiling_shares = analyse(table, machines), shares(table, machines)
    statements = own_statements + [word(found, table) for found in findings]
    figures = [
        *_svgs(_first_figures(table, view, findings)),
        *_svgs(() if table.sweep.explores else evidence.scaling_figures(table, view)),
        *_svgs(() if table.sweep.revisions else evidence.pareto_figures(table, view)),
        *own_figures,
        *_svgs(evidence.roofline(table, view, ceiling_shares)),
        *_svgs(evidence.mesh_figures(table)),
    ]
    html = render(
        "sweep.html",
        table=table,
        view=view,
        fixed={name: value for name, value in table.constant.items() if value is not None},
        kinds=_by_heading(statements),
        figures=figures,
        grid=point_grid(table, {share.result.id: share.share for share in ceiling_shares}),
        notes=_by_message(table),
        log_of=lambda result: _log(table, result),
    )
    ranked = [found for found in findings if isinstance(found, Fastest | NoneRecommended)]
    return Section(
        html=html,
        answer_html=render(
            "answer.html",
            table=table,
            ranked=ranked,
            statements=statements,
            why_none=why_none,
            caveats=caveats,
        ),
        headline=_headline(table, ranked, statements),
        statements=statements,
        figures=[svg for svg, _ in figures],
    )


def _headline(
    table: Table, ranked: list[Fastest | NoneRecommended], statements: list[Statement]
) -> str:
    def of_kind(kind: str) -> list[str]:
        return [said.text for said in statements if said.kind == kind]

    if table.sweep.find or table.sweep.revisions:
        texts = of_kind("found") + of_kind("step") + of_kind("revision")
        more = [f"The report has {len(texts) - 2:,} more."] if texts[2:] else []
        return " ".join([*texts[:2], *more])
    of_the_search = of_kind("search") if len(ranked) == 1 else []
    verdict = word(headline(table, ranked), table).text
    return " ".join([verdict, *of_the_search, *of_kind("settings"), *of_kind("study")[:1]])


def _by_heading(statements: list[Statement]) -> dict[str, list[Statement]]:
    kinds: dict[str, list[Statement]] = {}
    for said in statements:
        heading = said.kind if said.supported or said.kind in ("fastest", "found") else "open"
        kinds.setdefault(heading, []).append(said)
    return kinds


def _by_message(table: Table) -> list[list[Result]]:
    """Failures first."""
    groups: dict[tuple[str, str], list[Result]] = {}
    for result in sorted(table.results, key=lambda result: result.status == "ok"):
        if result.message:
            groups.setdefault((result.status, result.message), []).append(result)
    return list(groups.values())


def _log(table: Table, result: Result) -> str | None:
    folder = study_folder(table.sweep.study.name)
    failed = [found.round for found in result.rounds if found.status != "ok"]
    return log_name(store_name(folder, result.id, failed[0])) if failed else None
