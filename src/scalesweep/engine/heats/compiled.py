"""What a round has compiled, kept for later rounds in the same job."""

import shutil
import uuid
from pathlib import Path

from scalesweep.core.contests import Case, Request
from scalesweep.engine.heats.launch import reference_folder


class CompileCaches:
    """No job sees another's, since a library's cache may miss an edit or be unsafe on NFS."""

    def __init__(self, scratch: Path) -> None:
        self._root = (scratch / f"compiled-{uuid.uuid4().hex[:12]}").absolute()

    def folder_for(self, request: Request) -> Path | None:
        """The libraries' own. A first round finds it empty, so that its compile time is real."""
        case = request.case
        if case.identity.once or case.allocation.processes > 1:
            return None
        if request.round == 0:
            shutil.rmtree(self._root / case.id, ignore_errors=True)
        return self._root / case.id

    def of_the_kernels(self, case: Case) -> Path | None:
        """Points with the same code share it, since its entries say how long they took."""
        return None if case.identity.once else self._root / reference_folder(case).name

    def close(self) -> None:
        shutil.rmtree(self._root, ignore_errors=True)


def holds_code(folder: Path | None) -> bool:
    return folder is not None and any(path.is_file() for path in folder.rglob("*"))
