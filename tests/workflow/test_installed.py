"""The product outside its checkout."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from support import BIN, DOT, ROOT, Project

pytestmark = pytest.mark.system
UV = shutil.which("uv", path=f"{BIN}:{os.environ['PATH']}")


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


@pytest.mark.parametrize("source", [wheel, git_address])
def test_init_gives_a_report(source, tmp_path):
    venv = tmp_path / "venv"
    subprocess.run([UV, "venv", "--quiet", "--python", sys.executable, venv], check=True)
    install = [
        UV,
        "pip",
        "install",
        "--quiet",
        "--python",
        venv,
        "--constraints",
        ROOT / "envs/requirements.txt",
    ]
    subprocess.run([*install, source(tmp_path / "source")], check=True)
    project = Project(tmp_path / "my study")
    subprocess.run([venv / "bin/scalesweep", "init", project.folder], check=True)
    # The manual's tests race the starter's settings to the end.
    once = [f"calibrate={source is wheel}", "measure={rounds: 1, seconds: 0.01}"]
    project.call([venv / "bin/snakemake", "--cores", "all", "--config", *once])
    assert project.summary()["status"].tolist() == ["ok"] * 6
    assert "fastest correct setting" in (project.folder / "results/report.html").read_text()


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


def test_lint_finds_only_what_the_docs_explain(project):
    project.write("dot.py", DOT)
    project.configure({"s": {"study": "dot.py"}})
    project.snakemake("--lint", succeeds=None, report=True)
    lints = {
        line.strip(" *:") for line in project.output.splitlines() if line.strip().startswith("* ")
    }
    assert lints == {"Specify a conda environment or container for each rule."}
