"""Where the profiles put the time, and where the best and the plain setting differ most."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from scalesweep.findings.fastest import Fastest
from scalesweep.store.format import study_folder
from scalesweep.store.profiles import Profile, profile_path, read_profile
from scalesweep.tables.results import PointResult
from scalesweep.tables.table import SweepTable

MOST_FUNCTIONS = 3
LEAST_SHARE = 0.05
"""A few hundred samples cannot show less."""
_PRIVATE_HELPER = re.compile(r"_\w+ \(.*/")


@dataclass(frozen=True, kw_only=True)
class Hotspots:
    profiles: dict[PointResult, Profile]
    """The best's, and then the plain setting's if that is clearly slower."""
    functions: dict[str, list[float]]
    """Seconds of one call in each of those, with the largest difference first."""


@dataclass(frozen=True)
class NoProfile:
    reason: str
    path: Path | None = None


def path_of(result: PointResult) -> Path:
    folder = study_folder(result.rounds[0].study)
    return profile_path(Path(result.store).parents[2], folder, result.id)


def hotspots(table: SweepTable, winners: Sequence[Fastest]) -> Iterator[Hotspots | NoProfile]:
    """The longest-running problem first."""
    if not table.sweep.profile:
        return
    if table.sweep.study.reading:
        yield NoProfile("py-spy reads only studies in Python.")
        return
    for winner in sorted(winners, key=lambda winner: -winner.best.seconds):
        sides = [winner.best, winner.plain] if winner.gain_is_clear else [winner.best]
        profiles = {r: found for r in sides if (found := read_profile(path_of(r)))}
        if failed := [result for result, found in profiles.items() if found.failure]:
            yield NoProfile(profiles[failed[0]].failure, path_of(failed[0]))
        elif len(profiles) == len(sides):
            yield Hotspots(profiles=profiles, functions=_most_different(profiles))


def _most_different(profiles: dict[PointResult, Profile]) -> dict[str, list[float]]:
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
