"""Builds: when they run again, what they share, and what they leave of the user's tree."""

import os
import shutil
from pathlib import Path

import pytest

import scalesweep
from scalesweep.config.keys import validate
from scalesweep.config.reading import read_file
from scalesweep.engine.runs import Run

pytestmark = pytest.mark.needs("cc", "make")
MAIN = '#include <stdio.h>\n#include "n.h"\nint main(void) { printf("v %d\\n", N + LEVEL); }\n'
READ = {"read": {"v": r"v (\d+)"}, "grid": {"level": [10, 20]}}
MAKE = READ | {"build": "echo >> builds; make CFLAGS=-DLEVEL={level}; cp app {out}"}
MAKE["command"] = "{out}/app"


@pytest.fixture
def sources(project):
    for name, text in {"app.c": MAIN, "n.h": "#define N 1\n", "Makefile": "app: app.o\n"}.items():
        project.write(name, text)
    return project


def builds(project):
    return len((project.folder / "builds").read_text())


def test_no_object_is_shared_and_the_same_output_reruns_nothing(sources):
    sources.call(["make", "CFLAGS=-DLEVEL=70"])
    sources.configure({"s": MAKE})
    sources.run()
    assert (sources.summary()["v"].tolist(), builds(sources)) == ([11, 21], 2)
    sources.write("README.md", "new")
    assert (sources.run(), builds(sources)) == ([], 2)

    sources.write("n.h", "#define N 1 /* the same */\n")
    assert "n.h changed" in sources.cli("status", "--configfile", "mine.yaml", "--cores", "1")
    assert (sources.snakemake(), builds(sources)) == ([], 4)
    sources.write("n.h", "#define N 2\n")
    assert (len(sources.snakemake()), builds(sources)) == (2, 6)
    assert sources.summary()["v"].tolist() == [12, 22]
    assert (len(sources.snakemake("--forceall")), builds(sources)) == (2, 8)


def test_only_its_own_untouched_products_are_deleted(sources):
    line = "test -d b || (mkdir b; cc -DLEVEL={level} app.c -o b/app); make kept; cp b/app {out}"
    line += "; test -f only || mv the_only only"
    sources.write("the_only", "copy")
    sources.write("Makefile", "kept: vendor.a\n\ttouch kept\n")
    os.utime(vendor := sources.write("vendor.a", "no rule makes it\0"), (2e9, 2e9))
    sources.configure({"s": MAKE | {"build": line}})
    sources.run()
    assert sources.summary()["v"].tolist() == [11, 21]
    assert (vendor.read_text(), vendor.stat().st_mtime) == ("no rule makes it\0", 2e9)
    sources.run()
    assert "Building" not in sources.output

    mine = sources.write("b/mine.txt", "precious")
    sources.write("kept", "edited")
    sources.write("n.h", "#define N 2\n")
    sources.run()
    assert (mine.read_text(), (sources.folder / "kept").read_text()) == ("precious", "edited")
    assert (sources.folder / "only").read_text() == "copy"
    assert "took b/app as another setting's build" in " ".join(sources.summary()["message"])


@pytest.mark.system
@pytest.mark.needs("cmake")
def test_cmake_in_the_tree_does_not_keep_its_first_flags(sources):
    sources.write("CMakeLists.txt", "project(app C)\nadd_executable(app app.c)")
    line = "cmake -B build && cmake --build build && cp build/app {out}"
    sources.configure({"s": MAKE | {"build": line, "env": {"CFLAGS": "-DLEVEL={level}"}}})
    sources.run()
    assert sources.summary()["v"].tolist() == [11, 21]
    sources.write("README.md", "new")
    assert sources.run() == []
    assert "Building" not in sources.output


def test_a_program_that_another_setting_has_replaced_is_refused(sources):
    line = "make CFLAGS=-DLEVEL={level}; ln -s $PWD/app {out}/"
    sources.configure({"s": MAKE | {"build": line, "settings": ["level"]}})
    sources.run()
    summary = sources.summary().set_index("status")
    assert summary["v"]["ok"] == summary["level"]["ok"] + 1
    assert "another build has replaced" in summary["message"]["error"]


def test_builds_in_the_tree_follow_their_sources_and_survive_a_clean(sources):
    sweeps = {
        str(level): {"build": f"make CFLAGS=-DLEVEL={level}", "command": "./app"}
        | {"read": READ["read"]}
        for level in (10, 20)
    }
    sources.configure(sweeps, measure={"seconds": 0.01, "rounds": 2})
    for n in (1, 2):
        sources.write("n.h", f"#define N {n}\n")
        sources.run()
        assert sources.summary()["v"].tolist() == [10 + n, 20 + n]
        (sources.folder / "app").unlink()
        assert sources.run() == []


def test_the_compiler_on_the_path_counts_and_is_recorded(sources):
    sources.configure({"s": MAKE | {"grid": {"level": [10]}}})
    (first,) = sources.run()
    other = f'#!/bin/sh\n[ $1 = --version ] && echo Other 9 || {shutil.which("cc")} -O1 "$@"'
    sources.write("../bin/cc", other).chmod(0o755)
    sources.environment["PATH"] = f"{sources.folder.parent}/bin:{os.environ['PATH']}"
    said = sources.cli("status", "--configfile", "mine.yaml", "--cores", "1")
    assert "cc on the PATH changed" in said
    (second,) = sources.run()
    old, new = (scalesweep.open_point(s).attrs["machine"]["compiler"] for s in (first, second))
    assert old.startswith("cc ")
    assert new.startswith("Other 9")


@pytest.mark.needs("gfortran")
def test_fortran_names_its_compiler_and_reads_its_deck(project):
    project.write("Makefile", "$(OUT)/a: a.f90\n\tgfortran a.f90 -o $@\n")
    project.write("a.f90", "open(9, file='deck'); read(9,*) n; print '(a,i0)', 'v ', n; end")
    project.configure(
        {"s": {"build": "make OUT={out}", "command": "{out}/a", "read": READ["read"]}}
    )
    for value in (3, 4):
        project.write("deck", f"{value}\n")
        (store,) = project.run()
        assert project.summary()["v"].tolist() == [value]
    assert scalesweep.open_point(store).attrs["machine"]["compiler"].startswith("GNU Fortran")


def test_a_failed_build_runs_again_once_its_cause_is_mended(sources):
    (sources.folder / "n.h").unlink()
    sources.configure({"s": MAKE | {"grid": {"level": [10]}}})
    sources.run()
    assert (sources.summary()["status"][0], sources.run()) == ("error", [])
    sources.write("n.h", "#define N 5\n")
    sources.run()
    assert sources.summary()["v"].tolist() == [15]


def test_a_generated_source_is_made_for_each_setting_until_the_user_edits_it(sources):
    rules = "app: app.c gen/n.h\n\t$(CC) -DLEVEL=0 -Igen app.c -o app\ngen/n.h: Makefile\n"
    rules += "\tmkdir -p gen; echo '#include <more.h>' > $@; echo '#define N $(N)' > gen/more.h\n"
    sources.write("Makefile", rules)
    (sources.folder / "n.h").unlink()
    sweep = MAKE | {"build": "make N={level}; cp app {out}", "grid": {"level": [1, 2, 3]}}
    sources.configure({"s": sweep})
    sources.run()
    assert (sources.summary()["v"].tolist(), sources.run()) == ([1, 2, 3], [])
    assert "Building" not in sources.output
    patched = sources.write("gen/more.h", "#define N 7\n")
    sources.run()
    assert (sources.summary()["v"].tolist(), patched.read_text()) == ([7] * 3, "#define N 7\n")


def test_a_build_that_is_stopped_gives_the_users_files_their_times_back(sources):
    sources.write("Makefile", "app: vendor.a\n\tstat -c %Y vendor.a > seen; sleep 9\n")
    os.utime(vendor := sources.write("vendor.a", "\0"), (1.5e9, 1.5e9))
    sources.configure({"s": {"build": "make", "command": "./app"}}, measure={"timeout": 2})
    sources.run()
    assert int((sources.folder / "seen").read_text()) < vendor.stat().st_mtime == 1.5e9


def test_a_makefiles_switches_and_a_source_that_it_touches_count(sources):
    sources.write("Makefile", "ifdef big\nCFLAGS += -DLEVEL=50\nendif\napp: app.o\n")
    line = "touch n.h; CFLAGS=-DLEVEL=0 make; cp app {out}"
    sources.configure({"s": MAKE | {"build": line, "grid": {}}})
    for n, variables, value in ((1, {}, 1), (2, {}, 2), (2, {"big": "1"}, 52)):
        sources.write("n.h", f"#define N {n}\n")
        sources.environment = variables
        sources.run()
        assert sources.summary()["v"].tolist() == [value]


def test_a_source_that_is_edited_while_a_job_waits_adds_no_round_to_the_old_ones(sources):
    sweep = MAKE | {"grid": {"level": [10]}}
    sources.configure({"s": sweep})
    (first,) = sources.run()
    sources.configure({"s": sweep}, measure={"seconds": 0.01, "rounds": 2})
    with sources._as_a_user():
        planned = Run(validate(read_file(Path("mine.yaml"))), cores=1)
        sources.write("n.h", "#define N 2\n")
        ((_, message),) = planned.measure().values()
    assert message.startswith("n.h changed during the run")
    assert list(sources.stores()) == [first]
