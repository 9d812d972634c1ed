"""Planning a sweep's points inside the checkout of one revision."""

import os
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from scalesweep.config.errors import ConfigError
from scalesweep.config.fields import texts_among
from scalesweep.config.keys import SweepConfig
from scalesweep.core.contests import Case
from scalesweep.core.environments import shell_folders
from scalesweep.core.spaces import Rows
from scalesweep.core.terms import Revision
from scalesweep.engine.planning.answers import Additions, Resolution
from scalesweep.engine.planning.cases import CaseMaker
from scalesweep.engine.planning.sweeps import SweepPlanner, Target
from scalesweep.identity.ids import id_from
from scalesweep.identity.snapshot import Snapshot
from scalesweep.store.index import StoreIndex
from scalesweep.strategies.revisions.repository.checkouts import Checkouts, Contents
from scalesweep.strategies.revisions.repository.packages import definitions
from scalesweep.strategies.revisions.workspace import Checkout, stray_message

_MARK = "revision"


def start_in(root: Path) -> Path:
    """The folder of a repository whose counterpart is a checkout's working directory."""
    return Path.cwd() if Path.cwd().is_relative_to(root) else root


def with_paths_for_checkouts(sweep: SweepConfig, root: Path) -> SweepConfig:
    """A path inside the repository becomes relative, and one outside it absolute."""

    def moved(name: str) -> str:
        path = Path(name).absolute()
        path = path.resolve() if path.name == ".." else path.parent.resolve() / path.name
        if not path.is_relative_to(root) and path.resolve().is_relative_to(root):
            path = path.resolve()
        return os.path.relpath(path, start_in(root)) if path.is_relative_to(root) else str(path)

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
    return Path(os.path.normpath(start_in(root).relative_to(root) / text)).parts[:1] == ("..",)


@dataclass(frozen=True, kw_only=True)
class CheckoutPlanner:
    planner: SweepPlanner
    checkouts: Checkouts

    def plan(self, revision: Revision, rows: list[Rows]) -> tuple[Resolution, list[Case]]:
        """A case for each of the rows. Raises ConfigError if the revision cannot have any."""
        with self._target_at(revision) as (target, checkout):
            answer = target.answer(rows)
            cases = CaseMaker(target, answer).cases()
        apart = [] if self.planner.given.shares_points else [revision.commit]
        return answer, [_placed(case, revision, checkout, apart) for case in cases]

    def additions(self, revision: Revision) -> Additions:
        """A revision that cannot say has its points fail later, with the reason."""
        with suppress(ConfigError), self._target_at(revision) as (target, _):
            return target.additions()
        return Additions()

    @contextmanager
    def _target_at(self, revision: Revision) -> Iterator[tuple[Target, Checkout]]:
        root, contents = self.checkouts.checkout(revision)
        checkout = self._workspace(revision, root, contents)
        stores = StoreIndex(self.checkouts.results)
        Path(checkout.folder).mkdir(parents=True, exist_ok=True)
        try:
            with chdir(checkout.folder), Snapshot(stores, checkout) as snapshot:
                yield self.planner.target(snapshot), checkout
        except ConfigError as error:
            text = str(error).replace(f"Paths start from {checkout.folder}.", "")
            raise ConfigError(
                f"at {revision.name}: {text.replace(f'{root}/', '').strip()}"
            ) from None

    def _workspace(self, revision: Revision, root: Path, contents: Contents) -> Checkout:
        repository = self.checkouts.root
        start = start_in(repository).relative_to(repository)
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


def _placed(case: Case, revision: Revision, checkout: Checkout, apart: list[str]) -> Case:
    def absolute(files: dict[str, str]) -> dict[str, str]:
        return {os.path.normpath(Path(checkout.folder, name)): text for name, text in files.items()}

    point = replace(case.point, id=id_from([case.id, _MARK, *apart]))
    case = replace(
        case,
        point=point,
        title=f"{case.title} at {revision.name}",
        setting=revision.name,
        identity=replace(case.identity, depends=[*case.identity.depends, _MARK]),
        sources=absolute(case.sources),
        inputs=absolute(case.inputs),
    )
    for path in map(Path, case.inputs if case.task.build_key else ()):
        if path.is_relative_to(checkout.repository) and not path.is_relative_to(checkout.root):
            raise ConfigError(stray_message(str(path)))
    return case
