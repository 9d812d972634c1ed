"""What a sweep's profiles show, as findings and for the page."""

from dataclasses import dataclass, replace
from typing import Any

from scalesweep.analysis.profiles import (
    Explanation,
    explanations_in,
    fullest_side,
    lone_profiles,
    path_of,
)
from scalesweep.analysis.results import PointResult, values_of
from scalesweep.analysis.table import SweepTable
from scalesweep.core.wording import listing
from scalesweep.present.answers import Finding
from scalesweep.present.flames import ProfileView, view_of, view_of_one
from scalesweep.present.hotspots import of_ranks, opening, reasons
from scalesweep.present.words import named, sentence
from scalesweep.store.profiles import JAX, XLA, Profile


@dataclass(frozen=True)
class Profiled:
    finding: Finding
    view: ProfileView | None = None
    is_of_computing: bool = False
    """True if it shows that the gap is not that of collectives."""


def profiled_in(table: SweepTable) -> list[Profiled]:
    """The most telling first."""
    explained = explanations_in(table)
    found = [
        _of_a_gap(each, table) for each in explained if reasons(each) or table.sweep.profile is True
    ]
    return found + [_of_a_point(*each, table) for each in lone_profiles(table, explained)]


def _of_a_gap(explained: Explanation, table: SweepTable) -> Profiled:
    gap, hotspot = explained.gap, explained.hotspot
    differing = [name for name in table.setting_names if gap.slow[name] != gap.fast[name]]
    slow, fast = (
        str(side[table.sweep.swept[-1]]) if explained.change else named(side, differing)
        for side in (gap.slow, gap.fast)
    )
    text = f"{opening(explained, slow, fast)} {reasons(explained) or 'No one function stands out.'}"
    text = f"With {named(gap.slow, table.problem_names)}: {text}" if table.problem_names else text
    data: dict[str, Any] = {
        "problem": values_of(gap.slow, table.problem_names),
        "id": gap.slow.id,
        "against": gap.fast.id,
        "ratio": gap.ratio.value,
    }
    if hotspot:
        place = hotspot.caller if hotspot.caller and not hotspot.function.line else hotspot.function
        data |= {
            "name": hotspot.operation or hotspot.function.name,
            "function": (place if hotspot.function.file == JAX else hotspot.function).name,
            "file": None if place.file in (JAX, XLA) else place.file,
            "line": place.line or None,
            "share": hotspot.share,
            "edited": hotspot.is_edited,
        }
        data |= (
            {"collective": hotspot.collective, "bytes": sum(explained.collective_bytes)}
            if hotspot.collective
            else {}
        )
    data |= (
        {"work": explained.cores.work, "busy_cores": explained.cores.busy}
        if explained.cores
        else {}
    )
    data |= (
        {"mpi_share": explained.ranks.share_inside, "rank_seconds": explained.ranks.work}
        if explained.ranks
        else {}
    )
    sides = [slow, fast if gap.ideal == 1 else "perfect scaling"]
    has_operations = any(call.frame.file == XLA for call in explained.difference.calls)
    is_of_computing = bool(hotspot and has_operations and not hotspot.collective)
    view = view_of(explained, text, sides)
    return Profiled(Finding("hotspot" if hotspot else "profile", text, data), view, is_of_computing)


def _of_a_point(result: PointResult, profile: Profile, table: SweepTable) -> Profiled:
    if profile.failure:
        text = f"There is no profile: {profile.failure} Delete {path_of(result)} to try again."
        return Profiled(Finding("profile", text, weight=2, supported=False))
    whose, side = named(result, table.setting_names), fullest_side(profile, result.seconds)
    view = view_of_one(side, whose or "time")
    parts = (f"`{row.name}` ({row.times[0]})" for row in view.rows[:3])
    text = f"the profile{f' of {whose}' if whose else ''} puts the time in {listing(parts)}."
    text = sentence(result, table.problem_names, text)
    text += f" {of_ranks(profile.ranks)}" if profile.ranks and profile.ranks.work[1:] else ""
    view = replace(view, sentence=text)
    return Profiled(Finding("profile", text, {"id": result.id}), view)
