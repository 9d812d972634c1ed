"""What leads from a mark to its point's row, and what the point shows once it is opened."""

from contextlib import suppress
from pathlib import Path

from scalesweep.analysis.columns import TIME_COLUMN
from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable
from scalesweep.core.report import Status
from scalesweep.core.rounds import Round
from scalesweep.core.wording import rounded
from scalesweep.present.reasons import message_of, why_excluded
from scalesweep.present.words import named
from scalesweep.store.digests import digest
from scalesweep.store.format import log_name, store_name, study_folder
from scalesweep.store.masked import for_showing

LARGE_SWEEP = 1000
"""Beyond so many points the correct ones keep less, so that the page stays small."""
_MOST_TURNS = {False: 60, True: 5}
_MOST_LETTERS = {False: 2000, True: 200}


class RowLinks:
    def __init__(self, table: SweepTable, title: str) -> None:
        self._table, prefix = table, f"r{digest(title)[:6]}"
        self._anchors = {result: f"{prefix}-{place}" for place, result in enumerate(table.results)}

    def anchor(self, result: PointResult | None) -> str:
        return self._anchors.get(result, "") if result else ""

    def link(self, result: PointResult) -> tuple[str, str]:
        shown = dict.fromkeys([*self._table.objectives, TIME_COLUMN])
        facts = [each.shown(each.of(result)) for each in shown if result.is_timed]
        facts += [status_shown(result), self.anchor(result) and verdict_shown(result, self._table)]
        text = f"{named(result, self._table.varying)}\n{', '.join(filter(None, facts))}"
        return self.anchor(result), text.strip()


def point_details(table: SweepTable) -> list[list[object]]:
    """For point.js: each point's message, the end of its output, and its rounds."""
    details: list[list[object]] = []
    for result in table.results:
        is_brief = len(table.results) > LARGE_SWEEP and result.status == Status.OK
        rounds = [_round(round_, _MOST_TURNS[is_brief]) for round_ in result.rounds]
        output = for_showing(_output(result)[-_MOST_LETTERS[is_brief] :], result.rounds)
        details.append([message_of(result, table), output, rounds])
    return details


def _round(round_: Round, most_turns: int) -> list[object]:
    turns = round_.turns[:: max(1, -(-len(round_.turns) // most_turns))]
    remarks = [round_.status] * (round_.status != Status.OK) + round_.flags
    if round_.own_clock and round_.transcripts:
        remarks.append("turns by the wall clock")
    times = [rounded(turn.seconds, 3) for turn in turns]
    return [rounded(round_.cost or 0, 3), round_.samples or 0, ", ".join(remarks), times]


def _output(result: PointResult) -> str:
    """The output of a point's first round that failed, or else of its first round."""
    if not result.rounds:
        return ""
    round_ = min(result.rounds, key=lambda each: each.status == Status.OK)
    runs = round_.transcripts[result.id].runs if result.id in round_.transcripts else []
    if round_.status == Status.OK and runs and runs[-1].output:
        return runs[-1].output
    store = store_name(study_folder(round_.study), result.id, round_.round)
    with suppress(OSError):  # The logs need not be copied with the results.
        return (Path(result.store).parents[2] / log_name(store)).read_text("utf-8", "replace")
    return ""


def status_shown(result: PointResult) -> str:
    return "unchecked" if result.status == Status.OK and not result.is_checked else result.status


def verdict_shown(result: PointResult, table: SweepTable) -> str:
    if (standing := table.standing(result)) is None:
        return why_excluded(result, table, with_remedy=True) if result.status == Status.OK else ""
    if table.sweep.goal.is_a_trade_off:
        return "on the front" if result in table.on_a_front else "beaten"
    if standing.verdict != "slower" and not standing.is_finalist:
        return "not in the final"
    return (
        "worse"
        if standing.verdict == "slower" and not table.objective.is_time
        else standing.verdict
    )
