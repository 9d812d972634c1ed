"""The function or operation that explains a gap. docs/causes.md gives the rules in words."""

import math
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from operator import attrgetter

from scalesweep.analysis.differences import (
    Call,
    Difference,
    Stack,
    by_innermost,
    in_brief,
    innermost,
    telling_callee,
)
from scalesweep.store.profiles import FEWEST_SAMPLES, JAX, XLA, Frame
from scalesweep.worker.function.runtimes.hlo import COLLECTIVE_KINDS

MOST, SOME = 0.6, 0.3
"""Of a gap. A name with less than the first is given only if none has that much."""
NEARLY = 0.8
"""Of its caller's part of the gap, from which a function is named in the caller's place."""
ALL_THERE_IS = 0.98
ROUGH = 0.12
"""The standard error of a share, beyond which no figure is given."""
_NAMELESS_OPERATIONS = ("fusion", "while", "call", "conditional")
_FUNCTION, _LINE = attrgetter("function"), attrgetter("line")


@dataclass(frozen=True, kw_only=True)
class Hotspot:
    function: Frame
    """With the line that has the most of its part of the gap."""
    share: float
    """Of the gap: the operation's if there is one, and otherwise the function's."""
    doubt: float = 0.0
    """The standard error of that share."""
    is_edited: bool = False
    caller: Frame | None = None
    """The user's line that leads to it, if it is a library's."""
    callee: Frame | None = None
    """Where most of that time goes, below it."""
    operation: str = ""
    """The kind of XLA operation that most of it is."""
    jax_function: str = ""
    collective: str = ""
    """One that it needs. Its share may be small, since it brings copies on with it."""
    collective_stacks: tuple[Stack, ...] = ()


def grown_part(difference: Difference, only_own: bool = False) -> Hotspot | None:
    """The smallest part whose share of the time has grown, and that holds most of the gap."""
    if not _has_samples(difference):
        return None
    for is_own in (True,) if only_own else (True, False):
        calls = [c for c in difference.calls if (c.is_own if is_own else _may_stand_alone(c))]
        functions = dict(_grown(difference, calls, _FUNCTION))
        lines = dict(_grown(difference, calls, _LINE)) if is_own else {}
        for least, grown in ((MOST, functions), (MOST, lines), (SOME, functions), (SOME, lines)):
            if enough := {call: share for call, share in grown.items() if share >= least}:
                smallest = next(c for c in enough if enough[c] >= NEARLY * max(enough.values()))
                return _described(difference, next(filter(difference.is_edited, enough), smallest))
    return None


def largest_part(difference: Difference, only_own: bool = False) -> Hotspot | None:
    """Where no share has grown, a part is named only if its size alone settles the question.

    It is then all that there is, or most of it and edited, or the largest that does not scale.
    """
    if not _has_samples(difference):
        return None
    shares, sides = difference.shares(by_innermost), (difference.slow, difference.fast)
    leaves = (side.shares(_by_functions) for side in sides)
    is_all = all(
        max(each.values(), default=0) >= ALL_THERE_IS * side.seen
        for each, side in zip(leaves, sides, strict=True)
    )
    for call in difference.calls:
        own = shares.get(call.function, (0.0, 0.0))
        if difference.is_of_scaling:
            is_named = difference.gap(*own) >= difference.seconds / 2
        else:
            is_named = min(own) >= MOST and (is_all or difference.is_edited(call))
            is_named = is_named and difference.gap(*own) >= MOST * difference.seconds
        is_fit = call.is_own or (not only_own and _may_stand_alone(call))
        if is_named and is_fit and difference.takes_longer(*own):
            return _described(difference, call)
    return None


def _by_functions(stack: Stack) -> list[Hashable]:
    """The user's function together with the library's below it."""
    functions = tuple(call.function for call in in_brief(stack) if call.frame.file != XLA)
    return [functions] if functions else []


def _has_samples(difference: Difference) -> bool:
    slow, fast = difference.slow.samples, difference.fast.samples
    return min(slow, fast) >= FEWEST_SAMPLES and math.isfinite(slow) and difference.seconds > 0


def _may_stand_alone(call: Call) -> bool:
    """Of code that is not the user's."""
    if call.frame.file == XLA:
        return call.frame.name not in _NAMELESS_OPERATIONS
    return not call.is_own and (call.is_public or call.frame.file == JAX)


def _grown(
    difference: Difference, calls: list[Call], key: Callable[[Call], Hashable]
) -> Iterator[tuple[Call, float]]:
    """With their shares of the gap. The smallest comes first, and of equals the deepest."""
    shares, done = difference.shares(lambda stack: map(key, stack)), set[Hashable]()
    for call in sorted(calls, key=lambda call: round(shares[key(call)][0], 9)):
        own = shares[name := key(call)]
        is_large = difference.gap(*own) >= SOME * difference.seconds
        if name not in done and is_large and difference.has_grown(*own):
            yield call, difference.share_of_the_gap(lambda s, name=name: name in map(key, s))  # type: ignore[misc]
        done.add(name)


def _described(difference: Difference, chosen: Call) -> Hotspot:
    def split(stack: Stack) -> tuple[Stack, Stack]:
        """At the innermost call of its function."""
        places = [at for at, call in enumerate(stack) if call.function == chosen.function]
        return (stack[: places[-1]], stack[places[-1] :]) if places else ((), ())

    def with_the_most(calls_of: Callable[[Stack], list[Call]]) -> Call | None:
        lines = difference.shares(lambda stack: map(_LINE, calls_of(stack)))
        return next(
            (call for line in lines for call in difference.calls if call.line == line), None
        )

    share = difference.share_of_the_gap(lambda stack: split(stack)[1])
    if chosen.frame.file == XLA:  # Several lines may need it.
        origin = with_the_most(lambda s: list(filter(None, [innermost(split(s)[0])]))) or chosen
        on_its_line = difference.gap_of(lambda stack: origin.line in map(_LINE, stack))
        if origin.is_own and on_its_line >= MOST * difference.seconds > share * difference.seconds:
            return _described(difference, origin)
        hotspot = Hotspot(function=origin.frame, share=share, operation=chosen.frame.name)
        return _with_its_collective(difference, hotspot, lambda stack: split(stack)[1], 0)
    line = with_the_most(lambda stack: list(split(stack)[1][:1])) or chosen
    caller = with_the_most(lambda stack: [call for call in split(stack)[0] if call.is_own][-1:])

    def below(stack: Stack) -> Stack:
        rest = split(stack)[1]
        return rest[1:] if rest and rest[0].line == line.line else ()

    whole = difference.gap_of(lambda stack: split(stack)[1])
    shares = difference.shares(lambda stack: map(_FUNCTION, below(stack)))
    lower = {call for stack, _ in difference.slow.stacks for call in below(stack)}
    most = [
        call
        for call in reversed(difference.calls)
        if call in lower and difference.takes_longer(*(own := shares[call.function]))
        if difference.gap(*own) >= MOST * whole
    ]
    callee = telling_callee(most)
    operation = next((c for c in most if c.frame.file == XLA and _may_stand_alone(c)), None)
    hotspot = Hotspot(
        function=line.frame,
        share=share * min(1, difference.gap(*shares[operation.function]) / whole)
        if operation
        else share,
        doubt=difference.doubt_of(lambda stack: split(stack)[1]),
        is_edited=difference.is_edited(line),
        caller=caller.frame if caller and not line.is_own else None,
        callee=callee.frame if callee else None,
        operation=operation.frame.name if operation else "",
        jax_function=next((call.frame.name for call in most if call.frame.file == JAX), ""),
    )
    return _with_its_collective(difference, hotspot, below, 0.05 * whole)


def _with_its_collective(
    difference: Difference, hotspot: Hotspot, below: Callable[[Stack], Stack], least: float
) -> Hotspot:
    def kinds(stack: Stack) -> list[str]:
        return [
            call.frame.name for call in below(stack)[-1:] if call.frame.name in COLLECTIVE_KINDS
        ]

    for kind, shares in difference.shares(kinds).items():
        if difference.gap(*shares) >= least and difference.takes_longer(*shares):
            stacks = tuple(stack for stack, _ in difference.slow.stacks if kind in kinds(stack))
            return replace(hotspot, collective=str(kind), collective_stacks=stacks)
    return hotspot
