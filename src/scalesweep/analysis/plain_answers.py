"""Holding the settings of a study without a check to the answer of its plain setting."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from scalesweep.core.points import Point, points_alike
from scalesweep.core.report import Flaw, Sketch, Status, agree
from scalesweep.core.rounds import Round, RoundsById, status_of
from scalesweep.core.sweeps import Rules
from scalesweep.core.wording import assignments


def plainest_point(points: Sequence[Point], rules: Rules) -> Point:
    """The one with the study's plain values, then the first variant, then the least hardware."""
    variant = rules.roles.variant
    wanted = ({variant: points[0].parameters[variant]} if variant else {}) | rules.plain

    def distance(point: Point) -> tuple[int, ...]:
        differences = [point.parameters[name] != value for name, value in wanted.items()]
        has = rules.roles.allocation(point.parameters)
        return (*differences, has.threads, has.devices, has.processes, has.ranks)

    return min(points, key=distance)


def _answers_in(rounds: Sequence[Round]) -> list[Sketch]:
    return [answer for each in rounds for answer in (each.answer, each.earlier_answer) if answer]


class _Dispute:
    """Unchecked settings of one problem, of which some give another answer than the witness."""

    def __init__(self, points: list[Point], rounds: RoundsById, rules: Rules) -> None:
        self._rules, plain = rules, plainest_point(points, rules)
        self.sound = [
            point
            for point in points
            if (own := rounds.get(point.id)) and own[0].error is None
            if status_of(own, rules.tolerance)[0] == Status.OK
        ]
        self.has_the_plain = plain in self.sound
        self.witness = plain if self.has_the_plain or not self.sound else self.sound[0]
        """The plain setting, or else one that can only show whether answers repeat at all."""
        own = rounds[self.witness.id] if self.sound else []
        self._answers = _answers_in(own)
        self.has_repeated = len(own) > 1 or any(each.earlier_answer for each in own)
        """False if only one process has given the answer, which unseeded inputs would change."""
        self.is_decided = len(self._answers) > 1
        self.dissenters: list[Point] = []
        if self._answers and all(r.repeatable for r in own) and self._is_alike(own):
            self.dissenters = [p for p in self.sound if not self._is_alike(rounds[p.id])]

    def _is_alike(self, rounds: Sequence[Round]) -> bool:
        return all(r.repeatable for r in rounds) and all(
            map(self._agrees, [rounds[0].answer, *_answers_in(rounds)])
        )

    def _agrees(self, answer: Sketch | None) -> bool:
        known, tolerance = self._answers[0], self._rules.tolerance
        if tolerance is None and answer and self._rules.roles.number_type in self._rules.settings:
            tolerance = max(known.tolerance, answer.tolerance)
        return agree(known, answer, tolerance)


def _disputes(points: Sequence[Point], rounds: RoundsById, rules: Rules) -> Iterator[_Dispute]:
    unchecked = sum(bool(own) and own[0].error is None for own in rounds.values())
    may_differ = rules.trades_accuracy or rules.has_revisions or rules.is_a_line
    if unchecked < 2 or rules.reading or may_differ:
        return
    for problem in points_alike(points, [n for n in rules.swept if n not in rules.settings]):
        if problem[1:] and (dispute := _Dispute(problem, rounds, rules)).dissenters:
            yield dispute


def answers_to_repeat(points: Sequence[Point], rounds: RoundsById, rules: Rules) -> list[str]:
    """The ids of the points whose answer must show in a second process before it can decide."""
    return [each.witness.id for each in _disputes(points, rounds, rules) if not each.has_repeated]


def held_to_the_plain(points: Sequence[Point], rounds: RoundsById, rules: Rules) -> RoundsById:
    judged = dict(rounds)
    for dispute in (each for each in _disputes(points, rounds, rules) if each.is_decided):
        plain = assignments({name: dispute.witness.parameters[name] for name in rules.settings})
        words = (
            f"Its answer differs from that of {plain}, the plain setting. If both are right, give "
            "the study a `check`, or the sweep a `tolerance`."
        )
        for point in dispute.dissenters if dispute.has_the_plain else dispute.sound:
            judged[point.id] = [
                replace(each, error=math.inf, message=words)
                if dispute.has_the_plain
                else replace(each, flaws=each.flaws | {Flaw.DISPUTED: ""})
                for each in rounds[point.id]
            ]
    return judged
