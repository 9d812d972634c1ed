"""Making a section: its findings, figures and tables."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from scalesweep.analysis.ceilings import shares
from scalesweep.analysis.machines import Gathered, joined
from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable
from scalesweep.core.report import Status
from scalesweep.present.cells import point_grid
from scalesweep.present.figures.evidence import ceiling_figure
from scalesweep.present.figures.order import last_figures, main_figures
from scalesweep.present.figures.times import time_figures
from scalesweep.present.findings.study import (
    from_the_study,
    report_file,
    study_failure,
    study_findings,
)
from scalesweep.present.markup import render
from scalesweep.present.pictures import Draw, Picture, pictures
from scalesweep.present.reasons import message_of
from scalesweep.present.rows import RowLinks, point_details
from scalesweep.present.scaling_tables import scaling_tables
from scalesweep.present.sections import Common, Section
from scalesweep.present.style import Drawing
from scalesweep.present.summary import Summary, joint_summary, summary_of
from scalesweep.present.terminal import OverviewRow
from scalesweep.present.view import SweepView
from scalesweep.present.words import Words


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
    view, rows = SweepView(table, variants, labels), RowLinks(table, gathered.title)
    ceiling_shares = shares(table, shared.all_ceilings)

    def drawn(draw: Draw, salt: str) -> list[Picture]:
        return pictures(draw, shared.presentation.formats, rows.link, f"{gathered.title} {salt}")

    failures = []
    science: list[Picture] = []
    main = drawn(lambda: _beside_the_warm(gathered, variants, labels), "warm")
    main += drawn(lambda: main_figures(table, view, shared.presentation), "main")
    if report_file(table.sweep.study.name):
        import seaborn  # noqa: F401  (a study's figures may name its colour maps)
    try:
        science = drawn(lambda: from_the_study(table, "figures", view), "own")
    except Exception as error:
        failures.append(study_failure("figures", error))
    last = drawn(lambda: last_figures(table, view, ceiling_shares), "last")
    shown = [*main, *science, *last]
    # One point's time is in the verdict, and a sweep that explores wrong answers is not about time.
    says_little = not table.timed[1:] or (science and table.sweep.allow_inaccurate)
    leading = science[:1] + ([] if says_little else main[:1])
    own: list[Summary] = []
    for part in gathered.parts:
        remarks = study_findings(part, SweepView(part, variants)) + ([] if own else failures)
        own.append(summary_of(Words(part, labels), shared.ceilings[part.machine], remarks))
    summary = joint_summary(gathered, own, labels)
    tables = list(scaling_tables(table, labels))
    html = render(
        "sweep.html",
        table=table,
        view=view,
        summary=summary,
        answer=summary.answer,
        leading=leading,
        folded=[picture for picture in shown if picture not in leading],
        scaling_tables=tables,
        fixed={name: value for name, value in table.constant.items() if value is not None},
        grid=point_grid(table, {each.result: each.share for each in ceiling_shares}, rows, labels),
        notes=_by_message(table),
        anchor=rows.anchor,
        details=point_details(table),
    )
    row = OverviewRow.of(labels.get(gathered.title, gathered.title), summary.answer)
    row = replace(row, why=summary.profiles[0].sentence if summary.profiles else "")
    return Section(
        html=html,
        headline=summary.answer.headline + (row.warning and f" Note: {row.warning}."),
        row=row,
        statements=summary.statements,
        figures=[picture.files for picture in shown],
        tables={f"{t.kind}.{end}": text for t in tables for end, text in t.files().items()},
    )


def _beside_the_warm(
    gathered: Gathered, variants: Mapping[str, int], labels: Mapping[str, str]
) -> Iterator[Drawing]:
    if gathered.warm:
        both = joined({"cold": gathered.whole, "warm": gathered.warm}, "caches")
        for figure, caption in time_figures(both, SweepView(both, variants, labels)):
            yield figure, f"Beside the warm sweep {gathered.warm.sweep.name}. {caption}"


def _by_message(table: SweepTable) -> list[tuple[str, list[PointResult]]]:
    """Each message with its points, failures first."""
    groups: dict[tuple[str, str], list[PointResult]] = {}
    for result in sorted(table.results, key=lambda result: result.status == Status.OK):
        if message := message_of(result, table):
            groups.setdefault((result.status, message), []).append(result)
    return [(message, results) for (_, message), results in groups.items()]
