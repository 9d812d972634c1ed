"""A run in the background, and its processes."""

import subprocess
import time

import psutil

from support import clean_environment

ROLES = {"supervisor": "measure", "kernel": "scalesweep.worker.round"}


def working_in(folder):
    """The processes of the run that this test started."""
    found = psutil.process_iter(["cwd", "cmdline", "status"])
    return [
        p
        for p in found
        if p.info["cwd"] == str(folder) and p.info["status"] != psutil.STATUS_ZOMBIE
    ]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def start(project):
    return subprocess.Popen(
        project.command(),
        cwd=project.folder,
        env=clean_environment(),
        start_new_session=True,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def playing(project, role):
    return [p for p in working_in(project.folder) if ROLES[role] in p.info["cmdline"]]
