"""The config of a repository that has a suite and no config."""

import os
import re
import sys
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from pygments.lexers.javascript import JavascriptLexer
from pygments.token import Comment, Text

from scalesweep.config.errors import ConfigError
from scalesweep.config.installed import is_installed
from scalesweep.core.values import as_list
from scalesweep.identity.git import GitError, git_list
from scalesweep.targets.suite.finding import kind_of

_FOR_SUITES = ("test", "tests", "testing", "bench", "benchmark", "benchmarks")


def assumed_config() -> dict[str, Any] | None:
    """Of the working directory. None if it has no suite."""
    try:
        files = git_list(Path(), "ls-files", "--cached", "--others", "--exclude-standard")
    except GitError as error:
        raise ConfigError(f"--against: {error}") from None
    files = [name for name in files if not name.startswith(".") and Path(name).is_file()]
    of_asv = [
        Path(name) for name in files if Path(name).name in ("asv.conf.json", "asv.conf.jsonc")
    ]
    settings = _asv_settings(nearest := min(of_asv, key=lambda at: len(at.parts))) if of_asv else {}
    suites = (
        {os.path.normpath(nearest.parent / settings.get("benchmark_dir", "benchmarks"))}
        if of_asv
        else _suites(files)
    )
    if not suites:
        return None
    environment = _environment(settings)
    shared: dict[str, Any] = {"environments": "project"} if environment else {}
    if "install" not in environment and Path("src").is_dir():
        shared["env"] = {"PYTHONPATH": "src"}
    names = {path: Path(path).stem if len(suites) == 1 else path[-60:] for path in sorted(suites)}
    sweeps = {name or "benchmarks": {"suite": path} | shared for path, name in names.items()}
    return ({"environments": {"project": environment}} if environment else {}) | {"sweeps": sweeps}


def _suites(files: list[str]) -> set[str]:
    """Outside a folder for benchmarks, a function called time_… is mostly something else."""
    kinds = {n: kind_of({n: Path(n).read_bytes()}) for n in files if n.endswith(".py")}
    of_pytest = [name for name, kind in kinds.items() if kind == "pytest"]
    if of_pytest:
        return {os.path.commonpath([Path(name).parent for name in of_pytest]) or "."}
    tops = (re.match(r"(.*?/)??[^/]*bench[^/]*", name) for name, kind in kinds.items() if kind)
    return {top[0] for top in tops if top}


def _asv_settings(file: Path) -> dict[str, Any]:
    """It is JSON with comments and trailing commas, which is YAML once the comments are gone."""
    try:
        tokens = JavascriptLexer().get_tokens(file.read_text(encoding="utf-8-sig"))
        words = (" " if kind in Comment or kind in Text else text for kind, text in tokens)
        return dict(yaml.safe_load("".join(words)))
    except (TypeError, ValueError, yaml.YAMLError) as error:
        raise ConfigError(f"{file} cannot be read: {error}") from None


def _environment(asv: dict[str, Any]) -> dict[str, Any]:
    """A project is built. Loose files run in the user's environment, or else in scalesweep's."""
    places = (
        Path(folder, "bin/python") for folder in (os.environ.get("VIRTUAL_ENV"), ".venv") if folder
    )
    python = next((str(path) for path in places if path.exists()), None)
    is_another = python and not Path(python).parents[1].samefile(sys.prefix)
    environment: dict[str, Any] = {"python": python} if is_another else {}
    facts: dict[str, Any] = {}
    with suppress(OSError, ValueError):
        facts = tomllib.loads(Path("pyproject.toml").read_text())
    if not (Path("setup.py").exists() or facts.keys() & {"project", "build-system"}):
        return environment
    extras = [
        name
        for name in facts.get("project", {}).get("optional-dependencies", {})
        if name in _FOR_SUITES
    ]
    groups = [facts.get("dependency-groups", {}).get(name, []) for name in _FOR_SUITES]
    for_tests = [entry for group in groups for entry in group if isinstance(entry, str)]
    if not is_installed("pytest"):  # Otherwise it is lent.
        for_tests.append("pytest")
    if asv:
        return environment | {"install": [".", *_of_the_matrix(asv.get("matrix") or {})]}
    return environment | {"install": [f".[{','.join(extras)}]" if extras else ".", *for_tests]}


def _of_the_matrix(matrix: dict[str, Any]) -> list[str]:
    """The first version of each. To asv, null means that it is not installed."""
    wanted = matrix.get("req", {k: v for k, v in matrix.items() if k not in ("env", "env_nobuild")})
    firsts = {name.removeprefix("pip+"): [*as_list(given), ""][0] for name, given in wanted.items()}
    return [f"{name}=={at}.*" if at else name for name, at in firsts.items() if at is not None]
