"""Where the profiles put the time, and where the best and the plain setting differ most."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable, decided
from scalesweep.store.format import study_folder
from scalesweep.store.profiles import Profile, profile_path, read_profile

MOST_FUNCTIONS = 3

LEAST_SHARE = 0.05
"""A few hundred samples cannot show less."""

_PRIVATE_HELPER = re.compile(r"_\w+ \(.*/")


def profiles_in(table: SweepTable) -> Iterator[dict[PointResult, Profile]]:
    """For each winner: its profile, and then the plain setting's if that is clearly slower."""
    for decision in decided(table) if table.sweep.profile else ():
        best, plain = decision.winner, decision.plain
        assert best and plain
        sides = (
            [best, plain] if plain.has(table.objective) and table.is_better(best, plain) else [best]
        )
        profiles = {r: profile for r in sides if (profile := read_profile(path_of(r)))}
        if len(profiles) == len(sides) or any(each.failure for each in profiles.values()):
            yield profiles


def path_of(result: PointResult) -> Path:
    folder = study_folder(result.rounds[0].study)
    return profile_path(Path(result.store).parents[2], folder, result.id)


def most_different(profiles: dict[PointResult, Profile]) -> dict[str, list[float]]:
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
