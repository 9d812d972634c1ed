"""Seeing which paths a process and all its descendants use, by their system calls."""

import os
import sys

PLAIN, BUILD, RANK = "plain", "build", "rank"
TOLERATED_SHARE = 0.001
"""Of the timed calls. If tracing has taken more, they are timed again without it."""


def wrapped(folder: os.PathLike[str], mode: str, command: list[str]) -> list[str]:
    """The command line that runs another traced, with its log in that folder."""
    wrapper = os.path.join(os.path.dirname(__file__), "wrapper.py")
    return [sys.executable, "-IS", wrapper, os.fspath(folder), mode, *command]
