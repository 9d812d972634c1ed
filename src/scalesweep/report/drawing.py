"""Making a section: its findings, figures and tables."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from scalesweep.analysis.findings import analyse
from scalesweep.findings.ceilings import shares
from scalesweep.findings.summary import joint_story, story_of
from scalesweep.report import figures
from scalesweep.report.cells import point_grid
from scalesweep.report.figures.evidence import ceiling_figure
from scalesweep.report.html import render
from scalesweep.report.own import import_report
from scalesweep.report.phrases import Statement
from scalesweep.report.pictures import Draw, Picture, pictures
from scalesweep.report.rows import RowLinks
from scalesweep.report.scaling_tables import scaling_tables
from scalesweep.report.sections import Common, Section
from scalesweep.report.view import SweepView
from scalesweep.tables.machines import Gathered
from scalesweep.tables.results import PointResult
from scalesweep.tables.table import SweepTable
from scalesweep.worker.report import Status


def draw_ceilings(shared: Common) -> Section:
    machines = shared.all_ceilings
    drawn = pictures(
        lambda: map(ceiling_figure, machines), shared.presentation.formats, _no_link, salt=""
    )
    html = render("ceilings.html", machines=machines, figures=drawn)
    return Section(html=html, figures=[picture.files for picture in drawn])


def _no_link(result: PointResult) -> tuple[str, str]:
    return "", ""


def draw_sweep(gathered: Gathered, variants: Mapping[str, int], shared: Common) -> Section:
    table, labels = gathered.whole, shared.presentation.labels
    view, rows = (
        SweepView(table, variants, labels),
        RowLinks(table, gathered.title, shared.page_folder),
    )
    ceiling_shares = shares(table, shared.all_ceilings)
    findings = [analyse(part, shared.ceilings[part.machine]) for part in gathered.parts]
    own = [_own_findings(part, SweepView(part, variants)) for part in gathered.parts]

    def drawn(draw: Draw, salt: str) -> list[Picture]:
        return pictures(draw, shared.presentation.formats, rows.link, f"{gathered.title} {salt}")

    # The findings of one machine are about other results than those of the joint table.
    for_figures = analyse(table, []) if gathered.parts[1:] else findings[0]
    shown = drawn(lambda: figures.main_figures(table, view, for_figures), "main")
    try:
        shown += drawn(lambda: _own(table, "figures", view), "own")
    except Exception as error:
        own[0].append(_failure("figures", error))
    shown += drawn(lambda: figures.last_figures(table, view, ceiling_shares), "last")
    story = joint_story(gathered, list(map(story_of, gathered.parts, findings, own)))
    tables = list(scaling_tables(table, labels))
    html = render(
        "sweep.html",
        table=table,
        view=view,
        story=story,
        kinds=_by_heading(story.rest),
        figures=shown,
        scaling_tables=tables,
        fixed={name: value for name, value in table.constant.items() if value is not None},
        grid=point_grid(table, {each.result: each.share for each in ceiling_shares}, rows, labels),
        notes=_by_message(table),
        log_of=rows.log_of,
    )
    return Section(
        html=html,
        headline=story.headline,
        statements=story.statements,
        figures=[picture.files for picture in shown],
        tables={f"{t.kind}.{end}": text for t in tables for end, text in t.files().items()},
    )


def _own(table: SweepTable, name: str, view: SweepView) -> Iterable[Any]:
    """What a function in the study's NAME_report.py adds."""
    module = import_report(table.sweep.study.name) if table.timed else None
    found: Iterable[Any] = getattr(module, name, lambda _: ())(view)
    return found


def _own_findings(table: SweepTable, view: SweepView) -> list[Statement]:
    try:
        given = _own(table, "findings", view)
        said: list[Any] = [(item, {}) if isinstance(item, str) else item for item in given]
        return [Statement("study", str(text), json.loads(json.dumps(data))) for text, data in said]
    except Exception as error:
        return [_failure("findings", error)]


def _failure(part: str, error: Exception) -> Statement:
    text = f"The study's own {part} failed: {type(error).__name__}: {error}"
    return Statement("study", text, supported=False)


def _by_heading(statements: list[Statement]) -> dict[str, list[Statement]]:
    kinds: dict[str, list[Statement]] = {}
    for said in statements:
        heading = said.kind if said.supported or said.kind in ("fastest", "found") else "open"
        kinds.setdefault(heading, []).append(said)
    return kinds


def _by_message(table: SweepTable) -> list[list[PointResult]]:
    """Failures first."""
    groups: dict[tuple[str, str], list[PointResult]] = {}
    for result in sorted(table.results, key=lambda result: result.status == Status.OK):
        if result.message:
            groups.setdefault((result.status, result.message), []).append(result)
    return list(groups.values())
