"""Every stage of a pipe counts, and lines still do what they did."""

import os
import shlex
import subprocess
import sys

import pytest

from scalesweep.engine.heats.processes import adopting_orphans
from scalesweep.worker.command.program import Program
from scalesweep.worker.command.runs import run_once
from scalesweep.worker.command.shell import run_script

CRASH = "sh -c 'kill -SEGV $$'"


def ran(line, folder, files=(), **keys):
    program = Program(
        command=line, launcher=None, env={}, templates={}, files=files, patterns=[], **keys
    )
    with adopting_orphans():
        return run_once(program, {"n": "[1]"}, os.environ, folder, None, run_script)


@pytest.mark.parametrize(
    ("line", "codes", "failure"),
    [
        (f"{CRASH} | cat", [0], 139),
        ("false | cat; echo done", [0], 1),
        ("(false | cat) > /dev/null", [0], 1),
        ("echo $(false | cat)", [0], 1),
        ("f() { false | cat; }; f", [0], 1),
        ("for n in 1 2; do false | cat; done | cat", [0], 1),
        ("false | yes | head -1", [0], 1),
        (f"{CRASH} | grep x", [0, 1], 139),
        ("cat samplepipeline.yaml | head -1", [0], 1),
        ("{ echo Broken pipe >&2; false; } | tee /dev/null", [0], 1),
        (f"{CRASH}; echo done", [0], 139),
        ("for n in {1..99}; do :; done; false | cat", [0], 1),
        ("for n in {1..99}; do test $n != 90 | cat; done; true", [0], 1),
        ("seq 1000000 | xargs echo | head -1", [0], None),
        (f"{CRASH} | grep -q x || echo none", [0], 139),
        (f"sh -c {shlex.quote(f'{CRASH} | cat')}", [0], 139),
        (f"{sys.executable} -c 'import os; os.abort()' | cat & wait", [0], 134),
        ("for n in 1 2; do test $n = 1 2>&1 & done; wait", [0], 1),
        ("false | cat &\nwait", [0], 1),
        ("bash -c 'echo a | grep b | wc -l'", [0], None),
        ("echo $(false)", [0], None),
        ("yes | head -1 &> /dev/null & true && test 'a&' = a\\& & wait", [0], None),
        ("for ((n = 0; n < 40; n++)); do test $n != 35 & done; wait", [0], 1),
        ("false skill & sleep 0.05; wait; echo on", [0], 1),
        ("(false & wait); true", [0], 1),
        ("false & wait %1; test $? = 1; wait", [0], None),
        ("yes | head -1 & wait", [0], None),
        ("cat <(false); true & wait", [0], None),
        ("sleep 9 & kill %1; wait", [0], None),
        ("exit 1", [0], 1),
        ("exit 0", [1], 0),
        ("echo a | grep b | wc -l", [0, 1], None),
        ("exit 3", [0, 3], None),
        ("yes | head -1 && echo on | grep -q on", [0], None),
        (f"{sys.executable} -c 'while True: print(1)' | head -1", [0], None),
        ("false | false || true", [0], None),
        ("{ false || true; } | cat", [0], None),
        ("set -eu; true a b | cat; true c; test $_ = c", [0], None),
    ],
)
def test_a_stage_that_fails_fails_the_run(line, codes, failure, tmp_path):
    _, ended = ran(line, tmp_path, exit_codes=codes)
    assert (ended.code if ended.has_failed else None) == failure


def test_a_glob_reads_only_what_this_run_has_written(tmp_path):
    (tmp_path / "[1]_old").write_text("old")
    name = f"{tmp_path}/{{n}}_*"
    run, _ = ran(f"echo new > {tmp_path}/{{n}}_$$; echo other > {tmp_path}/1_", tmp_path, [name])
    assert run.files == {name: "new\n"}


def test_a_long_loop_does_not_pay_for_the_watch(tmp_path):
    run, _ = ran("for n in {1..99}; do :; done; trap -p DEBUG; echo a | cat", tmp_path)
    assert run.output == "a\n"


@pytest.mark.parametrize(
    "line",
    [
        "set -e; (cd absent; echo went on) & wait",
        "(set -e; cd absent; echo went on) & wait",
        'echo "$(echo "a&b")"; true & wait',
        "set -u; for n in {1..40}; do true $n && echo $_; done; echo a | cat",
        "false | cat; true kept; echo $_ $?",
        "true kept & true other; echo $_; wait",
        "false | true; echo $? ${PIPESTATUS[*]} & wait",
        "x=$(exit 3); echo $?; f() { return 2; }; f; echo $?",
    ],
)
def test_a_watched_line_prints_what_it_prints_in_plain_bash(line, tmp_path):
    line = f"exec 2>/dev/null; {line}"
    plain = subprocess.run(["bash", "-c", line], capture_output=True, text=True).stdout
    assert ran(line, tmp_path)[0].output == plain
