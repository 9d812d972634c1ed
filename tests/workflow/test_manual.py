"""The manual's walk-throughs, run as they are written."""

import os
import re
import shutil

import pytest
import yaml

from projects import Project
from support import BIN, ROOT, require

pytestmark = pytest.mark.system
GIT_USER = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "test"), ("EMAIL", "test@example.invalid"))
}


def blocks(page, *languages):
    text = (ROOT / page).read_text()
    return re.findall(rf"```({'|'.join(languages)})\n(.*?)```", text, re.DOTALL)


def shell(project, line):
    project.environment = GIT_USER | {"PATH": f"{BIN}:{os.environ['PATH']}"}
    project.call(["bash", "-c", line])
    return " ".join(project.output.split())


def shorten_the_rounds(project):
    config = yaml.safe_load((project.folder / "config/config.yaml").read_text())
    config["measure"] |= {"seconds": 0.05}
    project.write("config/config.yaml", yaml.safe_dump(config, sort_keys=False))


def steady_parts(shown):
    """What does not depend on the machine's times."""
    timed = r"\.\.\.|[\d.]+ [mµ]?s\b.*|\b(same|faster)\b.*|.*\d same.*|.*speed of.*|No other.*"
    return re.sub(timed, "\n", shown).splitlines()


@pytest.mark.long
def test_the_tutorial(project):
    for language, text in blocks("docs/tutorial.md", "console", "diff"):
        if language == "diff":
            old, new = ("".join(re.findall(f"(?m)^[{sign}](.*\n)", text)) for sign in "-+")
            study = (project.folder / "my_kernel.py").read_text()
            assert old in study
            project.write("my_kernel.py", study.replace(old, new))
            continue
        for step in text.split("$ ")[1:]:
            line, _, shown = step.partition("\n")
            if line.startswith("cd "):
                project = Project(project.folder / line.removeprefix("cd "))
                shorten_the_rounds(project)
                continue
            printed = shell(project, line)
            for part in steady_parts(shown):
                assert " ".join(part.split()) in printed


def test_the_readmes_function(project):
    (_, study), (_, config), _ = blocks("README.md", "python", "yaml")
    shell(project, "scalesweep init")
    project.write("my_kernel.py", study)
    project.write("config/config.yaml", config)
    assert "4 points: 4 ok" in shell(
        project, "snakemake --cores all --config calibrate=false 'measure={seconds: 0.05}'"
    )


SOLVER = r"""
#include <mpi.h>
#include <stdio.h>
int main(int count, char **words) {
    int rank, size;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (!rank) printf("solved in %g s\nenergy = -0.4213\n", 12.5 / size);
    return MPI_Finalize();
}
"""


def test_the_guide_for_mpi(project):
    require(shutil.which("mpicc"), "needs MPI")
    ((_, config),) = blocks("docs/mpi.md", "yaml")
    shell(project, "scalesweep init --command")
    project.write("config/config.yaml", config)
    project.write("solver.c", SOLVER)
    said = shell(project, "snakemake --cores 2 --config machine=trial")
    assert "the fastest correct setting is ranks=2, at 6.25 s" in said.lower()
    assert "2 ok, 3 skipped" in said
    for name in ("tables/strong-strong.tex", "figures/strong-1.pdf"):
        assert (project.folder / "results" / name).exists()
    assert "3 jobs, asking for at most" in shell(project, "scalesweep status")
