"""What kind of suite a folder or a file holds, going by its text."""

import os
import re
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from scalesweep.config.errors import ConfigError
from scalesweep.config.installed import is_installed
from scalesweep.identity.working import untracked_below
from scalesweep.worker.suite.questions import Suite

_TAKES_THE_FIXTURE = re.compile(rb"\bdef \w+\((?:[^()]|\([^()]*\))*?\bbenchmark\s*[,:)]")
_OF_PYTEST = re.compile(rb"\bdef test|\bimport pytest\b")
_OF_ASV = re.compile(rb"\bdef (time|timeraw|peakmem|mem|track)_\w|\bdef (Time|PeakMem|Track)[A-Z]")
_PYTESTS_FILES = ("pytest.toml", "pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
_LENT = {
    "asv": ["asv_runner"],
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
    if any(
        _TAKES_THE_FIXTURE.search(text) and _OF_PYTEST.search(text) for text in sources.values()
    ):
        return "pytest"
    return "asv" if any(map(_OF_ASV.search, sources.values())) else None


def suite_at(given: str, results: Path) -> list[Suite]:
    """One for each of its files that may have benchmarks."""
    path = Path(given)
    if not path.exists():
        raise ConfigError(
            f"suite = '{given}': no such folder or file. Paths start from {Path.cwd()}."
        )
    sources, root = sources_in(path, results), path if path.is_dir() else path.parent
    if (kind := kind_of(sources)) is None:
        raise ConfigError(
            f"suite = '{given}': it has neither a function like asv's `time_…` nor a test that "
            "takes the fixture `benchmark`."
        )
    files = _of_pytest(sources) if kind == "pytest" else _of_asv(sources, root)
    suite = Suite(
        kind=kind,
        root=str(root if kind == "pytest" else _top_package(root)),
        lent={name: _folder_of(name) for name in _LENT[kind] if is_installed(name)},
        options=_import_mode() if kind == "pytest" else [],
    )
    return [replace(suite, file=file) for file in files]


def _of_pytest(sources: dict[str, bytes]) -> list[str]:
    """Only those that matter, unless a conftest hands the fixture on under another name."""
    tests = [name for name in sources if Path(name).name != "conftest.py"]
    is_handed_on = any(_TAKES_THE_FIXTURE.search(sources[name]) for name in sources.keys() - tests)
    sign = _OF_PYTEST if is_handed_on else _TAKES_THE_FIXTURE
    return [name for name in tests if sign.search(sources[name])]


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


def _import_mode() -> list[str]:
    """The rest of `addopts` is left out: it tends to turn benchmarks off, or coverage on."""
    texts = (
        Path(name).read_text(errors="replace") for name in _PYTESTS_FILES if Path(name).is_file()
    )
    return [
        f"--import-mode={mode}" for mode in re.findall(r"--import-mode\W+(\w+)", "".join(texts))
    ]
