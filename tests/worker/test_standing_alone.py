"""The worker needs nothing but Python 3.10."""

import ast
import asyncio
import subprocess
import sys
import venv

import pytest

import scalesweep
from scalesweep.identity.sources import PACKAGE

STUDY = """
import enum, importlib.util, sys
from collections import deque
from pathlib import Path
from scalesweep import Output, Trial

class Order(enum.Enum):
    LOW = 2
    HIGH = 4

def prepare(
    way: str, order: Order, shape: tuple[int, int], data: list[Path], on: bool = False
) -> Trial:
    assert (order, shape, data[0].name, on) == (Order.HIGH, (2, 3), "k.py", True)
    assert not any(map(importlib.util.find_spec, ["numpy", "pydantic"]))
    value = {"sum": [0.1 + 0.2, 2j], "set": {1, 2}, "text": {"a": ("b", 7), "c": 2**80}}.get(way, 1)
    expected = {"sum": [0.3, 2j], "wrong": 1.5, "shape": [1]}.get(way, value)
    ours = lambda: {name.split(".")[1] for name in sys.modules if name.startswith("scalesweep.")}
    facts = lambda _: {"python": sys.version_info[1], "ours": " ".join(sorted(ours()))}
    if way == "own check":
        return Trial(run=lambda: deque([1]), check=lambda result: len(result) == 1, metrics=facts)
    return Trial(run=lambda: value, expected=lambda: expected, metrics=facts)
"""
WAYS = {"sum": "ok", "set": "ok", "text": "ok", "own check": "ok"}
WAYS |= {"wrong": "inaccurate", "shape": "inaccurate"}
BROUGHT_BY_A_STUDY = {"jax", "ml_dtypes", "numba", "pydantic", "pydantic_core", "pyopencl", "scipy"}
LENT_TO_A_SUITE = {"asv_runner", "pytest"}
SHARED = ["file_lock", "interface", "lazy"]
SHARED += [f"core/{name}" for name in ("allocation", "placeholders", "report", "values", "wording")]


def imported_by(nodes):
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.partition(".")[0]


def test_a_library_is_imported_only_on_demand():
    usual = {*sys.stdlib_module_names, "scalesweep"}
    for path in [*PACKAGE.glob("worker/**/*.py"), *(PACKAGE / f"{name}.py" for name in SHARED)]:
        tree = ast.parse(path.read_text(), feature_version=(3, 10))
        lent = LENT_TO_A_SUITE if path.parent.name == "suite" else set()
        is_on_demand = path.name in ("numba_kernels.py", "numba_symbols.py")
        assert is_on_demand or set(imported_by(tree.body)) <= usual | lent, path
        anywhere = set(imported_by(ast.walk(tree)))
        assert anywhere <= usual | lent | {"numpy", *BROUGHT_BY_A_STUDY}, path


def an_empty_environment(folder):
    venv.create(folder, symlinks=True)
    return folder / "bin/python", sys.version_info[1]


def python_3_10(folder):
    import rattler

    async def install():
        records = await rattler.solve(
            ["conda-forge"], ["python=3.10"], virtual_packages=rattler.VirtualPackage.detect()
        )
        await rattler.install(records, target_prefix=folder, show_progress=False)

    asyncio.run(install())
    return folder / "bin/python", 10


@pytest.mark.parametrize(
    "interpreter", [an_empty_environment, pytest.param(python_3_10, marks=pytest.mark.system)]
)
def test_planning_and_rounds_work_in_it(project, tmp_path_factory, monkeypatch, interpreter):
    python, version = interpreter(tmp_path_factory.mktemp("python"))
    assert subprocess.run([python, "-c", "import scalesweep"], capture_output=True).returncode
    monkeypatch.setattr("sys.executable", str(python))
    project.write("k.py", STUDY)
    fixed = {"order": "high", "shape": "2x3", "data": "k.py", "on": "yes"}
    study = {"study": "k.py", "grid": {"way": list(WAYS)}, "fixed": fixed, "settings": []}
    command = {"command": "echo v=3", "read": {"v": r"v=(\d)"}, "require": "v == 3"}
    project.configure({"s": study, "c": command})
    project.run()
    rows = project.summary()
    assert rows["status"].tolist() == [*WAYS.values(), "ok"], rows["message"].tolist()
    assert set(rows["python"][:-1]) == {version}
    assert set(rows["ours"][:-1]) == {"core interface lazy worker"}
    stored = scalesweep.open_point(project.folder / rows["store"][0])["result"]
    assert stored.values.tolist() == [0.1 + 0.2, 2j]

    project.write("odd.py", "import datetime\ndef prepare(day: datetime.date): ...")
    project.configure({"s": {"study": "odd.py", "fixed": {"day": "2026-01-01"}}})
    project.run(succeeds=False)
    assert f"needs pydantic in {python}" in project.output
