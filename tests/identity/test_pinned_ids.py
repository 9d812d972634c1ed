"""Ids and checkpoint names as the releases give them, under one version of the method.

If one of these changes, users' stored results are measured again. Renew a literal only when the
method's version is raised. Otherwise, make the code give the old one.
"""

import json
import sys
from pathlib import Path

import pytest

from projects import Repository
from scalesweep.config.loading import load_config
from scalesweep.engine.planning import cases
from scalesweep.engine.planning.plan import make_plan
from scalesweep.store.manifest import manifest_text

pytestmark = pytest.mark.needs("git")

STUDY = """
import enum
from pathlib import Path
from scalesweep import Trial
import helper

class Order(enum.Enum):
    LOW = 2

def prepare(n: int = 1, shape: tuple[int, int] = (2, 3), order=Order.LOW, data: Path | None = None):
    return Trial(run=helper.work)
"""
CONFIG = r"""
sweeps:
  study:
    study: kernel.py
    fixed: {data: data.txt}
    grid: {n: [1, 2e0]}
    env: {COUNT: "{n}"}
    depends: [solver.sh]
  command:
    build: cp solver.sh {out}/
    command: "{out}/solver.sh {n} {scratch}"
    templates: [data.txt]
    grid: {n: [1]}
    read: {t: 'took (\S+)', v: {pattern: 'v = (.*)', file: "{scratch}/v"}}
    time: t
    require: t > 0
    agree: [v]
  search:
    study: kernel.py
    grid: {n: {from: 1, to: 1000, step: 1}}
    where: n != 5
    exclude: [{n: 7}]
    settings: [n]
    search: {points: 8, seed: 3}
  find:
    command: "./solver.sh {n} {ways}"
    grid: {n: {from: 1, to: 64, times: 2}}
    find: {smallest: n, faster: {ways: 2}, than: {ways: 1}}
  revisions:
    study: kernel.py
    revisions: [main, working]
  built:
    build: cp solver.sh {out}/
    command: "{out}/solver.sh"
    revisions: main..working
"""
# The first two points of each sweep, and then its checkpoint.
OF_COMMANDS = {
    "command": ["p577139a2907146d83fc"],
    "find": ["p730903da66cea59e971", "pc77ddea16efd76b0246", "602ed1540d9d4904-1"],
    "built": ["pa1c6b2e61015dfd2966", "21ba6dccf96a87a3"],
}
# A study's id covers Python's version, and its syntax tree as that version writes it.
OF_STUDIES = {
    "3.11": {
        "study": ["pb3bfcd7256b8dce82e6", "p2c1610d279d4c8ef5e5"],
        "search": ["pc82a7e9d06c62d04551", "p52309c9d78498f9e383", "b9ec89ea899e6824-1"],
        "revisions": ["p341ae7ede5410a07f98", "p3a7d1fc5d7989269a46", "bf599d708c441ae8"],
    },
    "3.12": {
        "study": ["p4b306dca29ba58bb4cb", "pa8cf8f8938c6426914e"],
        "search": ["pff817bee1aa1151ea17", "p759495a5cbff7c93397", "9932e52f78458c0c-1"],
        "revisions": ["p5ec5793a5636e5f58a7", "pdf7734b7f1a6e0d73aa", "bf599d708c441ae8"],
    },
    "3.13": {
        "study": ["p038e75265375bf55cbb", "p30f872c999ee73621f1"],
        "search": ["p8487ec57dea32e390ba", "pdbed66d9a73d66ed52e", "d16539c0f015fdf4-1"],
        "revisions": ["p7194b81d854192d0fc3", "p8aae7ade108f85f7575", "bf599d708c441ae8"],
    },
    "3.14": {
        "study": ["p662f9d2245a88fbcba0", "pdd0b9a49b980ec2f85e"],
        "search": ["pf93740d3488bc9a2477", "p9ca320ebc59f7904361", "7bf4e7c6e75f0eb5-1"],
        "revisions": ["p5afdda7c0041a3ba769", "p2c8252b877eed1cc220", "bf599d708c441ae8"],
    },
}
READING = "cc2c3d769881"


@pytest.fixture(scope="module")
def planned(tmp_path_factory):
    repository = Repository(tmp_path_factory.mktemp("pinned"))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(repository.folder)
        patch.setattr(cases, "METHOD_VERSION", 2)
        for role in ("AUTHOR", "COMMITTER"):
            patch.setenv(f"GIT_{role}_DATE", "2026-01-01T00:00:00Z")
        files = {
            "kernel.py": STUDY,
            "helper.py": "work = int",
            "solver.sh": "echo",
            "c.yaml": CONFIG,
        }
        repository.commit("first", files | {"data.txt": "n = {n}"})
        repository.write("helper.py", "work = float")
        return make_plan(load_config([Path("c.yaml")], {}, Path()), cores=2)


def stored_sweeps(plan):
    return {sweep["name"]: sweep for sweep in json.loads(manifest_text(plan.manifest))["sweeps"]}


def names(plan, *sweeps):
    stored = stored_sweeps(plan)
    return {
        name: [point["id"] for point in stored[name]["points"][:2]]
        + [state["trail"] for state in stored[name]["courses"]]
        for name in sweeps
    }


def test_those_of_commands(planned):
    assert names(planned, "command", "find", "built") == OF_COMMANDS
    assert stored_sweeps(planned)["command"]["study"]["reading"]["digest"] == READING


def test_those_of_studies_and_of_the_calibration(planned):
    version = "{}.{}".format(*sys.version_info)
    if version not in OF_STUDIES:
        pytest.skip(f"the release never ran on Python {version}")
    (calibration,) = planned.contests[-1].cases
    assert names(planned, "study", "search", "revisions") == OF_STUDIES[version]
    assert " ".join(calibration.identity.libraries) == "python jax jaxlib llvmlite numba numpy"
