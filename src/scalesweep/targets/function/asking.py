"""Asking a study about its sweeps, in a process of its own."""

import os
import pickle
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from types import ModuleType

from scalesweep.analysis.columns import RESULT_COLUMNS
from scalesweep.config.errors import ConfigError
from scalesweep.core.environments import search_path, shell_folders
from scalesweep.core.points import TracedDependencies
from scalesweep.core.spaces import Rows
from scalesweep.core.sweeps import Description
from scalesweep.core.values import tagged
from scalesweep.core.workspaces import Workspace
from scalesweep.engine.heats.launch import python_line
from scalesweep.engine.planning.answers import Combination, Resolution, Shape
from scalesweep.engine.planning.expansion import rows_wanted
from scalesweep.engine.planning.sweeps import SweepPlanner
from scalesweep.identity.dependencies import Circumstances, dependencies_of
from scalesweep.identity.present import Present
from scalesweep.identity.snapshot import Snapshot
from scalesweep.identity.sources import PACKAGE
from scalesweep.identity.studies import source_of
from scalesweep.identity.traces import FileTrace, read_trace
from scalesweep.identity.variables import shell_now
from scalesweep.store.cache import Cache
from scalesweep.store.codec import from_fields
from scalesweep.store.digests import digest
from scalesweep.store.format import stamp
from scalesweep.worker.function.inspection import Inspection
from scalesweep.worker.function.questions import Describe, Described, Refused, Resolve, Resolved
from scalesweep.worker.protocol import Message, decode, encode
from scalesweep.worker.tracing import PLAIN, log, wrapped

Ask = Callable[[Message], Message]
_INSPECTION = "scalesweep.worker.function.inspection"


def answer_by(ask: Ask, question: Describe, shape: Shape, chosen: list[Rows] | None) -> Resolution:
    """Without the digests of the input files."""
    typed = shape.written_out(ends_only=chosen is not None)
    sections = {name: getattr(typed, name) for name in ("fixed", "grid", "zip", "exclude")}
    described = ask(replace(question, values=tagged(sections)))
    if isinstance(described, Refused):
        raise ConfigError(described.reason)
    assert isinstance(described, Described)
    checked, axes = replace(shape, **described.checked), shape.grid | shape.zip
    rows = rows_wanted(checked, chosen)
    values = {
        name: {str(row): tagged(axis[row]) for row in {each[name] for each in rows}}
        for name, axis in axes.items()
    }
    resolved = ask(Resolve(values=values, rows=rows))
    assert isinstance(resolved, Resolved)
    combinations = [Combination(**found) for found in resolved.combinations]
    for found in combinations if chosen is None else ():
        if found.refusal:
            raise ConfigError(found.refusal)
    return Resolution(
        description=from_fields(Description, described.description),
        combinations=combinations,
        distributions=described.distributions,
        checked=Shape() if chosen is None else checked,
    )


def plain_answer(planner: SweepPlanner, chosen: list[Rows] | None) -> Resolution:
    """Of a target that declares nothing, and so takes the sweep's parameters as they are typed."""
    given, shape, module = planner.given, planner.shape, ModuleType("undeclared")
    vars(module).update(prepare=lambda: None)
    question = Describe(
        study=getattr(given, given.target.key),
        cores=planner.cores,
        reserved=list(RESULT_COLUMNS),
        in_env=list(shape.fixed | shape.grid | shape.zip),
        settings=given.settings,
        size=given.size,
    )
    return answer_by(Inspection(lambda _: module).reply, question, shape, chosen)


class Inspector(ExitStack):
    """A process that imports the user's code, in its own environment, and answers questions."""

    def __init__(
        self, module: str, subject: str, env: dict[str, str], workspace: Workspace
    ) -> None:
        super().__init__()
        self.subject, self.python_path = subject, env.get("PYTHONPATH", "")
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        shell = workspace.environment.shell()
        imports = {"PYTHONPATH": search_path(self.python_path, shell.get("PYTHONPATH"))}
        line = python_line(module, workspace.environment)
        with (self.folder / "log").open("wb") as errors:
            process = subprocess.Popen(
                wrapped(self.folder, PLAIN, [*line, str(self.folder)]),
                env=workspace.variables(shell | env | imports),
                cwd=workspace.folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
            )
        self._process = self.enter_context(process)
        self.callback(process.kill)

    def ask(self, question: Message) -> Message:
        process = self._process
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):  # Its log tells the rest.
            process.stdin.write(encode(question))
            process.stdin.flush()
        if reply := next(filter(None, map(decode, process.stdout)), None):
            return reply
        code, said = process.wait(), (self.folder / "log").read_text(errors="replace")
        lines = said.strip().splitlines() or [f"exit code {code}"]
        raise ConfigError(f"inspecting '{self.subject}' failed: {lines[-1]}")

    def trace_since_last_time(self) -> FileTrace:
        """Call it while the process waits."""
        trace = read_trace(self.folder)
        for file in self.folder.glob(f"{log.TRACE}/*"):
            if file.suffix in (".calls", ".notes"):
                os.truncate(file, 0)
        return trace

    def traced(self, present: Present) -> TracedDependencies:
        known = Circumstances(shell=shell_now())
        present = Present(present.workspace, present.digests)
        return dependencies_of(read_trace(self.folder), present, known)


class Studies:
    """Their answers are cached. The last that was asked stays imported, for its other sweeps."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._kept = snapshot, Cache("studies", Resolution, spare=32)
        self._process: Inspector | None = None
        self.source = cache(
            lambda study: source_of(study, snapshot.source_digest, snapshot.workspace)
        )
        snapshot.callback(self._kept.save)

    def answer(
        self, question: Describe, python_path: str, shape: Shape, chosen: list[Rows] | None
    ) -> Resolution:
        # By the files' whole content, since a study's facts are no part of its code's digest.
        files = [
            self._snapshot.content_digest(Path(f)) for f in self.source(question.study).digests
        ]
        key = [
            self._snapshot.shared(installation_digest),
            files,
            question,
            python_path,
            pickle.dumps([shape, chosen]).hex(),
        ]
        if (answer := self._kept.get(key)) and self._still_holds(answer):
            return answer
        process = self._process_of(question.study, python_path)
        answer = answer_by(process.ask, question, shape, chosen)
        inputs = {f for each in answer.combinations for files in each.files.values() for f in files}
        answer = replace(
            answer,
            inputs={file: self._snapshot.input_digest(Path(file)) for file in sorted(inputs)},
            traced=process.traced(self._snapshot.present),
        )
        self._kept.put(key, answer)
        return answer

    def _process_of(self, study: str, python_path: str) -> Inspector:
        if self._process and (self._process.subject, self._process.python_path) == (
            study,
            python_path,
        ):
            return self._process
        if self._process:
            self._process.close()
        env = {"PYTHONPATH": python_path}
        process = Inspector(_INSPECTION, study, env, self._snapshot.workspace)
        self._process = self._snapshot.enter_context(process)
        return self._process

    def _still_holds(self, answer: Resolution) -> bool:
        if not still_holds(answer.traced, self._snapshot):
            return False
        with suppress(OSError):
            digest_of = self._snapshot.input_digest
            return all(digest_of(Path(file)) == was for file, was in answer.inputs.items())
        return False


def still_holds(traced: TracedDependencies, snapshot: Snapshot) -> bool:
    return not (traced.unseen or snapshot.present.changes(traced, shell_now()))


def installation_digest(snapshot: Snapshot) -> str:
    """Changes when scalesweep is edited, or a package is installed, upgraded or removed."""
    environment = snapshot.workspace.environment
    packages = {path.name for folder in environment.folders for path in Path(folder).glob("*-info")}
    ours = sorted(map(stamp, PACKAGE.rglob("*.py")))
    return digest([sorted(packages), ours, vars(environment), shell_folders()])
