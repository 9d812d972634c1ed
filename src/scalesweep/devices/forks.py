"""A forked process has its parent's memory, but none of the threads that a runtime started."""

import os

_first_users: dict[str, int] = {}


def is_inherited(runtime: str) -> bool:
    """Call it before each use. It is true if a parent did so before it forked this process."""
    return _first_users.setdefault(runtime, os.getpid()) != os.getpid()


def refuse_inherited(runtime: str) -> None:
    if is_inherited(runtime):
        raise RuntimeError(
            f"{runtime} was started before this process was forked, and would hang here. "
            "Start the processes with multiprocessing.get_context('spawn')."
        )
