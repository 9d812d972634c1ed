"""The config of a repository that has a suite and no config."""

import os
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from scalesweep.config.errors import ConfigError
from scalesweep.core.wording import assignments, listing
from scalesweep.environments.assuming import Wishes, environment_for, project_around, suits
from scalesweep.environments.declared import Declared, name_of
from scalesweep.identity.git import GitError, git_list
from scalesweep.identity.places import is_below
from scalesweep.masking.secrets import hosts_alone
from scalesweep.targets.suite import asv_config
from scalesweep.targets.suite.asv_config import AsvConfig
from scalesweep.targets.suite.asv_repository import repository_of
from scalesweep.targets.suite.finding import has_asvs_functions, timed_by_pytest

Entries = dict[str, Any]
Part = tuple[str, Entries, Entries]
"""The end of a sweep's name, the sweep, and its environment."""
_IMPORTS = re.compile(
    r"^\s*(?:(?:from|import) (?:[^(\n]*\([^)]*|.*)|.*importorskip.*)", re.MULTILINE
)


def assumed_config(python: str | None = None, packages: Sequence[str] = ()) -> Entries | None:
    """Of the working directory. None if it has no suite."""
    files, wishes = _files(), Wishes(python=python, packages=list(packages))
    of_asv = sorted(
        (Path(name) for name in files if Path(name).name in asv_config.NAMES),
        key=lambda file: len(file.parts),
    )
    for other in of_asv[1:]:
        _say(f"The suite of {other} is left out. To compare it, run this in its folder.")
    parts = _of_asv(AsvConfig(of_asv[0]), wishes) if of_asv else []
    rest = [n for n in files if not any(is_below(n, sweep["suite"]) for _, sweep, _ in parts)]
    sources = {name: Path(name).read_bytes() for name in rest if name.endswith(".py")}
    if of_pytest := timed_by_pytest(sources):
        suite = os.path.commonpath([Path(name).parent for name in of_pytest]) or "."
        conftests = (name for name in rest if Path(name).name == "conftest.py")
        around = [name for name in conftests if _are_nested(Path(name).parent, Path(suite))]
        parts.append(_part(suite, [*of_pytest, *around], wishes, needs_pytest=True))
    # Outside a folder for benchmarks, a function time_… is mostly something else.
    signed = (name for name, text in sources.items() if has_asvs_functions(text))
    tops = sorted(
        {top[0] for name in signed if (top := re.match(r"(.*?/)??[^/]*bench[^/]*", name))}
    )
    if parts and tops:
        _say(f"No config of asv names {listing(tops)}, whose functions like time_… are left out.")
    elif tops:
        parts = [_part(top, [n for n in sources if is_below(n, top)], wishes) for top in tops]
    return _config(parts) if parts else None


def _files() -> list[str]:
    """asv's config may lie outside any repository, and name the one that it measures."""
    try:
        names = git_list(Path(), "ls-files", "--cached", "--others", "--exclude-standard")
    except GitError as error:
        if not (names := [name for name in asv_config.NAMES if Path(name).exists()]):
            raise ConfigError(f"--against: {error}") from None
    return [name for name in names if not name.startswith(".") and Path(name).is_file()]


def _are_nested(one: Path, other: Path) -> bool:
    return one.is_relative_to(other) or other.is_relative_to(one)


def _part(suite: str, files: Iterable[str], wishes: Wishes, needs_pytest: bool = False) -> Part:
    project = project_around(Path(suite))
    lines = (line for n in files for line in _IMPORTS.findall(Path(n).read_text(errors="replace")))
    words = {word for line in lines for word in re.findall(r"\w+", line)}
    imported = {name_of(part) for word in words for part in (word, *word.split("_"))}
    environment = environment_for(project, wishes, imported, needs_pytest)
    return "", {"suite": suite} | _source_folder(project), environment


def _of_asv(conf: AsvConfig, wishes: Wishes) -> list[Part]:
    root, is_another = repository_of(conf)
    project = Declared(root / conf.subfolder)
    if not (project.is_built or is_another):
        project = project_around(Path(conf.suite))
    cells = conf.chosen(lambda version: suits(version, project))
    if conf.environments[len(cells) :]:
        _say("asv has further Pythons or versions of packages. --python and --with choose others.")
    first = cells[0]
    if first.conda and conf.other_channels:
        channels = hosts_alone(listing(conf.other_channels))
        _say(f"Its conda packages come from conda-forge alone, and not from {channels}.")
    python = first.python if conf.names_pythons and suits(first.python, project) else None
    environment = environment_for(project, wishes, (), False, first.install, first.conda, python)
    sweep = {"suite": conf.suite} | ({"repository": os.path.relpath(root)} if is_another else {})
    parts = []
    for cell in cells:
        differing = {n: v for n, v in cell.env.items() if any(e.env.get(n) != v for e in cells)}
        env = _source_folder(project).get("env", {}) | cell.env
        build = {"build_env": cell.build_env} if cell.build_env and project.is_built else {}
        own = sweep | ({"env": env} if env else {})
        parts.append((assignments(differing), own, environment | build))
    return parts


def _source_folder(project: Declared) -> Entries:
    source = project.folder / "src"
    return {"env": {"PYTHONPATH": str(source)}} if source.is_dir() and not project.is_built else {}


def _config(parts: list[Part]) -> Entries:
    environments: Entries = {}
    sweeps: Entries = {}
    has_one_suite = len({sweep["suite"] for _, sweep, _ in parts}) == 1
    for ending, sweep, environment in parts:
        name = Path(sweep["suite"]).stem if has_one_suite else sweep["suite"]
        name = f"{name.strip('.') or 'benchmarks'} {ending}".strip()[-56:]
        if environment:
            known = (key for key, other in environments.items() if other == environment)
            key = next(known, f"project{len(environments) + 1 if environments else ''}")
            environments[key], sweep = environment, sweep | {"environments": key}
        sweeps[name if name not in sweeps else f"{name} {len(sweeps)}"] = sweep
    return ({"environments": environments} if environments else {}) | {"sweeps": sweeps}


def _say(text: str) -> None:
    print(text, file=sys.stderr)
