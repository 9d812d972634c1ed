"""What the tracer sees of a program and its children."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from scalesweep.identity.traces import read_trace
from scalesweep.worker.tracing import PLAIN, log, seccomp, wrapped


@pytest.fixture
def traced(tmp_path):
    (here := tmp_path / "here").mkdir()

    def run(script, files=(), shell=("bash", "-c"), code=0, **options):
        for name in files:
            (here / name).parent.mkdir(parents=True, exist_ok=True)
            (here / name).write_text("")
        done = subprocess.run(wrapped(tmp_path, PLAIN, [*shell, script]), cwd=here, **options)
        assert done.returncode == code
        run.trace, inside = read_trace(tmp_path), f"{here}/"
        paths = run.trace.paths.items()
        return {f"{p}/".removeprefix(inside)[:-1]: s.uses for p, s in paths if inside in f"{p}/"}

    run.here = here
    return run


def test_each_use_is_seen_through_grandchildren(traced):
    script = """sh -c 'cat a/read; ls listed; test -e absent; cd a && cat ../up' > emptied
        echo >> added; exec 3<> both; mv moved there; ln -s up link; cat link; rm gone"""
    seen = traced(script, ["a/read", "listed/x", "up", "both", "moved", "gone"])
    for name, use in {
        "a/read": log.READ,
        "listed": log.LIST,
        "absent": log.TEST,
        "up": log.READ,
        "emptied": log.OVERWRITE,
        "added": log.APPEND,
        "both": log.EITHER,
    }.items():
        assert use in seen[name], name
    written = {Path(path).name for path in traced.trace.written if str(traced.here) in path}
    assert written == {"emptied", "added", "moved", "there", "link", "gone"}
    assert {"sh", "cat", "ls"} <= {Path(path).name for path in traced.trace.programs}
    assert any("/libc.so" in path for path in traced.trace.found)
    assert not traced.trace.unseen


def test_a_folder_that_could_not_be_removed_is_not_its_own(traced):
    traced("rmdir data; cat data/x", ["data/x"])
    assert not traced.trace.is_own(f"{traced.here}/data/x")


def test_odd_names_and_long_paths_come_through(traced):
    names = ["new\nline", os.fsdecode(b"caf\xe9"), "/".join(["deep" * 50] * 15)]
    seen = traced("find . -type f -exec cat {} +", names)
    assert all(log.READ in seen[name] for name in names)


def test_it_ends_as_its_program_does_and_adds_no_locale(traced):
    traced("exit 3", code=3)
    traced("kill -SEGV $$", code=-signal.SIGSEGV)
    traced('test -z "$LC_CTYPE"; exit $?', env={"PATH": os.defpath})
    traced("yes | head -1; exit ${PIPESTATUS[0]}", code=128 + signal.SIGPIPE)


@pytest.mark.parametrize(
    ("code", "is_listed"),
    [
        ("import helper", False),
        ("open('out', 'w'); import helper, csv; open('more', 'w'); import decimal", False),
        ("import importlib.metadata as m; m.entry_points(); import helper", False),
        ("import glob; glob.glob('*.csv')", True),
        ("import pathlib; list(pathlib.Path().glob('*.csv'))", True),
        ("import pathlib, helper; list(pathlib.Path().glob('*.csv')); import csv", True),
        ("import pathlib; open('out', 'w'); list(pathlib.Path().iterdir()); import csv", True),
    ],
)
def test_a_search_for_modules_is_told_from_a_listing(traced, code, is_listed):
    (traced.here / "main.py").write_text(code)
    seen = traced("main.py", ["helper.py"], shell=[sys.executable])
    assert (log.LIST in seen[""]) == is_listed
    assert log.SCRIPT in seen["main.py"]


def test_a_system_that_refuses_is_named_and_the_program_still_runs(traced, tmp_path):
    """A chain of filters takes only one listener."""
    inner = " ".join(wrapped(tmp_path / "inner", PLAIN, ["touch", "ran"]))
    traced(inner)
    assert (traced.here / "ran").exists()
    assert "allows no seccomp listener" in read_trace(tmp_path / "inner").unseen


def test_a_bad_address_fails_as_it_would_untraced(traced):
    code = "import ctypes, sys; sys.exit(ctypes.CDLL(None).access(ctypes.c_void_p(8), 0) + 1)"
    traced(code, shell=[sys.executable, "-c"])
    assert not traced.trace.unseen


@pytest.mark.parametrize(
    ("machine", "header"),
    [("x86_64", "x86_64-linux-gnu/asm/unistd_64.h"), ("aarch64", "asm-generic/unistd.h")],
)
def test_the_numbers_of_the_calls_are_those_of_the_kernels_headers(machine, header):
    if not (path := Path("/usr/include", header)).exists():
        pytest.skip("needs the kernel's headers")
    defined = re.findall(r"#define __NR(?:3264)?_(\w+)\s+(\d+)", path.read_text())
    known = {int(number): name.replace("fstatat", "newfstatat") for name, number in defined}
    ours = seccomp.call_names(machine)
    assert {number: known[number].replace("newnew", "new") for number in ours} == ours
