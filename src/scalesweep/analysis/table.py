"""A sweep's results and decisions, read from its stores. No output array is read."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from scalesweep.analysis.columns import Column, column_named
from scalesweep.analysis.decision import Decision, Standing
from scalesweep.analysis.edges import Edge, EdgeDecision
from scalesweep.analysis.history import PointHistory, at_each_revision
from scalesweep.analysis.levels import ratio_of, with_its_own_time
from scalesweep.analysis.limits import assessed
from scalesweep.analysis.results import (
    Exclusion,
    PointResult,
    Reason,
    Values,
    grouped,
    magnitude,
    results_of,
    values_of,
    varying_among,
)
from scalesweep.analysis.scaling import Series, series_in
from scalesweep.analysis.screening import Screening
from scalesweep.analysis.warnings import RATIO_DISAGREES, Sign, signs_of
from scalesweep.core.allocation import Roles
from scalesweep.core.points import Parameters
from scalesweep.core.report import Flaw, Status
from scalesweep.core.rounds import BUSY, Round
from scalesweep.core.sweeps import PREFIX, REVISION, Manifest, Rules, Sweep
from scalesweep.core.terms import FindTerms, Revision, RevisionTerms
from scalesweep.core.wording import label
from scalesweep.stats.ratios import Ratio
from scalesweep.store.format import MANIFEST, StoreError, store_name, study_folder
from scalesweep.store.manifest import read_manifest
from scalesweep.store.masked import for_showing
from scalesweep.store.rounds import read_round


@dataclass(frozen=True, eq=False)
class SweepTable:
    sweep: Sweep
    results: list[PointResult]
    problems: list[list[PointResult]]
    """The results in groups that differ only in their settings."""
    machine: str = "local"
    is_unfinished: bool = False
    """True if its run is going on, or was stopped."""
    has_one_winner: bool = False
    """True for a race, in which a setting that fails in any problem wins none."""

    @cached_property
    def varying(self) -> list[str]:
        """The swept parameters that take more than one value."""
        return varying_among(self.results, self.sweep.swept)

    @property
    def roles(self) -> Roles:
        return self.sweep.study.roles

    @cached_property
    def parameters(self) -> list[str]:
        return list(self.sweep.points[0].parameters)

    @cached_property
    def constant(self) -> Values:
        first = self.results[0]
        same = (n for n in self.parameters if all(r[n] == first[n] for r in self.results))
        return values_of(first, same)

    @cached_property
    def setting_names(self) -> list[str]:
        return [name for name in self.varying if name in self.sweep.study.settings]

    @cached_property
    def problem_names(self) -> list[str]:
        return self.others(*self.setting_names)

    @cached_property
    def setting_axes(self) -> dict[str, list[str]]:
        """Zipped parameters move together, so they count as one."""
        axes = ([name for name in axis if name in self.setting_names] for axis in self.sweep.axes)
        return {" with ".join(axis): axis for axis in axes if axis}

    def limits_for(self, results: list[PointResult]) -> dict[str, float]:
        """The study's, where these results trade accuracy for time."""
        rules = self.sweep.rules([result.point for result in results])
        return self.sweep.study.limits if rules.trades_accuracy else {}

    def others(self, *varied: str | None) -> list[str]:
        return [name for name in self.varying if name not in varied]

    @cached_property
    def timed(self) -> list[PointResult]:
        return [result for result in self.results if result.is_timed]

    @cached_property
    def ok(self) -> list[PointResult]:
        return [result for result in self.results if result.is_sound]

    @cached_property
    def pending(self) -> list[PointResult]:
        return [result for result in self.results if result.status == Status.PENDING]

    @cached_property
    def calm(self) -> list[PointResult]:
        """Correct, and measured while the machine was not busy. Only these show how time scales."""
        return [result for result in self.ok if BUSY not in result.flags]

    @property
    def group_names(self) -> list[str]:
        return [name for name in self.problem_names if name not in self.sweep.goal.across]

    @cached_property
    def rules(self) -> Rules:
        return self.sweep.rules()

    def narrowed(
        self, results: list[PointResult], problems: list[list[PointResult]]
    ) -> "SweepTable":
        """A part of it, for a figure. Its decisions stay those of the whole."""
        part = replace(self, results=results, problems=problems)
        vars(part)["decisions"] = self.decisions
        return part

    def column(self, name: str) -> Column:
        having = (result for result in self.timed if result.has(Column(name)))
        return column_named(name, self.rules, next((r.rounds[0] for r in having), None))

    @cached_property
    def objectives(self) -> list[Column]:
        return [self.column(each.column) for each in self.sweep.goal.objectives]

    @property
    def objective(self) -> Column:
        return self.objectives[0]

    def cost(self, result: PointResult) -> float:
        return result.cost(self.objective)

    def ratio(self, one: PointResult, other: PointResult, column: Column | None = None) -> Ratio:
        """The cost of one over that of the other, by default in the sweep's objective."""
        return ratio_of([one], [other], column or self.objective, self.rules.risk)

    def is_better(self, one: PointResult, other: PointResult, column: Column | None = None) -> bool:
        """True if it is so beyond noise, and by more than the sweep's precision."""
        return self.ratio(one, other, column).outcome(self.sweep.precision) == "faster"

    def is_largest(self, result: PointResult) -> bool:
        """True if no larger size was swept, whatever became of that."""
        size = self.sweep.size or ""
        return magnitude(result, size) >= max(magnitude(each, size) for each in self.results)

    @cached_property
    def series(self) -> list[Series]:
        """Those with several counts. In strong scaling, the longest-running comes first."""
        several = (each for each in series_in(self.results, self.rules) if each.line[1:])
        return sorted(several, key=lambda each: 0 if each.power else -each.line[0].seconds)

    @cached_property
    def edges(self) -> list[Edge]:
        """What a find has seen in each problem. Empty for any other sweep."""
        if not isinstance(aim := self.sweep.strategy, FindTerms):
            return []
        return [Edge(aim, state, self.results, self.rules) for state in self.sweep.states]

    @cached_property
    def histories(self) -> list[PointHistory]:
        """Each point's revisions. Empty for a sweep without any."""
        if not isinstance(terms := self.sweep.strategy, RevisionTerms):
            return []
        return [PointHistory(problem, terms, self.rules) for problem in self.problems]

    @cached_property
    def decisions(self) -> list[Decision]:
        """One for each problem. Those that differ only in `across` are the inputs of one."""
        by_first = {problem[0]: problem for problem in self.problems}
        groups = [[problem] for problem in self.problems]
        if self.sweep.goal.across:
            groups = [[by_first[r] for r in each] for each in grouped(by_first, self.group_names)]
        rules = replace(self.rules, settings=self.setting_names)
        if self.edges and not self.edges[0].aim.rivals:
            pairs = zip(self.edges, groups, strict=True)
            return [EdgeDecision(edge, inputs, rules) for edge, inputs in pairs]
        if rules.screened:
            return [Decision(g, rules, finalists=self.screening(g).finalists) for g in groups]
        return [Decision(inputs, rules, excluded=self._unfit_elsewhere) for inputs in groups]

    def screening(self, inputs: Sequence[Sequence[PointResult]]) -> Screening:
        """A search's choice of finalists, from the same times as the search itself had."""
        results = (with_its_own_time(result) for problem in inputs for result in problem)
        return Screening(
            [replace(r, gain=None, misses=(), exclusion=None) for r in results], self.rules
        )

    @cached_property
    def _unfit_elsewhere(self) -> dict[PointResult, Exclusion]:
        """In a race. A problem in which all fail, as when its `setup` does, counts against none."""
        if not self.has_one_winner:
            return {}
        variant, names = [str(self.roles.variant)], self.setting_names
        posed = [
            r for problem in self.problems if any(r.is_timed for r in problem) for r in problem
        ]
        faults = [(r, variant) for r in posed if r.status == Status.INACCURATE]
        faults += [(r, variant) for r in posed if r.flaw and r.flaw[0] != Flaw.DISPUTED]
        faults += [(r, names) for r in posed if not r.is_timed and r.status != Status.SKIPPED]
        return {
            result: Exclusion(Reason.UNFIT_ELSEWHERE, elsewhere=unfit)
            for unfit, shared in reversed(faults)
            for result in self.ok
            if values_of(result, shared) == values_of(unfit, shared)
        }

    @cached_property
    def _decisions_by_result(self) -> dict[PointResult, Decision]:
        return {result: decision for decision in self.decisions for result in decision.results}

    def decision_on(self, result: PointResult) -> Decision:
        return self._decisions_by_result[result]

    def standing(self, result: PointResult) -> Standing | None:
        """None for a point that is excluded, or has no rival."""
        return self.decision_on(result).standing_of(result)

    def exclusion(self, result: PointResult) -> Exclusion | None:
        return self.decision_on(result).exclusions.get(result)

    def is_best(self, result: PointResult) -> bool:
        return (standing := self.standing(result)) is not None and standing.verdict == "best"

    @cached_property
    def on_a_front(self) -> set[PointResult]:
        return {r for each in self.decisions for first in each.front for r in each.settings[first]}

    @cached_property
    def main_decision(self) -> Decision:
        """That of the largest problem with a winner and a rival, or else the longest-running."""

        def extent(decision: Decision) -> tuple[bool, bool, float, float]:
            size, leader = self.sweep.size, decision.leader
            largeness = magnitude(decision.first, size) if size else 0
            seconds = leader.seconds if leader else 0
            return bool(decision.winner), decision.is_a_choice, largeness, seconds

        return max(self.decisions, key=extent)

    @cached_property
    def signs(self) -> dict[PointResult, list[Sign]]:
        return {result: signs_of(result, self.decision_on(result)) for result in self.results}

    def flags(self, result: PointResult) -> set[str]:
        """A point's own flags, with those that its rivals bring to light."""
        standing, flags = self.standing(result), {sign.flag for sign in self.signs[result]}
        disagrees = standing is not None and not standing.relative.is_the_quotient
        return flags | result.flags | ({RATIO_DISAGREES} if disagrees else set())


def decided(table: SweepTable) -> list[Decision]:
    """The decisions that name a winner, the longest-running problem first."""
    won = {decision: winner.seconds for decision in table.decisions if (winner := decision.winner)}
    return sorted(won, key=lambda decision: -won[decision])


def read_tables(results: Path) -> list[SweepTable]:
    """The tables of a results folder, as the last run that finished left them."""
    return build_tables(read_manifest(results / MANIFEST), results)


def build_tables(manifest: Manifest, results: Path) -> list[SweepTable]:
    @cache
    def read(store: str) -> Round:
        try:
            return read_round(results / store)
        except FileNotFoundError:
            raise StoreError(
                f"{results / store} is missing. `snakemake` measures it again."
            ) from None

    tables = (make_table(sweep, read, results) for sweep in manifest.sweeps)
    is_unfinished = bool(manifest.unfinished_run)
    return [replace(t, machine=manifest.machine, is_unfinished=is_unfinished) for t in tables]


def make_table(sweep: Sweep, read: Callable[[str], Round], results: Path) -> SweepTable:
    folder, spelled_out, problems = study_folder(sweep.study.name), _look_alike(sweep), []
    for problem in sweep.problems():
        stores = {p.id: [store_name(folder, p.id, index) for index in p.rounds] for p in problem}
        rounds = {key: list(map(read, names)) for key, names in stores.items()}
        problems.append(
            [
                replace(
                    result,
                    spelled_out=spelled_out,
                    store=str(results / stores[result.id][0]) if result.rounds else "",
                    message=for_showing(result.message, result.rounds),
                )
                for result in results_of(problem, rounds, sweep.rules(problem))
            ]
        )
    if isinstance(sweep.strategy, RevisionTerms):
        sweep, problems = _by_revision(sweep, sweep.strategy.listed, problems)
    return table_of(sweep, problems)


def table_of(sweep: Sweep, problems: list[list[PointResult]]) -> SweepTable:
    """A find is in the order of its axis, and any other sweep in that of its points."""
    results = assessed([result for problem in problems for result in problem], sweep.rules())
    in_turn = iter(results)
    problems = [list(itertools.islice(in_turn, len(problem))) for problem in problems]
    if not isinstance(sweep.strategy, FindTerms | RevisionTerms):
        places = {point.id: place for place, point in enumerate(sweep.points)}
        results.sort(key=lambda result: places[result.id])
    return SweepTable(sweep, results, problems)


def _by_revision(
    sweep: Sweep, listed: list[Revision], problems: list[list[PointResult]]
) -> tuple[Sweep, list[list[PointResult]]]:
    """Gives the sweep the revision as a parameter, which is its only setting."""
    results = [result for problem in problems for result in problem]
    taken = {name for result in results for name in (*result.point.parameters, *result.metrics)}
    axis, rows = PREFIX * (REVISION in taken) + REVISION, []
    for state, problem in zip(sweep.states, problems, strict=True):
        # A parameter may have come or gone.
        usual = {name: value for each in problem for name, value in each.point.parameters.items()}
        rows.append(
            [
                with_parameters(row, usual | row.point.parameters | {axis: listed[row.place].name})
                for row in at_each_revision(state, problem)
            ]
        )
    expanded = replace(
        sweep,
        points=[result.point for problem in rows for result in problem],
        axes=[*sweep.axes, [axis]],
        study=replace(sweep.study, settings=[axis]),
    )
    return expanded, rows


def with_parameters(result: PointResult, parameters: Parameters) -> PointResult:
    return replace(result, point=replace(result.point, parameters=parameters))


def _look_alike(sweep: Sweep) -> frozenset[str]:
    """The parameters of which two values would share a cell, as true and 1 would, or 7 and "7"."""
    names = set()
    for name in sweep.swept:
        values = {repr(point.parameters[name]): point.parameters[name] for point in sweep.points}
        cells = [label(value) for value in values.values()]
        if len(set(cells)) < len(cells) or len(set(map(str, cells))) < len(cells):
            names.add(name)
    return frozenset(names)
