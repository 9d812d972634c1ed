"""The files and the stores as one pass of planning finds them, so that each is read once."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cache
from typing import Any, TypeVar

from scalesweep.identity.generations import Generations
from scalesweep.identity.present import Present
from scalesweep.identity.sources import source_digest
from scalesweep.store.digests import content_digest
from scalesweep.store.index import StoreIndex

T = TypeVar("T")


class Snapshot(ExitStack):
    """Leaving it ends the processes that answered, and saves what they said."""

    def __init__(self, stores: StoreIndex, import_folders: Sequence[str] = ()) -> None:
        super().__init__()
        self.stores, self.import_folders, self.present = stores, import_folders, Present()
        self.content_digest = cache(content_digest)
        self.source_digest = cache(source_digest)
        self.input_digest = cache(self.present.content_digest)
        self.current = Generations(stores, self.present).current
        self._shared: dict[Any, Any] = {}
        self.callback(self.present.save)

    def shared(self, kind: Callable[["Snapshot"], T]) -> T:
        """One instance for the whole pass, in which a target or a strategy keeps what it learns."""
        if kind not in self._shared:
            self._shared[kind] = kind(self)
        found: T = self._shared[kind]
        return found
