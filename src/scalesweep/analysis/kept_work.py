"""Settings that lead only because their first call did the work that a rival does in each.

By itself such a setting cannot be told from one that looks things up in a table of its own.
"""

import statistics
from collections.abc import Sequence
from dataclasses import replace

from scalesweep.core.points import Point, points_alike
from scalesweep.core.report import Flaw, Status
from scalesweep.core.rounds import Round, RoundsById
from scalesweep.core.sweeps import Rules

SAME_WORK = 3
"""The factor within which its lead over a rival must be of the kept work."""
_LEAST_KEPT = 1e-3
"""Seconds. Less may be a small table."""


def with_kept_work(points: list[Point], rounds: RoundsById, rules: Rules) -> RoundsById:
    kept = {point.id: _kept_seconds(rounds.get(point.id, [])) for point in points}
    if not any(kept.values()):
        return rounds
    judged = dict(rounds)
    for problem in points_alike(points, [n for n in rules.swept if n not in rules.settings]):
        ids = [point.id for point in problem if _is_timed(rounds.get(point.id, []))]
        calls = {
            key: statistics.median(each.call_wall_seconds or 0.0 for each in rounds[key])
            for key in ids
        }
        for key in (key for key in ids if kept[key] > max(_LEAST_KEPT, SAME_WORK * calls[key])):
            leads = (calls[rival] - calls[key] for rival in ids if 2 * kept[rival] < kept[key])
            if any(1 / SAME_WORK < lead / kept[key] < SAME_WORK for lead in leads):
                flaw = {Flaw.KEPT_WORK: ""}
                judged[key] = [replace(each, flaws=each.flaws | flaw) for each in rounds[key]]
    return judged


def _kept_seconds(rounds: Sequence[Round]) -> float:
    return max((each.kept_seconds or 0.0 for each in rounds), default=0.0)


def _is_timed(rounds: Sequence[Round]) -> bool:
    return bool(rounds) and all(each.status == Status.OK for each in rounds)
