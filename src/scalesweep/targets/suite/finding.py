"""What kind of suite a folder or a file holds, going by its text."""

import os
import re
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from scalesweep.config.errors import ConfigError
from scalesweep.config.installed import is_installed
from scalesweep.core.workspaces import Workspace
from scalesweep.identity.working import untracked_below
from scalesweep.targets.suite.asv_config import asv_variables, configs_above, provide_asv
from scalesweep.targets.suite.own_files import NAMED_AS_A_TEST, own_paths
from scalesweep.worker.suite.questions import Suite

_ASKS_FOR_TIMING = re.compile(
    rb"\bdef \w+\((?:[^()]|\([^()]*\))*?\b(codspeed_)?benchmark\s*[,:)]"
    rb"|(\bmark\.|add_marker\(.)(codspeed_)?benchmark\b"
    rb"|getfixturevalue\(.(codspeed_)?benchmark.\)"
)
"""By pytest-benchmark's fixture, or by CodSpeed's fixture or marker."""
_OF_PYTEST = re.compile(rb"\bdef test|\b(import|from) pytest\b")
_OF_ASV = re.compile(rb"\bdef (time|timeraw|peakmem|mem|track)_\w|\bdef (Time|PeakMem|Track)[A-Z]")
_BESIDE_SCALESWEEP = ("jaxtyping", "platformdirs", "zarr")
"""Plugins for pytest that come with scalesweep's own dependencies, and are slow to load."""
_PYTESTS_CONFIGS = {
    **dict.fromkeys(["pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini"], b""),
    **{"pyproject.toml": b"[tool.pytest", "tox.ini": b"[pytest]", "setup.cfg": b"[tool:pytest]"},
}
"""Each with the text that makes it one."""
_LENT = {
    "asv": ["asv_runner", "pympler", "packaging"],  # The last comes with its tools for building.
    "pytest": [
        *("pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments"),
        *("exceptiongroup", "tomli", "typing_extensions"),  # For Python 3.10.
    ],
}


def sources_in(path: Path, results: Path) -> dict[str, bytes]:
    names = (
        [path] if path.is_file() else [path / n for n in untracked_below(path.absolute(), results)]
    )
    return {os.path.normpath(n): n.read_bytes() for n in names if n.suffix == ".py" and n.is_file()}


def has_asvs_functions(text: bytes) -> bool:
    return bool(_OF_ASV.search(text))


def suite_at(given: str, results: Path) -> list[Suite]:
    """One for each of its files that may have benchmarks. There is at least one."""
    path = Path(given)
    if not path.exists():
        raise ConfigError(
            f"suite = '{given}': no such folder or file. Paths start from {Path.cwd()}."
        )
    sources, root = sources_in(path, results), path if path.is_dir() else path.parent
    tests = [name for name in timed_by_pytest(sources) if Path(name).name != "conftest.py"]
    parts = _parts("pytest", root, tests, own_paths(root, tests, path.is_file()))
    rest = {name: text for name, text in sources.items() if name not in tests}
    signed = [name for name, text in rest.items() if has_asvs_functions(text)]
    # Among tests, a function time_… is mostly a helper.
    if signed and (not tests or ("bench" in root.name and any(configs_above(root)))):
        if any(b"def mem_" in text for text in rest.values()):
            provide_asv()  # pympler comes with it.
        top = _top_package(root)
        own = own_paths(top, signed, path.is_file() or root != Path())
        of_asv = _parts("asv", top, _of_asv(rest, root), own)
        parts += [replace(part, looks_like_a_helper=part.file not in signed) for part in of_asv]
    if not parts:
        raise ConfigError(
            f"suite = '{given}': it has neither a function like asv's `time_…` nor a test that "
            "has the fixture or the marker `benchmark`."
        )
    return parts


def _parts(kind: str, root: Path, files: list[str], own: list[str]) -> list[Suite]:
    lent = {name: _folder_of(name) for name in _LENT[kind] if files and is_installed(name)}
    return [Suite(kind=kind, root=str(root), file=file, own=own, lent=lent) for file in files]


def ready_to_run(parts: list[Suite], workspace: Workspace) -> list[Suite]:
    variables = cache(lambda root: asv_variables(Path(root), workspace))
    blocked = [f"-pno:{name}" for name in _BESIDE_SCALESWEEP if workspace.environment.is_ours]
    return [
        replace(part, variables=variables(part.root))
        if part.kind == "asv"
        else replace(part, options=[*blocked, *_within_its_checkout(part.file, workspace)])
        for part in parts
    ]


def _within_its_checkout(file: str, workspace: Workspace) -> list[str]:
    """Where it finds no config, pytest would look on in the working tree around the checkout."""
    above = Path(file).resolve().parents
    folders = [at for at in above if workspace.root and at.is_relative_to(workspace.root)]
    configs = ((at / name, mark) for at in folders for name, mark in _PYTESTS_CONFIGS.items())
    if not folders or any(at.is_file() and mark in at.read_bytes() for at, mark in configs):
        return []
    projects = (
        at for at in folders if (at / "pyproject.toml").exists() or (at / "setup.py").exists()
    )
    root = os.path.relpath(next(projects, folders[-1]))
    return [f"--config-file={os.devnull}", f"--rootdir={root}", f"--confcutdir={root}"]


def timed_by_pytest(sources: dict[str, bytes]) -> list[str]:
    """The files that ask for timing, and those to which a conftest or an import may hand it on."""
    tests = {
        name: text
        for name, text in sources.items()
        if _OF_PYTEST.search(text)
        or NAMED_AS_A_TEST.fullmatch(Path(name).name)
        or "conftest" in name
    }
    found = [
        name
        for name, text in tests.items()
        if _ASKS_FOR_TIMING.search(text) and _OF_PYTEST.search(text)
    ]
    for file in map(Path, found):
        module = file.parent.name if file.stem == "__init__" else file.stem
        imports = re.compile(
            rb"(?:from|import|pytest_plugins)\b.*\b%b\b" % re.escape(os.fsencode(module))
        )
        if module == "conftest":  # A library's own functions may be called test… too.
            users = [
                n
                for n in tests
                if Path(n).is_relative_to(file.parent) and re.search("test|bench", n)
            ]
        else:
            users = [name for name, text in tests.items() if imports.search(text)]
        found += [name for name in users if name not in found]
    return sorted(found)


def _of_asv(sources: dict[str, bytes], root: Path) -> list[str]:
    """asv imports only packages, but a script that has no benchmark must not be run here."""

    def is_reached(file: Path) -> bool:
        folders = file.relative_to(root).parents[:-1]
        return all((root / folder / "__init__.py").exists() for folder in folders)

    is_a_package = (root / "__init__.py").exists()
    return [
        name
        for name, text in sources.items()
        if _OF_ASV.search(text)
        or (is_a_package and is_reached(Path(name)) and "__main__" not in name)
    ]


def _top_package(folder: Path) -> Path:
    """A part of a suite may import from the rest."""
    top = folder
    for parent in folder.parents:
        if not (parent / "__init__.py").exists():
            break
        if "bench" in parent.name:
            top = parent
    return top


def _folder_of(package: str) -> str:
    spec = find_spec(package)
    assert spec is not None and spec.origin is not None
    return str(Path(spec.origin).parents[1 if spec.submodule_search_locations else 0])
