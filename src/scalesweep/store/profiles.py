"""A point's profile: how often each stack of calls was seen."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from scalesweep.masking.secrets import Secrets
from scalesweep.store.codec import from_json
from scalesweep.store.format import POINTS, PROFILES


@dataclass(frozen=True, kw_only=True)
class Profile:
    stacks: dict[str, int] = field(default_factory=dict)
    """Frames are joined by semicolons, the outermost first."""
    failure: str = ""

    def masked(self, secrets: Secrets) -> "Profile":
        stacks = Counter[str]()
        for stack, count in self.stacks.items():
            stacks[secrets.with_short_paths(stack)] += count
        return Profile(stacks=dict(stacks), failure=secrets.in_prose(self.failure))


def profile_path(results: Path, folder: str, point_id: str) -> Path:
    return results / PROFILES / folder.removeprefix(f"{POINTS}/") / f"{point_id}.json"


def read_profile(path: Path) -> Profile | None:
    with suppress(OSError, ValueError):
        return from_json(Profile, path.read_bytes())
    return None
