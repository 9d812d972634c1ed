"""The gaps of a sweep or a comparison that have profiles, and what those show."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from scalesweep.analysis.causes import LARGE_SHARE, evidence_of
from scalesweep.analysis.change import Change
from scalesweep.analysis.differences import Difference, Side
from scalesweep.analysis.gaps import Gap, gap_of_a_change, gaps_of_a_decision
from scalesweep.analysis.hotspots import ROUGH, Hotspot, grown_part, largest_part
from scalesweep.analysis.results import PointResult
from scalesweep.analysis.table import SweepTable, decided
from scalesweep.store.format import study_folder
from scalesweep.store.profiles import (
    Profile,
    Ranks,
    frames_of,
    profile_path,
    read_profile,
    stack_text,
)

_VIEWS = ("stacks", "native_stacks", "operation_stacks")
_AROUND_MPI = re.compile(r"(?i)(^|;)(p?mpi_|ompi_mpi_)(init|finalize)")
_OF_THE_INTERPRETER = re.compile(r"(lib)?python|libc[.-]|ld-")
_GAP_TO_SPLIT, _AS_BUSY = 1.2, 1.1
"""perf takes a little of the cores itself, so smaller factors than these may be its doing."""
_DISTURBED = 1.3
"""The factor within which a call must take as long under the profilers as under the clock."""
_ROUGHLY = 1.5
"""The factor within which profiles must show the gap that a program's own clock has shown."""


@dataclass(frozen=True, kw_only=True)
class CoreUse:
    work: float
    """The slow side's time on all cores together, over the fast side's. Spinning is no work."""
    busy: float
    """The cores that the slow side keeps at work."""
    share_of_work: float
    """Of the gap, on a logarithmic scale. The rest is idle cores."""


@dataclass(frozen=True, kw_only=True)
class Explanation:
    gap: Gap
    difference: Difference
    """By the profiler that knows the most."""
    hotspot: Hotspot | None = None
    collective_bytes: Sequence[int] = ()
    """Of each collective of the hotspot."""
    cores: CoreUse | None = None
    ranks: Ranks | None = None
    """Of the slow side."""
    change: Change | None = None


def path_of(result: PointResult) -> Path:
    folder = study_folder(result.rounds[0].study)
    return profile_path(Path(result.store).parents[2], folder, result.id)


def profile_of(result: PointResult) -> Profile | None:
    return read_profile(path_of(result)) if result.store else None


def explanations_in(table: SweepTable) -> list[Explanation]:
    """The main problem's comes first. In a history, that is the worst change."""
    if not table.sweep.profile or table.edges:
        return []
    if table.histories:
        return explanations_of(change for each in table.histories for change in each.pairs.values())
    explained = []
    for decision in sorted(decided(table), key=lambda each: each is not table.main_decision):
        having = any(path_of(r).exists() for r in decision.results if r.store)
        gaps = (gap for gap in gaps_of_a_decision(decision) if gap.is_clear) if having else ()
        explained.append(next(filter(None, map(explain, gaps)), None))
    found = list(filter(None, explained))
    return sorted(found, key=lambda e: -e.gap.ratio.value) if table.sweep.benchmarks > 1 else found


def explanations_of(changes: Iterable[Change]) -> list[Explanation]:
    gaps = {change: gap for change in changes if (gap := gap_of_a_change(change)) and gap.is_clear}
    worst_first = sorted(gaps, key=lambda change: (change.kind, -change.size))
    return [replace(found, change=c) for c in worst_first if (found := explain(gaps[c]))]


def explain(gap: Gap) -> Explanation | None:
    """None unless both have a profile."""
    slow, fast = profile_of(gap.slow), profile_of(gap.fast)
    if not (slow and fast) or slow.failure or fast.failure:
        return None
    of_python, native, operations = (_difference(gap, slow, fast, name) for name in _VIEWS)
    difference, hotspot = _best_view(of_python, native, operations)
    stacks = (
        {stack_text(call.frame for call in each) for each in hotspot.collective_stacks}
        if hotspot
        else ()
    )
    return Explanation(
        gap=gap,
        difference=difference,
        hotspot=hotspot,
        collective_bytes=[
            size for stack in stacks for size in slow.collective_bytes.get(stack, ())
        ],
        cores=_core_use(gap, slow, fast),
        ranks=slow.ranks if slow.ranks and slow.ranks.work[1:] else None,
    )


def is_telling(slow: Profile, fast: Profile, fast_id: str, ratio: float) -> bool:
    """True if they name something, and say closely enough how much of the gap it is."""
    views = (
        Difference(
            Side.of(getattr(slow, view), slow, ratio),
            Side.of(getattr(fast, view), fast, 1),
            _edited(slow, fast_id),
        )
        for view in _VIEWS
    )
    hotspot = _best_view(*views)[1]
    return bool(hotspot and hotspot.doubt <= ROUGH)


def _best_view(
    of_python: Difference, native: Difference, operations: Difference
) -> tuple[Difference, Hotspot | None]:
    """Where compiled code runs, Python only waits for it, at whichever line happens to block."""
    if hotspot := grown_part(operations) or largest_part(operations):
        return operations, hotspot
    is_idle = operations.gap_of(lambda stack: not stack) > operations.seconds / 2
    if operations.slow.seen > 0.5 and not is_idle:
        return operations, None
    has_python = of_python.slow.seen > 0.5
    if hotspot := grown_part(native, has_python) or largest_part(native, has_python):
        return native, hotspot
    if hotspot := grown_part(of_python):
        return of_python, hotspot
    if (hotspot := grown_part(native)) and not _OF_THE_INTERPRETER.match(hotspot.function.file):
        return native, hotspot
    if native.slow.in_own_code > 0.5 or not has_python:
        return native, None
    return of_python, largest_part(of_python)


def _difference(gap: Gap, slow: Profile, fast: Profile, view: str) -> Difference:
    """The profiles give the shares, and the timed calls the seconds."""
    profiles, results = (slow, fast), (gap.slow, gap.fast)
    samples: list[Mapping[str, float]] = [getattr(profile, view) for profile in profiles]
    seconds = [gap.fast.seconds * gap.ideal * gap.ratio.value, gap.fast.seconds * gap.ideal]
    if any(result.rounds[0].own_clock for result in results):
        samples, seconds = _within_its_clock(samples, profiles, seconds, gap.ideal)
    one, other = (
        Side.of(*side, by_name=view == "native_stacks")
        for side in zip(samples, profiles, seconds, strict=True)
    )
    return Difference(
        one,
        other.with_the_names_of(one),
        _edited(slow, gap.fast.id),
        is_of_scaling=gap.ideal < 1,
    )


def _edited(profile: Profile, other_id: str) -> set[tuple[str, str]]:
    return {frame[:2] for frame in frames_of(";".join(profile.edited.get(other_id, ())))}


def _within_its_clock(
    samples: list[Mapping[str, float]],
    profiles: Iterable[Profile],
    timed: list[float],
    ideal: float,
) -> tuple[list[Mapping[str, float]], list[float]]:
    """A profile is of a whole run, so it counts only if it shows the same gap, less the start."""
    kept, seen = list[Mapping[str, float]](), []
    for stacks, profile, part in zip(samples, profiles, (1, ideal), strict=True):
        running = {s: n for s, n in stacks.items() if s and not _AROUND_MPI.search(s)}
        own = {
            s: n
            for s, n in running.items()
            if any(f.file in profile.own_files for f in frames_of(s))
        }
        kept.append(own if 2 * sum(own.values()) > sum(running.values()) else running)
        seen.append(
            part * profile.call_seconds * sum(kept[-1].values()) / (sum(stacks.values()) or 1)
        )
    if min(seen) > 0 and all(_agree(*pair, _DISTURBED) for pair in zip(seen, timed, strict=True)):
        return kept, timed
    if min(seen) > 0 and _agree(math.log(seen[0] / seen[1]), math.log(timed[0] / timed[1])):
        return kept, timed  # As a time for one step does.
    return (kept, seen) if _agree(seen[0] - seen[1], timed[0] - timed[1]) else ([{}, {}], timed)


def _agree(seen: float, timed: float, factor: float = _ROUGHLY) -> bool:
    return timed / factor < seen < timed * factor


def _core_use(gap: Gap, slow: Profile, fast: Profile) -> CoreUse | None:
    if slow.ranks or slow.operation_stacks or gap.ratio.value < _GAP_TO_SPLIT:
        return None
    busy, before = _cores_at_work(gap.slow, slow), _cores_at_work(gap.fast, fast)
    is_parallel = gap.ideal < 1 or max(busy, before) > 1.2
    if not (busy and before and is_parallel) or gap.slow.cores < max(2, gap.fast.cores):
        return None
    busier = 1 if 1 / _AS_BUSY < busy / before < _AS_BUSY else busy / before
    work = gap.ratio.value * gap.ideal * busier
    return CoreUse(work=work, busy=busy, share_of_work=math.log(work) / math.log(gap.ratio.value))


def _cores_at_work(result: PointResult, profile: Profile) -> float:
    """0 if that is not known. perf sees neither the system's time, nor what a clock leaves out."""
    evidence, wall = evidence_of(result), result.wall_seconds or result.seconds
    if not (profile.busy_cores and evidence) or evidence.system_share >= LARGE_SHARE:
        return 0.0
    if not all(_agree(each, wall, _DISTURBED) for each in (profile.call_seconds, result.seconds)):
        return 0.0
    # What the profilers take of the cores makes a call longer, but adds nothing to its work.
    return min(result.cores, profile.busy_cores * profile.call_seconds / wall)


def lone_profiles(
    table: SweepTable, explained: Iterable[Explanation]
) -> Iterator[tuple[PointResult, Profile]]:
    """Under `profile: true`: the failures, and the winners that have no gap to explain."""
    shown = {result for each in explained for result in (each.gap.slow, each.gap.fast)}
    for decision in decided(table) if table.sweep.profile is True else ():
        if shown.isdisjoint(decision.results):
            sides = {r: p for r in (decision.winner, decision.plain) if r and (p := profile_of(r))}
            yield from sorted(sides.items(), key=lambda side: not side[1].failure)[:1]


def fullest_side(profile: Profile, seconds: float) -> Side:
    """By the profiler that sees most of the time in the user's code."""
    views = profile.operation_stacks, profile.native_stacks, profile.stacks
    sides = [Side.of(stacks, profile, seconds) for stacks in views]
    own = (side for side in sides if side.in_own_code > 0.5)
    return next(own, max(sides, key=lambda side: side.seen))
