"""Commands, run by the real workflow."""

import hashlib
import json
import os
import shutil

import pytest
import yaml

import scalesweep
from scalesweep.engine.heats.processes import adopting_orphans
from scalesweep.worker.command.shell import run_script
from support import ROOT, leftovers, require

SOLVER = """
echo "$1" >> runs
printf 'warming up: t = 99\\n\\033[32mt = %s\\033[0m\\n' "$1"
echo "sum = $2" > "$3/sum.txt"
cat "$3/deck.in"
echo "bind = $BIND on $OMP_NUM_THREADS"
"""


def test_a_program_is_built_once_ranked_by_its_clock_and_read_anew_without_a_run(project):
    project.write("solver.sh", SOLVER)
    project.write("deck.in", "deck = {note} ${kept}\n")
    sweep = {
        "build": "echo {cost} >> builds; cp solver.sh {out}/",
        "command": "sh {out}/solver.sh {cost} {total} {scratch}",
        "templates": ["deck.in"],
        "env": {"BIND": "{bind}"},
        "fixed": {"note": "a; b"},
        "zip": {"cost": [8, 2, 1], "total": [5, 5, 6]},
        "grid": {"bind": ["close"]},
        "settings": ["cost", "total"],
        "read": {
            "t": {"pattern": r"t = (\S+)", "take": "last"},
            "sum": {"file": "{scratch}/sum.txt", "pattern": r"sum = (\S+)"},
            "deck": "deck = (.*)",
            "seen": "bind = (.*)",
        },
        "time": "t",
        "time_unit": "ms",
        "agree": ["sum"],
    }
    project.configure({"s": sweep})
    project.run()
    summary = project.summary()
    assert summary["status"].tolist() == ["ok", "ok", "inaccurate"]
    assert summary["verdict"][:2].tolist() == ["slower", "best"]
    assert summary["seconds"].tolist() == pytest.approx([0.008, 0.002, 0.001])
    assert (summary["deck"][0], summary["seen"][0]) == ("a; b ${kept}", "close on 1")
    assert summary["wall_seconds"].notna().all()
    assert sorted((project.folder / "builds").read_text().split()) == ["1", "2", "8"]

    runs = (project.folder / "runs").read_text()
    sweep |= {"time": "sum", "agree": [], "require": "t < 5"}
    lost = sweep | {"read": sweep["read"] | {"t": "time: (.*)"}}
    project.configure({"s": sweep, "lost": lost})
    assert project.run() == []
    assert (project.folder / "runs").read_text() == runs
    summary = project.summary()
    assert summary["status"].tolist() == ["inaccurate", "ok", "ok"] + ["error"] * 3
    assert summary["seconds"][1] == pytest.approx(0.005)
    assert summary["message"][3].endswith("bind = close on 1")


@pytest.mark.system
def test_each_way_for_a_command_to_fail(project):
    require(shutil.which("cc"), "needs a C compiler")
    project.write("broken.c", "int main(void) { return missing; }")
    project.write("left.txt", "v = 1")
    hog = "python3 -c 'import time; x = bytes(range(256)) * 400_000; time.sleep(0.5)'"
    once = {"measure": {"once": True}}
    project.configure(
        {
            "exits": {"command": "echo no luck >&2; exit 3"},
            "crashes": {"command": "kill -SEGV $$"},
            "hangs": {"command": "echo step 1; sleep 985 & sleep 985", "measure": {"timeout": 1}},
            "build": {"build": "cc broken.c -o {out}/x", "command": "{out}/x"},
            "stale": {"command": "true", "read": {"v": {"file": "left.txt", "pattern": "v"}}},
            "absent": {"command": "./late"},
            "summed": {"command": f"{hog} & {hog}; wait"} | once,
            "once": {"command": "echo >> calls"} | once,
        }
    )
    project.run()
    rows = project.summary().set_index("sweep")
    assert rows["status"].tolist() == ["error", "crashed", "timeout", *["error"] * 3, "ok", "ok"]
    for name, words in {
        "exits": "Exit code 3. The output ends with:\nno luck",
        "hangs": "ends with:\nstep 1",
        "build": "undeclared",
        "stale": "did not write left.txt",
        "once": "Unchecked",
    }.items():
        assert words in rows["message"][name]
    assert 200 < rows["peak_memory_mb"]["summed"] < 260
    assert (project.folder / "calls").read_text() == "\n"
    assert leftovers("sleep", "985") == []

    project.write("late", "true").chmod(0o755)
    assert len(project.run()) == 1


def test_a_program_is_watched_however_its_path_is_written(project):
    program = project.write("sub/prog", "true")
    program.chmod(0o755)
    lines = ["cd sub && ./prog", "$PWD/sub/prog", "cd {scratch} && $OLDPWD/sub/prog", "$IN/prog"]
    sweeps = {str(at): {"command": line, "env": {"IN": "sub"}} for at, line in enumerate(lines)}
    project.configure(sweeps, measure={"once": True})
    project.run()
    assert set(project.summary()["status"]) == {"ok"}
    program.write_text("false")
    project.run()
    assert set(project.summary()["status"]) == {"error"}


def test_a_parameter_reaches_a_python_studys_variables(project):
    project.write(
        "bound.py",
        """
        import ctypes, os
        from scalesweep import Trial

        ctypes.CDLL("libgomp.so.1")  # With OMP_PROC_BIND, this pins the main thread.

        def prepare(threads: int) -> Trial:
            seen = {"seen": os.environ["OMP_PROC_BIND"], "given": threads}
            return Trial(run=int, metrics=lambda _: seen)
        """,
    )
    sweep = {"study": "bound.py", "env": {"OMP_PROC_BIND": "{bind}"}, "settings": []}
    project.configure({"s": sweep | {"grid": {"bind": ["close", "spread"]}}})
    project.run(cores=2)
    assert project.summary()[["seen", "given"]].values.tolist() == [["close", 2], ["spread", 2]]


@pytest.mark.needs("cc")
def test_init_for_a_command_gives_a_verdict(project):
    project.cli("init", "--command", ".")
    config = yaml.safe_load((project.folder / "config/config.yaml").read_text())
    config["sweeps"]["heat"]["grid"]["n"] = [64]
    project.configure(config["sweeps"], measure={"seconds": 0.01, "rounds": 1})
    project.run(cores=2, report=True)
    assert set(project.summary()["status"]) == {"ok"}
    assert "heat flags=-O3" in " ".join(project.output.split())
    assert "Compilers: cc" in (project.folder / "results/report.html").read_text()


@pytest.mark.system
def test_the_examples(project):
    require(all(map(shutil.which, ("mpif90", "lmp"))), "needs MPI, Fortran and LAMMPS")
    (project.folder / "config").symlink_to(ROOT / "config")
    sweeps = {}
    for path in sorted(ROOT.glob("config/examples/commands/*.yaml")):
        sweeps |= yaml.safe_load(path.read_text())["sweeps"]
    project.configure(sweeps, strict=True, measure={"seconds": 0.01, "rounds": 1})
    project.run(cores=2, report=True)
    summary = project.summary()
    assert summary.query("status != 'ok'")["cores"].tolist() == [4]
    assert summary.query("status == 'ok'")["error"].notna().all()
    found = json.loads((project.folder / "results/findings.json").read_text())["sweeps"]
    assert "Unchecked" not in json.dumps(found)
    assert {"weak_scaling"} <= {said["kind"] for said in found["weak"]}


def test_a_users_bashrc_is_not_read(tmp_path):
    (tmp_path / ".bashrc").write_text("export CHANGED=yes")
    with (tmp_path / "output").open("wb") as output:
        variables = {"HOME": str(tmp_path), "PATH": os.defpath}
        with adopting_orphans():
            run_script("echo ${CHANGED:-no}", variables, output, output)
    assert (tmp_path / "output").read_text() == "no\n"


def test_lines_by_name_are_variants_and_each_has_its_own_id(project):
    lines = {"007": "echo {word}; echo a >> log", "b": "echo other; echo b >> log"}
    sweep = {"command": lines, "before": {"b": "echo before >> log"}, "fixed": {"word": "hi"}}
    sweep |= {"read": {"said": r"(\w+)"}, "measure": {"once": True, "least_rounds": 2}}
    project.configure({"s": sweep}, measure={})
    project.run()
    table = scalesweep.load(project.folder / "results")
    assert table[["variant", "said"]].values.tolist() == [["007", "hi"], ["b", "other"]]
    assert sorted((project.folder / "log").read_text().split()) == [*"aabb", "before", "before"]

    lines["b"] = "echo changed"
    project.configure({"s": sweep}, measure={})
    assert len(project.run()) == 2
    assert project.summary()["id"][0] == table["id"][0]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"grid": {"variant": ["slwo"]}}, "Did you mean 'slow'"),
        ({"before": {"slwo": "true"}}, "before: no command is called 'slwo'"),
        ({"command": {"a": " "}}, "the line of 'a' is empty"),
        ({"command": {"launch": None}}, "Quote a line that starts with {"),
    ],
)
def test_a_name_without_a_line_is_refused(project, keys, words):
    project.configure({"s": {"command": {"slow": "true"}} | keys})
    project.run(succeeds=False)
    assert words in project.output


def test_a_digest_stands_for_standard_output_and_a_small_program_shows_its_memory(project):
    zeros = "head -c 3000000 /dev/zero"
    lines = {"a": zeros, "b": f"{zeros}; echo noise >&2", "c": f"{zeros} | tr '\\0' x"}
    lines["d"] = "echo last words; exit 3"
    project.configure({"s": {"command": lines, "digest": True, "agree": "output_digest"}})
    stores = project.run()
    summary = project.summary()
    assert summary["status"].tolist() == ["ok", "ok", "inaccurate", "error"]
    assert summary["output_bytes"][0] == 3e6
    assert summary["output_digest"][0][7:] == hashlib.sha256(bytes(3000000)).hexdigest()[:16]
    assert summary["message"][3].endswith("last words")
    assert 0.5 < summary["peak_memory_mb"][0] < 8
    assert max(store.stat().st_size for store in stores) < 50_000
