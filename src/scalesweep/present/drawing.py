"""Making a section: its findings, figures and tables."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain

from scalesweep.analysis.ceilings import Share, shares
from scalesweep.analysis.machines import Gathered, joined
from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable
from scalesweep.core.report import Status
from scalesweep.core.rounds import BUSY
from scalesweep.core.wording import counted
from scalesweep.present.answers import Finding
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
from scalesweep.store.format import CEILINGS, file_name


def draw_ceilings(shared: Common) -> Section:
    machines = shared.all_ceilings
    drawn = pictures(
        lambda: map(ceiling_figure, machines), shared.presentation.formats, _no_link, salt=""
    )
    start = shared.address_of(CEILINGS)
    html = render("ceilings.html", machines=machines, figures=drawn, file_start=start)
    return Section(html=html, figures=[picture.files for picture in drawn])


def _no_link(result: PointResult) -> tuple[str, str]:
    return "", ""


def draw_sweep(gathered: Gathered, variants: Mapping[str, int], shared: Common) -> Section:
    table, labels = gathered.whole, shared.presentation.labels
    view, rows = SweepView(table, variants, labels), RowLinks(table, gathered.title)
    ceiling_shares = shares(table, shared.all_ceilings)

    leading, folded, failures = _pictures(gathered, view, rows, shared, ceiling_shares)
    own: list[Summary] = []
    for part in gathered.parts:
        remarks = study_findings(part, SweepView(part, variants)) + ([] if own else failures)
        own.append(
            summary_of(
                Words(part, labels, shared.presentation.plot),
                shared.ceilings[part.machine],
                remarks,
            )
        )
    summary = joint_summary(gathered, own, labels)
    tables = list(scaling_tables(table, labels))
    html = render(
        "sweep.html",
        table=table,
        view=view,
        summary=summary,
        answer=summary.answer,
        leading=leading,
        folded=folded,
        file_start=shared.address_of(f"{file_name(gathered.title)}-"),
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
        figures=[picture.files for picture in [*leading, *folded]],
        tables={f"{t.kind}.{end}": text for t in tables for end, text in t.files().items()},
    )


def _pictures(
    gathered: Gathered, view: SweepView, rows: RowLinks, shared: Common, of_ceilings: list[Share]
) -> tuple[list[Picture], list[Picture], list[Finding]]:
    """Those beside the verdict, the folded ones, and why the study's own could not be drawn."""
    table, asked = gathered.whole, shared.presentation

    def drawn(draw: Draw, salt: str, leads: bool = False) -> list[Picture]:
        return pictures(draw, asked.formats, rows.link, f"{gathered.title} {salt}", leads)

    def of_times() -> Iterator[Drawing]:
        drawings = chain(_beside_the_warm(gathered, view), main_figures(table, view, asked))
        return _with_caveats(drawings, table)

    failures, science = [], list[Picture]()
    if report_file(table.sweep.study.name):
        import seaborn  # noqa: F401  (a study's figures may name its colour maps)
    try:
        science = drawn(lambda: from_the_study(table, "figures", view), "own", leads=True)
    except Exception as error:
        failures.append(study_failure("figures", error))
    # One point's time is in the verdict, and a sweep that explores wrong answers is not about time.
    leads = bool(table.timed[1:]) and not (science and table.sweep.allow_inaccurate)
    main = drawn(of_times, "main", leads)
    last = drawn(lambda: _with_caveats(last_figures(table, view, of_ceilings), table), "last")
    return [*main[:leads], *science[:1]], [*main[leads:], *science[1:], *last], failures


def _with_caveats(drawings: Iterable[Drawing], table: SweepTable) -> Iterator[Drawing]:
    """A saved figure travels without its page."""
    busy = sum(BUSY in result.flags for result in table.timed)
    caveats = [f"{counted(busy, 'point')} ran on a busy machine."] * bool(busy)
    caveats += ["This is only a first look."] * table.sweep.is_quick
    for figure, caption in drawings:
        yield figure, " ".join([caption.strip(), *caveats])


def _beside_the_warm(gathered: Gathered, view: SweepView) -> Iterator[Drawing]:
    if gathered.warm:
        both = joined({"cold": gathered.whole, "warm": gathered.warm}, "caches")
        for figure, caption in time_figures(both, replace(view, _table=both)):
            yield figure, f"Beside the warm sweep {gathered.warm.sweep.name}. {caption}"


def _by_message(table: SweepTable) -> list[tuple[str, list[PointResult]]]:
    """Each message with its points, failures first."""
    groups: dict[tuple[str, str], list[PointResult]] = {}
    for result in sorted(table.results, key=lambda result: result.status == Status.OK):
        if message := message_of(result, table):
            groups.setdefault((result.status, message), []).append(result)
    return [(message, results) for (_, message), results in groups.items()]
