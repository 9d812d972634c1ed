"""Two runs in one folder take turns, and neither clears away the other's work."""

import errno
import subprocess
from unittest import mock

import pytest

from projects import Repository
from running import wait_until
from scalesweep.store import locking
from support import BIN, ROOT, clean_environment

HELD = "touch {flags}/started; until [ -e {flags}/go ]; do sleep 0.02; done; touch {scratch}/out"
HELD += "; sleep 0.1"  # Beside this, noise makes neither revision look slower.


@pytest.mark.system
@pytest.mark.parametrize("second", ["snakemake", "another folder", "snakemake twice"])
def test_a_run_waits_for_another(tmp_path, second):
    for name in ("code", "flags", "elsewhere"):
        (tmp_path / name).mkdir()
    project, flags = Repository(tmp_path / "code"), tmp_path / "flags"
    project.commit("First", {})
    project.configure({"held": {"command": HELD.replace("{flags}", str(flags))}})
    (project.folder / "mine.yaml").rename(project.folder / "held.yaml")
    project.configure({"s": {"command": "true"}}, results=str(project.folder / "results"))
    command = project.command()
    if second == "another folder":
        command = [*command[:4], tmp_path / "elsewhere", *command[5:-1]]

    def start(words, log):
        with log.open("w") as file:
            environment = clean_environment(PYTHONPATH=str(ROOT / "tests/calm"))
            return subprocess.Popen(
                words, cwd=project.folder, env=environment, stdout=file, stderr=file
            )

    logs = tmp_path / "first.log", tmp_path / "second.log"
    held = [BIN / "scalesweep", "compare", "--against", "HEAD", "--configfile", "held.yaml"]
    if second == "snakemake twice":
        held = [project.folder / "held.yaml" if str(w).endswith(".yaml") else w for w in command]
    with start(held, logs[0]) as first:
        try:
            wait_until((flags / "started").exists)
            other = start(command, logs[1])
            wait_until(lambda: other.poll() is not None or "Waiting" in logs[1].read_text())
            has_waited = other.poll() is None
        finally:
            (flags / "go").touch()
    assert (first.returncode, other.wait(120)) == (0, 0), [log.read_text() for log in logs]
    assert has_waited
    assert project.summary()["status"].tolist() == ["ok"]


@pytest.mark.parametrize("has_locks", [True, False])
def test_leftovers_are_cleared_only_where_a_lock_shows_them_to_be_dead(project, has_locks):
    project.configure({"s": {"command": "true"}})
    leftover = project.write("results/.partial/tmpa1b2c3d4/order", "")
    failure = None if has_locks else OSError(errno.ENOSYS, "Function not implemented")
    with mock.patch.object(locking, "_take", wraps=locking._take, side_effect=failure):
        assert len(project.run()) == 1
    assert leftover.exists() != has_locks
