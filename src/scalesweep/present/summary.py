"""What is said of a sweep: all its findings, its answer, and the few findings that matter."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from scalesweep.analysis.causes import causes_in
from scalesweep.analysis.ceilings import Ceilings, shares
from scalesweep.analysis.decision import NoWinner
from scalesweep.analysis.levels import value_of_a_setting
from scalesweep.analysis.machines import Gathered, Lead, leads_between_machines
from scalesweep.analysis.results import NO_FAULT, Exclusion, Reason, values_of
from scalesweep.analysis.spans import span
from scalesweep.analysis.table import SweepTable
from scalesweep.core.report import Flaw, Status
from scalesweep.core.rounds import BUSY, FIRST_LOOK
from scalesweep.core.terms import FindTerms, RevisionTerms, SearchTerms
from scalesweep.core.wording import counted
from scalesweep.present.answers import NO_WINNER, Answer, Finding, Line, Statement, of_several
from scalesweep.present.decisions import decision_findings
from scalesweep.present.findings.accuracy import (
    convergence_findings,
    decade_findings,
    front_findings,
)
from scalesweep.present.findings.causes import cause_finding
from scalesweep.present.findings.costs import (
    ceiling_findings,
    compile_findings,
    early_return_findings,
)
from scalesweep.present.findings.edges import edge_findings
from scalesweep.present.findings.forecasts import forecast_findings
from scalesweep.present.findings.growth import growth_findings, of_a_span
from scalesweep.present.findings.history import history_findings
from scalesweep.present.findings.hotspots import profiled_in
from scalesweep.present.findings.plotted import leading_columns, of_the_results
from scalesweep.present.findings.scaling import scaling_findings
from scalesweep.present.findings.settings import (
    influence_findings,
    search_findings,
    undeclared_findings,
)
from scalesweep.present.findings.suites import suite_findings
from scalesweep.present.flames import ProfileView
from scalesweep.present.overview import answer_to_all, led_by_wrong_problems
from scalesweep.present.reasons import BUSY_CAVEAT, QUICK_CAVEAT, SIMULATED_CAVEAT, warnings_of
from scalesweep.present.words import RATIO, Words, ratio_data, sureness

WORTH_SHOWING, MOST_LEADING = 1.0, 3
"""The least weight of a finding that stands beside the verdict, and how many do."""
MOST_PROFILES = 10


@dataclass(frozen=True)
class Summary:
    answer: Answer
    leading: list[str]
    statements: list[Statement]
    """All findings, for findings.json."""
    profiles: Sequence[ProfileView] = ()
    """The first stands under the verdict, and the terminal gives its sentence."""


def findings_of(words: Words, ceilings: Sequence[Ceilings] = ()) -> list[Finding]:
    """In the order of the page. The first that has an answer gives the verdict."""
    table, terms = words.table, words.table.sweep.strategy
    if table.pending and not any(result.rounds for result in table.results):
        return []
    if isinstance(terms, FindTerms):
        return list(edge_findings(words))
    if isinstance(terms, RevisionTerms):
        is_over_inputs = table.sweep.goal.across and not table.sweep.goal.is_a_trade_off
        return [*(decision_findings(words) if is_over_inputs else ()), *history_findings(words)]
    of_ceilings = shares(table, list(ceilings))
    findings = [
        *decision_findings(words),
        *(search_findings(table) if isinstance(terms, SearchTerms) else ()),
        *forecast_findings(words),
        *suite_findings(words),
        *undeclared_findings(table),
        *decade_findings(table),
        *(cause_finding(cause, words) for cause in causes_in(table, of_ceilings)),
        *ceiling_findings(table, of_ceilings),
        *compile_findings(table),
    ]
    if terms.adapts:  # The others need whole series.
        return findings
    for find in (convergence_findings, influence_findings):
        findings += find(table)
    findings += scaling_findings(words)
    for find in (front_findings, growth_findings, early_return_findings):
        findings += find(table)
    return findings


def summary_of(
    words: Words, ceilings: Sequence[Ceilings] = (), own: Sequence[Finding] = ()
) -> Summary:
    """`own` are the findings of the study's report."""
    table, findings = words.table, findings_of(words, ceilings)
    answer, faults = led_by_wrong_problems(_answer(findings, words), words), list(_faults(table))
    shown = [line.result for line in answer.lines if line.result] or table.timed
    is_busy = any(r.times.is_busy for r in shown) and not any(
        d.no_winner is NoWinner.BUSY for d in table.decisions
    )
    warnings = warnings_of(table.decisions, words)
    qualifying = [each.text for each in findings if each.qualifies][:1]
    answer = replace(
        answer,
        is_bad_news=answer.is_bad_news or bool(faults),
        warnings=[
            *dict.fromkeys(
                [
                    *faults,
                    *answer.warnings,
                    *_doubts(table),
                    *(w for w in warnings if w not in list(Flaw)),
                ]
            )
        ],
        caveats=[
            *dict.fromkeys(
                [
                    *[QUICK_CAVEAT] * table.sweep.is_quick,
                    *answer.caveats,
                    *[BUSY_CAVEAT] * is_busy,
                    *[SIMULATED_CAVEAT] * _beats_simulated_devices(table),
                    *warnings.values(),
                    *qualifying,
                ]
            )
        ],
    )
    by_topic: dict[str, Finding] = {}
    profiled = profiled_in(table)
    cleared = [each.finding.data["id"] for each in profiled if each.is_of_computing]
    findings = [f for f in findings if f.topic != "communication" or f.data["id"] not in cleared]
    findings += [each.finding for each in profiled]
    repeated = _repeated(findings, own)
    for each in sorted([*own, *findings], key=lambda each: -each.weight):
        if each.weight >= WORTH_SHOWING and not each.answer and each not in repeated:
            by_topic.setdefault(each.text if each in own else each.topic or each.kind, each)
    leading = [each.text for each in by_topic.values()][:MOST_LEADING]
    views = [each.view for each in profiled if each.view][:MOST_PROFILES]
    return Summary(answer, leading, [each.statement for each in [*own, *findings]], views)


def _answer(findings: list[Finding], words: Words) -> Answer:
    if not findings:
        text = f"Nothing is measured yet. Pending: {counted(len(words.table.pending), 'point')}."
        return Answer(sentence=text, use=NO_WINNER)
    by_kind: dict[str, list[Answer]] = {}
    for each in findings:
        by_kind.setdefault(each.kind, []).extend(filter(None, [each.answer]))
    if answers := [of_several(own) for own in by_kind.values() if own]:
        first, *others = answers
        return replace(first, details=[*first.details, *(each.sentence for each in others)])
    if not (ends := span(words.table)):
        return answer_to_all(words)
    of_the_time, columns = of_a_span(ends, words), leading_columns(words.table, words.plotted)
    return of_the_results(columns, of_the_time, words) if columns else of_the_time


def _faults(table: SweepTable) -> Iterator[str]:
    """Wrong answers are none in a sweep that sets out to explore them."""
    counts = Counter(result.status for result in table.results if not result.was_given_up)
    if not table.sweep.allow_inaccurate and counts[Status.INACCURATE]:
        yield f"{counts[Status.INACCURATE]:,} wrong"
    if changed := sum(r.exclusion == Exclusion(Reason.ANOTHER_ANSWER) for r in table.results):
        yield f"{changed:,} with another answer"
    flaws = Counter(r.flaw[0] for r in table.results if r.flaw and r.status == Status.OK)
    yield from (f"{count:,} left out ({flaw})" for flaw, count in flaws.items())
    if failed := sum(n for s, n in counts.items() if s not in (*NO_FAULT, Status.INACCURATE)):
        yield f"{failed:,} failed"


def _beats_simulated_devices(table: SweepTable) -> bool:
    return any(
        rival.machine.simulated_devices and rival.allocation.devices > best.allocation.devices
        for decision in table.decisions
        if (best := decision.winner)
        for rival in decision.standings
    )


def _doubts(table: SweepTable) -> Iterator[str]:
    for status in (Status.PENDING, Status.SKIPPED):
        if count := sum(result.status == status for result in table.results):
            yield f"{count:,} {status}"
    if not all(result.is_checked for result in table.ok):
        yield "unchecked"
    if any(BUSY in result.flags for result in table.timed):
        yield "busy machine"
    if table.sweep.is_quick:
        yield FIRST_LOOK
    if _beats_simulated_devices(table):
        yield "simulated devices"


def joint_summary(
    gathered: Gathered, summaries: list[Summary], labels: Mapping[str, str] | None = None
) -> Summary:
    """The machines' own answers stand under the one that compares them."""
    if len(summaries) == 1:
        return summaries[0]
    words = Words(gathered.whole, labels or {})
    across = [_between_machines(each, words) for each in leads_between_machines(gathered.whole)]
    answer = Answer(sentence="No problem has a winner on two machines.", use=NO_WINNER)
    if across and across[0].answer:
        answer = replace(across[0].answer, caveats=[each.text for each in across[1:]])
    statements, lines, warnings = [each.statement for each in across], [], list(answer.warnings)
    caveats = list(answer.caveats)
    for table, own in zip(gathered.parts, summaries, strict=True):
        lines.append(Line(name=f"on {table.machine}", note=own.answer.sentence))
        warnings += [f"{each} on {table.machine}" for each in own.answer.warnings]
        caveats += [f"On {table.machine}: {each}" for each in own.answer.caveats]
        statements += [_on(table, each) for each in own.statements]
    answer = replace(answer, lines=lines, warnings=warnings, caveats=caveats)
    is_bad_news = any(own.answer.is_bad_news for own in summaries)
    return Summary(replace(answer, is_bad_news=is_bad_news), [], statements)


def _on(table: SweepTable, said: Statement) -> Statement:
    data = said.data | {"machine": table.machine} if isinstance(said.data, dict) else said.data
    return replace(said, text=f"On {table.machine}: {said.text}", data=data)


def _between_machines(lead: Lead, words: Words) -> Finding:
    table, best, second, ratio = words.table, lead.best[0], lead.second[0], lead.ratio
    (axis,), column = table.sweep.axes[0], table.objective
    held, sure = [name for name in table.group_names if name != axis], sureness(ratio)
    value = words.amount(column, value_of_a_setting(lead.best, column))
    value = f"a {column.adds_up} of {value}" if lead.best[1:] else words.named_value(value)
    gain = f"{value}, {words.gain(ratio, str(second[axis]), ratio.outcome(table.sweep.precision))}"
    text = words.about(best, held, f"machine {best[axis]} leads: {gain} ({sure}).")
    data = {"problem": values_of(best, held), "machines": [best[axis], second[axis]]}
    answer = Answer(
        sentence=text, use=f"machine {best[axis]}", gain=gain, sureness=sureness(ratio, RATIO)
    )
    return Finding(
        "machines", text, {**data, **ratio_data(ratio, "ratio", "low", "high")}, answer=answer
    )


def _repeated(findings: Sequence[Finding], own: Sequence[Finding]) -> set[Finding]:
    """Communication is not blamed for a point whose study or profile has said more of it."""
    telling = [*own, *(each for each in findings if each.kind == "hotspot")]
    said = [each.data.get("id") for each in telling if isinstance(each.data, dict)]
    return {each for each in findings if each.topic == "communication" and each.data["id"] in said}
