"""Which points of two results folders are the same point."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable, values_of
from scalesweep.core.sweeps import BENCHMARK, Sweep
from scalesweep.core.wording import assignments
from scalesweep.masking.secrets import Secrets


@dataclass(frozen=True, eq=False)
class Side:
    sweep: Sweep
    result: PointResult

    @property
    def title(self) -> str:
        return title_of(self.sweep, self.result, self.sweep.swept)


def title_of(sweep: Sweep, result: PointResult, swept: Sequence[str]) -> str:
    """A benchmark's name speaks for itself."""
    values = values_of(result, swept)
    benchmark = values.pop(sweep.study.added.get(BENCHMARK, ""), "")
    return " ".join(filter(None, [sweep.name, benchmark, assignments(values)]))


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
    found: dict[str, dict[tuple[str, str], Side]] = {}
    for table in tables:
        sweep = table.sweep
        known = {n for t in others if _study(t.sweep) == _study(sweep) for n in t.parameters}
        for result in table.results:
            telling = {
                name: value
                for name, value in result.point.parameters.items()
                if name in known or not known or not _is_default(name, value, sweep)
            }
            alike = found.setdefault(json.dumps([_study(sweep), telling], sort_keys=True), {})
            twin = alike.get((result.id, result.status))
            if twin is None or len(twin.result.rounds) <= len(result.rounds):
                alike[result.id, result.status] = Side(sweep, result)
    return {key: list(alike.values()) for key, alike in found.items()}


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
