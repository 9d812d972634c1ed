"""Planning a sweep's points inside the checkout of one revision."""

import os
import re
from contextlib import chdir
from dataclasses import dataclass, replace
from pathlib import Path

from scalesweep.config.errors import ConfigError
from scalesweep.config.keys import Config, SweepConfig
from scalesweep.engine.planning.answers import Answer, Question
from scalesweep.engine.planning.cases import CaseMaker, as_planned
from scalesweep.identity.ids import id_from
from scalesweep.model.contests import Case
from scalesweep.model.revisions import Revision, Tree
from scalesweep.model.spaces import Rows
from scalesweep.store.digests import digest
from scalesweep.strategies.revisions.isolation import stray_message
from scalesweep.strategies.revisions.repository.checkouts import Checkouts, Contents
from scalesweep.strategies.revisions.repository.imports import import_folders
from scalesweep.strategies.revisions.repository.overlay import is_code
from scalesweep.strategies.revisions.repository.working import is_our_own
from scalesweep.targets.command.planning import CommandSweep
from scalesweep.targets.function.planning import Inspector

_FOR_READERS = re.compile(
    r"(^|/)(docs?|\.github)/|\.(md|rst|html|png|jpg|svg|pdf)$"
    r"|(^|/)((readme|licen[sc]e|changelog|changes|news|notes|authors|todo)(\.txt)?|\.git\w+)$",
    re.IGNORECASE,
)


def with_paths_for_checkouts(sweep: SweepConfig, root: Path) -> SweepConfig:
    """A path inside the repository becomes relative, and one outside it absolute."""

    def moved(name: str) -> str:
        path = Path(name).absolute().parent.resolve() / Path(name).name
        return os.path.relpath(path) if path.is_relative_to(root) else str(path)

    paths = {
        "study": moved(sweep.study) if sweep.study.endswith(".py") else sweep.study,
        "depends": list(map(moved, sweep.depends)),
        "templates": {name: moved(file) for name, file in sweep.templates.items()},
    }
    return sweep.model_copy(update=paths)


@dataclass(frozen=True, kw_only=True)
class TreePlanner:
    name: str
    config: Config
    question: Question
    checkouts: Checkouts
    on_cluster: bool

    def plan(self, revision: Revision, rows: list[Rows]) -> tuple[Answer, list[Case]]:
        """A case for each of the rows. Raises ConfigError if the revision cannot have any."""
        checkout, contents = self.checkouts.checkout(revision)
        tree = self._tree(revision, checkout)
        Path(tree.folder).mkdir(parents=True, exist_ok=True)
        try:
            with chdir(tree.folder):
                answer, cases = self._cases(tree, rows)
        except ConfigError as error:
            text = str(error).removeprefix(f"sweep '{self.name}': ")
            text = text.replace(f"Paths start from {tree.folder}.", "").replace(f"{tree.root}/", "")
            raise ConfigError(f"at {revision.name}: {text.strip()}") from None
        mark = (
            self._sources_digest(revision, contents) if answer.description.reading else "revision"
        )
        return answer, [self._placed(case, tree, mark) for case in cases]

    def _tree(self, revision: Revision, checkout: Path) -> Tree:
        root = self.checkouts.root
        folders = [checkout / folder for folder in import_folders(root, self.question.python_path)]
        return Tree(
            revision=revision,
            repository=str(root),
            root=str(checkout),
            folder=str(checkout / Path.cwd().relative_to(root)),
            python_path=[str(folder) for folder in folders if folder.is_dir()],
        )

    def _cases(self, tree: Tree, rows: list[Rows]) -> tuple[Answer, list[Case]]:
        inspector, command = Inspector(tree.python_path), None
        sweep, cores = self.config.sweeps[self.name], self.question.cores
        if sweep.command:
            command = CommandSweep(sweep, inspector.input_digest, cores)
            answer = command.answer(self.question.shape, rows)
        else:
            question = replace(
                self.question,
                study=sweep.study,
                chosen=rows,
                libraries=inspector.source(sweep.study).libraries,
                python_path=os.pathsep.join([*tree.python_path, self.question.python_path]),
            )
            answer = inspector.ask({self.name: question})[self.name]
        node_cores = cores if self.on_cluster else None
        maker = CaseMaker(self.name, self.config, answer, inspector, command, node_cores)
        return answer, list(map(maker.case, answer.combinations))

    def _sources_digest(self, revision: Revision, contents: Contents) -> str:
        """Nobody sees what a build reads, so all counts that might. `depends` narrows that."""
        versioned = contents.own if revision.commit else set(self.checkouts.working.tracked)
        is_declared = bool(self.config.sweeps[self.name].depends)

        def counts(name: str) -> bool:
            if name in versioned:
                return is_code(name) or not (is_declared or _FOR_READERS.search(name))
            is_a_script = name.endswith((".py", ".sh"))  # Most are no part of the program.
            return Path(name).name in self.checkouts.named if is_a_script else is_code(name)

        files, root = contents.own | contents.overlaid_digests, self.checkouts.root
        return digest(
            {n: text for n, text in files.items() if counts(n) and not is_our_own(root, n)}
        )

    def _placed(self, case: Case, tree: Tree, mark: str) -> Case:
        def absolute(files: dict[str, str]) -> dict[str, str]:
            return {os.path.normpath(Path(tree.folder, name)): text for name, text in files.items()}

        point = replace(as_planned(case, self.question.cores), id=id_from([case.id, mark]))
        case = replace(
            case,
            point=point,
            title=f"{case.title} at {tree.revision.name}",
            setting=tree.revision.name,
            identity=replace(case.identity, depends=[*case.identity.depends, mark]),
            sources=absolute(case.sources),
            inputs=absolute(case.inputs),
            task=case.task.marked(mark),
            tree=tree,
        )
        for path in map(Path, case.inputs if case.task.build_key else ()):
            if path.is_relative_to(tree.repository) and not path.is_relative_to(tree.root):
                raise ConfigError(stray_message(str(path)))
        return case
