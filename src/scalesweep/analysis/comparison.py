"""Two results folders, point by point, judged by the variation between processes."""

import json
import math
import os
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from scalesweep.analysis.difference import ratio_apart
from scalesweep.analysis.results import Result
from scalesweep.analysis.settings import agree
from scalesweep.analysis.table import Table, values_of
from scalesweep.store.datasets import open_point
from scalesweep.wording import assignments, listing

FALSE_ALARMS = 0.05
"""The chance that any unchanged point in a whole comparison is called changed."""
ONE_ROUND = "One round cannot show how processes differ: set measure.rounds to 5 in both runs."
TOO_WIDE = "The interval is too wide to tell: raise measure.rounds in both runs."


@dataclass
class Change:
    title: str
    verdict: str
    """faster, slower, same, inconclusive, or "only in old" and "only in new"."""
    old_seconds: float = math.nan
    new_seconds: float = math.nan
    ratio: float = math.nan
    low: float = math.nan
    high: float = math.nan
    notes: list[str] = field(default_factory=list)
    broken: bool = False
    """Its outputs changed, or it was ok and now fails."""

    @property
    def is_regression(self) -> bool:
        return self.broken or self.verdict == "slower"


@dataclass(frozen=True)
class _Point:
    title: str
    result: Result
    agreeing: list[str]
    """Of a command: the values that are its answer."""


def _by_key(tables: list[Table]) -> dict[str, dict[str, _Point]]:
    """By study and parameters, then by what else tells apart points that share those."""
    found: dict[str, dict[str, _Point]] = {}
    for table in tables:
        reading = table.sweep.study.reading
        for result in table.results:
            # A command has no name but its sweep's.
            study = table.sweep.name if reading else Path(table.sweep.study.name).name
            key = json.dumps([study, result.point.parameters], sort_keys=True)
            title = f"{table.sweep.name} {assignments(values_of(result, table.sweep.swept))}"
            alike, detail = found.setdefault(key, {}), _detail(table, result)
            if detail not in alike or len(alike[detail].result.rounds) <= len(result.rounds):
                alike[detail] = _Point(title.strip(), result, reading.agree if reading else [])
    return found


def _detail(table: Table, result: Result) -> str:
    study = os.path.normpath(table.sweep.study.name)
    if not result.rounds:
        return study
    known = result.rounds[0].identity
    how = [known.env, known.placement, known.seconds, known.outputs, sorted(known.depends)]
    return json.dumps([study, *how])


def _pairs(old: list[Table], new: list[Table]) -> list[tuple[_Point | None, _Point | None]]:
    before, after = _by_key(old), _by_key(new)
    pairs: list[Any] = []
    for key in after | before:
        olds, news = before.get(key, {}), after.get(key, {})
        if len(olds) == len(news) == 1:
            pairs.append((*olds.values(), *news.values()))
        else:
            pairs += [(olds.get(detail), news.get(detail)) for detail in news | olds]
    return pairs


def compare(old: list[Table], new: list[Table], margin: float = 0.1) -> list[Change]:
    """Within `margin` either way, a time counts as the same."""
    pairs = _pairs(old, new)
    tested = sum(all(side and side.result.is_timed for side in pair) for pair in pairs)
    changes = []
    for before, after in pairs:
        if before and after:
            changes.append(_change(before, after, tested, margin))
        elif alone := before or after:
            changes.append(Change(alone.title, "only in old" if before else "only in new"))
    return changes


def _change(old: _Point, new: _Point, tested: int, margin: float) -> Change:
    change = Change(new.title, "inconclusive", old.result.seconds, new.result.seconds)
    if (was := old.result.status) != (now := new.result.status):
        change.notes.append(f"Status changed from {was} to {now}.")
        change.broken = was == "ok" and now != "skipped"
    if not (old.result.is_timed and new.result.is_timed):
        change.notes = change.notes or [f"No times: {now} in both."]
        return change
    ratio = ratio_apart(new.result.times, old.result.times, FALSE_ALARMS / tested)
    change.verdict = ratio.outcome(margin)
    change.old_seconds = math.exp(old.result.times.alone().mean)
    change.new_seconds = math.exp(new.result.times.alone().mean)
    change.ratio, change.low, change.high = ratio.value, ratio.low, ratio.high
    differing = _changed_outputs(old.result, new.result)
    if old.agreeing == new.agreeing != [] and not agree(
        old.result.rounds[0].answer, new.result.rounds[0].answer
    ):
        differing += new.agreeing
    if differing:
        change.notes.append(f"Outputs changed: {listing(differing)}.")
        change.broken = True
    if change.verdict == "inconclusive":
        change.notes.append(ONE_ROUND if ratio.rounds == 1 else TOO_WIDE)
    return change


def _changed_outputs(old: Result, new: Result) -> list[str]:
    """Outputs that both runs kept. Two right answers may each be a tolerance off the truth."""
    before, after = open_point(old.store), open_point(new.store)
    allowed = max(2 * np.nan_to_num(new.error_tolerance, nan=1e-9), 1e-12)
    changed = []
    for name in sorted(map(str, before.variables.keys() & after.variables.keys())):
        one, other = before[name].values, after[name].values
        if after[name].attrs.get("timing") or np.array_equal(one, other, equal_nan=True):
            continue
        if one.shape != other.shape:
            changed.append(f"{name} (shape)")
            continue
        one = one.astype(np.result_type(one, float))
        difference = np.linalg.norm(other - one) / (np.linalg.norm(one) or 1.0)
        if not difference <= allowed:
            changed.append(f"{name} (by {difference:.2g})")
    return changed


def tally(changes: list[Change]) -> str:
    counts = Counter(change.verdict for change in changes)
    broken = sum(change.broken for change in changes)
    text = ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common())
    return text + (f"; {broken} with changed outputs or a new failure." if broken else ".")
