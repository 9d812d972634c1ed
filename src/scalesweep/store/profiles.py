"""A point's profile: how much of its time went to each stack of calls."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from scalesweep.masking.secrets import Secrets
from scalesweep.store.codec import from_json
from scalesweep.store.format import POINTS, PROFILES

XLA, JAX = "XLA", "jax"
"""They stand for the files of an operation, and of the function of JAX that it comes from."""
FEWEST_SAMPLES = 20
UNNAMED = "native code"
"""It stands for the name of a function in a file without symbols."""
_FRAME = re.compile(r"(.*?) \((.*?)(?::(\d+))?\)", re.DOTALL)


class Frame(NamedTuple):
    name: str
    file: str = ""
    """A source file, or else a library."""
    line: int = 0

    def __str__(self) -> str:
        return f"{self.name.replace(' (', '(')} ({self.place})".replace(";", ",")

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


def stack_text(frames: Iterable[Frame]) -> str:
    return ";".join(map(str, frames))


def frames_of(stack: str) -> list[Frame]:
    matches = ((text, _FRAME.fullmatch(text)) for text in stack.split(";") if text)
    return [Frame(m[1], m[2], int(m[3] or 0)) if m else Frame(text) for text, m in matches]


@dataclass(frozen=True, kw_only=True)
class Ranks:
    """Of MPI, between its start and its end."""

    share_inside: float
    """Of the ranks' samples, those in the library."""
    work: list[float]
    """Each rank's seconds outside it, in one run."""


@dataclass(frozen=True, kw_only=True)
class Profile:
    """Each profiler gives samples by stack, with the outermost frame first.

    The empty stack has the time in which that profiler saw nothing run.
    """

    stacks: dict[str, float] = field(default_factory=dict)
    """Of Python."""
    native_stacks: dict[str, float] = field(default_factory=dict)
    operation_stacks: dict[str, float] = field(default_factory=dict)
    collective_bytes: dict[str, list[int]] = field(default_factory=dict)
    """By stack: of each of its collectives, on one device."""
    call_seconds: float = 0.0
    """Under the profilers."""
    busy_cores: float | None = None
    """Those at work on average, without the threads that spin."""
    ranks: Ranks | None = None
    own_files: dict[str, str] = field(default_factory=dict)
    """The user's files among those of the frames, each with its name in a trace."""
    line_digests: dict[str, str] = field(default_factory=dict)
    """By place. They tell a line in another revision, where it may have moved."""
    edited: dict[str, list[str]] = field(default_factory=dict)
    """By the id of the point at another revision: the functions whose code differs there."""
    failure: str = ""

    def masked(self, secrets: Secrets) -> "Profile":
        def short(text: str) -> str:
            return secrets.with_short_paths(secrets.in_value(text))

        def added_up(stacks: Mapping[str, float]) -> dict[str, float]:
            sums = Counter[str]()
            for stack, samples in stacks.items():
                sums.update({short(stack): samples})
            return {stack: round(samples, 2) for stack, samples in sums.items()}

        return replace(
            self,
            stacks=added_up(self.stacks),
            native_stacks=added_up(self.native_stacks),
            operation_stacks=added_up(self.operation_stacks),
            collective_bytes={short(key): size for key, size in self.collective_bytes.items()},
            own_files={short(file): short(name) for file, name in self.own_files.items()},
            line_digests={short(place): digest for place, digest in self.line_digests.items()},
            failure=secrets.in_prose(self.failure),
        )


def profile_path(results: Path, folder: str, point_id: str) -> Path:
    return results / PROFILES / folder.removeprefix(f"{POINTS}/") / f"{point_id}.json"


def read_profile(path: Path) -> Profile | None:
    with suppress(OSError, ValueError):
        return from_json(Profile, path.read_bytes())
    return None
