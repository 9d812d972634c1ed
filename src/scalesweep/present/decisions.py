"""A decision in words: the answer for one problem."""

import statistics
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from scalesweep.analysis.columns import ERROR, Column
from scalesweep.analysis.decision import Decision, Doubt
from scalesweep.analysis.results import PointResult, Reason, grouped, values_of
from scalesweep.analysis.table import SweepTable
from scalesweep.core.report import Status
from scalesweep.core.wording import counted, factor, listing
from scalesweep.present.answers import (
    MOST_FAULTS,
    MOST_LINES,
    NO_WINNER,
    Answer,
    Finding,
    Line,
    Tone,
    bar_of,
)
from scalesweep.present.reasons import (
    doubt_in_words,
    excluded_line,
    inputs_in_words,
    reasons_in_brief,
    warnings_of,
    why_excluded,
    why_no_winner,
)
from scalesweep.present.words import DIVISIBLE, RATIO, Words, compared, ratio_data, spread, sureness
from scalesweep.stats.ratios import SAME_TIME, Ratio

MOST_ON_A_FRONT = 12
_TONES: dict[str, Tone] = {"best": "good", "tied": "good"}
_IN_THE_ROW = (Doubt.UNCHECKED, Doubt.PENDING)
"""The opening table has a word for these, so they need no sentence beside it."""


def decision_findings(words: Words) -> Iterator[Finding]:
    """One for each problem. Those of a trade-off or of many inputs answer the sweep themselves."""
    table, goal = words.table, words.table.sweep.goal
    kind = "pareto" if goal.is_a_trade_off else "overall" if goal.across else "fastest"
    main = table.main_decision
    for decision in sorted(table.decisions, key=lambda each: kind != "fastest" and each is main):
        if any(why.reason is Reason.NO_TIME for why in decision.exclusions.values()):
            continue
        answer, data = answer_to(decision, words), _as_data(decision, table)
        text = " ".join([answer.headline, *_remarks_on(decision, words)])
        is_supported, own = bool(decision.winner), None if kind == "fastest" else answer
        data |= {} if is_supported else {"reason": answer.sentence}
        yield Finding(kind, text, data, supported=is_supported, answer=own)


def answer_to(decision: Decision, words: Words) -> Answer:
    table, best, held = words.table, decision.winner, words.table.group_names
    if best is None:
        sentence = words.about(decision.first, held, why_no_winner(decision, words))
        gain, lines = reasons_in_brief([decision]), _lines(decision, words)
        return Answer(
            sentence=sentence, use=NO_WINNER, gain=gain, lines=lines, ratios_are=words.ratios_are
        )
    caveats = [doubt_in_words(d, decision, words) for d in decision.doubts if d not in _IN_THE_ROW]
    if table.sweep.goal.is_a_trade_off:
        return replace(_of_a_front(decision, words), caveats=caveats + _coarser(decision))
    name, value = words.setting(best), _value(best, decision, words, digits=2)
    over = f" over {inputs_in_words(decision)}" if table.sweep.goal.across else ""
    value = f"a {decision.columns[0].adds_up} of {value}" if over else words.named_value(value)
    gain, sure = gain_and_sureness(decision, words)
    text = f"use {name}{over}: {value}, {gain}{sure and f' ({sure})'}."
    in_the_row = gain_and_sureness(decision, words, RATIO)[1]
    if not decision.is_a_choice:
        gain, sure = "", "" if over else sureness_of_a_value(best, table.objective)
        in_the_row = sure and sureness_of_a_value(best, table.objective, is_named=True)
        noun = words.label(table.objective.noun)
        text = f"the {noun}{over} is {value if over else words.value(best)}{sure and f' ({sure})'}."
    elif decision.yardstick in decision.rivals("undecided"):
        text = f"the leader{over} is {name} at {value}, and it is {gain} ({sure})."
    where = words.place(best, held)
    beyond = sum(why.reason is Reason.BEYOND_A_LIMIT for why in decision.exclusions.values())
    return Answer(
        sentence=words.about(best, held, text),
        use=(name or "nothing to choose") + (where and f" (at {where})"),
        gain=", ".join(filter(None, [value, gain])),
        sureness="; ".join(filter(None, [in_the_row, *_close_calls(decision)])),
        warnings=[f"{beyond:,} beyond the limits"] * bool(beyond),
        caveats=caveats,
        lines=_lines(decision, words),
        ratios_are=words.ratios_are,
    )


def close_rivals(decision: Decision, words: Words) -> Iterator[str]:
    table, standings = words.table, decision.standings
    if tied := decision.rivals("tied"):
        yield (
            f"Tied within {100 * table.sweep.precision:g}%: "
            f"{listing(map(words.setting, tied), 3, '; ')}."
        )
    if undecided := decision.rivals("undecided"):
        behind = (
            f"{words.setting(r)} {compared(standings[r].relative, table.objective)}"
            for r in undecided
        )
        yield f"Not decided by these rounds: {listing(behind, 3, '; ')}."
    if decision.leader and any(rival.times.cores > decision.leader.times.cores for rival in tied):
        yield "Among ties, it uses the fewest cores."


def _remarks_on(decision: Decision, words: Words) -> Iterator[str]:
    """What the page leaves to a decision's small table and its row, as sentences."""
    yield from close_rivals(decision, words)
    if decision.winner and (left_out := _left_out(decision)):
        reasons = (f"{words.setting(r)} ({why_excluded(r, words.table)})" for r in left_out)
        yield f"Left out: {listing(reasons, 3, '; ')}."
    yield from (doubt_in_words(d, decision, words) for d in decision.doubts if d in _IN_THE_ROW)
    yield from warnings_of([decision], words).values()


def sureness_of_a_value(result: PointResult, column: Column, is_named: bool = False) -> str:
    count = len(result.times.counted)
    if (ends := result.interval(column)) and ends[0] == ends[1]:
        return "exact"
    if ends:
        return f"{column.noun} " * is_named + spread(ends[0], column.of(result), ends[1])
    return "from one round" if count == 1 else f"from {count} rounds that scatter widely"


def _value(
    setting: PointResult,
    decision: Decision,
    words: Words,
    column: Column | None = None,
    digits: int = DIVISIBLE,
) -> str:
    column = column or decision.columns[0]
    beside = islice(decision.standings, MOST_LINES)
    exact = [decision.value(each, column) for each in beside if each.costs(column).is_exact]
    return words.amount(column, decision.value(setting, column), exact, digits)


def gain_and_sureness(decision: Decision, words: Words, noun: str = "") -> tuple[str, str]:
    """How the leader stands to its yardstick, and how sure that is."""
    if not (decision.leader and (rival := decision.yardstick)):
        return "the only setting that qualifies", ""
    ratio = decision.standings[rival].relative
    outcome = ratio.outcome(decision.rules.precision)
    return words.gain(ratio, words.rival(rival, decision.leader), outcome), sureness(ratio, noun)


def _close_calls(decision: Decision) -> Iterator[str]:
    for verdict in ("tied", "undecided"):
        if count := len(decision.rivals(verdict)):
            is_named = count == 1 and decision.yardstick in decision.rivals(verdict)
            yield "" if is_named else f"{count:,} {verdict}"
    if decision.rules.screened:
        yield "the best that a search found"


def _left_out(decision: Decision) -> list[PointResult]:
    """One point for each excluded setting that was measured, those that failed first."""
    own = [
        r for r in decision.results if r in decision.exclusions and r.rounds and not r.was_given_up
    ]
    settings = grouped(own, decision.rules.settings) if decision.inputs[1:] else [[r] for r in own]
    firsts = [setting[0] for setting in settings]
    column = decision.columns[0]
    return sorted(
        firsts, key=lambda r: (r.status == Status.OK, r.cost(column) if r.has(column) else 0)
    )


def _lines(decision: Decision, words: Words) -> list[Line]:
    """The best few, the yardstick, the worst, and those that are left out."""
    if not decision.is_a_choice:
        return []
    ranked, lines = [(r, own) for r, own in decision.standings.items() if own.is_finalist], []
    for place, (setting, standing) in enumerate(ranked, 1):
        if MOST_LINES <= place < len(ranked) and setting is not decision.yardstick:
            continue
        notes: list[str] = [standing.verdict] * (standing.verdict != "slower")
        if decision.inputs[1:] and (behind := decision.behind_the_best(setting)):
            mean = statistics.geometric_mean(behind)
            notes.append(
                f"behind each input's best: {factor(mean)}, at worst {factor(max(behind))}"
            )
        lines.append(
            Line(
                name=words.setting(setting),
                value=_value(setting, decision, words),
                ratio=bar_of(standing.relative),
                note="; ".join(notes),
                tone=_TONES.get(standing.verdict, ""),
                result=None if decision.inputs[1:] else setting,
            )
        )
    left_out = [
        excluded_line(words.setting(r), r, words) for r in _left_out(decision)[:MOST_FAULTS]
    ]
    return lines + [replace(line, value="") if decision.inputs[1:] else line for line in left_out]


def _of_a_front(decision: Decision, words: Words) -> Answer:
    table, front = words.table, decision.front
    counts = listing((words.label(each.noun) for each in decision.columns), 4, " and ")
    lines = []
    for setting in [*front[: -1 : -(-len(front) // MOST_ON_A_FRONT)], front[-1]]:
        first, *further = (
            f"{words.label(each.noun)} " * (not each.unit) + _value(setting, decision, words, each)
            for each in decision.columns
        )
        name, ratio = (
            words.setting(setting) or "the only setting",
            decision.standings[setting].relative,
        )
        lines.append(
            Line(
                name=name, value=first, ratio=bar_of(ratio), note=", ".join(further), result=setting
            )
        )
    use, gain = lines[0].name, f"{lines[0].value}, {lines[0].note}"
    text = f"use {use}: nothing beats it on {counts}."
    if front[1:]:
        ends = f"from {lines[0].name} to {lines[-1].name}"
        use, gain = f"{len(front):,} settings, {ends}", f"trades {counts}"
        text = f"{len(front):,} settings trade {counts}, {ends}."
    unclear = len({setting for _, setting, _ in decision.open_pairs})
    return Answer(
        sentence=words.about(decision.first, table.group_names, text),
        use=use
        + (f" (at {where})" if (where := words.place(decision.first, table.group_names)) else ""),
        gain=gain,
        sureness=f"{counted(unclear, 'place')} undecided" if unclear else "all decided",
        lines=lines
        + [excluded_line(words.setting(r), r, words) for r in _left_out(decision)[:MOST_FAULTS]],
        ratios_are=words.ratios_are,
    )


def _coarser(decision: Decision) -> list[str]:
    is_wrong = any(result.status == Status.INACCURATE for result in decision.results)
    is_open = ERROR in decision.rules.goal.columns and decision.rules.tolerance is None
    return ["To rank coarser answers too, give the sweep a larger `tolerance`."] * (
        is_wrong and is_open
    )


def _as_data(decision: Decision, table: SweepTable) -> dict[str, Any]:
    """What findings.json has of a decision."""
    problem, names, best = (
        values_of(decision.first, table.group_names),
        table.setting_names,
        decision.winner,
    )
    data: dict[str, Any] = {"problem": problem, "setting": best and values_of(best, names)}
    if table.sweep.goal.is_a_trade_off:
        return data | {
            "held": problem,
            "objectives": [each.name for each in decision.columns],
            "front": [result.id for each in decision.front for result in decision.settings[each]],
            "settings": [values_of(each, names) for each in decision.front],
        }
    if best is None:
        return data

    def facts(result: PointResult) -> dict[str, Any]:
        return {"id": result.id, "setting": values_of(result, names), "seconds": result.seconds}

    def gain(ratio: Ratio) -> dict[str, float | None]:
        return ratio_data(ratio, "gain", "gain_low", "gain_high")

    def record(setting: PointResult) -> dict[str, Any]:
        behind = decision.behind_the_best(setting)
        return {
            "setting": values_of(setting, names),
            "total": decision.value(setting),
            "geometric_mean": statistics.geometric_mean(behind) if behind else None,
            "worst_case": max(behind, default=None),
        }

    data |= {"objective": decision.columns[0].name, "within_limits": True}
    data |= {v: [values_of(r, names) for r in decision.rivals(v)] for v in ("tied", "undecided")}
    if table.sweep.goal.across:
        ids = [result.id for result in decision.settings[best]]
        return data | record(best) | {"ids": ids, "settings": list(map(record, decision.standings))}
    plain, rival = decision.plain or best, decision.yardstick
    over = rival and decision.standings[rival].relative
    return {
        **data,
        **facts(best),
        **gain(table.ratio(plain, best) if plain.has(table.objective) else SAME_TIME),
        "value": decision.value(best),
        "checked": best.is_checked,
        "settings_tried": len(decision.results),
        "plain": facts(plain),
        "over": rival and over and facts(rival) | gain(over) | {"rounds": over.rounds},
    }
