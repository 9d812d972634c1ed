"""The one test of what is stale: a derived value is kept under the digest of all its inputs."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, Generic, TypeVar

from scalesweep.store.codec import from_json, to_json
from scalesweep.store.digests import digest
from scalesweep.store.format import WORK, write_whole

T = TypeVar("T")


def _key(inputs: Any) -> str:
    return digest(json.dumps(inputs, sort_keys=True, default=vars))


class Cache(Generic[T]):
    """One file of values. Of those that a run does not ask for, the newest `spare` are kept."""

    def __init__(self, name: str, kind: type[T], spare: int, folder: Path = WORK) -> None:
        self._path, self._kind, self._spare = folder.absolute() / f"{name}.json", kind, spare
        self._unused: dict[str, str] = {}
        self._used: dict[str, str] = {}
        self._changed = False
        with suppress(OSError, ValueError, TypeError):
            self._unused = dict(json.loads(self._path.read_bytes()))

    def __contains__(self, inputs: Any) -> bool:
        return self._text(inputs) is not None

    def get(self, inputs: Any) -> T | None:
        text = self._text(inputs)
        with suppress(ValueError):  # Written by another version.
            return None if text is None else from_json(self._kind, text)
        return None

    def put(self, inputs: Any, value: T) -> None:
        self._used[_key(inputs)] = to_json(value)
        self._changed = True

    def save(self) -> None:
        if self._changed:
            unused = list(self._unused.items())
            kept = dict(unused[max(0, len(unused) - self._spare) :]) | self._used
            with suppress(OSError):  # Planning also works in a read-only folder.
                write_whole(self._path, json.dumps(kept))

    def _text(self, inputs: Any) -> str | None:
        key = _key(inputs)
        if key in self._unused:
            self._used[key] = self._unused.pop(key)
        return self._used.get(key)
