"""The product outside its checkout."""

import os
import shutil
import subprocess
import sys
import tomllib
import zipfile

import pytest

import scalesweep
from projects import Project, Repository
from support import BIN, DOT, ROOT

UV = shutil.which("uv", path=f"{BIN}:{os.environ['PATH']}")
LOOSER = {"numpy>=1.26", "zarr>=3.1.5"}


def wheel(folder):
    subprocess.run([UV, "build", "--quiet", "--wheel", "--out-dir", folder, ROOT], check=True)
    (built,) = folder.glob("*.whl")
    names = zipfile.ZipFile(built).namelist()
    assert "scalesweep/kernels/gpe/fused.cl" in names
    return built


def git_address(folder):
    ignored = shutil.ignore_patterns(".*", "results", "tests", "__pycache__")
    shutil.copytree(ROOT, folder, ignore=ignored)
    for step in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "All"],
    ):
        subprocess.run(["git", *step], cwd=folder, check=True, capture_output=True)
    return f"git+file://{folder}"


def installed(folder, *arguments):
    subprocess.run([UV, "venv", "--quiet", "--python", sys.executable, folder], check=True)
    lazily = os.environ | {"UV_COMPILE_BYTECODE": "0"}  # Most modules are never imported.
    install = [UV, "pip", "install", "--quiet", "--python", folder, *arguments]
    subprocess.run(install, check=True, env=lazily)
    return folder / "bin"


def test_the_light_install_differs_only_as_it_means_to():
    whole, light = (
        tomllib.loads((ROOT / folder / "pyproject.toml").read_text())["project"]
        for folder in (".", "envs/light")
    )
    assert set(light.pop("dependencies")) - set(whole["dependencies"]) == LOOSER
    assert light.items() <= whole.items()


SLOWED = """

import time
convolve = np.convolve
np.convolve = lambda *arguments, **named: time.sleep(0.5) or convolve(*arguments, **named)
"""


@pytest.mark.system
def test_init_gives_a_report(tmp_path):
    pins = ["--constraints", ROOT / "envs/requirements.txt"]
    programs = installed(tmp_path / "venv", *pins, wheel(tmp_path / "source"))
    project = Project(tmp_path / "my study")
    subprocess.run([programs / "scalesweep", "init", project.folder], check=True)
    # One round decides, since the plain variant is made to sleep in each call.
    kernel = (project.folder / "my_kernel.py").read_text()
    project.write("my_kernel.py", kernel + SLOWED)
    once = "measure={rounds: 1, seconds: 0.01}"
    project.call([programs / "snakemake", "--cores", "all", "--config", once])
    assert project.summary()["status"].tolist() == ["ok"] * 6
    assert "× as fast as convolve" in (project.folder / "results/report.html").read_text()


@pytest.mark.system
def test_the_light_install_works_beside_numpy_1_and_names_what_it_lacks(tmp_path):
    address = git_address(tmp_path / "source") + "#subdirectory=envs/light"
    programs = installed(tmp_path / "venv", address, "numpy==1.26.4")
    names = [path.name.partition("-")[0] for path in tmp_path.glob("venv/lib/*/*/*.dist-info")]
    assert 30 < len(names) <= 50 and not {"jax", "numba", "pyopencl", "snakemake"} & set(names)

    (tmp_path / "my study").mkdir()
    project = Repository(tmp_path / "my study")

    def said(*arguments, succeeds=True):
        project.call([programs / "scalesweep", *arguments], succeeds=succeeds)
        return project.output

    assert said("--version") == f"scalesweep {scalesweep.__version__}\n"
    assert list(tmp_path.glob(f"venv/lib/*/*/scalesweep-{scalesweep.__version__}.dist-info"))
    assert "pip install snakemake" in said("init")
    project.write("dot.py", DOT)
    sweeps = {"s": {"study": "dot.py", "grid": {"size": [2, 3]}}}
    project.configure(sweeps, calibrate=True)
    project.call([programs / "python", "-c", "import scalesweep; scalesweep.run('mine.yaml')"])
    assert project.summary()["status"].tolist() == ["ok"] * 2
    assert "Report: " in said("report")
    assert "They printed the same." in said("race", "echo a", "echo a", "--runs", "1")
    call = "print(scalesweep.race([numpy.sum], setup=lambda: numpy.ones(9)[::2]).best)"
    project.call([programs / "python", "-c", f"import numpy, scalesweep; {call}"])
    assert project.output == "sum\n"
    project.commit("First", {})
    project.write("dot.py", DOT.replace("x @ x", "x @ x + 1"))
    compared = said("compare", "--against", "HEAD", "--configfile", "mine.yaml", succeeds=False)
    assert "inaccurate" in compared

    assert "pip install jax" in said("doctor")
    project.configure({"s": {"study": "nbody"}})
    refusal = said("status", "--configfile", "mine.yaml", succeeds=False)
    assert "the built-in study 'nbody' needs" in refusal and "numba`" in refusal


@pytest.mark.system
def test_as_a_module(project):
    project.write("dot.py", DOT)
    project.write(
        "Snakefile",
        """
        import scalesweep

        sweep = {"study": "dot.py", "grid": {"size": [3, "4e0"]}}

        module scaling:
            snakefile: scalesweep.workflow_path()
            config: {"calibrate": False, "sweeps": {"s": sweep}}

        use rule * from scaling as scaling_*

        rule all:
            default_target: True
            input: rules.scaling_results.input
    """,
    )
    project.call([BIN / "snakemake", "--cores", "1"])
    assert project.summary()["size"].tolist() == [3, 4]
    assert (project.folder / "results/report.html").exists()


@pytest.mark.system
def test_lint_finds_only_what_the_docs_explain(project):
    project.write("dot.py", DOT)
    project.configure({"s": {"study": "dot.py"}})
    project.snakemake("--lint", succeeds=None, report=True)
    lints = {
        line.strip(" *:") for line in project.output.splitlines() if line.strip().startswith("* ")
    }
    assert lints == {"Specify a conda environment or container for each rule."}
