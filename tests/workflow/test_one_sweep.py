"""Each sweep as a job of its own, whose dataset other rules can read."""

import pytest

import scalesweep
from support import BIN, QUICK, ROOT

A = "results/sweeps/a.zarr"
READER = """
rule reader:
    input: "results/sweeps/a.zarr"
    output: "read.txt"
    shell: "echo reading; touch {output}"

rule passing_on:
    input: "results/sweeps/a.zarr"
    output: "made/words.txt"
    shell: "cp {input}/word/0 {output}"
"""


def echoing(*words):
    return {"command": "echo {word}", "grid": {"word": list(words)}, "settings": ["word"]}


def snakemake(project, *options, **sweeps):
    if sweeps:
        project.configure(sweeps, measure=QUICK["measure"] | {"once": True})
    start = f"import scalesweep\ninclude: scalesweep.workflow_path()\n{READER}"
    project.write("Snakefile", start)
    profile = ["--profile", ROOT / "profiles/default", "--configfile", "mine.yaml"]
    project.call([BIN / "snakemake", *profile, "--cores", "1", *options])
    return " ".join(project.output.split())


def measured(project):
    table = scalesweep.load(project.folder / "results")
    return sorted(table.query("status == 'ok'")[["sweep", "word"]].agg(" ".join, axis=1))


def test_one_sweep_is_measured_alone_even_where_it_shares_a_point(project):
    sweeps = {"a": echoing("x", "y"), "b c/{d}": echoing("y", "z"), "e": echoing("w")}
    said = snakemake(project, "--dry-run", "results", **sweeps)
    assert all(f"{rule} 1" in said for rule in ("measure_a", "measure_e", "dataset_a", "dataset_e"))
    assert "a.zarr is up to date" in snakemake(project, "./results/sweeps/a.zarr/")
    assert measured(project) == ["a x", "a y"]
    assert len(project.stores()) == 2
    assert not (project.folder / "results/summary.csv").exists()
    snakemake(project, "results/sweeps/b c%2F{d}.zarr")
    assert measured(project) == ["a x", "a y", "b c/{d} y", "b c/{d} z"]


@pytest.mark.system
def test_several_sweeps_are_asked_for_by_name_or_through_rules(project):
    def sweeps(n):
        return {
            name: {"command": f"echo {name}{n} {{word}}", "grid": {"word": ["x"]}} for name in "abc"
        }

    snakemake(project, "results/sweeps/a.zarr", "results/sweeps/c.zarr", **sweeps(1))
    assert measured(project) == ["a x", "c x"]
    assert "reading" in snakemake(project, "read.txt", "results/sweeps/b.zarr", **sweeps(2))
    assert measured(project) == ["a x", "b x"]
    snakemake(project, "results/sweeps/b.zarr", "results/summary.csv", **sweeps(3))
    assert measured(project) == ["a x", "b x", "c x"]


@pytest.mark.system
def test_a_rule_runs_again_only_when_its_sweep_changes(project):
    wanted = ("read.txt", "results/summary.csv")
    assert "reading" in snakemake(project, *wanted, a=echoing("x"), b=echoing("y"))
    assert "[1/2]" in project.output
    assert "[2/2]" in project.output
    assert "reading" not in snakemake(project, *wanted, a=echoing("x"), b=echoing("y", "z"))
    assert measured(project) == ["a x", "b y", "b z"]
    note = project.write("results/sweeps/a.zarr/notes.txt", "mine")
    assert "reading" in snakemake(project, "read.txt", a=echoing("x", "w"), b=echoing("v"))
    assert measured(project) == ["a w", "a x"]
    command = [
        BIN / "snakemake",
        "-c1",
        "--configfile=mine.yaml",
        "--delete-all-output",
        "read.txt",
    ]
    project.call(command, succeeds=False)
    assert note.read_text() == "mine"
    assert "reading" in snakemake(project, *wanted, a=echoing("x"))
    assert not (project.folder / "results/sweeps/b.zarr").exists()
    assert "Nothing to be done" in snakemake(project, *wanted)
    project.run(sweeps={"a": echoing("w")})
    assert "reader 1" in snakemake(project, "--dry-run", "read.txt", a=echoing("w"))


@pytest.mark.system
def test_a_sweep_waits_only_for_its_own_inputs_and_builds(project):
    project.write("program", "echo 1")
    others = {
        "second": {"command": "cat {file}", "digest": True, "fixed": {"file": "made/words.txt"}},
        "built": {"build": "cp program {out}/program", "command": "bash {out}/program"},
    }

    def run(*words):
        said = snakemake(project, "read.txt", "results/summary.csv", a=echoing(*words), **others)
        assert set(project.summary()["status"]) == {"ok"}
        return {word for word in ("reading", "] second", "] built") if word in said}

    assert run("x") == {"reading", "] second", "] built"}
    assert run("x", "y") == {"reading", "] second"}
    project.write("program", "echo 2")
    assert run("x", "y") == {"] built"}
    assert "Nothing to be done" in snakemake(project, "read.txt", "results/summary.csv")


@pytest.mark.system
def test_a_sweep_that_is_asked_for_alone_follows_the_one_that_feeds_it(project):
    fed = {"command": "cat {file}", "digest": True, "fixed": {"file": "made/words.txt"}}

    def run(*words):
        sweeps = {"a": echoing(*words), "second": fed, "other": echoing("z")}
        said = snakemake(project, "results/sweeps/second.zarr", **sweeps)
        return {word for word in ("] a", "] second", "] other") if word in said}

    assert run("x") == {"] a", "] second"}
    assert run("x") == set()
    assert run("x", "y") == {"] a", "] second"}


@pytest.mark.system
@pytest.mark.parametrize(
    ("target", "second"),
    [
        ("results/sweeps/second.zarr", {"command": f"cat {A}/word/.zarray"}),
        ("results/summary.csv", {"command": "cat {data}/word/.zarray", "fixed": {"data": A}}),
        (None, {"command": "cd results; cat sweeps/a.zarr/word/.zarray", "depends": [A]}),
    ],
)
def test_a_sweep_follows_the_dataset_that_it_reads(project, target, second):
    def all_of(*words):
        reading = second | {"read": {"words": r'"shape": \[\s*(\d+)'}}
        return {"second": reading, "a": echoing(*words)}

    def words_seen(*words):
        sweeps = all_of(*words)
        if target:
            snakemake(project, target, **sweeps)
        else:
            config = QUICK | {"sweeps": sweeps, "measure": QUICK["measure"] | {"once": True}}
            scalesweep.run(config, project.folder, cores=1)
        return scalesweep.open_sweep(project.folder / "results", "second")["words"]

    assert words_seen("x", "y") == 2
    assert words_seen("x", "y", "z") == 3
    if not target:  # Snakemake has yet to pass its checkpoint, which must measure nothing.
        target, witness = "results/summary.csv", project.folder / A / ".zmetadata"
        before = project.stores(), witness.stat().st_mtime_ns
        snakemake(project, target, **all_of("x", "y", "z"))
        assert (project.stores(), witness.stat().st_mtime_ns) == before
    assert "Nothing to be done" in snakemake(project, target)


@pytest.mark.system
def test_a_rule_cannot_read_the_dataset_of_a_sweep_that_was_renamed(project):
    snakemake(project, "read.txt", a=echoing("x"))
    project.configure({"b": echoing("y")}, measure={"once": True})
    project.call([BIN / "snakemake", "-c1", "--configfile=mine.yaml", "--", "read.txt"], False)
    assert "The dataset of 'a' is asked for, but the config has no such sweep" in project.output
    snakemake(project, "results/summary.csv")
    assert measured(project) == ["b y"]
