"""A point of a study, as the engine starts it."""

from dataclasses import dataclass
from typing import Any

from scalesweep.targets.base import Task


@dataclass(frozen=True)
class StudyTask(Task):
    worker = "scalesweep.worker.function.round:FunctionWorker"

    study: str
    files: tuple[str, ...] = ()
    """The parameters that name input files."""

    def for_the_worker(self) -> dict[str, Any]:
        return {"study": self.study, "files": self.files}
