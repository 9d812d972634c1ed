import re

from support import BIN, DOT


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
