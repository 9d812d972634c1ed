"""What planning asks the process that imports a suite, and what that answers."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from scalesweep.core.wording import REMEDY
from scalesweep.worker.protocol import Message

INSTALL_IT = (
    f"{REMEDY} give `compare` the package with `--with PACKAGE`, or add it to the `install` of "
    "the sweep's environment."
)


@dataclass(frozen=True, kw_only=True)
class Suite(Message):
    """Its paths are from the working directory."""

    kind: str
    """`asv` or `pytest`."""
    root: str
    """The folder from which its benchmarks' names start."""
    file: str = ""
    """The part of it that is asked about."""
    looks_like_a_helper: bool = False
    """True for a module of asv's whose text has no benchmark. It may still inherit some."""
    own: list[str]
    """The files and folders that are its own, and no part of what it measures."""
    lent: dict[str, str]
    """The folders of the packages that run it, by their names."""
    options: list[str] = field(default_factory=list)
    """For pytest."""
    variables: dict[str, str] = field(default_factory=dict)
    """Those that asv gives its benchmarks."""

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
    is_skipped: bool = False
    """True if that failure is the project's own choice."""


def in_words(error: BaseException) -> str:
    """Why a benchmark or its file has failed, with the remedy if a package is missing."""
    text = f"{type(error).__name__}: {error}"
    return f"{text}\n{INSTALL_IT}" if isinstance(error, ModuleNotFoundError) else text


@dataclass(frozen=True)
class Listed(Message):
    benchmarks: list[dict[str, Any]]


@dataclass(frozen=True)
class ProbeImport(Message):
    counterparts: dict[str, str]
    """The base revision's folders, by those of this one."""


@dataclass(frozen=True, kw_only=True)
class Probe(Message):
    benchmark: str
    once: bool
    seconds: float
    """After so many, it is given up."""


@dataclass(frozen=True, kw_only=True)
class Probed(Message):
    is_clear: bool
    """It has passed, and has run no function that differs."""
    watched: list[str]
    """The files that differ only in such functions."""
    is_stuck: bool = False
