"""Revisions of a real repository, run by the real workflow."""

import re
import subprocess
import sys

import pytest

import scalesweep
from projects import Repository
from support import BIN, ROOT

pytestmark = pytest.mark.needs("git")

STUDY = """
from scalesweep import Trial
import solver

def prepare(n: int = 1) -> Trial:
    return Trial(run=lambda: solver.ANSWER * n, seconds=lambda _: solver.SECONDS)
"""
ONE_ROUND = {"seconds": 0.01, "rounds": 1}


def solver(seconds=1, answer=7, edit=0):
    return f"SECONDS, ANSWER, EDIT = {seconds}, {answer}, {edit}\n"


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path)


@pytest.mark.system
def test_each_revision_runs_its_own_code_and_the_tree_is_untouched(repository):
    first = repository.commit("first", {"src/solver.py": solver(1)})
    repository.commit("words", {"README.md": "hello", "other.py": "x = 1"})
    repository.commit("broken", {"src/solver.py": "import nowhere"})
    head = repository.commit("slower", {"src/solver.py": solver(4)})
    repository.write("src/solver.py", solver(0.2))
    repository.write("study.py", STUDY)
    repository.environment["PYTHONPATH"] = str(repository.folder / "src")
    names = ["HEAD~3", "HEAD~2", "HEAD~1", "main", "working"]
    sweep = {"study": "study.py", "revisions": names, "grid": {"n": [2]}}
    repository.configure({"s": sweep}, measure=ONE_ROUND)
    before = (
        repository.git("status", "--porcelain"),
        (repository.folder / ".git/index").read_bytes(),
    )

    assert len(repository.run(report=True)) == 3
    assert before[1] == (repository.folder / ".git/index").read_bytes()
    assert before[0] == repository.git("status", "--porcelain")
    rows = repository.summary().set_index("revision")
    assert rows.index.tolist() == names
    assert rows["seconds"].dropna().tolist() == pytest.approx([1, 1, 4, 0.2])
    assert rows["verdict"].dropna().tolist() == ["slower", "slower", "slower", "best"]
    assert (rows["status"]["HEAD~1"], "nowhere" in rows["message"]["HEAD~1"]) == ("error", True)
    stores = [repository.folder / rows["store"][name] for name in ("HEAD~3", "main", "working")]
    versions = [(a["commit"], a["dirty"]) for a in (scalesweep.open_point(s).attrs for s in stores)]
    assert versions == [(first, False), (head, False), (head, True)]
    assert "run the same code" in repository.said("revision")[0]["text"]
    repository.snakemake(report=True)
    assert "Nothing to be done" in repository.output


def test_revisions_that_differ_only_in_a_file_that_is_read_do_not_share(repository):
    reading = "SECONDS, ANSWER = 1, 7\ndef seconds(): return float(open('cost.txt').read())"
    study = STUDY.replace("solver.SECONDS", "solver.seconds()")
    repository.commit("a", {"solver.py": reading, "study.py": study, "cost.txt": "1"})
    repository.commit("b", {"cost.txt": "5"})
    repository.commit("c", {"unread.txt": "5"})
    sweep = {"study": "study.py", "revisions": ["HEAD~2", "HEAD~1", "HEAD"]}
    repository.configure({"s": sweep}, measure=ONE_ROUND)
    assert len(repository.run()) == 2
    assert repository.summary()["seconds"].tolist() == pytest.approx([1, 5, 5])
    assert repository.run() == []
    assert repository.summary()["seconds"].tolist() == pytest.approx([1, 5, 5])


def test_code_that_comes_from_the_working_tree_is_no_time_of_the_revision(repository):
    detour = f"import sys; sys.path.insert(0, {str(repository.folder / 'lib')!r})"
    repository.commit("a", {"lib/solver.py": solver(1), "study.py": detour + STUDY})
    repository.write("lib/solver.py", solver(9))
    repository.configure({"s": {"study": "study.py"}})
    assert "lib/solver.py from outside the revision" in repository.against("HEAD", code=2)


@pytest.mark.system
@pytest.mark.parametrize("editable", [["--editable"], []])
def test_an_installed_package_is_not_timed_twice(repository, tmp_path_factory, editable):
    packaging = "[project]\nname = 'solver'\nversion = '1'\n"
    files = {"pyproject.toml": packaging, "src/solver/__init__.py": solver(1), "b/study.py": STUDY}
    repository.commit("a", files)
    repository.write("src/solver/__init__.py", solver(5))
    prefix = tmp_path_factory.mktemp("venv")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", prefix], check=True)
    (site,) = prefix.glob("lib/*/site-packages")
    (ours,) = BIN.parent.glob("lib/*/site-packages")
    (site / "ours.pth").write_text(f"import site; site.addsitedir({str(ours)!r})")
    python = prefix / "bin/python"
    repository.call([BIN / "uv", "pip", "install", "--python", python, *editable, "."])
    repository.configure({"s": {"study": "b/study.py"}})
    options = ["compare", "--against", "HEAD", "--configfile", "mine.yaml", "--cores", "1"]
    assert repository.call([python, BIN / "scalesweep", *options], None) == 1
    assert re.search(r"slower +1 s +5 s", repository.output)


@pytest.mark.system
def test_a_range_is_bisected_to_the_commit_of_each_step(repository):
    repository.write("study.py", STUDY)
    commits = [
        repository.commit(
            f"<b>commit {at}",
            {"solver.py": solver(4 if at >= 13 else 1, 8 if at >= 38 else 7, edit=at)},
        )
        for at in range(41)
    ]
    repository.configure({"s": {"study": "study.py", "revisions": "HEAD~40.."}}, measure=ONE_ROUND)
    assert len(repository.run(report=True)) <= 12
    time, answer = (step["data"] for step in repository.said("step"))
    assert (time["commit"], time["ratio"]) == (commits[13], pytest.approx(4))
    assert (answer["commit"], answer["differs_in"]) == (commits[38], ["answer"])
    page = (repository.folder / "results/report.html").read_text()
    assert "&lt;b&gt;commit 13" in page
    assert "<b>commit" not in page
    repository.snakemake(report=True)
    assert "Nothing to be done" in repository.output
    repository.commit("one more", {"solver.py": solver(4, 8, edit=99)})
    repository.configure({"s": {"study": "study.py", "revisions": "HEAD~41.."}}, measure=ONE_ROUND)
    assert len(repository.run()) == 1


CLOCKED = {"read": {"t": r"took (\d+)"}, "time": "t", "time_unit": "us"}
"""In seconds it could be no time, and a run that started slowly would seem to contradict it."""
PROGRAM = """
#include <stdio.h>
#include "cost.h"
int main(void) { printf("took %d, found 7\\n", COST); }
"""


@pytest.mark.parametrize(
    ("build", "command"), [("cc *.c -o {out}/main", "{out}/main"), ("cc *.c -o main", "./main")]
)
@pytest.mark.needs("cc")
def test_a_command_is_built_in_each_revision(repository, build, command):
    repository.commit("a", {"main.c": PROGRAM, "cost.h": "#define COST 1\n"})
    repository.commit("b", {"NOTES.txt": "nothing"})
    repository.commit("c", {"cost.h": "#error not yet\n"})
    repository.commit("d", {"cost.h": "#define COST 5\n", "main.c": "", "moved.c": PROGRAM})
    sweep = {"build": build, "command": command, **CLOCKED}
    repository.configure({"s": sweep | {"revisions": "HEAD~3..HEAD"}}, measure=ONE_ROUND)
    assert len(repository.run(report=True)) == 3
    rows = repository.summary()
    assert rows["seconds"].dropna().tolist() == pytest.approx([1e-6, 1e-6, 5e-6])
    assert "not yet" in rows["message"][2]
    differences = [step["data"]["differs_in"] for step in repository.said("step")]
    assert differences == [["status"], ["time"], ["status"]]
    assert not (repository.folder / "main").exists()
    assert repository.run() == []


@pytest.mark.needs("cc")
def test_a_program_that_was_built_from_the_working_tree_is_lent_to_no_revision(repository):
    repository.commit("a", {"main.c": PROGRAM, "cost.h": "#define COST 1\n"})
    repository.call(["cc", "main.c", "-o", "main"])
    repository.configure({"s": {"command": "./main"}})
    assert "No times: error in both" in repository.against("HEAD", code=2)


@pytest.mark.system
def test_the_recipe_for_ci(repository):
    (recipe,) = re.findall(r"run: (scalesweep compare.*)", (ROOT / "docs/ci.md").read_text())
    config = "measure: {seconds: 0.01, rounds: 1}\nsweeps: {s: {study: study.py}}"
    base = repository.commit(
        "a", {"solver.py": solver(1), "study.py": STUDY, "config/config.yaml": config}
    )
    summary = repository.folder / "summary.md"
    repository.environment = {"GITHUB_STEP_SUMMARY": str(summary)}
    for text, code, words in (
        (solver(1, edit=1), 0, "| s | same |"),
        (solver(1.15), 1, "| s | slower | 1 s | 1.15 s | 1.15 |"),
        (solver(0.5), 0, "| s | faster |"),
        (solver(1, answer=8), 1, "Outputs changed"),
        ("def broken(", 1, "from ok to error"),
    ):
        repository.git("reset", "--hard", base)
        repository.commit("a change", {"solver.py": text})
        assert repository.call(["bash", "-c", f"{BIN}/{recipe}"], None) == code, repository.output
        assert words in summary.read_text()
    assert not (repository.folder / "results/manifest.json").exists()


def test_an_open_verdict_does_not_pass_if_it_looks_slower(repository):
    repository.commit("a", {"solver.py": solver(1e-6), "study.py": STUDY})
    repository.write("solver.py", solver(1.5e-6))
    repository.configure({"s": {"study": "study.py"}}, measure={"once": True})
    assert "1 inconclusive" in repository.against("HEAD", code=2)
    repository.write("solver.py", solver(0.7e-6))
    assert "1 inconclusive" in repository.against("HEAD", code=0)
    repository.against("HEAD", "--require-verdict", code=1)


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("echo 1", "echo 1", 0),
        ("echo 1", "echo 2", 1),
        ("echo 1", "kill -SEGV $$", 1),
        ("exit 1", "exit 1", 2),
        ("echo 1", "sleep 0.1 >&- & echo 1", 2),
        ("sleep 0.1 >&- & echo 1", "echo 1", 2),
        ("exit 1", "echo 1", 0),
    ],
)
def test_compare_passes_only_if_all_was_measured_and_nothing_is_worse(repository, old, new, code):
    repository.commit("a", {"templates/page.html": old})
    repository.commit("b", {"templates/page.html": new, "README.md": "edited"})
    clocked = CLOCKED | {"digest": True}
    lines = {"other": "true", "own": "bash templates/page.html | cat"}
    lines = {name: f"echo took 1 >&2; {line}" for name, line in lines.items()}
    repository.configure({"s": {"command": lines} | clocked}, measure={"once": True})
    repository.against("HEAD~1", code=code)


def test_a_point_that_is_skipped_where_it_ran_does_not_pass(repository):
    repository.commit("a", {"solver.py": solver(1), "study.py": STUDY})
    repository.write(
        "study.py",
        STUDY.replace("    return", "    if n == 2: raise Skip\n    return").replace(
            "import Trial", "import Skip, Trial"
        ),
    )
    repository.configure(
        {"s": {"study": "study.py", "grid": {"n": [1, 2]}}}, measure={"once": True}
    )
    assert "1 skipped" in repository.against("HEAD", code=2)


@pytest.mark.system
def test_make_never_finds_the_program_of_an_earlier_working_tree(repository):
    rule = "main: main.c\n\tcc -DCOST={} main.c -o main\n"
    repository.commit("a", {"main.c": PROGRAM, "cost.h": "", "Makefile": rule.format(1)})
    sweep = {"build": "make", "command": "./main", **CLOCKED}
    repository.configure({"s": sweep})
    for cost, code, words in ((5, 1, "1 slower"), (1, 0, "1 same"), (9, 1, "9 µs")):
        repository.write("Makefile", rule.format(cost) + "# edited\n")
        assert words in repository.against("HEAD", code=code)
    before = repository.stores()
    repository.write("plot.py", "unrelated = True")
    repository.against("HEAD", code=1)
    assert repository.stores() == before


def test_the_verdict_is_a_tally_with_the_bad_news_first(repository):
    study = """
        from scalesweep import Trial

        def prepare(n: int):
            answer, seconds = {cases}.get(n, (1, {usual}))
            return Trial(run=lambda: answer, expected=lambda: 1, seconds=lambda _: seconds)
    """
    repository.commit("first", {"study.py": study.format(cases={3: (0, 1e-9)}, usual=1e-9)})
    repository.write("study.py", study.format(cases={1: (1, 5e-9), 2: (0, 1e-10)}, usual=1e-10))
    sweep = {"study": "study.py", "grid": {"n": [0, 1, 2, 3]}, "revisions": ["main", "working"]}
    repository.configure({"s": sweep}, measure=ONE_ROUND)
    repository.run(report=True)
    row = repository.output.splitlines()[-1]
    assert "working against main: 1 wrong, 1 slower, 1 fixed, 1 faster" in row
    assert "at worst 5× as long (n=1)" in row
    page = (repository.folder / "results/report.html").read_text()
    assert re.findall(r'<tr class="(\w+)"><td><a [^>]*>(n=\d)', page) == [
        *[("bad", "n=2"), ("poor", "n=1"), ("good", "n=3"), ("good", "n=0")]
    ]


def test_a_revision_is_judged_by_its_answer_its_limits_and_every_objective(repository):
    study = """
        from scalesweep import Trial

        def prepare(case: str, n: int = 1):
            return Trial(
                run=lambda: {answer} if case != "size" else 1,
                check=(lambda _: 0.0) if case == "checked" else None,
                seconds=lambda _: 1e-9 if case == "size" else {seconds},
                metrics=lambda _: dict(size={size}),
            )
    """
    repository.commit("first", {"study.py": study.format(answer=1, seconds=1e-8, size=1)})
    repository.write("study.py", study.format(answer=9, seconds=1e-9, size=5))
    goals = {
        "other": ("other", {"grid": {"n": [1]}, "across": "n"}),
        "checked": ("checked", {}),
        "limit": ("size", {"limits": ["size < 2"]}),
        "second": ("size", {"minimize": ["seconds", "size"]}),
    }
    both = {"study": "study.py", "revisions": ["main", "working"]}
    sweeps = {name: both | {"fixed": {"case": case}} | goal for name, (case, goal) in goals.items()}
    repository.configure(sweeps, measure=ONE_ROUND)
    repository.run(report=True)
    checked, limit, other, second = sorted(repository.output.splitlines()[-4:])
    assert "revision=main" in other and "1 with another answer" in other
    assert scalesweep.best(repository.folder / "results", "other")["revision"] == "main"
    assert "1 faster" in checked
    assert "1 beyond a limit" in limit
    assert "1 worse in size" in second
