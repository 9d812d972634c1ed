"""What is said of a sweep's settings as a whole: which are undeclared, and which matter."""

from collections.abc import Iterator

from scalesweep.analysis.influence import influence_in_a_grid, influences_in_a_search
from scalesweep.analysis.results import values_of
from scalesweep.analysis.table import SweepTable
from scalesweep.core.goals import TIME
from scalesweep.core.report import Status
from scalesweep.core.wording import counted, listing, number
from scalesweep.present.answers import Finding
from scalesweep.present.words import capitalised, sentence

_WORTH_NAMING = 0.05


def undeclared_findings(table: SweepTable) -> Iterator[Finding]:
    """The line of config that would rank the parameters of which nobody has said what they are."""
    if (
        names := [name for name in table.sweep.undeclared if name in table.group_names]
    ) and table.ok:
        line = f"`settings: [{', '.join(names)}]`"
        text = f"The values of {listing(names)} are separate problems. To rank them, add {line}."
        yield Finding("settings", text, {"not_ranked": names}, supported=False, qualifies=True)


def influence_findings(table: SweepTable) -> Iterator[Finding]:
    if influence := influence_in_a_grid(table):
        first, held = influence.problem[0], table.problem_names
        data = {"problem": values_of(first, held), "importance": influence.shares}
        text = sentence(first, held, _what_matters(influence.shares, table))
        yield Finding("importance", text, data, weight=1.2)


def search_findings(table: SweepTable) -> Iterator[Finding]:
    """How much of its space each search has seen."""
    for state, influence in zip(table.sweep.states, influences_in_a_search(table), strict=True):
        measured = [result for result in influence.problem if result.status != Status.SKIPPED]
        share = min(1.0, len(measured) / state.size)
        text = f"the search tried all {counted(state.size, 'setting')}."
        if not state.size_is_exact or len(state.ids_by_setting()) < state.size:
            size = (
                f"{state.size:,}"
                if state.size_is_exact
                else f"about {round(state.size, 2 - len(str(state.size))):,}"
            )
            seen = "under 0.01%" if share < 1e-4 else f"{number(100 * share)}%"
            better = "faster" if table.sweep.goal.objectives == [TIME] else "better"
            text = f"the search measured {len(measured):,} of {size} settings ({seen})"
            text += f", so a {better} one may exist." if any(map(table.standing, measured)) else "."
        if unsound := sum(r.status != Status.OK and not r.was_given_up for r in measured):
            text += f" Of those, {unsound:,} failed or gave a wrong answer."
        if len(table.setting_names) > 1:
            unknown = "these points do not show which parameters matter."
            text += " " + capitalised(
                _what_matters(influence.shares, table) if influence.shares else unknown
            )
        data = {
            "problem": state.held,
            "measured": len(measured),
            "space": state.size,
            "space_is_exact": state.size_is_exact,
            "share": share,
            "importance": influence.shares,
        }
        yield Finding(
            "search", sentence(influence.problem[0], list(state.held), text), data, qualifies=True
        )


def _what_matters(shares: dict[str, float], table: SweepTable) -> str:
    large = [f"{name} ({share:.0%})" for name, share in shares.items() if share >= _WORTH_NAMING]
    small = [name for name, share in shares.items() if share < _WORTH_NAMING]
    text = f"the differences in {table.objective.noun} come from {listing(large)}"
    return f"{text}, and hardly from {listing(small)}." if small else f"{text}."
