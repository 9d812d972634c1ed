"""Tracing in whole runs: what it costs, what it sees, and what happens without it."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import scalesweep
from scalesweep import advice
from scalesweep.engine import machine
from scalesweep.identity import file_digests, hardware
from scalesweep.identity.present import seen_from_a_login_node
from scalesweep.worker.tracing import PLAIN, wrapped
from support import DOT

STATUS = ("status", "--configfile", "mine.yaml", "--cores", "1")
ONCE = {"once": True}
OPENING = """
import os, pathlib
from scalesweep import Trial

def prepare(opens: int):
    run = lambda: sum(len(open(f"data/{i}").read()) for i in range(opens))
    filters = pathlib.Path("/proc/self/status").read_text().split("Seccomp_filters:")[1].split()[0]
    return Trial(run=run, metrics=lambda total: {"total": total, "filters": int(filters)})
"""


def filters_here():
    return int(open("/proc/self/status").read().split("Seccomp_filters:")[1].split()[0])  # noqa: PTH123


def test_calls_that_use_files_are_timed_with_no_filter(project):
    project.write("k.py", OPENING)
    for name in range(1000):
        project.write(f"data/{name}", "x")
    line = "cat data/* | wc -c; grep Seccomp_filters /proc/self/status"
    read = {"total": r"^(\d+)", "filters": r"filters:\s(\d)"}
    study = {"study": "k.py", "grid": {"opens": [0, 1000]}}
    project.configure({"study": study, "command": {"command": line, "read": read}})
    project.run()
    assert (project.summary()["filters"] - filters_here()).tolist() == [1, 0, 0]
    project.write("data/999", "xx")
    assert len(project.run()) == 2
    assert project.summary()["total"].tolist() == [0, 1001, 1001]


def test_once_is_repeated_only_if_it_is_short_slowed_and_leaves_nothing(project):
    filters = "cat /usr/bin/c* | wc -c; grep Seccomp_filters /proc/self/status"
    lines = {"clean": filters, "leaves": f"{filters}; echo >> runs"}
    lines["long"] = "sleep 1.5; grep Seccomp_filters /proc/self/status"
    project.configure({"s": {"command": lines, "read": {"f": r"filters:\s(\d)"}}}, measure=ONCE)
    project.run()
    assert (project.summary()["f"] - filters_here()).tolist() == [0, 1, 1]
    assert (project.folder / "runs").read_text() == "\n"


@pytest.mark.system
def test_without_tracing_every_run_measures_and_says_so_once(project, tmp_path):
    project.write("dot.py", DOT)
    sweeps = {"a": {"study": "dot.py", "grid": {"size": [1, 2]}}, "b": {"command": "true"}}
    line = [sys.executable, "-c", "import scalesweep; scalesweep.run('mine.yaml', cores=1)"]
    project.configure(sweeps)
    project.call(wrapped(tmp_path / "outer", PLAIN, line))  # It takes the only listener.
    assert project.output.count("cannot be traced") == 1
    assert set(project.summary()["status"]) == {"ok"}
    assert project.run(keep_untraced=True) == []
    assert "not traced: 3" in project.cli(*STATUS)
    assert len(project.run()) == 3
    assert project.run() == []


def test_a_program_that_starts_others_out_of_sight_is_measured_again(project):
    project.write("bin/ssh", "#!/bin/sh\n").chmod(0o755)
    project.configure({"s": {"command": "bin/ssh node"}}, measure=ONCE)
    assert len(project.run()) == len(project.run()) == 1
    assert "ssh starts programs out of sight" in project.output


def test_a_deck_that_each_run_fills_in_counts_only_when_the_user_edits_it(project):
    sweep = {"before": "sed -i s/n=.*/n={n}/ deck", "command": "cat deck", "grid": {"n": [1, 2]}}
    project.configure({"s": sweep | {"read": {"dt": r"dt=(\d)"}}})
    for dt in (5, 6):
        project.write("deck", f"n=0\ndt={dt}\n")
        assert len(project.run()) == 2
        assert project.summary()["dt"].tolist() == [dt, dt]
        assert project.run() == []


def test_a_file_that_it_touches_or_updates_is_still_an_input(project):
    update = "import sqlite3; d = sqlite3.connect('db'); d.execute('insert into t values (0)'); "
    update += "d.commit(); print(*d.execute('select sum(n) from t').fetchone())"
    lines = {"touches": "touch n; cat n", "updates": f'{sys.executable} -Sc "{update}"'}
    project.configure({"s": {"command": lines, "read": {"n": r"(\d)"}}}, measure=ONCE)
    for n in (1, 2):
        project.write("n", str(n))
        (project.folder / "db").unlink(missing_ok=True)
        with closing(sqlite3.connect(project.folder / "db")) as database:
            database.execute(f"create table t as select {n} as n")
        project.run()
        assert (project.summary()["n"].tolist(), project.run()) == ([n, n], [])


def test_what_a_listing_or_a_test_could_have_shown_counts_and_no_more(project):
    for name in ("tree/a.dat", "corpus/a.txt", "texts/a.txt", "texts/a.bin", "run.sh"):
        project.write(name, "true")
    lines = {"find": "find tree -name '*.dat' | xargs cat", "all": "cat corpus/*"}
    lines |= {"some": "cat texts/*.txt", "test": "test -e flag || true"}
    lines["mode"] = "chmod +x run.sh; ./run.sh; ln run.sh {scratch}/link"
    project.configure({name: {"command": line} for name, line in lines.items()})
    project.run(measure={"seconds": 0.001, "rounds": 2})
    assert set(project.summary()["status"]) == {"ok"}
    for name in ("README.md", "texts/README.md", "texts/unrelated.py"):
        project.write(name, "")
    assert "Nothing to run" in project.cli(*STATUS, "--config", "measure={seconds: 0.001}")
    for name in ("corpus/b.md", "texts/notes.txt", "flag"):
        project.write(name, "")
    said = project.cli(*STATUS, "--config", "measure={seconds: 0.001}").split("\n\n")[0]
    assert {row.split()[0] for row in said.splitlines()[1:]} == {"all", "some", "test"}


def test_a_followed_link_counts_and_outputs_in_a_listed_folder_do_not(project):
    for version in "12":
        os.utime(project.write(f"v{version}/n.txt", version), ns=(1, 1))
    lines = ["cd current && cat n.txt", "cat $(realpath current/n.txt)", "cat current/n.txt"]
    lines += ["ln -s $PWD/current/n.txt {scratch}/n && cat {scratch}/n"]
    lines += ["cat current/*.txt; echo > current/run$RANDOM.log"]
    sweeps = {str(at): {"command": line, "read": {"n": r"(\d)"}} for at, line in enumerate(lines)}
    project.configure(sweeps)
    for version in (1, 2):
        (project.folder / "current").unlink(missing_ok=True)
        (project.folder / "current").symlink_to(f"v{version}")
        project.run()
        assert project.summary()["n"].tolist() == [version] * len(lines)
        assert project.run() == []


READING = """
import os
from scalesweep import Trial

def prepare(name: str):
    dict(os.environ).get("COPIED"), os.environ.get("COLUMNS")
    value = os.environ.get(name, "unset")
    return Trial(run=int, metrics=lambda _: {"value": value})
"""


@pytest.mark.system
def test_which_variables_count(project):
    project.write("k.py", READING)
    sweeps = {"study": {"study": "k.py", "grid": {"name": ["N_TERMS", "B"]}}}
    project.configure(sweeps | {"line": {"command": "echo ${C:-}", "env": {"OMP_PLACES": "cores"}}})
    project.environment = {"D": "1"}
    project.run()
    for name, count in {
        "N_TERMS": 1,
        "COPIED": 2,
        "C": 1,
        "OMP_PLACES": 2,
        "MALLOC_ARENA_MAX": 3,
    }.items():
        project.environment |= {name: "2", "D": name, "COLUMNS": "999", "CFLAGS": name}
        assert f"${name} changed: {count})" in project.cli(*STATUS)
        assert len(project.run()) == count


@pytest.mark.system
def test_rounds_from_other_hardware_stay_stored_and_say_whose_they_are(project, monkeypatch):
    project.write("dot.py", DOT)
    project.configure({"s": {"study": "dot.py"}})
    with monkeypatch.context() as elsewhere:
        for module in (hardware, machine):
            elsewhere.setattr(module, "processor", lambda: ("Other CPU", "avx2"))
        (theirs,) = project.run(report=True)
    assert "Other CPU" in project.cli("best")
    assert "Other CPU" in project.cli("report")
    assert scalesweep.load(project.folder / "results")["ran_on"].tolist() == ["Other CPU"]
    with pytest.warns(UserWarning, match="measured on Other CPU"):
        advice.best(project.folder / "results")

    assert "the processor changed" in project.cli(*STATUS)
    assert len(project.run()) == 1
    assert "not on this machine" not in project.cli("best")
    project.cli("prune", "--configfile", "mine.yaml", "--cores", "1", "--delete", "--purge")
    assert theirs.exists()
    monkeypatch.setattr(hardware, "processor", lambda: ("Other CPU", "avx2"))
    assert project.run() == []
    assert project.summary()["ran_on"].tolist() == ["Other CPU"]


def test_the_visible_gpus_go_by_their_models(tmp_path, monkeypatch):
    listed = "GPU 0: NVIDIA T4 (UUID: GPU-a)\\nGPU 1: NVIDIA H100 PCIe (UUID: GPU-b)"
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\nprintf '{listed}'")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    found = [hardware._gpus.__wrapped__(visible) for visible in ("0", "GPU-b", "")]
    assert found == ["NVIDIA T4", "NVIDIA H100 PCIe", "NVIDIA H100 PCIe, NVIDIA T4"]


def test_a_nodes_own_files_count_only_once_the_login_node_has_changed_them(tmp_path, monkeypatch):
    monkeypatch.chdir("/proc")  # Like a shared file system, it is not the node's own disk.
    (library := tmp_path / "libm.so").write_text("")
    changes = dict.fromkeys([str(library), f"{tmp_path}/absent", "data.txt", "$CFLAGS"], "now")
    written = library.stat().st_ctime_ns
    assert list(seen_from_a_login_node(changes, written + 1)) == ["data.txt", "$CFLAGS"]
    assert str(library) in seen_from_a_login_node(changes, written - 1)


def test_an_unchanged_input_is_not_read_again_even_after_a_move(project, monkeypatch):
    study = "from pathlib import Path\nfrom scalesweep import Trial\n"
    study += "def prepare(source: Path, file: Path): return Trial(run=open('other.bin').read)"
    for name, text in {"k.py": study, "s/a/0.bin": "", "f.bin": "", "other.bin": ""}.items():
        project.write(name, text)
    project.configure({"s": {"study": "k.py", "fixed": {"source": "s", "file": "f.bin"}}})
    project.run()
    read, usual = [], file_digests.content_digest
    monkeypatch.setattr(file_digests, "content_digest", lambda p: read.append(p) or usual(p))
    project.folder = project.folder.rename(project.folder.with_suffix(".moved"))
    assert project.run() == []
    subprocess.run(["touch", "s/a/0.bin"], cwd=project.folder, check=True)
    assert project.run() == []
    assert {path.name for path in read if path.suffix == ".bin"} == {"0.bin"}
