"""What kind of suite a folder or a file holds, going by its text."""

import os
import re
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from scalesweep.config.errors import ConfigError
from scalesweep.config.installed import is_installed
from scalesweep.core.workspaces import Workspace
from scalesweep.identity.working import untracked_below
from scalesweep.targets.suite.asv_config import asv_variables, provide_asv
from scalesweep.targets.suite.own_files import own_paths
from scalesweep.worker.suite.questions import Suite

_ASKS_FOR_TIMING = re.compile(
    rb"\bdef \w+\((?:[^()]|\([^()]*\))*?\b(codspeed_)?benchmark\s*[,:)]"
    rb"|(\bmark\.|add_marker\(.)(codspeed_)?benchmark\b"
)
"""By pytest-benchmark's fixture, or by CodSpeed's fixture or marker."""
_OF_PYTEST = re.compile(rb"\bdef test|\bimport pytest\b")
_OF_ASV = re.compile(rb"\bdef (time|timeraw|peakmem|mem|track)_\w|\bdef (Time|PeakMem|Track)[A-Z]")
_BESIDE_SCALESWEEP = ("jaxtyping", "platformdirs", "zarr")
"""Plugins for pytest that come with scalesweep's own dependencies, and are slow to load."""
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


def kind_of(sources: dict[str, bytes]) -> str | None:
    if any(_ASKS_FOR_TIMING.search(text) and _OF_PYTEST.search(text) for text in sources.values()):
        return "pytest"
    return "asv" if any(map(_OF_ASV.search, sources.values())) else None


def suite_at(given: str, results: Path) -> list[Suite]:
    """One for each of its files that may have benchmarks. There is at least one."""
    path = Path(given)
    if not path.exists():
        raise ConfigError(
            f"suite = '{given}': no such folder or file. Paths start from {Path.cwd()}."
        )
    sources, root = sources_in(path, results), path if path.is_dir() else path.parent
    if (kind := kind_of(sources)) is None:
        raise ConfigError(
            f"suite = '{given}': it has neither a function like asv's `time_…` nor a test that "
            "has the fixture or the marker `benchmark`."
        )
    if not (files := _of_pytest(sources) if kind == "pytest" else _of_asv(sources, root)):
        raise ConfigError(f"suite = '{given}': no benchmark was found in it.")
    root = root if kind == "pytest" else _top_package(root)
    with_signs = [name for name in files if kind == "pytest" or _OF_ASV.search(sources[name])]
    if kind == "asv" and any(b"def mem_" in text for text in sources.values()):
        provide_asv()  # pympler comes with it.
    suite = Suite(
        kind=kind,
        root=str(root),
        own=own_paths(root, with_signs),
        lent={name: _folder_of(name) for name in _LENT[kind] if is_installed(name)},
    )
    return [replace(suite, file=file, looks_like_a_helper=file not in with_signs) for file in files]


def ready_to_run(parts: list[Suite], workspace: Workspace) -> list[Suite]:
    if parts[0].kind == "asv":
        variables = asv_variables(Path(parts[0].root), workspace)
        return [replace(part, variables=variables) for part in parts]
    options = [f"-pno:{name}" for name in _BESIDE_SCALESWEEP if workspace.environment.is_ours]
    return [replace(part, options=options) for part in parts]


def _of_pytest(sources: dict[str, bytes]) -> list[str]:
    """Only those that matter, unless a conftest or a base class may hand the timing on."""
    tests = [name for name in sources if Path(name).name != "conftest.py"]
    is_handed_on = any(_ASKS_FOR_TIMING.search(sources[name]) for name in sources.keys() - tests)

    def may_have_one(name: str) -> bool:
        if "bench" in name and re.match(r"test_|bench_|.*_test\.py", Path(name).name):
            return True
        return bool((_OF_PYTEST if is_handed_on else _ASKS_FOR_TIMING).search(sources[name]))

    return list(filter(may_have_one, tests))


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
