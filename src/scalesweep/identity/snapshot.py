"""The files and the stores as one pass of planning finds them, so that each is read once."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from typing import Any, TypeVar

from scalesweep.core.contests import Case
from scalesweep.core.environments import Environment
from scalesweep.core.workspaces import HERE, Workspace
from scalesweep.identity.generations import Generations
from scalesweep.identity.present import Present
from scalesweep.identity.sources import source_digest
from scalesweep.store.digests import content_digest
from scalesweep.store.index import StoreIndex

T = TypeVar("T")


class Snapshot(ExitStack):
    """Leaving it ends the processes that answered, and saves what they said."""

    def __init__(self, stores: StoreIndex, workspace: Workspace = HERE) -> None:
        super().__init__()
        self.stores, self.workspace, self.present = stores, workspace, Present(workspace)
        self.content_digest = cache(content_digest)
        self.source_digest = cache(source_digest)
        self.input_digest = cache(self.present.digests.of_input)
        self.unbuilt: list[Case] = []
        """The cases whose ids depend on a build that is still to be made."""
        self._generations = cache(lambda at: Generations(stores, self.present.of(at)))
        self._others = {workspace.environment: self}
        self._shared: dict[Any, Any] = {}
        self.callback(self.present.save)

    def within(self, environment: Environment) -> "Snapshot":
        if environment not in self._others:
            other = Snapshot(self.stores, self.workspace.within(environment))
            self._others[environment] = self.enter_context(other)
        return self._others[environment]

    def current(self, case: Case) -> Case:
        """Under the id whose stored rounds hold for the files of its own workspace."""
        case = self._generations(case.workspace).current(case)
        self.unbuilt += [case] if case.awaits_its_build else []
        return case

    def shared(self, kind: Callable[["Snapshot"], T]) -> T:
        """One instance for the whole pass, in which a target or a strategy keeps what it learns."""
        if kind not in self._shared:
            self._shared[kind] = kind(self)
        found: T = self._shared[kind]
        return found
