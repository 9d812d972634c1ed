"""Who has won one problem, or why nobody has. Races and all outputs go by this alone."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import Any, Literal, TypeVar

from scalesweep.analysis.columns import OF_A_SERIES, RESULT_COLUMNS, AddsUp, Column
from scalesweep.analysis.levels import ratio_of, value_of_a_setting
from scalesweep.analysis.limits import column_in_other_units, has_a_false_clock
from scalesweep.analysis.plain_answers import plainest_point
from scalesweep.analysis.results import NO_FAULT, Exclusion, PointResult, Reason, grouped
from scalesweep.core.goals import ENOUGH_ROUNDS, SECONDS, Goal
from scalesweep.core.points import is_number
from scalesweep.core.report import Status
from scalesweep.core.sweeps import Rules
from scalesweep.stats.ratios import Outcome, Ratio

Verdict = Literal["best", "tied", "slower", "undecided"]
Key = TypeVar("Key")
_VERDICTS: Mapping[str, Verdict] = {"same": "tied", "slower": "slower"}


class NoWinner(Enum):
    """Why a decision names no winner."""

    PENDING = auto()
    BUSY = auto()
    FINAL_NOT_REACHED = auto()
    NONE_CORRECT = auto()
    NONE_QUALIFIES = auto()
    NO_EDGE = auto()


class Doubt(Enum):
    """What a reader must know beside a winner."""

    PENDING = auto()
    UNCHECKED = auto()
    STAND_IN = auto()
    """The plain setting failed, so the answers are held only to each other."""
    WIDENED_LIMIT = auto()
    SHADOWED_METRIC = auto()
    """The goal names a result column, and the study has a metric of the same name."""
    TIMES_DISAGREE = auto()
    BUSY = auto()


@dataclass(frozen=True)
class Standing:
    verdict: Verdict
    relative: Ratio
    """Its cost over the leader's."""
    is_finalist: bool = True
    """False for a setting that a search has measured only once."""


class Decision:
    """The settings of one problem, over all its inputs. Its first result stands for a setting."""

    def __init__(
        self,
        inputs: Sequence[Sequence[PointResult]],
        rules: Rules,
        *,
        finalists: Collection[str] | None = None,
        excluded: Mapping[PointResult, Exclusion] | None = None,
    ) -> None:
        """The results must be `assessed`. `excluded` has reasons that lie outside the problem."""
        self.inputs, self.rules, self._finalists = inputs, rules, finalists
        self.results = [result for problem in inputs for result in problem]
        self._ratios: dict[tuple[PointResult, PointResult, Column], Ratio] = {}
        self.exclusions: dict[PointResult, Exclusion] = {}
        self.settings: dict[PointResult, list[PointResult]] = {}
        """The settings that may win, each with its result on every input."""
        alike = grouped(self.results, rules.settings) if inputs[1:] else [[r] for r in self.results]
        excluded = _beyond_comparing(self.results, rules) | dict(excluded or {})
        for setting in alike:
            own = {r: why for r in setting if (why := r.exclusion or excluded.get(r))}
            if own:
                unfit = min(own, key=lambda result: result.status in NO_FAULT)
                shared = Exclusion(Reason.UNFIT_ELSEWHERE, elsewhere=unfit)
                self.exclusions |= dict.fromkeys(setting, shared) | own
            elif len(setting) < len(inputs):
                self.exclusions |= dict.fromkeys(setting, Exclusion(Reason.NOT_ON_EVERY_INPUT))
            else:
                self.settings[setting[0]] = setting

    @property
    def first(self) -> PointResult:
        return self.results[0]

    @property
    def is_a_choice(self) -> bool:
        return len(self.results) > len(self.inputs)

    @cached_property
    def columns(self) -> list[Column]:
        """The objectives. The first ranks the settings."""
        example = next(iter(self.settings), self.first)
        return [example.column(each.column) for each in self.rules.goal.objectives]

    def value(self, setting: PointResult, column: Column | None = None) -> float:
        return value_of_a_setting(self.settings[setting], column or self.columns[0])

    def ratio(self, one: PointResult, other: PointResult, column: Column | None = None) -> Ratio:
        if (key := (one, other, column or self.columns[0])) not in self._ratios:
            self._ratios[key] = ratio_of(
                self.settings[one], self.settings[other], key[2], self.rules.risk
            )
        return self._ratios[key]

    @cached_property
    def contenders(self) -> list[PointResult]:
        """The settings among which the winner is chosen. A search has none before its final."""
        if self._finalists is None:
            return list(self.settings)
        chosen = [each for each in self.settings if each.id in self._finalists]
        is_run = all(result.rounds[1:] for each in chosen for result in self.settings[each])
        return chosen if is_run else []

    @cached_property
    def leader(self) -> PointResult | None:
        """The winner, unless other work on the machine could have put it ahead."""
        if not self.contenders[1:] or self.rules.goal.is_a_trade_off:
            return next(iter(self.front or self.contenders), None)
        ratios, precision = self._ratios_to_the_lowest(self.columns[0]), self.rules.precision
        # More cores must earn their place: a small gain in speed that is not shown does not count.
        reach = 1 + 2 * precision if self.columns[0].name == SECONDS or self._is_a_rate else 1
        as_good = [
            each
            for each, ratio in ratios.items()
            if (outcome := ratio.outcome(precision)) == "same"
            or (outcome != "slower" and ratio.value <= reach)
        ]
        return min(as_good, key=lambda r: (r.times.cores, ratios[r].value, r.rounds[0].seconds))

    @property
    def _is_a_rate(self) -> bool:
        return self.columns[0].adds_up is AddsUp.HARMONIC_MEAN

    def _ratios_to_the_lowest(self, column: Column) -> dict[PointResult, Ratio]:
        """Starts from the lowest cost, and moves on to any setting that has beaten it in turns."""
        sign, tried = column.sign, set()
        lowest = min(self.contenders, key=lambda each: sign * self.value(each, column))
        while lowest not in tried:
            tried.add(lowest)
            ratios = {each: self.ratio(each, lowest, column) for each in self.contenders}
            lowest = min(ratios, key=lambda each: ratios[each].value)
        return ratios

    @cached_property
    def standings(self) -> dict[PointResult, Standing]:
        """By setting: the leader first, and then from the best to the worst."""
        if (leader := self.leader) is None:
            return {}
        rivals, contenders = {}, set(self.contenders)
        for each in (each for each in self.settings if each is not leader):
            ratio = self.ratio(each, leader)
            verdict = _VERDICTS.get(ratio.outcome(self.rules.precision), "undecided")
            rivals[each] = Standing(verdict, ratio, each in contenders)
        is_withheld = any(map(_may_be_the_better, rivals.values())) or bool(self._unjudged)
        own = Standing("undecided" if is_withheld else "best", self.ratio(leader, leader))
        return {leader: own} | dict(sorted(rivals.items(), key=lambda item: item[1].relative.value))

    def standing_of(self, result: PointResult) -> Standing | None:
        """A point's row: its setting's verdict, and its cost over the leader's on its own input."""
        if not self.inputs[1:]:
            return self.standings.get(result) if self.is_a_choice else None
        setting, place = self._places.get(result, (result, 0))
        if not (self.leader and self.is_a_choice and setting in self.standings):
            return None
        on_its_input = self.settings[self.leader][place]
        ratio = ratio_of([result], [on_its_input], self.columns[0], self.rules.risk)
        return replace(self.standings[setting], relative=ratio)

    @cached_property
    def _places(self) -> dict[PointResult, tuple[PointResult, int]]:
        return {r: (key, at) for key, own in self.settings.items() for at, r in enumerate(own)}

    @property
    def winner(self) -> PointResult | None:
        is_named = self.leader and self.standings[self.leader].verdict == "best"
        return self.leader if is_named else None

    @property
    def no_winner(self) -> NoWinner | None:
        if self.winner:
            return None
        if any(result.status == Status.PENDING for result in self.results):
            return NoWinner.PENDING
        if self.leader or self._unjudged:
            return NoWinner.BUSY
        if self.settings:
            return NoWinner.FINAL_NOT_REACHED
        is_any_correct = any(result.status == Status.OK for result in self.results)
        return NoWinner.NONE_QUALIFIES if is_any_correct else NoWinner.NONE_CORRECT

    def rivals(self, verdict: Verdict) -> list[PointResult]:
        """The finalists with that verdict, apart from the leader."""
        others = list(self.standings.items())[1:]
        return [each for each, own in others if own.verdict == verdict and own.is_finalist]

    @property
    def held_back(self) -> list[PointResult]:
        """The settings that other work on the machine could have kept from winning."""
        rivals = list(self.standings.items())[1:]
        return [each for each, own in rivals if _may_be_the_better(own)] + self._unjudged

    @cached_property
    def _unjudged(self) -> list[PointResult]:
        """The busy points whose series gives no efficiency for a limit to go by."""
        lacking = (r for r, why in self.exclusions.items() if why.column in OF_A_SERIES)
        return [result for result in lacking if result.times.is_busy]

    @cached_property
    def plain(self) -> PointResult | None:
        """The correct setting from which a gain is measured. It may be beyond a limit."""
        correct = [r for r in self.inputs[0] if r.is_sound]
        if self.rules.screened or not correct:  # A search starts with it.
            return next(iter(correct), None)
        return plainest(correct, self.rules)

    @cached_property
    def yardstick(self) -> PointResult | None:
        """The setting over which the leader's gain is given: the plain one, or the runner-up."""
        rivals = {r: own.relative for r, own in list(self.standings.items())[1:] if own.is_finalist}
        if self.plain in rivals:
            return self.plain

        def behind(each: PointResult) -> float:
            """One that has had its rounds keeps its place, or each lucky rival would get them."""
            is_measured = rivals[each].rounds >= ENOUGH_ROUNDS
            return rivals[each].value * (1 if is_measured else 1 + 2 * self.rules.precision)

        return min(rivals, key=behind, default=None)

    @property
    def nearest(self) -> PointResult:
        """Of a problem without a winner: the point that comes closest to being fit."""

        def distance(result: PointResult) -> tuple[bool, bool, float]:
            if result.status != Status.OK:
                return False, True, result.error if result.is_checked else math.inf
            gap = max((miss.shortfall for miss in result.misses), default=math.inf)
            return result.exclusion is None, False, gap

        return min(self.results, key=distance)

    @property
    def doubts(self) -> list[Doubt]:
        if not (winner := self.winner):
            return []
        won, reading, rival = self.settings[winner], self.rules.reading, self.yardstick
        applies = {
            Doubt.PENDING: any(result.status == Status.PENDING for result in self.results),
            Doubt.UNCHECKED: not all(result.is_checked for result in won),
            Doubt.STAND_IN: bool(reading and reading.agree)
            and self.first.status not in (Status.OK, Status.PENDING),
            Doubt.WIDENED_LIMIT: any(map(widened_limits, won)),
            Doubt.SHADOWED_METRIC: bool(shadowed_metrics(winner)),
            Doubt.TIMES_DISAGREE: bool(
                rival and not self.standings[rival].relative.is_the_quotient
            ),
            Doubt.BUSY: any(
                r.times.is_busy for each in self.contenders for r in self.settings[each]
            ),
        }
        return [doubt for doubt in Doubt if applies[doubt]]

    @cached_property
    def front(self) -> list[PointResult]:
        """In a trade-off: the settings that nothing beats on all counts, by the first objective.

        A lead within the precision does not keep one there, unless whoever beats it has left too.
        """
        if not (self.rules.goal.is_a_trade_off and self.contenders):
            return []
        counts = [self._places_by(column) for column in self.columns]
        places = {each: [count[each] for count in counts] for each in self.contenders}
        unbeaten, kept = pareto_front(places), dict[PointResult, bool]()

        def beats(one: PointResult, other: PointResult) -> bool:
            outcomes = self._outcomes(one, other)
            pairs = zip(outcomes, places[one], places[other], strict=True)
            return "faster" in outcomes and all(said == "same" or a <= b for said, a, b in pairs)

        def stays(each: PointResult) -> bool:
            if each not in kept:
                kept[each] = True
                kept[each] = not any(beats(rival, each) and stays(rival) for rival in unbeaten)
            return kept[each]

        return list(filter(stays, unbeaten))

    def _places_by(self, column: Column) -> dict[PointResult, float]:
        ratios, sign = self._ratios_to_the_lowest(column), column.sign
        are_factors = all(ratio.is_a_factor for ratio in ratios.values())
        return {r: ratios[r].value if are_factors else sign * self.value(r, column) for r in ratios}

    def _outcomes(self, one: PointResult, other: PointResult) -> list[Outcome]:
        return [self.ratio(one, other, each).outcome(self.rules.precision) for each in self.columns]

    @cached_property
    def open_pairs(self) -> list[tuple[PointResult, PointResult, Ratio]]:
        """The pairs whose further rounds could change the front, with the ratio that is unclear."""
        pairs = []
        for each in self.contenders:
            unclear = []
            for rival in (rival for rival in self.front if rival is not each):
                outcomes = self._outcomes(rival, each)
                if "inconclusive" not in outcomes and "slower" not in outcomes:
                    break
                if "inconclusive" in outcomes and not {"faster", "slower"} <= set(outcomes):
                    column = self.columns[outcomes.index("inconclusive")]
                    unclear.append((rival, each, self.ratio(rival, each, column)))
            else:
                pairs += unclear
        return pairs

    def behind_the_best(self, setting: PointResult) -> list[float]:
        """On each input, a setting's cost over the lowest there. Empty unless all are positive."""
        column, factors = self.columns[0], []
        for result, problem in zip(self.settings[setting], self.inputs, strict=True):
            best = column.of(
                min((r for r in problem if not r.exclusion), key=lambda r: r.cost(column))
            )
            if min(best, own := column.of(result)) <= 0:
                return []
            factors.append(best / own if column.is_maximized else own / best)
        return factors


def _may_be_the_better(rival: Standing) -> bool:
    return rival.is_finalist and rival.relative.may_be_the_loads_doing


def plainest(results: Sequence[PointResult], rules: Rules) -> PointResult:
    plain = plainest_point([result.point for result in results], rules)
    return next(result for result in results if result.point is plain)


def _beyond_comparing(results: Sequence[PointResult], rules: Rules) -> dict[PointResult, Exclusion]:
    """All that could win, if their numbers cannot be set against each other."""
    fit = [result for result in results if not result.exclusion]
    if fit[1:] and (column := column_in_other_units(fit, sorted(rules.goal.columns))):
        return dict.fromkeys(fit, Exclusion(Reason.OTHER_UNITS, column))
    if SECONDS in rules.goal.columns and has_a_false_clock(fit):
        return dict.fromkeys(fit, Exclusion(Reason.NO_TRUE_CLOCK))
    return {}


def widened_limits(result: PointResult) -> list[str]:
    """The metrics in which it is beyond a limit of its study that the sweep has replaced."""
    values: Mapping[str, Any] = result.metrics
    limits = result.rules.widened.items()
    return [name for name, most in limits if is_number(values.get(name)) and values[name] > most]


def shadowed_metrics(result: PointResult) -> list[str]:
    named = result.rules.goal.columns - {SECONDS}
    return sorted(named.intersection(RESULT_COLUMNS, result.metrics))


def by_input(results: Iterable[PointResult], goal: Goal) -> list[list[PointResult]]:
    """The results of one problem, in a group for each input of `across`."""
    return grouped(results, goal.across)


def pareto_front(places: Mapping[Key, list[float]]) -> list[Key]:
    """The keys to which no other is equal or lower on every count and lower on one."""
    front: list[Key] = []
    for key in sorted(places, key=places.__getitem__):
        own = places[key]
        others = (places[each] for each in front if places[each] != own)
        if not any(all(a <= b for a, b in zip(other, own, strict=True)) for other in others):
            front.append(key)
    return front
