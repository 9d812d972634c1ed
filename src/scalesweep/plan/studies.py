"""Asking a study about its sweeps, in a subprocess whose answers are cached."""

import platform
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import metadata
from pathlib import Path

import scalesweep
from scalesweep.loading import module_name, search_folders
from scalesweep.plan.errors import ConfigError
from scalesweep.plan.questions import Answer, Question, Shape
from scalesweep.sources import Dependencies, content_digest, digest, source_digest
from scalesweep.store.cache import Cache
from scalesweep.store.codec import from_json, to_json
from scalesweep.wording import suggestion

_PACKAGE = Path(scalesweep.__file__).parent
# The compilers behind these libraries are released apart from them.
_COMPANIONS = {"jax": "jaxlib", "numba": "llvmlite"}
_PLUMBING = {"annotated_types", "jinja2", "pydantic", "psutil", "rattler"}


def built_in_studies() -> list[str]:
    names = (path.stem for path in (_PACKAGE / "studies").glob("[a-z]*.py"))
    return sorted(name for name in names if not name.endswith("_report"))


@dataclass(frozen=True)
class Source:
    digests: dict[str, str]
    """By path."""
    code: str
    libraries: list[str]


class Inspector:
    """Holds what one planning pass has learnt, so that each file is read once."""

    def __init__(self) -> None:
        self.content_digest = cache(content_digest)
        self.source_digest = cache(source_digest)
        self.source = cache(self._source)

    def _source(self, study: str) -> Source:
        found = Dependencies(search_folders(study))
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
            code=digest({key: self.source_digest(path) for key, path in found.files.items()}),
            libraries=sorted((found.libraries | companions) - _PLUMBING),
        )

    @cached_property
    def timing_code(self) -> dict[str, str]:
        """Digests of the modules that decide what a time or an error is."""
        modules = (
            "worker",
            "timing",
            "turns",
            "series",
            "disturbance",
            "samples",
            "waiting",
            "checking",
        )
        paths = [_PACKAGE / "measure" / f"{module}.py" for module in modules]
        paths += sorted(_PACKAGE.glob("runtimes/*.py"))
        return {str(path): self.source_digest(path) for path in paths}

    def ask(self, shapes: Mapping[str, Mapping[str, Shape]], cores: int) -> dict[str, Answer]:
        """From each study's sweeps to each sweep's answer."""
        kept = Cache("studies", Answer, spare=8)
        planner = [self.content_digest(path) for path in sorted(_PACKAGE.glob("plan/*.py"))]
        context = [planner, _installation_stamp()]
        answers: dict[str, Answer] = {}
        for study, sweeps in shapes.items():
            source, unanswered = self.source(study), {}
            for name, shape in sweeps.items():
                question = Question(
                    study=study, cores=cores, libraries=source.libraries, shape=shape
                )
                answer = kept.get([context, source.code, to_json(question)])
                if answer is not None and self._inputs_unchanged(answer):
                    answers[name] = answer
                else:
                    unanswered[name] = question
            for name, answer in _inspect(unanswered).items():
                answers[name] = answer
                kept.put([context, source.code, to_json(unanswered[name])], answer)
            kept.save()
        return answers

    def _inputs_unchanged(self, answer: Answer) -> bool:
        with suppress(OSError):
            return all(self.content_digest(Path(f)) == was for f, was in answer.inputs.items())
        return False


def versions(distributions: list[str]) -> dict[str, str]:
    python = ".".join(platform.python_version_tuple()[:2])
    return {"python": python} | {name: metadata.version(name) for name in distributions}


def _installation_stamp() -> list[str]:
    """Changes when a package is installed, upgraded or removed."""
    return sorted(path.name for folder in sys.path for path in Path(folder).glob("*-info"))


def _inspect(questions: Mapping[str, Question]) -> dict[str, Answer]:
    """Questions and answers are by sweep, all of one study."""
    if not questions:
        return {}
    with tempfile.TemporaryDirectory() as folder:
        reply = Path(folder) / "reply.json"
        finished = subprocess.run(
            [sys.executable, "-BPm", "scalesweep.plan.inspector", str(reply)],
            input=to_json(list(questions.values())),
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        if not reply.exists():
            name, question = next(iter(questions.items()))
            lines = finished.stderr.strip().splitlines() or [f"exit code {finished.returncode}"]
            raise ConfigError(f"sweep '{name}': inspecting '{question.study}' failed: {lines[-1]}")
        replies = from_json(list[Answer | str], reply.read_bytes())
    answers = {}
    for name, answer in zip(questions, replies, strict=True):
        if isinstance(answer, str):
            raise ConfigError(f"sweep '{name}': {answer}")
        answers[name] = answer
    return answers
