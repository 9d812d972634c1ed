"""A comparison: which points of two folders or revisions are the same, and how each changed."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from scalesweep.analysis.change import Change, Outputs, change_between, judged_columns
from scalesweep.analysis.decision import plainest
from scalesweep.analysis.levels import with_its_own_time
from scalesweep.analysis.limits import is_left_unranked
from scalesweep.analysis.outputs import judge_outputs
from scalesweep.analysis.results import PointResult, values_of
from scalesweep.analysis.table import SweepTable
from scalesweep.core.goals import SECONDS, Risk
from scalesweep.core.sweeps import Sweep
from scalesweep.masking.secrets import Secrets


@dataclass(frozen=True, eq=False)
class Side:
    sweep: Sweep
    result: PointResult


Pair = tuple[Side | None, Side | None]


def matched(old: list[SweepTable], new: list[SweepTable]) -> Iterator[Pair]:
    """Every point of either, by study and parameters. One in several sweeps counts once."""
    before, after = _by_key(old, new), _by_key(new, old)
    pairs = [p for key in after | before for p in _paired(before.get(key, []), after.get(key, []))]
    yield from (pair for pair in pairs if all(pair))
    # Where the config says the same on both sides, a changed default is part of the change.
    left: dict[object, tuple[list[Side], list[Side]]] = {}
    for pair in pairs:
        for place, side in enumerate(pair):
            if side and not all(pair):
                left.setdefault(_as_configured(side), ([], []))[place].append(side)
    for olds, news in left.values():
        yield from _paired(olds, news)


def _as_configured(side: Side) -> object:
    study = side.sweep.study
    if study.given is None:
        return side
    given = {
        name: value
        for name, value in side.result.point.parameters.items()
        if name == study.roles.threads
        or name in side.sweep.swept
        or not _is_default(name, value, side.sweep)
    }
    return json.dumps([_study(side.sweep), given], sort_keys=True)


def _study(sweep: Sweep) -> str:
    """A command has no name but its sweep's."""
    return sweep.name if sweep.study.reading else Path(sweep.study.name).name


def _by_key(tables: list[SweepTable], others: list[SweepTable]) -> dict[str, list[Side]]:
    by_key: dict[str, dict[tuple[str, str], Side]] = {}
    for table in tables:
        sweep = table.sweep
        known = {n for t in others if _study(t.sweep) == _study(sweep) for n in t.parameters}
        for result in table.results:
            telling = {
                name: value
                for name, value in result.point.parameters.items()
                if name in known or not known or not _is_default(name, value, sweep)
            }
            alike = by_key.setdefault(json.dumps([_study(sweep), telling], sort_keys=True), {})
            twin = alike.get((result.id, result.status))
            if twin is None or len(twin.result.rounds) <= len(result.rounds):
                alike[result.id, result.status] = Side(sweep, result)
    return {key: list(alike.values()) for key, alike in by_key.items()}


def _is_default(name: str, value: object, sweep: Sweep) -> bool:
    if sweep.study.given and name in sweep.study.given:
        return bool(value == sweep.study.given[name])
    return name not in sweep.swept


def _paired(olds: list[Side], news: list[Side]) -> Iterator[Pair]:
    """Points that share their parameters are told apart by how they ran, and by their sweep."""
    marks: list[Callable[[Side], object]] = [
        lambda side: (_how(side), side.sweep.name),
        _how,
        lambda side: side.sweep.name,
    ]
    for mark in marks:
        for new in list(news):
            if old := next((old for old in olds if mark(old) == mark(new)), None):
                olds.remove(old)
                news.remove(new)
                yield old, new
    if len(olds) == len(news) == 1:
        yield olds[0], news[0]
    else:
        yield from ((None, new) for new in news)
        yield from ((old, None) for old in olds)


def _how(side: Side) -> list[object]:
    study = os.path.normpath(side.sweep.study.name)
    if not side.result.rounds:
        return [study]
    known = side.result.rounds[0].identity
    env = Secrets().in_variables(known.env)  # Earlier releases stored the values themselves.
    return [study, env, known.placement, known.seconds, known.outputs, sorted(known.depends)]


Comparison = dict[Change, Sweep]
"""Each point's change, with the sweep that it is shown under."""


def compare(
    old: list[SweepTable], new: list[SweepTable], margin: float = 0.1, also: Sequence[str] = ()
) -> Comparison:
    """Two results folders. Within `margin` either way, a cost counts as the same."""
    pairs, changes = list(matched(old, new)), Comparison()
    tested = sum(all(side and side.result.is_timed for side in pair) for pair in pairs)
    for before, after in pairs:
        change = Change(
            old=before.result if before else None,
            new=after.result if after else None,
            is_apart=True,
        )
        if before and after:
            names, risk = (
                [SECONDS, *judged_columns(after.sweep.goal), *also],
                Risk().shared_by(tested),
            )
            change = change_between(
                with_its_own_time(before.result),
                with_its_own_time(after.result),
                names,
                margin,
                risk,
                is_apart=True,
            )
        if side := after or before:
            changes[_with_its_outputs(change, side.sweep)] = side.sweep
    return changes


def compare_revisions(tables: list[SweepTable]) -> Comparison:
    """Sweeps with two revisions each, which took turns."""
    return {
        _with_its_outputs(change, table.sweep): table.sweep
        for table in tables
        for revisions in table.histories
        for change in revisions.pairs.values()
    }


def _with_its_outputs(change: Change, sweep: Sweep) -> Change:
    old, new = change.old, change.new
    if not (old and new and old.is_timed and new.is_timed):
        return change
    return replace(change, outputs=judge_outputs(old, new, sweep))


def used_no_changed_file(changes: Iterable[Change]) -> bool:
    timed = [change for change in changes if change.was_timed]
    return bool(timed) and all(change.runs_the_same_code for change in timed)


def changes_from_the_plain(table: SweepTable) -> list[list[Change]]:
    """In a suite: for each setting but the plain one, its change in every benchmark."""
    by_setting: dict[str, list[Change]] = {}
    for problem in table.problems if table.sweep.benchmarks > 1 else ():
        plain, rules = plainest(problem, table.rules), table.rules
        for result in () if any(map(is_left_unranked, problem)) else problem:
            if result is not plain:
                change = change_between(
                    plain, result, [table.objective.name], rules.precision, rules.risk
                )
                settings = repr([values_of(each, table.setting_names) for each in (result, plain)])
                by_setting.setdefault(settings, []).append(replace(change, outputs=Outputs()))
    return list(by_setting.values())
