"""What people send on holds no secrets, and no path of their project."""

import http.server
import re
import tarfile
import threading
import zipfile

import pytest

import scalesweep
from projects import Project, Repository
from support import DATA

STUDY = """
import os
from pathlib import Path
from scalesweep import Trial

def prepare(variant: str = "a", database: str = "", password: str = ""):
    print(Path.cwd(), os.environ["API_TOKEN"], os.environ["MKL_LICENSE_KEY"])
    Path("../outside.txt").read_text()
    if variant == "b":
        raise ValueError(f"{Path.cwd()}/x refuses {os.environ['OTHER']} at {database}")
    return Trial(run=int, expected=int, metrics=lambda _: {"said": os.environ["API_TOKEN"]})
"""
ENV = {"API_TOKEN": "MADEUPconfig", "OTHER": "MADEUPother", "OMP_PROC_BIND": "spread"}
ECHO = "set -x; echo $PWD $MKL_LICENSE_KEY $API_TOKEN $OTHER; "


def leaks(project, *names):
    private = re.compile(rb"MADEUP\w*|" + re.escape(bytes(project.folder)))
    found = {}
    for top in (project.folder / name for name in names):
        assert top.exists()
        for path in filter(lambda path: path.is_file(), [top, *top.rglob("*")]):
            parts = [path.read_bytes()]
            if path.suffix == ".zip":
                with zipfile.ZipFile(path) as archive:
                    parts = list(map(archive.read, archive.namelist()))
            found[str(path)] = set(private.findall(b"".join(parts)))
    found["the terminal"] = set(re.findall(r"MADEUP\w*", project.output))
    return {place: texts for place, texts in found.items() if texts}


@pytest.fixture
def project(tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "outside.txt").write_text("one")
    project = Project(tmp_path / "mine")
    project.environment = {"MKL_LICENSE_KEY": "MADEUPshell", "PYTHONPATH": str(project.folder)}
    return project


def test_nothing_that_a_run_stores_or_shows_holds_one(project):
    fixed = {"database": "db://me:MADEUPaddress@host/a", "password": "MADEUPparameter"}
    study = {"study": str(project.write("k.py", STUDY)), "grid": {"variant": ["a", "b"]}}
    search = {"grid": {"n": [1, 2]}, "settings": "n", "search": {"points": 2}, "fixed": fixed}
    project.configure(
        {
            "study": study | {"fixed": fixed, "env": ENV},
            "fails": {"command": ECHO + "false $OTHER --token MADEUPtyped", "env": ENV},
            "passes": {"command": ECHO + "true {n} {database} {password}", "env": ENV} | search,
            "build": {"build": ECHO + "false", "command": "true", "env": ENV},
        }
    )
    project.snakemake(report=True)
    assert leaks(project, "results") == {}
    summary = project.summary()
    assert summary["status"].tolist() == ["ok", "error", "error", "ok", "ok", "error"]
    assert re.match(r"ValueError: x refuses masked_\w+ at db://masked_\w+@", summary["message"][1])
    stored = scalesweep.open_point(project.folder / summary["store"][0]).attrs
    assert stored["identity"]["env"]["OMP_PROC_BIND"] == "spread"
    assert stored["machine"]["environment"]["OMP_PROC_BIND"] == "spread"

    assert project.run() == []
    project.write("../outside.txt", "other")
    said = project.cli("status", "--configfile", "mine.yaml", "--cores", "1")
    assert "outside.txt changed: 2" in said


@pytest.mark.needs("git")
def test_nor_does_a_comparison_or_a_race(project):
    repository = Repository(project.folder)
    repository.environment = project.environment
    repository.commit("a", {"sim.sh": "true"})
    repository.write("sim.sh", "echo $PWD $MKL_LICENSE_KEY $API_TOKEN $OTHER; false")
    repository.configure({"s": {"command": "sh sim.sh", "env": ENV}})
    assert "masked_" in repository.against("HEAD", "--markdown", "pr.md", code=1)
    assert leaks(repository, "results", "pr.md", "comparison.html") == {}
    line = "echo $MKL_LICENSE_KEY --token MADEUPtyped >&2; false"
    exports = ["--csv", "a.csv", "--json", "a.json", "--markdown", "a.md"]
    assert "masked_" in project.cli("race", line, "true", "--runs", "1", *exports, code=1)
    assert leaks(project, "a.csv", "a.json", "a.md") == {}


def test_nor_does_the_address_of_a_failed_install(project):
    class Refusing(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(400)

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        host = f"127.0.0.1:{server.server_port}"
        project.write("listed.txt", f"a @ http://{host}/MADEUPlisted/a-1-py3-none-any.whl")
        installs = {
            "path": [f"--index-url http://me:MADEUPlogin@{host}/MADEUPpath/simple", "a"],
            "query": [f"a @ http://{host}/a-1-py3-none-any.whl?x=MADEUPquery"],
            "listed": ["-r listed.txt"],
        }
        environments = {name: {"install": each} for name, each in installs.items()}
        sweep = {"command": "true", "environments": list(installs)}
        project.configure({"s": sweep}, environments=environments)
        project.environment["NO_PROXY"] = "127.0.0.1"
        project.run(report=True)
        server.shutdown()
    assert [host in message for message in project.summary()["message"]] == [True] * 3
    assert leaks(project, "results") == {}


def test_masking_changes_no_reading_and_hides_no_missing_file(project):
    env = {"MODEL": "Llama-3-8B", "API_TOKEN": "MADEUP77config", "DATA": "input_2.bin"}
    sweep = {
        "command": "cat $DATA && echo $API_TOKEN $MODEL took 12",
        "read": {"t": r"Llama\S+ took (\d+)", "model": r"(\S+) took", "last": r"(\d+)"},
        "require": "model == 'Llama-3-8B'",
    }
    project.configure({"s": sweep | {"env": env}})
    project.run()
    assert project.summary()["status"].tolist() == ["error"]
    project.write("input_2.bin", "")
    project.run()
    assert project.summary()[["status", "t", "last"]].values.tolist() == [["ok", 12, 12]]
    assert leaks(project, "results") == {}


@pytest.mark.parametrize(
    ("printed", "pattern"),
    [("token=mean:12ms", r"mean:(\d+)"), ("$API_TOKEN:12", r"(?:mean|MADEUP\w+):(\d+)")],
)
def test_no_mask_lets_an_earlier_number_take_the_last_ones_place(project, printed, pattern):
    sweep = {"command": f"echo mean:99; echo {printed}", "read": {"t": pattern}, "env": ENV}
    project.configure({"s": sweep})
    project.run()
    assert project.summary()["t"].tolist() == [12]


def test_a_new_pattern_measures_again_only_if_it_reads_masked_text(project):
    sweep = {"command": "echo $KERNEL took 12 $API_TOKEN", "env": ENV | {"KERNEL": "avx512"}}
    for read, reruns in (
        ({}, 1),
        ({"t": r"took (\d+)", "said": r"(\S+)$"}, 0),
        ({"t": r"avx\d+ took (\d+)", "kernel": r"^(\S+)"}, 1),
    ):
        project.configure({"s": sweep | {"read": read}})
        assert [len(project.run()), len(project.run())] == [reruns, 0]
    assert project.summary()[["t", "kernel"]].values.tolist() == [[12, "avx512"]]
    assert leaks(project, "results") == {}


def test_a_setting_keeps_its_name_and_best_hands_out_no_mask(project):
    study = "from scalesweep import Trial\ndef prepare(password_hash: str): return Trial(run=int)"
    project.write("argon2id.py", study)
    project.environment["DB_PASSWORD"] = "argon2id"
    named = {"study": "argon2id.py", "grid": {"password_hash": ["argon2id"]}}
    secret = {"command": "true {at}", "grid": {"at": ["db://me:MADEUPaddress@host"]}}
    secret |= {"fixed": {"pw": "MADEUP98"}, "env": {"DB_PASS": "{pw}"}, "settings": "at"}
    project.configure({"named": named | {"settings": "password_hash"}, "secret": secret})
    project.run()
    assert scalesweep.best(project.folder / "results", "named")["password_hash"] == "argon2id"
    assert "holds a secret" in project.cli("best", "secret", code=1)
    assert leaks(project, "results") == {}


def test_the_token_in_a_released_round_stays_off_the_page(project):
    with tarfile.open(DATA / "released_folders.tar.xz") as archive:
        archive.extractall(project.folder, filter="data")
    (project.folder / "090f809/results").rename(project.folder / "results")
    assert leaks(project, "results/summary.csv")
    project.cli("report")
    assert leaks(project, "results/report.html", "results/findings.json") == {}
    assert "masked_" in scalesweep.load(project.folder / "results")["message"].iloc[-1]
