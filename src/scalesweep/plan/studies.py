"""Asking a study about its sweeps, in a subprocess whose answers are cached."""

import json
import platform
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import scalesweep
from scalesweep.loading import module_name, search_folders
from scalesweep.plan.errors import ConfigError
from scalesweep.sources import Dependencies, content_digest, digest, source_digest
from scalesweep.store.format import CALIBRATION, write_whole
from scalesweep.store.tasks import WORK
from scalesweep.wording import suggestion

_PACKAGE = Path(scalesweep.__file__).parent
# The compilers behind these libraries are released apart from them.
_COMPANIONS = {"jax": "jaxlib", "numba": "llvmlite"}
_PLUMBING = {"annotated_types", "jinja2", "pydantic", "psutil", "rattler"}


def built_in_studies() -> list[str]:
    names = (path.stem for path in (_PACKAGE / "studies").glob("[a-z]*.py"))
    return sorted(name for name in names if name != CALIBRATION and not name.endswith("_report"))


@dataclass(frozen=True)
class Source:
    digests: dict[str, str]
    """By path."""
    code: str
    libraries: list[str]


class Studies:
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

    def timing_code(self) -> dict[str, str]:
        """Digests of the modules that decide what a time or an error is."""
        modules = ("worker", "timing", "waiting", "checking", "runtime", "team")
        paths = [_PACKAGE / "measure" / f"{module}.py" for module in modules]
        return {str(path): self.source_digest(path) for path in paths}

    def ask(self, study: str, sweeps: dict[str, dict[str, Any]], cores: int) -> dict[str, Any]:
        """The inspector's answer for each of a study's sweeps."""
        source = self.source(study)
        planner = [self.content_digest(path) for path in sorted(_PACKAGE.glob("plan/*.py"))]
        common = {"study": study, "cores": cores, "libraries": source.libraries}
        context = [common, source.code, planner, _installation_stamp()]
        caches = {
            name: WORK / "studies" / f"{digest([context, json.dumps(sweep)])}.json"
            for name, sweep in sweeps.items()
        }
        answers = {name: self._cached(path) for name, path in caches.items()}
        missing = [name for name, answer in answers.items() if answer is None]
        fresh = _inspect([common | {"sweep": sweeps[name]} for name in missing]) if missing else []
        for name, answer in zip(missing, fresh, strict=True):
            if "error" in answer:
                raise ConfigError(f"sweep '{name}': {answer['error']}")
            files = {f for p in answer["points"] for group in p["files"].values() for f in group}
            answer["inputs"] = {file: self.content_digest(Path(file)) for file in sorted(files)}
            answers[name] = answer
            with suppress(OSError):  # Planning also works in a read-only folder.
                write_whole(caches[name], json.dumps(answer))
        return answers

    def _cached(self, path: Path) -> dict[str, Any] | None:
        with suppress(OSError, ValueError):
            answer: dict[str, Any] = json.loads(path.read_bytes())
            if all(self.content_digest(Path(f)) == known for f, known in answer["inputs"].items()):
                return answer
        return None


def versions(distributions: list[str]) -> dict[str, str]:
    python = ".".join(platform.python_version_tuple()[:2])
    return {"python": python} | {name: metadata.version(name) for name in distributions}


def _installation_stamp() -> list[str]:
    """Changes when a package is installed, upgraded or removed."""
    return sorted(path.name for folder in sys.path for path in Path(folder).glob("*-info"))


def _inspect(requests: list[dict[str, Any]]) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        reply = Path(folder) / "reply.json"
        finished = subprocess.run(
            [sys.executable, "-BPm", "scalesweep.plan.inspector", str(reply)],
            input=json.dumps(requests),
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        if not reply.exists():
            lines = finished.stderr.strip().splitlines() or [f"exit code {finished.returncode}"]
            return [{"error": f"inspecting '{r['study']}' failed: {lines[-1]}"} for r in requests]
        answers: list[dict[str, Any]] = json.loads(reply.read_bytes())
        return answers
