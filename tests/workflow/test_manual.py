"""The manual's walk-throughs, run as they are written."""

import os
import re
import shutil

import pytest
import yaml

from projects import Project, Repository
from scalesweep.config.keys import validate
from scalesweep.identity.sources import built_in_studies
from support import BIN, QUICK, ROOT, require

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
    config["calibrate"] = False
    project.write("config/config.yaml", yaml.safe_dump(config, sort_keys=False))


def steady_parts(shown):
    """What does not depend on the machine's times."""
    timed = r"\.\.\.|[\d.]+ [mµ]?s\b.*|.*\d (same|faster).*|\b(same|faster)\b.*|how sure|warning"
    return re.sub(timed, "\n", shown).splitlines()


@pytest.mark.alone  # Its comparison fails on any false alarm, which a neighbour makes likelier.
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


def test_the_readmes_function_and_the_guide_to_its_figure(project):
    (_, study), (_, config) = blocks("README.md", "python", "yaml")
    shell(project, "scalesweep init")
    project.write("my_kernel.py", study)
    project.write("config/config.yaml", config)
    ((_, script),) = blocks("docs/plotting.md", "python")
    project.write("figure.py", script)
    rule = re.search(r"```\n(rule .*?)```", (ROOT / "docs/plotting.md").read_text(), re.DOTALL)[1]
    project.write("Snakefile", f"{(project.folder / 'Snakefile').read_text()}\n{rule}")
    options = "--cores all --config calibrate=false 'measure={seconds: 0.05}'"
    assert "4 points: 4 ok" in shell(project, f"snakemake all sorting.pdf {options}")
    assert (project.folder / "sorting.pdf").stat().st_size > 5000


SOLVER = r"""
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>
int main(int count, char **words) {
    int rank, size;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    usleep(size == 1 ? 900000 : 100000);
    if (!rank) printf("solved in %g s\nresidual = 1e-9\nenergy = -0.4213\n", size == 1 ? 0.9 : 0.1);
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
    assert "forecast" in said
    assert project.summary().set_index("ranks")["verdict"][2] == "best"
    assert "2 ok, 3 skipped" in said
    for name in ("tables/strong-strong.tex", "figures/strong-1.pdf"):
        assert (project.folder / "results" / name).exists()
    assert "3 jobs, asking for at most" in shell(project, "scalesweep status")


STAND_INS = {
    "heat.py": """
        from scalesweep import Trial

        def prepare(n: int = 1, tile: int = 1, tile_x: int = 1, tile_y: int = 1):
            time = 1e-9 * n * (tile + tile_x + tile_y)
            return Trial(run=lambda: n, expected=lambda: n, seconds=lambda _: time)
    """,
    "model.py": """
        from scalesweep import Trial

        def prepare(batch: int, weights: str, corpus: str):
            return Trial(run=lambda: 1, expected=lambda: 1, rates={"texts_per_second": batch})
    """,
    "solver.c": SOLVER,
    "solver": "#!/bin/sh\necho step took 1 ms\necho wrote at 1 GB/s\n"
    "case $1 in */*) echo M=1 > $1; esac\n",
    "zstd": "#!/bin/sh\necho data\n",
}
"""For the files that the examples take to be the reader's."""
HEAT = {"study": "heat.py", "grid": {"n": [1, 2]}}
ELSEWHERE = ("README.md", "tutorial.md", "mpi.md", "ci.md")
"""Other tests run these pages."""
CONFIGS = [
    pytest.param(yaml.safe_load(text), id=f"{page.stem}-{number}")
    for page in sorted([*ROOT.glob("docs/*.md"), ROOT / "config/README.md"])
    if page.name not in ELSEWHERE or page.parent.name == "config"
    for number, (_, text) in enumerate(blocks(page, "yaml"))
]


@pytest.fixture
def reader(tmp_path):
    folder = Repository(tmp_path)
    folder.commit("first", STAND_INS)
    folder.git("tag", "v1.0")
    folder.commit("second", {"notes.txt": ""})
    for name in ("solver", "zstd"):
        (tmp_path / name).chmod(0o755)
    shell(folder, "echo data > data && gzip -k data")
    folder.environment["PATH"] = f"{tmp_path}:{folder.environment['PATH']}"
    return folder


@pytest.mark.parametrize("config", CONFIGS)
def test_every_config_runs(reader, config):
    """Those that install or simulate take minutes, so they are only checked. So is a cluster's."""
    if "sweeps" not in config:
        is_a_sweep = "report" not in config
        config = {"sweeps": {"s": config}} if is_a_sweep else config | {"sweeps": {"s": HEAT}}
    validate(config)
    if "environments" in config:
        return
    sweeps = config.pop("sweeps")
    for sweep in (sweep for sweep in sweeps.values() if "search" in sweep):
        sweep["search"]["points"] = 5
    reader.configure(sweeps, **config | QUICK)
    if any(s.get("study") in built_in_studies() or "predict" in s for s in sweeps.values()):
        planned = reader.cli("status", "--configfile", "mine.yaml", "--cores", 2)
        assert re.search("rounds to run|Wants 128 ranks", planned)
    else:
        reader.run(report="report" in config)
        assert {"ok"} <= set(reader.summary()["status"]) <= {"ok", "skipped"}


@pytest.mark.parametrize("page", ["README.md", "docs/race.md"])
def test_the_one_line_races(reader, page):
    ((_, text),) = blocks(page, "console")
    reader.call(["bash", "-c", text.splitlines()[0].removeprefix("$ ")])
    assert "relative" in reader.output


def test_the_guide_for_functions(project):
    (_, study), (_, script) = blocks("docs/own-kernels.md", "python")
    project.write("my_kernel.py", study)
    project.write("run.py", script.replace('{"sweeps"', '{"calibrate": False, "sweeps"'))
    assert script.rpartition("# ")[2].strip() in shell(project, "python run.py")
