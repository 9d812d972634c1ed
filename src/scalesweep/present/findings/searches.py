"""What a search has seen."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from scalesweep.analysis.results import PointResult
from scalesweep.analysis.screening import Screening
from scalesweep.analysis.table import SweepTable
from scalesweep.core.goals import TIME
from scalesweep.core.report import Status
from scalesweep.core.states import SearchState
from scalesweep.core.wording import counted, number
from scalesweep.present.findings.base import Analysis, Finding
from scalesweep.present.words import capitalised, sentence, what_matters
from scalesweep.stats.surrogate import features_of, importance

FEWEST_FOR_IMPORTANCE = 15
LEAST_EXPLAINED = 0.3
"""Of the variance among points that the model has not seen. Below it, nothing is said to matter."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Coverage(Finding, kind="search"):
    qualifies = True

    results: list[PointResult]
    scores: dict[str, float]
    """By id, from the first rounds."""
    shares: dict[str, float]
    """Of the differences in cost, by parameter, the largest first. Empty if that is not known."""

    @classmethod
    def find(cls, analysis: Analysis) -> Iterator[Finding]:
        table = analysis.table
        problems = iter(table.problems)
        for state in table.sweep.states:
            inputs = [next(problems) for _ in state.by_input()]
            scores = Screening.of(inputs).scores[0]
            results = next((p for p in inputs if any(r.id in scores for r in p)), inputs[0])
            yield _in_words(state, results, scores, table)


def _shares(
    table: SweepTable, results: list[PointResult], scores: dict[str, float]
) -> dict[str, float]:
    ranked = [result for result in results if result.id in scores]
    axes = table.setting_axes
    if len(ranked) < FEWEST_FOR_IMPORTANCE or np.std(list(scores.values())) < table.sweep.precision:
        return {}
    blocks = [
        np.hstack([features_of([r[name] for r in ranked]) for name in axis])
        for axis in axes.values()
    ]
    explained, shares = importance(blocks, np.array([scores[result.id] for result in ranked]))
    if explained < LEAST_EXPLAINED:
        return {}
    named = zip(axes, shares, strict=True)
    return dict(sorted(named, key=lambda pair: -pair[1]))


def _in_words(
    state: SearchState, results: list[PointResult], scores: dict[str, float], table: SweepTable
) -> Finding:
    shares = _shares(table, results, scores)
    measured = [result for result in results if result.status != Status.SKIPPED]
    share = min(1.0, len(measured) / state.size)
    if state.size_is_exact and len(state.ids_by_setting()) >= state.size:
        text = f"the search tried all {counted(state.size, 'setting')}."
    else:
        size = f"{state.size:,}" if state.size_is_exact else f"about {_roughly(state.size)}"
        text = f"the search measured {len(measured):,} of {size} settings ({_percent(share)})"
        better = "faster" if table.sweep.goal.objectives == [TIME] else "better"
        text += f", so a {better} one may exist." if any(r.standing for r in measured) else "."
    if unsound := sum(r.status != Status.OK and not r.was_given_up for r in measured):
        text += f" Of those, {unsound:,} failed or gave a wrong answer."
    data = {
        "problem": state.held,
        "measured": len(measured),
        "space": state.size,
        "space_is_exact": state.size_is_exact,
        "share": share,
        "importance": shares,
    }
    text = f"{text} {_what_matters(shares, table)}".strip()
    return Coverage(
        sentence(results[0], list(state.held), text),
        data,
        weight=7,
        results=results,
        scores=scores,
        shares=shares,
    )


def _roughly(count: int) -> str:
    return f"{round(count, 2 - len(str(count))):,}"


def _percent(share: float) -> str:
    return "under 0.01%" if share < 1e-4 else f"{number(100 * share)}%"


def _what_matters(shares: dict[str, float], table: SweepTable) -> str:
    if len(table.setting_names) < 2:
        return ""
    if not shares:
        return "These points do not show which parameters matter."
    return capitalised(what_matters(shares, table))
