"""Any target, in each of a sweep's `environments`."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from scalesweep.config.errors import ConfigError
from scalesweep.core.contests import NoTask
from scalesweep.core.report import Status
from scalesweep.core.spaces import Rows
from scalesweep.core.sweeps import ENVIRONMENT, Description
from scalesweep.engine.planning.answers import Additions, Combination, Resolution
from scalesweep.engine.planning.sweeps import Needs, SweepPlanner, Target
from scalesweep.environments.making import Environments
from scalesweep.environments.uv import InstallFailure
from scalesweep.identity.snapshot import Snapshot
from scalesweep.store.digests import digest
from scalesweep.targets.function.asking import plain_answer

T = TypeVar("T")


class InEnvironments(Target):
    """Each environment is asked about the whole sweep, and answers for its own points."""

    def __init__(self, planner: SweepPlanner, snapshot: Snapshot) -> None:
        super().__init__(planner, snapshot)
        self._targets: dict[str, Target] = {}
        self._answers: dict[str, Resolution] = {}
        self._libraries: dict[str, dict[str, str]] = {}
        self._failures: dict[str, Exception] = {}
        for recipe in planner.recipes:
            made = snapshot.shared(Environments).of(recipe)
            if isinstance(made, InstallFailure):
                self._failures[recipe.name] = made
                continue
            try:
                self._targets[recipe.name] = planner.kind_of_target(planner, snapshot.within(made))
            except ConfigError as error:
                self._failures[recipe.name] = error

    def _of_each(self, ask: Callable[[Target], T]) -> dict[str, T]:
        found = {}
        for name, target in self._targets.items():
            try:
                found[name] = ask(target)
            except ConfigError as error:
                self._failures[name] = error
        return found

    @property
    def code(self) -> str:
        return digest([[name, target.code] for name, target in self._targets.items()])

    @property
    def may_need_opencl(self) -> bool:
        return any(target.may_need_opencl for target in self._targets.values())

    def libraries(self, answer: Resolution) -> dict[str, str]:
        return {name: digest(versions) for name, versions in self._libraries.items()}

    def additions(self) -> Additions:
        found = self._of_each(lambda target: target.additions()).values()
        values: dict[str, list[str]] = {}
        for name, own in (item for each in found for item in each.values.items()):
            values[name] = [*values.get(name, ()), *own]
        values[ENVIRONMENT] = [recipe.name for recipe in self.planner.recipes]
        return Additions(
            values=values,
            taken={name for each in found for name in each.taken},
            stand_ins={name for each in found for name in each.stand_ins},
        )

    def answer(self, chosen: list[Rows] | None) -> Resolution:
        answers = self._answers = self._of_each(lambda target: target.answer(chosen))
        self._libraries = {name: self._targets[name].libraries(a) for name, a in answers.items()}
        usual = next(iter(answers.values()), None) or self._without_any(chosen)
        placed = [
            (place, self._unless_it_failed(found, recipe.name))
            for recipe in self.planner.recipes
            for place, found in enumerate(answers.get(recipe.name, usual).combinations)
            if self._name_in(found) == recipe.name
        ]
        combinations = [found for _, found in sorted(placed, key=lambda each: each[0])]
        return replace(
            usual,
            description=self._described(usual.description),
            combinations=_with_the_same_parameters(combinations),
            inputs={name: text for each in answers.values() for name, text in each.inputs.items()},
        )

    def _without_any(self, chosen: list[Rows] | None) -> Resolution:
        """What no environment that could be made takes is a mistake in the config."""
        for name, failure in self._failures.items():
            if isinstance(failure, ConfigError):
                raise ConfigError(f"in the environment '{name}': {failure}")
        return plain_answer(self.planner, chosen)

    def _name_in(self, found: Combination) -> str:
        return str(found.parameters[self.planner.added[ENVIRONMENT]])

    def _unless_it_failed(self, found: Combination, name: str) -> Combination:
        if name in self._answers:
            return found
        return replace(found, unmeasured=(Status.ERROR, str(self._failures[name])))

    def _described(self, study: Description) -> Description:
        axis, (first, *others) = self.planner.added[ENVIRONMENT], self.planner.recipes
        if not others:
            return study
        return replace(
            study,
            settings=list(dict.fromkeys([*study.settings, axis])),
            undeclared=[name for name in study.undeclared if name != axis],
            plain=study.plain | {axis: first.name},
        )

    def needs(self, found: Combination, answer: Resolution, depends: dict[str, str]) -> Needs:
        if (name := self._name_in(found)) not in self._answers:
            return Needs(task=NoTask())
        target = self._targets[name]
        needs, workspace = (
            target.needs(found, self._answers[name], depends),
            target.snapshot.workspace,
        )
        return replace(
            needs,
            code=needs.code or target.code,
            libraries=needs.libraries or self._libraries[name],
            files=needs.files | {"the interpreter": [digest(workspace.environment.build)]},
            workspace=workspace,
        )


def _with_the_same_parameters(combinations: list[Combination]) -> list[Combination]:
    """A study that is installed may have a parameter in one version only."""
    names = dict.fromkeys(name for found in combinations for name in found.parameters)
    return [replace(found, parameters=names | found.parameters) for found in combinations]
