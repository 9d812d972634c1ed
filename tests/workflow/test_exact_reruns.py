"""After any edits, a run gives what a clean run gives, and measures only what they can reach."""

import os
import random
import shutil
import sys
from pathlib import Path

import pytest

from projects import Project

pytestmark = [pytest.mark.system, pytest.mark.needs("cc", "make")]

FIXED = {
    "src/Makefile": "app: $(patsubst %.c,%.o,$(wildcard *.c))\n\t$(CC) $^ -o app\n",
    "src/main.c": """
        #include <stdio.h>
        #include "size.h"
        #ifndef FLAG
        #define FLAG 0
        #endif
        int added;
        int main(int count, char **words) {
          int given = 0;
          if (fscanf(fopen(words[1], "r"), "%d", &given) != 1) return 1;
          printf("v %d\\n", SIZE + 10 * FLAG + 100 * added + 1000 * given + 10000 * LEVEL);
        }
        """,
    "total.sh": """
        . ./lib.sh
        for file in data/*; do total=$((total + $(cat $file))); done
        test -e extra && total=$((total + 1000))
        echo v $((total + 10000 * $(tool) + 100000 * ${OFFSET:-0})) | tee last.log
        """,
    "script.py": """
        import helper
        try:
            from optional import N
        except ImportError:
            N = 0
        print("v", helper.N + 10 * N + 100 * int(open("current").read()))
        """,
    "study.py": """
        import os, pathlib, subprocess
        from scalesweep import Trial
        def prepare(source: pathlib.Path):
            value = sum(int(path.read_text()) for path in source.rglob("*") if path.is_file())
            value += 100 * int(subprocess.check_output(["cat", "given.txt"]))
            value += 1000 * int(os.environ.get("GRID", 0))
            return Trial(run=lambda: value, metrics=lambda result: {"v": result})
        """,
}
READ = {"read": {"v": r"v (\d+)"}}
SWEEPS = {
    "c": READ
    | {
        "build": "make -C src CPPFLAGS=-DLEVEL={level} && cp src/app {out}/",
        "command": "{out}/app given.txt",
        "grid": {"level": [1, 2]},
    },
    "shell": READ | {"command": "sh total.sh"},
    "python": READ | {"command": f"{sys.executable} -SB script.py"},
    "study": {"study": "study.py", "fixed": {"source": "store"}},
}
# Each knob is a digit of some answers, and 0 stands for a file or variable that is not there.
REACH = {
    **dict.fromkeys(["header", "flag", "source"], ("c",)),
    **dict.fromkeys(["library", "datum", "extra", "tool", "offset"], ("shell",)),
    **dict.fromkeys(["helper", "optional", "link"], ("python",)),
    **dict.fromkeys(["chunk", "grid"], ("study",)),
    "given": ("c", "study"),
}


def set_knob(project, knob, value):
    def write(name, text, is_there=True):
        (project.folder / name).unlink(missing_ok=True)
        return is_there and project.write(name, text)

    variables = {"flag": ("CFLAGS", f"-DFLAG={value}"), "offset": ("OFFSET", str(value))}
    variables["grid"] = ("GRID", str(value))
    if knob in variables:
        project.environment.pop(variables[knob][0], None)
        project.environment |= dict([variables[knob]] if value else [])
    elif knob == "tool":
        project.environment["PATH"] = f"{project.tools}/{value}:{os.environ['PATH']}"
    elif knob == "link":
        (project.folder / "current").unlink(missing_ok=True)
        (project.folder / "current").symlink_to(f"versions/{value}")
    else:
        adding = "extern int added; __attribute__((constructor)) static void add(void) "
        write(
            *{
                "header": ("src/size.h", f"#define SIZE {value}\n"),
                "source": ("src/more.c", f"{adding}{{ added = {value}; }}\n", value),
                "library": ("lib.sh", f"total={value}\n"),
                "datum": ("data/more.csv", f"{10 * value}\n", value),
                "extra": ("extra", "x", value),
                "helper": ("helper.py", f"N = {value}\n"),
                "optional": ("optional.py", f"N = {value}\n", value),
                "chunk": ("store/a/0.1", f"{value}", value),
                "given": ("given.txt", f"{value}\n"),
            }[knob]
        )


def answers(k):
    """Worked out by hand, which is what a clean run gives."""
    in_c = k["header"] + 10 * k["flag"] + 100 * k["source"] + 1000 * k["given"]
    in_shell = k["library"] + 10 * k["datum"] + 1000 * bool(k["extra"]) + 10000 * k["tool"]
    return [
        in_c + 10000,
        in_c + 20000,
        in_shell + 100000 * k["offset"],
        k["helper"] + 10 * k["optional"] + 100 * k["link"],
        k["chunk"] + 100 * k["given"] + 1000 * k["grid"],
    ]


def add_a_comment(project, generator):
    name, comment = generator.choice([("src/main.c", "//"), ("script.py", "#"), ("study.py", "#")])
    with (project.folder / name).open("a") as file:
        file.write(f"{comment} a comment\n")


def touch_everything(project, _):
    for path in project.folder.glob("[!.r]*/**/*"):
        os.utime(path)


def add_unrelated_files(project, generator):
    for name in ("README.md", "src/NOTES", f"unrelated{generator.randrange(9)}.py", "last.log"):
        project.write(name, f"x = {generator.random()}")


def open_another_terminal(project, generator):
    names = ("TERM", "SSH_TTY", "COLUMNS", "DISPLAY", "UNRELATED")
    project.environment |= dict.fromkeys(names, str(generator.randrange(80, 200)))


def move_the_folder(project, generator):
    project.folder = project.folder.rename(project.folder.with_name(f"p{generator.random()}"))


def make_by_hand(project, _):
    project.call(["make", "-BC", "src", "CPPFLAGS=-DLEVEL=7"])


def lose_the_caches(project, _):
    shutil.rmtree(project.folder / ".scalesweep", ignore_errors=True)


HARMLESS = [add_a_comment, touch_everything, add_unrelated_files, open_another_terminal]
HARMLESS += [move_the_folder, make_by_hand, lose_the_caches]


@pytest.mark.parametrize("seed", range(int(os.environ.get("EDIT_SEEDS", 1))))
def test_any_sequence_of_edits(tmp_path, seed):
    """Every knob is turned once by itself, among harmless edits, and then several at a time."""
    generator, project = random.Random(seed), Project(tmp_path / "first")
    project.tools = tmp_path / "tools"
    for name, text in (FIXED | {"data/base.txt": "0", "store/a/0.0": "0"}).items():
        project.write(name, text)
    for value in range(3):
        project.write(f"versions/{value}", str(value))
        project.write(f"../tools/{value}/tool", f"#!/bin/sh\necho {value}").chmod(0o755)
    project.configure(SWEEPS, measure={"seconds": 0.001, "rounds": 1})
    knobs, measured = dict.fromkeys(REACH, 0), set()
    steps = [list(REACH), *([knob] for knob in generator.sample(list(REACH), len(REACH))), []]
    for turned in [*steps, *(generator.sample(list(REACH), 3) for _ in range(3))]:
        for knob in turned:  # Each starts from 0, so that what was absent first appears.
            if measured:
                knobs[knob] = (knobs[knob] + generator.choice([1, 2])) % 3
            set_knob(project, knob, knobs[knob])
        for edit in (edits := generator.sample(HARMLESS, 2)):
            edit(project, generator)
        new = {store.name for store in project.run()}
        summary, story = project.summary(), f"{turned}, {edits}\n{project.output}"
        assert summary["v"].tolist() == answers(knobs), story
        states = {
            (sweep, *(value for knob, value in knobs.items() if sweep in REACH[knob]))
            for sweep in SWEEPS
        }
        again = {r.sweep for r in summary.itertuples() if Path(r.store).name in new}
        assert again <= {sweep for sweep, *_ in states - measured}, story
        measured |= states
