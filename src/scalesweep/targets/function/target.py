"""A sweep that has a `study`."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator

from scalesweep.analysis.columns import RESULT_COLUMNS
from scalesweep.config.fields import Keys, Text
from scalesweep.config.keys import SweepConfig
from scalesweep.core.contests import StudyTask
from scalesweep.core.placeholders import names_in
from scalesweep.core.spaces import Rows
from scalesweep.engine.planning.answers import Additions, Combination, Resolution, Shape
from scalesweep.engine.planning.sweeps import Needs, SweepPlanner, Target
from scalesweep.identity.ids import versions
from scalesweep.identity.libraries import distributions_of
from scalesweep.identity.snapshot import Snapshot
from scalesweep.identity.sources import built_in_studies, plain_path
from scalesweep.targets.function.asking import Studies
from scalesweep.worker.function.questions import Describe


def _study_name(name: str) -> str:
    return name.lower() if name.lower() in built_in_studies() else name


class StudyKeys(Keys):
    study: Annotated[Text, AfterValidator(_study_name)] = ""
    """A built-in name, my_kernel.py or package.module."""


class Function(Target):
    key, keys = "study", StudyKeys

    def __init__(self, planner: SweepPlanner, snapshot: Snapshot) -> None:
        super().__init__(planner, snapshot)
        self._study, self._studies = planner.given.own(StudyKeys).study, snapshot.shared(Studies)
        if Path(self._study).is_absolute():
            self._study = plain_path(self._study)
        self._source = self._studies.source(self._study)
        self._task = cache(partial(StudyTask, self._study))

    @classmethod
    def built_in_name(cls, sweep: SweepConfig) -> str:
        study = sweep.own(StudyKeys).study
        return study if study in built_in_studies() else ""

    @classmethod
    def paths(cls, sweep: SweepConfig, moved: Callable[[str], str]) -> dict[str, Any]:
        study = sweep.own(StudyKeys).study
        return {"study": moved(study)} if study.endswith(".py") else {}

    @property
    def code(self) -> str:
        return self._source.code

    @property
    def may_need_opencl(self) -> bool:
        return "pyopencl" in self._source.libraries

    def libraries(self, answer: Resolution) -> dict[str, str]:
        environment = self.snapshot.workspace.environment
        if environment.is_ours:
            return versions(answer.distributions)
        # Python 3.10 cannot say which distribution a package belongs to.
        return versions(distributions_of(self._source.libraries, environment), environment)

    def additions(self) -> Additions:
        shape = replace(self.planner.shape, where=[], exclude=[])
        return Additions(taken=self._answer(shape, []).checked.fixed)

    def answer(self, chosen: list[Rows] | None) -> Resolution:
        return self._answer(self.planner.shape, chosen)

    def _answer(self, shape: Shape, chosen: list[Rows] | None) -> Resolution:
        planner, given = self.planner, self.planner.given
        in_env = set(planner.added.values()).union(*map(names_in, given.env.values()))
        question = Describe(
            study=self._study,
            cores=planner.cores,
            libraries=self._source.libraries,
            reserved=list(RESULT_COLUMNS),
            in_env=[name for name in shape.fixed | shape.grid | shape.zip if name in in_env],
            settings=given.settings,
            size=given.size,
        )
        return self._studies.answer(question, planner.python_path, shape, chosen)

    def needs(self, found: Combination, answer: Resolution, depends: dict[str, str]) -> Needs:
        known = answer.inputs
        return Needs(
            task=self._task(tuple(found.files)),
            files={name: [known[file] for file in files] for name, files in found.files.items()},
            sources=self._source.digests,
            inputs={file: known[file] for files in found.files.values() for file in files},
            opencl=self.may_need_opencl if found.needs_opencl is None else found.needs_opencl,
        )
