"""Planning a sweep's points inside the checkout of one revision."""

import os
import re
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from scalesweep.config.errors import ConfigError
from scalesweep.config.fields import texts_among
from scalesweep.config.keys import SweepConfig
from scalesweep.engine.planning.answers import Additions, Answer
from scalesweep.engine.planning.cases import CaseMaker
from scalesweep.engine.planning.sweeps import SweepPlanner
from scalesweep.identity.ids import id_from
from scalesweep.identity.snapshot import Snapshot
from scalesweep.identity.working import is_our_own
from scalesweep.model.contests import Case
from scalesweep.model.environments import shell_folders
from scalesweep.model.spaces import Rows
from scalesweep.store.digests import digest
from scalesweep.store.index import StoreIndex
from scalesweep.strategies.revisions.repository.checkouts import Checkouts, Contents
from scalesweep.strategies.revisions.repository.commits import Revision
from scalesweep.strategies.revisions.repository.overlay import is_code
from scalesweep.strategies.revisions.repository.packages import definitions
from scalesweep.strategies.revisions.workspace import Checkout, stray_message

if TYPE_CHECKING:
    from scalesweep.targets.base import Target

_FOR_READERS = re.compile(
    r"(^|/)(docs?|\.github)/|\.(md|rst|html|png|jpg|svg|pdf)$"
    r"|(^|/)((readme|licen[sc]e|changelog|changes|news|notes|authors|todo)(\.txt)?|\.git\w+)$",
    re.IGNORECASE,
)


def with_paths_for_checkouts(sweep: SweepConfig, root: Path) -> SweepConfig:
    """A path inside the repository becomes relative, and one outside it absolute."""

    def moved(name: str) -> str:
        path = Path(name).absolute()
        path = path.resolve() if path.name == ".." else path.parent.resolve() / path.name
        if not path.is_relative_to(root) and path.resolve().is_relative_to(root):
            path = path.resolve()
        return os.path.relpath(path) if path.is_relative_to(root) else str(path)

    def with_moved_paths(text: str) -> str:
        parts = text.split(os.pathsep)
        return os.pathsep.join(moved(part) if _climbs_out(part, root) else part for part in parts)

    for text in texts_among([sweep.fixed, sweep.grid, sweep.zip]):
        if _climbs_out(text, root):
            raise ConfigError(
                f"the path '{text}' leaves the repository, so from a revision it would lead "
                "elsewhere. Make a symbolic link to it in the repository, and name that."
            )
    paths = sweep.target.paths(sweep, moved) | {"depends": list(map(moved, sweep.depends))}
    env = {name: with_moved_paths(text) for name, text in sweep.env.items()}
    return sweep.model_copy(update=paths | {"env": env})


def _climbs_out(text: str, root: Path) -> bool:
    """Whether it is a relative path that exists, and passes through the repository's parent."""
    if not text.startswith(("..", "./..")) or not os.path.lexists(text):
        return False
    return Path(os.path.normpath(Path.cwd().relative_to(root) / text)).parts[:1] == ("..",)


@dataclass(frozen=True, kw_only=True)
class CheckoutPlanner:
    planner: SweepPlanner
    checkouts: Checkouts

    def plan(self, revision: Revision, rows: list[Rows]) -> tuple[Answer, list[Case]]:
        """A case for each of the rows. Raises ConfigError if the revision cannot have any."""
        with self._target_at(revision) as (target, checkout, contents):
            answer = target.answer(rows)
            cases = CaseMaker(target, answer).cases()
        is_traced = self.planner.given.target.traces_its_sources
        mark = "revision" if is_traced else self._sources_digest(revision, contents)
        return answer, [_placed(case, revision, checkout, mark) for case in cases]

    def additions(self, revision: Revision) -> Additions:
        """A revision that cannot say has its points fail later, with the reason."""
        with suppress(ConfigError), self._target_at(revision) as (target, _, _):
            return target.additions()
        return Additions()

    @contextmanager
    def _target_at(self, revision: Revision) -> Iterator[tuple["Target", Checkout, Contents]]:
        root, contents = self.checkouts.checkout(revision)
        checkout = self._workspace(revision, root, contents)
        stores = StoreIndex(self.checkouts.results)
        Path(checkout.folder).mkdir(parents=True, exist_ok=True)
        try:
            with chdir(checkout.folder), Snapshot(stores, checkout) as snapshot:
                yield self.planner.target(snapshot), checkout, contents
        except ConfigError as error:
            text = str(error).replace(f"Paths start from {checkout.folder}.", "")
            raise ConfigError(
                f"at {revision.name}: {text.replace(f'{root}/', '').strip()}"
            ) from None

    def _workspace(self, revision: Revision, root: Path, contents: Contents) -> Checkout:
        repository = self.checkouts.root
        start = Path.cwd().relative_to(repository)
        given = filter(None, [*self.planner.python_path.split(os.pathsep), *shell_folders()])
        files = contents.own if revision.commit else self.checkouts.working.tracked
        return Checkout(
            commit=revision.commit,
            repository=str(repository),
            root=str(root),
            folder=str(root / start),
            given_path=tuple(str(Path(folder).absolute()) for folder in given),
            definitions=definitions(root, files, start),
        )

    def _sources_digest(self, revision: Revision, contents: Contents) -> str:
        """Nobody sees what a build reads, so all counts that might. `depends` narrows that."""
        versioned = contents.own if revision.commit else set(self.checkouts.working.tracked)
        is_declared = bool(self.planner.given.depends)

        def counts(name: str) -> bool:
            if name in versioned:
                return is_code(name) or not (is_declared or _FOR_READERS.search(name))
            is_a_script = name.endswith((".py", ".sh"))  # Most are no part of the program.
            return Path(name).name in self.checkouts.named if is_a_script else is_code(name)

        files, root = contents.own | contents.overlaid_digests, self.checkouts.root
        results = self.checkouts.results
        return digest(
            {n: text for n, text in files.items() if counts(n) and not is_our_own(root, n, results)}
        )


def _placed(case: Case, revision: Revision, checkout: Checkout, mark: str) -> Case:
    def absolute(files: dict[str, str]) -> dict[str, str]:
        return {os.path.normpath(Path(checkout.folder, name)): text for name, text in files.items()}

    point = replace(case.point, id=id_from([case.id, mark]))
    case = replace(
        case,
        point=point,
        title=f"{case.title} at {revision.name}",
        setting=revision.name,
        identity=replace(case.identity, depends=[*case.identity.depends, mark]),
        sources=absolute(case.sources),
        inputs=absolute(case.inputs),
        task=case.task.marked(mark),
    )
    for path in map(Path, case.inputs if case.task.build_key else ()):
        if path.is_relative_to(checkout.repository) and not path.is_relative_to(checkout.root):
            raise ConfigError(stray_message(str(path)))
    return case
