"""Where the profiles put the time, and where the best and the plain setting differ most."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable
from scalesweep.core.wording import duration, listing
from scalesweep.present.findings.base import Analysis, Basis, Finding
from scalesweep.present.findings.fastest import winners
from scalesweep.present.words import named, sentence
from scalesweep.store.format import study_folder
from scalesweep.store.profiles import Profile, profile_path, read_profile

MOST_FUNCTIONS = 3
LEAST_SHARE = 0.05
"""A few hundred samples cannot show less."""
_PRIVATE_HELPER = re.compile(r"_\w+ \(.*/")


_WEIGHT = 7.5


@dataclass(frozen=True, eq=False, kw_only=True)
class Hotspots(Finding, kind="profile"):
    needs = Basis.RANKING

    profiles: dict[PointResult, Profile] = field(default_factory=dict)
    """The best's, and then the plain setting's if that is clearly slower."""

    @classmethod
    def find(cls, analysis: Analysis) -> Iterator[Finding]:
        table = analysis.table
        if not table.sweep.profile:
            return
        if table.sweep.study.reading:
            yield _none("py-spy reads only studies in Python.")
            return
        for winner in winners(analysis):
            sides = [winner.best, winner.plain] if winner.gain_is_clear else [winner.best]
            profiles = {r: found for r in sides if (found := read_profile(path_of(r)))}
            if failed := [result for result, found in profiles.items() if found.failure]:
                failure = profiles[failed[0]].failure
                yield _none(f"{failure} Delete {path_of(failed[0])} to try again.")
            elif len(profiles) == len(sides):
                yield _in_words(profiles, table)


def _none(reason: str) -> Finding:
    return Hotspots(f"There is no profile: {reason}", weight=_WEIGHT, supported=False)


def _in_words(profiles: dict[PointResult, Profile], table: SweepTable) -> Finding:
    best, *plain = profiles
    by_function = _most_different(profiles)
    functions = by_function.items()
    if not functions:
        text = "in the profile, no single function stands out."
    elif plain:
        before, after = (named(result, table.setting_names) for result in (*plain, best))
        parts = (
            f"{name}, from {_roughly(slow)} to {_roughly(fast)}" for name, (fast, slow) in functions
        )
        changes = "; ".join(parts)
        text = f"from {before} to {after}, the profile changes most in {changes}."
    else:
        parts = (f"{name} ({seconds / best.seconds:.0%})" for name, (seconds,) in functions)
        whose = named(best, table.setting_names)
        text = f"the profile{f' of {whose}' if whose else ''} puts the time in {listing(parts)}."
    text += " Profiles are taken with warm caches." * best.rounds[0].identity.cold
    data = {"ids": [result.id for result in profiles], "functions": by_function}
    return Hotspots(
        sentence(best, table.problem_names, text), data, weight=_WEIGHT, profiles=profiles
    )


def _roughly(seconds: float) -> str:
    return "about " + duration(float(f"{seconds:.2g}")) if seconds else "nothing"


def path_of(result: PointResult) -> Path:
    folder = study_folder(result.rounds[0].study)
    return profile_path(Path(result.store).parents[2], folder, result.id)


def _most_different(profiles: dict[PointResult, Profile]) -> dict[str, list[float]]:
    """The seconds of one call in each profile, with the largest difference first."""
    times = [_seconds_by_function(profile, r.seconds) for r, profile in profiles.items()]
    best, plain = times if times[1:] else (Counter[str](), times[0])
    gaps = {name: abs(plain.get(name, 0) - best.get(name, 0)) for name in [*plain, *best]}
    least = LEAST_SHARE * max(result.seconds for result in profiles)
    names = sorted((name for name in gaps if gaps[name] >= least), key=lambda name: -gaps[name])
    return {name: [each.get(name, 0.0) for each in times] for name in names[:MOST_FUNCTIONS]}


def _seconds_by_function(profile: Profile, seconds: float) -> dict[str, float]:
    """A sample counts for its innermost Python function, with the native code that this calls.

    A library's private helper would mean nothing to the reader, so its caller stands for it.
    """
    counts = Counter[str]()
    for stack, count in profile.stacks.items():
        frames = stack.split(";")
        known = [f for f in frames if f.endswith(".py)") and not _PRIVATE_HELPER.match(f)]
        counts[known[-1] if known else frames[0]] += count
    return {name: seconds * count / counts.total() for name, count in counts.items()}
