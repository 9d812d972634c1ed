"""Asking a study about its sweeps, in a subprocess whose answers are cached."""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from scalesweep.config.errors import ConfigError
from scalesweep.engine.planning.answers import Answer, Question
from scalesweep.identity.libraries import PLUMBING
from scalesweep.identity.present import Present
from scalesweep.identity.sources import PACKAGE, ImportClosure, source_digest
from scalesweep.identity.traces import read_trace, traced_of
from scalesweep.store.cache import Cache
from scalesweep.store.codec import from_json
from scalesweep.store.digests import content_digest, digest
from scalesweep.wording import suggestion
from scalesweep.worker.function.loading import module_name, search_folders

# The compilers behind these libraries are released apart from them.
_COMPANIONS = {"jax": "jaxlib", "numba": "llvmlite"}


def built_in_studies() -> list[str]:
    names = (path.stem for path in (PACKAGE / "studies").glob("[a-z]*.py"))
    return sorted(name for name in names if not name.endswith("_report"))


@dataclass(frozen=True)
class Source:
    digests: dict[str, str]
    """By path."""
    by_module: dict[str, str]
    libraries: list[str]

    @property
    def code(self) -> str:
        return digest(self.by_module)


class Inspector:
    """Holds what one planning pass has learnt, so that each file is read once."""

    def __init__(self, import_folders: Sequence[str] = ()) -> None:
        self._import_folders = import_folders
        self.content_digest = cache(content_digest)
        self.source_digest = cache(source_digest)
        self.source = cache(self._source)
        self.present = Present()
        self.input_digest = cache(self.present.content_digest)
        self._kept = Cache("studies", Answer, spare=8)

    def _source(self, study: str) -> Source:
        found = ImportClosure([*search_folders(study), *self._import_folders])
        name = module_name(study)
        try:
            if study.endswith(".py"):
                if not Path(study).is_file():
                    near = [str(path) for path in Path(study).parent.glob("*.py")]
                    hint = suggestion(study, near) if near else f"Paths start from {Path.cwd()}."
                    raise ConfigError(f"study = '{study}': no such file. {hint}")
                found.add_file("", Path(study))
            elif all(part.isidentifier() for part in name.split(".")):
                found.own_packages.add(name.partition(".")[0])
                found.add_module(name)
        except SyntaxError as error:
            place = f"{error.filename}, line {error.lineno}"
            raise ConfigError(
                f"study '{study}' has a syntax error ({place}): {error.msg}"
            ) from None
        if not study.endswith(".py") and name not in found.files:
            raise ConfigError(
                f"study = '{study}': no built-in study, .py file or module has this name. "
                + suggestion(study, built_in_studies())
            )
        companions = {_COMPANIONS[top] for top in found.libraries & _COMPANIONS.keys()}
        return Source(
            digests={str(path): self.source_digest(path) for path in found.files.values()},
            by_module={key: self.source_digest(path) for key, path in found.files.items()},
            libraries=sorted((found.libraries | companions) - PLUMBING),
        )

    def ask(self, questions: Mapping[str, Question]) -> dict[str, Answer]:
        """By sweep. A study is imported once for all its sweeps."""
        kept = self._kept
        planner = sorted(PACKAGE.glob("worker/function/*.py")) + sorted(
            PACKAGE.glob("engine/planning/*.py")
        )
        context = [[self.content_digest(path) for path in planner], _installation_stamp()]
        answers: dict[str, Answer] = {}
        unanswered: dict[tuple[str, str], dict[str, Question]] = {}
        for name, question in questions.items():
            answer = kept.get([context, self._key(question)])
            if answer and self._inputs_unchanged(answer):
                answers[name] = answer
            else:
                unanswered.setdefault((question.study, question.python_path), {})[name] = question
        for batch in unanswered.values():
            for name, answer in _inspect(batch, self.present).items():
                answers[name] = answer
                kept.put([context, self._key(batch[name])], answer)
            kept.save()
        return answers

    def ask_once(self, sweep: str, question: Question) -> Answer:
        """For a question that will not come again."""
        return _inspect({sweep: question}, self.present)[sweep]

    def _key(self, question: Question) -> list[object]:
        """By the files' whole content, since a study's facts are no part of its code's digest."""
        files = self.source(question.study).digests
        return [[self.content_digest(Path(file)) for file in files], pickle.dumps(question).hex()]

    def _inputs_unchanged(self, answer: Answer) -> bool:
        if self.present.changes(answer.traced):
            return False
        with suppress(OSError):
            return all(self.content_digest(Path(f)) == was for f, was in answer.inputs.items())
        return False


def _installation_stamp() -> list[str]:
    """Changes when a package is installed, upgraded or removed."""
    return sorted(path.name for folder in sys.path for path in Path(folder).glob("*-info"))


def _inspect(questions: Mapping[str, Question], present: Present) -> dict[str, Answer]:
    """Questions and answers are by sweep, all of one study and one search path."""
    first_sweep, first = next(iter(questions.items()))
    search_path = os.pathsep.join(filter(None, [first.python_path, os.environ.get("PYTHONPATH")]))
    with tempfile.TemporaryDirectory() as folder:
        asked, reply = Path(folder) / "questions", Path(folder) / "reply.json"
        asked.write_bytes(pickle.dumps(list(questions.values())))
        finished = subprocess.run(
            [sys.executable, "-BPm", "scalesweep.worker.function.inspection", asked, reply],
            env=os.environ | {"PYTHONPATH": search_path},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        if not reply.exists():
            lines = finished.stderr.strip().splitlines() or [f"exit code {finished.returncode}"]
            raise ConfigError(
                f"sweep '{first_sweep}': inspecting '{first.study}' failed: {lines[-1]}"
            )
        replies = from_json(list[Answer | str], reply.read_bytes())
        traced = traced_of(read_trace(Path(folder), asked.stat().st_mtime_ns), present, ())
    answers = {}
    for name, answer in zip(questions, replies, strict=True):
        if isinstance(answer, str):
            raise ConfigError(f"sweep '{name}': {answer}")
        answers[name] = replace(answer, traced=traced)
    return answers
