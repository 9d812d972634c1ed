"""Where the time went, in one sentence."""

from collections.abc import Iterator, Sequence

from scalesweep.analysis.differences import Difference
from scalesweep.analysis.hotspots import ROUGH, Hotspot
from scalesweep.analysis.profiles import Explanation
from scalesweep.core.wording import byte_count, counted, factor, number
from scalesweep.store.profiles import JAX, XLA, Frame, Ranks

UNEVEN = 1.15
"""The busiest rank's work over the mean. Below it, a few hundred samples show nothing."""


def opening(explained: Explanation, slow: str, fast: str) -> str:
    """The gap itself, between the two sides that have these names."""
    gap = explained.gap
    other = fast if gap.ideal == 1 else f"perfect scaling from {fast} would"
    return f"{slow} takes {factor(gap.ratio.value)} as long as {other}."


def reasons(explained: Explanation) -> str:
    """Empty where the samples support nothing."""
    return " ".join(_reasons(explained))


def _reasons(explained: Explanation) -> Iterator[str]:
    if hotspot := explained.hotspot:
        what = _in_words(hotspot, explained.collective_bytes)
        yield f"{_share_in_words(hotspot, explained.difference)} of the gap is {what}."
    if cores := explained.cores:
        idle = f"it keeps {cores.busy:.1f} of {counted(explained.gap.slow.cores, 'core')} at work"
        if cores.share_of_work > 2 / 3:
            yield f"The work is {factor(cores.work)} as much, and {idle}."
        elif cores.share_of_work > 1 / 3:
            yield f"The work is {factor(cores.work)} as much, and cores also stand idle: {idle}."
        else:
            grown = "no" if cores.work < 1.05 else "little"
            yield f"Cores stand idle, with {grown} more work: {idle}."
    if explained.ranks:
        yield of_ranks(explained.ranks)


def _share_in_words(hotspot: Hotspot, difference: Difference) -> str:
    """py-spy finds a command's Python late, so some of the function's time may be unseen."""
    if hotspot.doubt > ROUGH:
        return "Most" if hotspot.share - hotspot.doubt > 0.5 else "Much"
    is_partial = difference.gap_of(lambda stack: not stack) > difference.seconds / 5
    return "All" if hotspot.share > 0.995 else f"{'At least ' * is_partial}{hotspot.share:.0%}"


def of_ranks(ranks: Ranks) -> str:
    load = max(ranks.work) * len(ranks.work) / sum(ranks.work)
    balance = (
        f"the busiest has {number(round(load, 1))}× the mean work"
        if load >= UNEVEN
        else "they are evenly loaded"
    )
    inside = f"{ranks.share_inside:.0%} of their time inside MPI"
    return f"Its {len(ranks.work):,} ranks spend {inside}, and {balance}."


def _in_words(hotspot: Hotspot, collective_bytes: Sequence[int]) -> str:
    function, callee = hotspot.function, hotspot.callee
    place = _named(function) + ", which the diff touches" * hotspot.is_edited
    place += f", under {_named(hotspot.caller)}" if hotspot.caller else ""
    if callee and (hotspot.jax_function or hotspot.operation):
        place = f"{_named(callee)}, under {place}"
    elif callee:
        place += f", mostly in {_named(callee)}"
    if hotspot.jax_function:
        place = f"`{hotspot.jax_function}` in {place}"
    if hotspot.operation:
        sizes = collective_bytes if hotspot.operation == hotspot.collective else ()
        return _operation(hotspot.operation, sizes) + f", from {place}" * (function.file != XLA)
    if hotspot.collective:
        return f"{place}, where it needs {_operation(hotspot.collective, collective_bytes)}"
    return place


def _named(frame: Frame) -> str:
    name = frame.name.replace("`", "'")
    if frame.file == JAX:
        return f"`{name}`"
    return f"`{name}` {'at' if frame.line else 'in'} {frame.place}"


def _operation(kind: str, sizes: Sequence[int]) -> str:
    if not sizes:
        return f"XLA's `{kind}`"
    count = f"{len(sizes):,} {kind}s" if sizes[1:] else f"{'an' if kind[0] == 'a' else 'a'} {kind}"
    return f"{count} of {byte_count(sum(sizes))}{' in all' * bool(sizes[1:])}"
