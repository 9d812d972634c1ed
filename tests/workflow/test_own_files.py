"""No command changes a file that scalesweep did not write."""

import json
import random
import shutil
import tarfile
from contextlib import suppress
from unittest import mock

import pytest
import xarray as xr

import scalesweep
from made_up import made_up_table, report_of, stored
from projects import Repository
from scalesweep.store import written
from scalesweep.store.format import RECORD
from scalesweep.store.written import Written
from support import BIN, DATA, QUICK, ROOT

NEEDED = [
    *(f"results/{name}" for name in ("summary.csv", "report.html", "findings.json", "best.json")),
    *(f"results/{name}" for name in ("manifest.json", "unfinished.json", "figures/s-1.svg")),
    *(f"results/{name}" for name in ("tables/s-strong.csv", "sweeps/s.zarr/.zattrs")),
    *(f"results/{name}" for name in ("sweeps/s.zarr/seconds/0", "sweeps", "logs/command")),
]
NOT_NEEDED = [
    *(f"results/figures/{name}" for name in ("fig1.pdf", "s-1.png", "s-2024.svg", "machine1.svg")),
    *(f"results/sweeps/{name}" for name in ("2024/lr.csv", "mine.zarr/.zattrs", "s.zarr/notes")),
    *(f"results/logs/{name}" for name in ("report.log", "tables.log", "command/run.log")),
    *(f"results/points/{name}" for name in ("cloud/scan.zarr.zip", "command/a.r0.zarr.zip")),
    *(f"results/pruned/{name}" for name in ("model.pt", "points/command/a.r0.zarr.zip")),
    *("results/tables/model-weak-labels.csv", "results/.partial/download"),
]
ELSEWHERE = ["comparison.html", "report.html", "report_files/findings.json", "Snakefile"]
ELSEWHERE += ["page_files/figures/s-1.svg", "saved/results/a", "config/config.yaml"]
PRUNE = ["prune", "--configfile", "mine.yaml", "--cores", "1"]


def echoing(name="s", values=(1, 2), line="echo {n}"):
    return {name: {"command": line, "grid": {"n": list(values)}}}


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


class Killed(BaseException):
    pass


@pytest.mark.needs("git")
@pytest.mark.parametrize("seed", range(3))
def test_no_sequence_of_commands_changes_a_foreign_file(tmp_path, seed):
    generator, project, foreign, codes = random.Random(seed), Repository(tmp_path), {}, []
    project.commit("First", {})
    project.configure(echoing())
    stored(tmp_path / "other", [made_up_table([({"size": 1}, 1.0)], "s")])

    def plant(name):
        with suppress(OSError):  # A folder has the name, or a file that of its folder.
            project.write(name, text := f"mine {generator.random()}")
            foreign[name] = text

    def run():
        project.configure(echoing(generator.choice("sst"), generator.sample(range(4), 2)))
        project.run(succeeds=None, report=generator.random() < 0.5)
        return 2 * ("in the way" in project.output)

    def killed_run():
        writes = [mock.DEFAULT] * generator.randrange(99) + [Killed]
        with (
            mock.patch.object(written, "write_whole", wraps=written.write_whole) as writing,
            suppress(Killed),
        ):
            writing.side_effect = writes
            run()

    def cli(*words):
        return lambda: project.cli(*words, code=None) and project.code

    commands = [run, run, run, killed_run, cli("report"), cli("report", "results", "other")]
    commands += [cli("report", "--out", "page.html"), cli("compare", "results", "results")]
    commands += [cli(*PRUNE, "--delete"), cli(*PRUNE, "--delete", "--purge"), cli("init")]
    commands += [cli("race", "true", "--runs", "1", "--save", "saved")]
    commands += [cli("compare", "--against", "HEAD", "--configfile", "mine.yaml", "--cores", "1")]
    for name in NOT_NEEDED:
        plant(name)
    for command in [run, *generator.sample(commands, len(commands))]:
        if codes and generator.random() < 0.6:
            plant(generator.choice(NEEDED + ELSEWHERE))
        codes.append(command())
        assert {name: (tmp_path / name).read_text() for name in foreign} == foreign
        if "in the way" in project.output:  # The user takes the remedy.
            named = [name for name in foreign if name in project.output]
            assert named, project.output
            for name in named:
                (tmp_path / name).unlink()
                del foreign[name]
    assert codes[0] == 0


@pytest.mark.parametrize("name", NEEDED)
def test_a_foreign_file_with_a_needed_name_is_refused_before_measuring(project, name):
    project.configure(echoing(line="touch ran{n}"))
    project.write(name, "[1]")
    project.run(succeeds=False)
    assert f"{name} is in the way" in project.output
    assert "`results: results/scaling`" in project.output
    assert contents(project.folder / "results") == {name.removeprefix("results/"): b"[1]"}
    assert not list(project.folder.glob("ran*"))


@pytest.mark.system
def test_snakemake_deletes_no_output_of_someone_elses(project):
    for name in NOT_NEEDED:
        project.write(name, "mine")
    project.configure(echoing(line="echo {n} > results/summary.csv", values=[7]))
    for _ in ("made while measuring", "there from the start"):
        project.snakemake(succeeds=False, report=True)
        assert "results/summary.csv is in the way" in project.output
        assert (project.folder / "results/summary.csv").read_text() == "7\n"
    assert {(project.folder / name).read_text() for name in NOT_NEEDED} == {"mine"}


def test_what_was_edited_is_kept_and_the_rest_of_a_sweep_goes_with_it(tmp_path):
    sizes = [({"size": n}, float(n)) for n in (1, 2, 4)]
    report_of(stored(tmp_path, [made_up_table(sizes, name) for name in "ab"]))
    (tmp_path / "figures/a-1.svg").write_text("retouched")
    page = report_of(stored(tmp_path, [made_up_table(sizes, "c")]))
    assert {path.name[0] for path in tmp_path.glob("figures/*")} == {"a", "c"}
    assert (tmp_path / "figures/a-1.svg").read_text() == "retouched"
    page.write_text(noted := page.read_text().replace("<h1>", "<h1>Draft: "))
    with pytest.raises(written.StoreError, match=r"report\.html is in the way"):
        report_of(tmp_path)
    assert page.read_text() == noted


def test_a_dataset_that_was_copied_or_added_to_stays_whole(project):
    project.configure(echoing("a") | echoing("b"))
    project.run()
    sweeps = project.folder / "results/sweeps"
    shutil.copytree(sweeps / "a.zarr", sweeps / "copy.zarr")
    xr.Dataset({"mine": ("n", [5, 6])}).to_zarr(sweeps / "b.zarr", mode="a", zarr_format=2)
    before = [contents(sweeps / name) for name in ("copy.zarr", "b.zarr")]
    project.configure(echoing("c"))
    project.run()
    assert sorted(path.name for path in sweeps.iterdir()) == ["b.zarr", "c.zarr", "copy.zarr"]
    assert [contents(sweeps / name) for name in ("copy.zarr", "b.zarr")] == before


def test_a_link_is_never_written_through(project):
    (project.folder / "my_kernel.py").symlink_to("absent.py")
    assert "already has my_kernel.py" in project.cli("init", code=2)
    project.write("new/config", "mine")
    assert "new/config is a file" in project.cli("init", "new", code=2)
    assert contents(project.folder) == {"new/config": b"mine"}


def test_a_page_is_replaced_only_if_it_is_ours_or_was_named(project):
    stored(project.folder / "a", [made_up_table([({"size": 1}, 1.0)])])
    page = project.write("comparison.html", "mine")
    assert "name the page with --html" in project.cli("compare", "a", "a", code=2)
    assert "in the way" in project.cli("compare", "--against", "HEAD", code=2)
    assert page.read_text() == "mine"
    project.cli("compare", "a", "a", "--html", "comparison.html")
    project.cli("compare", "a", "a")
    assert "What changed" in page.read_text()


@pytest.mark.parametrize("release", ["a727a46", "3a5fba3", "090f809"])
def test_the_folder_of_each_release_is_taken_over(project, release):
    with tarfile.open(DATA / "released_folders.tar.xz") as archive:
        archive.extractall(project.folder, filter="data")
    results = (project.folder / release / "results").rename(project.folder / "results")
    mine = {"figures/gone-9.svg": "<svg/>", "tables/gone-weak.csv": "a,b", "figures/fig1.pdf": ""}
    for name, text in mine.items():
        project.write(f"results/{name}", text)
    stores = project.stores()
    project.configure(echoing(values=[1]))
    project.run(report=True)
    left = {name: text.decode() for name, text in contents(results).items() if "gone" in name}
    assert left | {"figures/fig1.pdf": (results / "figures/fig1.pdf").read_text()} == mine
    assert list(json.loads((results / "findings.json").read_text())["sweeps"]) == ["s"]
    assert stores.items() <= project.stores().items()


def test_the_record_stays_short_and_outlasts_a_torn_line(tmp_path, monkeypatch):
    monkeypatch.setattr(written, "_MOST_LINES", 5)
    Written(tmp_path).write({"kept": "one"})
    for version in range(30):
        with (tmp_path / RECORD).open("a") as record:
            record.write('\n["torn')
        Written(tmp_path).write({"a": str(version)})
    assert len((tmp_path / RECORD).read_text().splitlines()) < 15
    assert Written(tmp_path).holds("a") and Written(tmp_path).holds("kept")


def test_the_key_results_chooses_the_folder_for_every_command(project):
    project.write("results/summary.csv", "mine")
    sweep = {"command": "echo {n}", "grid": {"n": [1, 2, 3]}, "settings": "n", "depends": "."}
    project.configure({"s": sweep | {"search": {"points": 2}}}, results="./out/my scaling/")
    project.write("config/config.yaml", (project.folder / "mine.yaml").read_text())
    project.run()
    assert scalesweep.load(project.folder / "out/my scaling")["status"].tolist() == ["ok"] * 2
    assert "Nothing to run" in project.cli("status", "--cores", "1")
    assert "out/my scaling/report.html" in project.cli("report")
    assert "n" in json.loads(project.cli("best"))
    assert "Every stored point is used" in project.cli("prune", "--cores", "1")
    assert contents(project.folder / "results") == {"summary.csv": b"mine"}


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (".", "holds the project"),
        ("..", "holds the project"),
        (".scalesweep/a", "for caches"),
        ("out/{machine}", "no placeholder"),
        ("$SCRATCH/out", "no placeholder or variable"),
    ],
)
def test_a_folder_that_cannot_hold_results(project, given, words):
    project.configure(echoing(), results=given)
    project.run(succeeds=False)
    assert words in project.output


@pytest.mark.system
def test_two_modules_of_one_workflow_have_a_folder_each(project):
    modules = "".join(
        f"""
module {name}:
    snakefile: scalesweep.workflow_path()
    config: {QUICK | {"results": f"results/{name}", "strict": True, "sweeps": echoing(name)}}
use rule * from {name} as {name}_*
"""
        for name in "ab"
    )
    wanted = "rules.a_results.input, rules.b_results.input"
    last = f"rule all:\n    default_target: True\n    input: {wanted}\n"
    project.write("Snakefile", f"import scalesweep\n{modules}\n{last}")
    project.write("results/summary.csv", "mine")
    for is_done in (False, True):
        project.call([BIN / "snakemake", "--cores", "1", "--profile", ROOT / "profiles/default"])
        assert ("Nothing to be done" in project.output) == is_done
    for name in "ab":
        assert scalesweep.load(project.folder / "results" / name)["sweep"].tolist() == [name] * 2
    assert (project.folder / "results/summary.csv").read_text() == "mine"

    project.write("results/a/summary.csv", "mine")
    for target, succeeds in (("b_results", True), ("results/a/report.html", False)):
        project.call([BIN / "snakemake", "--dry-run", target], succeeds)
    assert "results/a/summary.csv is in the way" in project.output


@pytest.mark.needs("git")
def test_the_users_inputs_in_the_results_folder_count_and_reach_each_revision(tmp_path):
    project = Repository(tmp_path)
    project.commit("First", {"out/tracked": "1"})
    for name, text in {"out/meshes/named": "2", "out/linked": "3", "out/other": ""}.items():
        project.write(name, text)
    (tmp_path / "link").symlink_to(tmp_path / "out/linked")
    line = "test ! -e $(echo out)/other && cat out/tracked out/meshes/* link"
    sweep = {"command": line, "read": {"v": r"(\d+)"}, "revisions": ["HEAD", "working"]}
    plain = {"command": "true", "depends": "out"}
    project.configure({"s": sweep, "plain": plain}, results="out")
    project.run()
    assert scalesweep.load(tmp_path / "out")["v"].tolist()[:2] == [123, 123]
    status = ["status", "--configfile", "mine.yaml", "--cores", "1"]
    assert "Nothing to run" in project.cli(*status)
    project.write("out/other", "edited")
    assert "(input changed: 1)" in project.cli(*status)
