"""Building a command's program, once for each set of the values that the build uses."""

import os
import re
import shlex
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from scalesweep.engine.heats.processes import ProcessGroup
from scalesweep.engine.heats.suspensions import SuspensionWatch
from scalesweep.engine.machine import describe_host
from scalesweep.model.contests import Case
from scalesweep.store.codec import from_json, to_json
from scalesweep.store.digests import digest
from scalesweep.store.format import WORK, write_whole
from scalesweep.store.locking import one_at_a_time
from scalesweep.wording import number
from scalesweep.worker.command.program import OUT
from scalesweep.worker.command.shell import ending, readable
from scalesweep.worker.placeholders import fill_line, fill_text, names_in, words_of

BUILDS = WORK / "builds"
_COMPILER = re.compile(
    r"(\S*[/-])?(mpi\w*(\+\+)?|g?cc|CC|[gc]\+\+|clang(\+\+)?|gfortran|flang|f9\d|ftn|ic(p?[cx])|if(ort|x)"
    r"|nv(cc?|c\+\+|fortran)|hipcc|rustc|cargo|go)([-.][\w.]+)?"
)
_BUILD_TOOLS = {"make", "gmake", "cmake", "ninja"}


@dataclass(frozen=True, kw_only=True)
class Build:
    key: str
    """The same for all points that can share it."""
    line: str
    env: dict[str, str]
    setting: str
    """The values that it uses, in words."""


@dataclass(frozen=True, kw_only=True)
class Built:
    folder: str = ""
    seconds: float | None = None
    compiler: str = ""
    modules: list[str] = field(default_factory=list)
    failure: str = ""
    log: str = ""


class Builds:
    def __init__(self) -> None:
        self._done: dict[str, Built] = {}
        self._last_in_the_tree: dict[str | None, str] = {}
        """The key of the build that each working directory holds."""

    def ensure(self, build: Build, case: Case, say: Callable[[str], None]) -> Built:
        """Without {out} it builds in the user's tree, where nothing shows whether it is current."""
        if self._is_due(build, case):
            if OUT not in names_in(build.line):  # Should it be cut short, the tree holds neither.
                self._last_in_the_tree.pop(case.workspace.folder, None)
            say(f"Building with {build.setting}." if build.setting else "Building.")
            with one_at_a_time(BUILDS / "lock"):  # Another job may be building in the same tree.
                if self._is_due(build, case):
                    self._done[build.key] = _build(build, case)
            if case.workspace.folder or OUT not in names_in(build.line):
                self._last_in_the_tree[case.workspace.folder] = build.key
        return self._done.get(build.key) or _stored(_folder(build)) or self.ensure(build, case, say)

    def _is_due(self, build: Build, case: Case) -> bool:
        if OUT not in names_in(build.line):
            return build.key != self._last_in_the_tree.get(case.workspace.folder)
        return build.key not in self._done and _stored(_folder(build)) is None


def _folder(build: Build) -> Path:
    """By processor too, because of flags such as -march=native."""
    return (BUILDS / digest([build.key, describe_host().processor])[:16]).absolute()


def _stored(folder: Path) -> Built | None:
    """A folder that has moved is built again, since a program may hold its path."""
    with suppress(OSError, ValueError):
        built = from_json(Built, folder.with_suffix(".json").read_bytes())
        return built if built.folder == str(folder) and folder.is_dir() else None
    return None


def _build(build: Build, case: Case) -> Built:
    folder, line = _folder(build), build.line
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    case.workspace.before_a_build(build.key)
    values, facts = {**case.point.parameters, OUT: str(folder)}, folder.with_suffix(".facts")
    own = {name: fill_text(text, values) for name, text in build.env.items()}
    script = _noting_facts(words_of(line, values), facts) + fill_line(line, values)
    started, suspensions = time.monotonic(), SuspensionWatch()
    code, log = _run(script, case.workspace.variables(dict(os.environ) | own), case, suspensions)
    seconds = time.monotonic() - started
    if code != 0:
        return Built(failure=_explain(code, log, case.limits.timeout), log=log)
    modules, compiler = "", ""
    with suppress(OSError, ValueError):
        modules, compiler, *_ = readable(facts.read_bytes()).split("\n")
    built = Built(
        folder=str(folder),
        seconds=None if suspensions.has_seen_one else seconds,
        compiler=compiler,
        modules=list(filter(None, modules.split(":"))),
    )
    write_whole(folder.with_suffix(".json"), to_json(built))
    return built


def _noting_facts(words: list[str], facts: Path) -> str:
    """Asked in the build's own shell and at its end, since the line may load modules."""
    named = [word.rpartition("=")[2] for word in words]
    found = (
        word for word in named if _COMPILER.fullmatch(word) and not word.endswith((".c", ".f90"))
    )
    fallback = '"${CC:-${FC:-cc}}"' if _BUILD_TOOLS & set(words) or "$CC" in words else "true"
    compiler = next(map(shlex.quote, found), fallback)
    asking = f'{{ echo "${{LOADEDMODULES:-}}"; {compiler} --version || true; }} 2>/dev/null'
    return f"trap {shlex.quote(f'{asking} >{shlex.quote(str(facts))}')} EXIT; exec </dev/null >&2; "


def _run(
    script: str, environment: dict[str, str], case: Case, suspensions: SuspensionWatch
) -> tuple[int | None, str]:
    group = ProcessGroup([["bash", "-ec", script]], environment, case.workspace.folder)
    deadline = time.monotonic() + case.limits.timeout
    try:
        while group.exit_codes() == [None] and time.monotonic() < deadline:
            with suspensions.waiting(0.05):
                group.receive(0.05)
        (code,) = group.exit_codes()
    finally:
        group.end()
    if code is None:
        suspensions.require_none()
    return code, readable(group.log.text().encode())


def _explain(code: int | None, log: str, timeout: float) -> str:
    if code is None:
        return f"The build was stopped after {number(timeout)} s. Raise measure.timeout."
    # Later errors tend to follow from the first.
    first = re.search(r"^.*\berror\b.*:.*$", log, re.MULTILINE | re.IGNORECASE)
    cause = f" {first[0][:300]}\n" if first else " "
    return f"The build failed with exit code {code}.{cause}{ending(log)}"
