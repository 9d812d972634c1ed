"""Making a section: its findings, figures and tables."""

from collections.abc import Mapping

from scalesweep.findings.base import Analysis
from scalesweep.findings.study import StudyRemark, from_the_study
from scalesweep.findings.summary import joint_summary, summary_of
from scalesweep.report import figures
from scalesweep.report.cells import point_grid
from scalesweep.report.figures.evidence import ceiling_figure
from scalesweep.report.html import render
from scalesweep.report.pictures import Draw, Picture, pictures
from scalesweep.report.rows import RowLinks
from scalesweep.report.scaling_tables import scaling_tables
from scalesweep.report.sections import Common, Section
from scalesweep.report.view import SweepView
from scalesweep.tables.ceilings import shares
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
    analyses = [
        Analysis(part, shared.ceilings[part.machine], SweepView(part, variants))
        for part in gathered.parts
    ]

    def drawn(draw: Draw, salt: str) -> list[Picture]:
        return pictures(draw, shared.presentation.formats, rows.link, f"{gathered.title} {salt}")

    # The findings of one machine are about other results than those of the joint table.
    for_figures = Analysis(table) if gathered.parts[1:] else analyses[0]
    failures = []
    shown = drawn(lambda: figures.main_figures(for_figures, view), "main")
    try:
        shown += drawn(lambda: from_the_study(table, "figures", view), "own")
    except Exception as error:
        failures.append(StudyRemark.failure("figures", error))
    shown += drawn(lambda: figures.last_figures(table, view, ceiling_shares), "last")
    own = [summary_of(analyses[0], failures), *map(summary_of, analyses[1:])]
    summary = joint_summary(gathered, own)
    tables = list(scaling_tables(table, labels))
    html = render(
        "sweep.html",
        table=table,
        view=view,
        summary=summary,
        figures=shown,
        scaling_tables=tables,
        fixed={name: value for name, value in table.constant.items() if value is not None},
        grid=point_grid(table, {each.result: each.share for each in ceiling_shares}, rows, labels),
        notes=_by_message(table),
        log_of=rows.log_of,
    )
    return Section(
        html=html,
        headline=summary.headline,
        statements=summary.statements,
        figures=[picture.files for picture in shown],
        tables={f"{t.kind}.{end}": text for t in tables for end, text in t.files().items()},
    )


def _by_message(table: SweepTable) -> list[list[PointResult]]:
    """Failures first."""
    groups: dict[tuple[str, str], list[PointResult]] = {}
    for result in sorted(table.results, key=lambda result: result.status == Status.OK):
        if result.message:
            groups.setdefault((result.status, result.message), []).append(result)
    return list(groups.values())
