"""A run as it is seen from the terminal, and what an unfinished one shows."""

import os
import pty
import signal
import subprocess
from contextlib import suppress

import pytest

import scalesweep
from support import clean_environment

HELD_UP = """
import os, time
from scalesweep import Trial

def prepare(size: int = 1, variant: str = "a") -> Trial:
    while size == 3 and "go" not in os.listdir():
        os.system("touch waiting")
        time.sleep(0.1)
    seconds = size * {"a": 9, "b": 1}[variant]
    return Trial(run=lambda: 1, expected=lambda: 1, seconds=lambda _: seconds)
"""
SWEEPS = {
    "s": {"study": "k.py", "grid": {"size": [1, 3], "variant": ["a", "b"]}},
    "later": {"study": "k.py", "grid": {"size": [4, 5, 6]}, "find": {"largest": "size"}},
}


@pytest.mark.system
@pytest.mark.alone
def test_a_terminal_gets_a_bar_and_ctrl_c_keeps_what_is_stored(project):
    project.write("k.py", HELD_UP)
    project.configure(SWEEPS)
    ours, theirs = pty.openpty()
    run = subprocess.Popen(
        project.command(report=True),
        stdout=theirs,
        stderr=theirs,
        env=clean_environment(TERM="xterm", COLUMNS="100"),
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    os.close(theirs)
    screen = b""
    try:
        while b"Measuring s size=3" not in screen:
            screen += os.read(ours, 4096)
        rows = scalesweep.load(project.folder / "results").query("sweep == 's'")
        assert rows["status"].tolist() == ["ok", "ok", "pending", "pending"]
    finally:
        os.killpg(run.pid, signal.SIGINT)
    with suppress(OSError):
        while more := os.read(ours, 4096):
            screen += more
    assert run.wait() != 0
    for words in (
        " left",
        "Leading in s size=1: variant=b, at 1 s",
        "is kept: 2 of ",
        "same command",
    ):
        assert words in screen.decode()
    for words in ("Error", "Exception", "Interrupt", "Job stats", "[1/4]"):
        assert words not in screen.decode()

    said = " ".join(project.cli("report").split())
    assert said.endswith("later none 1 pending")
    assert "The run has not finished" in said
    assert "2 pending" in (project.folder / "results/report.html").read_text()

    project.write("go", "")
    project.configure(SWEEPS, report={"title": "Done"})
    assert len(project.snakemake(report=True)) >= 2
    lines = project.output.splitlines()
    assert sum(line.startswith("[") for line in lines) == 5
    assert len(lines[: lines.index("")]) <= 5 + 3
    assert set(scalesweep.load(project.folder / "results")["status"]) == {"ok"}
    project.configure(SWEEPS, report={"title": "Renamed"})
    assert project.snakemake(report=True) == []
    assert "<h1>Renamed</h1>" in (project.folder / "results/report.html").read_text()
    project.snakemake()
    assert "Nothing to be done" in project.output
