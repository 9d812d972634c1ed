"""What planning asks the process that imports a suite, and what that answers."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scalesweep.worker.protocol import Message


@dataclass(frozen=True, kw_only=True)
class Suite(Message):
    """Its paths are from the working directory."""

    kind: str
    """`asv` or `pytest`."""
    root: str
    """The folder from which its benchmarks' names start."""
    file: str = ""
    """The part of it that is asked about."""
    lent: dict[str, str]
    """The folders of the packages that run it, by their names."""
    options: list[str]
    """For pytest."""

    def name_of(self, file: str | Path) -> str:
        """The names of its benchmarks begin with this."""
        path = Path(os.path.relpath(file, self.root))
        if self.kind == "pytest":
            return str(path)
        return ".".join(part for part in path.with_suffix("").parts if part != "__init__")

    def failed(self, reason: str, name: str = "") -> "Benchmark":
        name = name or self.name_of(self.file) or Path(self.file).name
        return Benchmark(name=name, file=self.file, failure=reason)


@dataclass(frozen=True, kw_only=True)
class Benchmark:
    name: str
    """With its parameters."""
    file: str
    is_timed: bool = True
    failure: str = ""
    """Set for a module or a class whose benchmarks could not be listed."""


@dataclass(frozen=True)
class Listed(Message):
    benchmarks: list[dict[str, Any]]
