import json
import re

import pytest

from support import BIN, DOT, ROOT


def test_studies_lists_parameters_defaults_and_units(project):
    said = project.cli("studies")
    assert re.findall(r"^(\w+): ", said, re.M) == [
        "collectives",
        "gpe",
        "nbody",
        "particle_mesh",
        "stencil",
    ]
    assert re.search(r"box +64.0 +Mpc/h", said)
    project.write("dot.py", DOT.replace("size: int = 10", "size: int"))
    assert re.search(r"size +\(required\) +integer", project.cli("studies", "dot.py"))
    assert "Did you mean 'nbody'" in project.cli("studies", "nbdy", code=2)


def test_the_version_is_the_newest_in_the_changelog(project):
    newest, *earlier = re.findall(r"(?m)^## ([\d.]+)", (ROOT / "CHANGELOG.md").read_text())
    assert project.cli("--version") == f"scalesweep {newest}\n"
    assert newest not in earlier


def test_doctor(project, opencl_device):
    project.call([BIN / "scalesweep", "doctor"])
    said = project.output
    assert re.search(r"Cores +\d+ physical", said)
    assert "passes the self-test" in said


def test_init_overwrites_nothing(project):
    mine = project.write("my_kernel.py", "precious")
    assert "already has my_kernel.py" in project.cli("init", ".", code=2)
    assert list(project.folder.iterdir()) == [mine]
    project.cli("init", "new")
    assert "new point: 7" in project.cli("status", "--directory", "new")


GROWING = """
import time
from scalesweep import Trial

def prepare(n: int):
    held = bytearray(b"x") * (n * 2_000_000)
    return Trial(run=lambda: time.sleep(n / 500) or len(held))
"""


def test_status_forecasts_new_points_and_warns_of_their_limits(project):
    def configure(sizes, **more):
        measure = {"rounds": 1, "seconds": 0.1, "timeout": 20, "memory_gb": 1}
        sweep = {"study": "growing.py", "grid": {"n": sizes}, "measure": measure, **more}
        project.configure({"s": sweep})

    project.write("growing.py", GROWING)
    configure([4, 8, 16, 32], predict={"n": "1e2"})
    project.run(report=True)
    findings = json.loads((project.folder / "results/findings.json").read_text())
    (guess,) = [f["data"] for f in findings["sweeps"]["s"] if f["kind"] == "prediction"]
    assert guess["low"] < 0.2 < guess["high"]
    assert guess["peak_memory_mb"] == pytest.approx(215, rel=0.25)
    configure([4, 8, 16, 32, 64, 100_000])
    said = " ".join(project.cli("status", "--configfile", "mine.yaml", "--cores", 1).split())
    assert said.count("(forecast)") == 2
    assert re.findall(r"n=(\d+) will probably pass its (\w+)", said) == [
        ("100000", "timeout"),
        ("100000", "memory_gb"),
    ]
    configure([4], predict={"size": 5})
    assert "predict: 'size' is no parameter" in project.cli(
        "status", "--configfile", "mine.yaml", code=2
    )
