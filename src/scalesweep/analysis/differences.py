"""Two profiles side by side: the seconds by which any part of them differs, and how surely."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from scalesweep.store.profiles import JAX, UNNAMED, XLA, Frame, Profile, frames_of

SURE = 3.5
"""Standard errors. A profile has tens of functions, and each could stand out by chance."""


@dataclass(frozen=True, slots=True)
class Call:
    """A frame, with what makes its function and its line the same on both sides."""

    frame: Frame
    function: tuple[str, str]
    line: tuple[tuple[str, str], str | int]
    """Its function, and a digest of its text or else its number."""
    is_own: bool

    @property
    def is_public(self) -> bool:
        """True for a function whose name would mean something to a library's user."""
        name = self.frame.name.rpartition(".")[2]
        is_private = name.startswith(("_", "<")) and not name.endswith("__")
        return not is_private and name != UNNAMED and self.frame.file not in (XLA, JAX)


Stack = tuple[Call, ...]
Part = Callable[[Stack], object]
"""True for the stacks that belong to it."""
Labels = Callable[[Stack], Iterable[Hashable]]
"""Gives the parts to which a stack belongs."""


def innermost(stack: Stack) -> Call | None:
    """The user's function that a stack counts for, or else its last that has a public name."""
    own, public = [c for c in stack if c.is_own], [c for c in stack if c.is_public]
    of_jax = [call for call in stack if call.frame.file == JAX]
    return next(reversed(own or public or of_jax or stack), None)


def by_innermost(stack: Stack) -> list[Hashable]:
    return [call.function if (call := innermost(stack)) else None]


def telling_callee(calls: Sequence[Call]) -> Call | None:
    """Of those below a function: the last in source code, or else the entry to a library."""
    public = [call for call in calls if call.is_public]
    return next((call for call in reversed(public) if call.frame.line), next(iter(public), None))


def in_brief(stack: Stack) -> list[Call]:
    """The user's function, with the library's function and XLA's operation below it."""
    if not (call := innermost(stack)):
        return []
    below = stack[len(stack) - stack[::-1].index(call) :]
    operations = [each for each in below if each.frame.file == XLA]
    return [call, *filter(None, [telling_callee(below)]), *operations]


@dataclass(frozen=True)
class Side:
    """What one profiler saw of one point."""

    stacks: list[tuple[Stack, float]]
    """With their shares of the time."""
    samples: float
    """Infinite if that profiler had nothing to look at."""
    seconds: float

    @classmethod
    def of(
        cls, samples: Mapping[str, float], profile: Profile, seconds: float, by_name: bool = False
    ) -> "Side":
        """Native code goes by name, since each setting may have built a file of its own."""

        def call(frame: Frame) -> Call:
            function = frame.name, "" if by_name else frame.file
            line = profile.line_digests.get(frame.place, frame.line)
            return Call(frame, function, (function, line), frame.file in profile.own_files)

        if not (total := sum(samples.values())):
            return cls([((), 1.0)], math.inf, seconds)
        stacks = [(tuple(map(call, frames_of(s))), count / total) for s, count in samples.items()]
        return cls(stacks, total, seconds)

    @cached_property
    def seen(self) -> float:
        """The share of the time in which something ran."""
        return self.share_of(bool)

    @cached_property
    def in_own_code(self) -> float:
        return self.share_of(lambda stack: any(call.is_own for call in stack))

    def shares(self, labels: Labels) -> Counter[Hashable]:
        shares = Counter[Hashable]()
        for stack, share in self.stacks:
            shares.update(dict.fromkeys(labels(stack), share))
        return shares

    def with_the_names_of(self, other: "Side") -> "Side":
        """A function that was renamed or moved, or that has a copy there, is known by its lines."""
        theirs = {call.function for stack, _ in other.stacks for call in stack}
        ours = {call.function for stack, _ in self.stacks for call in stack}
        owners = {
            call.line[1]: call.function
            for stack, _ in other.stacks
            for call in stack
            if isinstance(call.line[1], str) and call.function not in ours
        }
        whole = self.shares(lambda stack: [call.function for call in stack])
        shared = self.shares(
            lambda stack: [(c.function, owners.get(str(c.line[1]))) for c in stack]
        )
        names = {
            function: twin
            for function in ours - theirs
            for twin in set(owners.values())
            if shared[function, twin] > whole[function] / 2
        }

        def renamed(call: Call) -> Call:
            function = names.get(call.function, call.function)
            return replace(call, function=function, line=(function, call.line[1]))

        return replace(self, stacks=[(tuple(map(renamed, s)), share) for s, share in self.stacks])

    def share_of(self, part: Part) -> float:
        return sum(share for stack, share in self.stacks if part(stack))


@dataclass(frozen=True)
class Difference:
    slow: Side
    fast: Side
    edited: Collection[tuple[str, str]] = ()
    """The names and files of the functions whose code differs between the two."""
    is_of_scaling: bool = False
    """True if the fast side is the time that perfect scaling would give."""

    @property
    def seconds(self) -> float:
        return self.slow.seconds - self.fast.seconds

    @cached_property
    def calls(self) -> list[Call]:
        """Those of the slow side, the deepest first."""
        depths = {call: at for stack, _ in self.slow.stacks for at, call in enumerate(stack)}
        return sorted(depths, key=lambda call: -depths[call])

    def is_edited(self, call: Call) -> bool:
        return call.frame[:2] in self.edited

    def shares(self, labels: Labels) -> dict[Hashable, tuple[float, float]]:
        """Each part's share of the time on both sides, with the largest gap first."""
        slow, fast = self.slow.shares(labels), self.fast.shares(labels)
        shares = {key: (slow[key], fast[key]) for key in [*slow, *fast]}
        return dict(sorted(shares.items(), key=lambda item: -self.gap(*item[1])))

    def gap(self, slow: float, fast: float) -> float:
        """In seconds, of a part that has these shares."""
        return slow * self.slow.seconds - fast * self.fast.seconds

    def gap_of(self, part: Part) -> float:
        return self.gap(self.slow.share_of(part), self.fast.share_of(part))

    def has_grown(self, slow: float, fast: float) -> bool:
        """True if it has a larger share of all that ran. The machine's speed cancels in that."""
        seen = self.slow.seen or 1, self.fast.seen or 1
        return self._excess(slow / seen[0], fast / seen[1], seen) >= SURE

    def takes_longer(self, slow: float, fast: float) -> bool:
        return self._excess(slow, fast * self.fast.seconds / self.slow.seconds) >= SURE

    def share_of_the_gap(self, part: Part) -> float:
        """A part that is new may only stand for what is gone, so that is taken off its time."""
        own, gone = (self.slow.share_of(part), self.fast.share_of(part)), 0.0
        if own[1] < own[0] / 4:
            rest = self.shares(lambda stack: () if part(stack) else by_innermost(stack)).values()
            vanished = (e for e in rest if e[0] < e[1] / 4 and self._excess(*e) <= -SURE)
            gone = sum(min(0, self.gap(*each)) for each in vanished)
        return min(1.0, (self.gap(*own) + gone) / self.seconds)

    def doubt_of(self, part: Part) -> float:
        """The standard error of its share of the gap."""
        variances = (
            (share := min(1, side.share_of(part))) * (1 - share) * side.seconds**2 / side.samples
            for side in (self.slow, self.fast)
        )
        return math.sqrt(sum(variances)) / self.seconds

    def _excess(self, slow: float, fast: float, of: tuple[float, float] = (1, 1)) -> float:
        """Of one share over another, in standard errors. `of` are the parts of the samples."""
        counts = of[0] * self.slow.samples, min(of[1] * self.fast.samples, self.slow.samples * 10)
        pooled = min(0.999, (slow * counts[0] + fast * counts[1]) / sum(counts)) or 0.5
        return (slow - fast) / math.sqrt(pooled * (1 - pooled) * sum(1 / n for n in counts))
