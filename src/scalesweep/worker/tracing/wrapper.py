"""Runs a program traced, and ends as that ends: wrapper FOLDER MODE PROGRAM...

MODE is `plain`, `build` or `rank`. It imports little, since the program waits for it.
"""

import _signal  # type: ignore[import-not-found]  # `signal` would double the time of its start.
import ctypes
import os
import resource
import sys
import time

if __name__ == "__main__":  # The package's own start would take longer than all the rest.
    sys.modules["scalesweep"] = type(sys)("scalesweep")
    sys.modules["scalesweep"].__path__ = [__file__.rsplit("/", 3)[0]]

from scalesweep.worker.tracing import BUILD, PLAIN, RANK
from scalesweep.worker.tracing.log import COST_VARIABLE
from scalesweep.worker.tracing.tracer import Tracer, obstacle

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36


def _variables() -> dict[bytes, bytes]:
    """As this process was given them. Python adds one for the locale."""
    with open("/proc/self/environ", "rb") as file:
        pairs = (line.partition(b"=") for line in file.read().split(b"\0"))
    return {name: value for name, _, value in pairs if name}


def _become(command: list[str], variables: dict[bytes, bytes]) -> None:
    for ignored_by_python in (_signal.SIGPIPE, _signal.SIGXFSZ):
        _signal.signal(ignored_by_python, _signal.SIG_DFL)
    try:
        os.execvpe(command[0], command, variables)
    except OSError as error:
        print(f"{command[0]}: {error.strerror}", file=sys.stderr, flush=True)
    os._exit(127)


def _end_like(status: int) -> None:
    if (code := os.waitstatus_to_exitcode(status)) < 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if -code != _signal.SIGKILL:
            _signal.signal(-code, _signal.SIG_DFL)
        os.kill(os.getpid(), -code)
    os._exit(code)


def main() -> None:
    folder, mode, *command = sys.argv[1:]
    variables, prctl = _variables(), ctypes.CDLL(None).prctl
    if mode == RANK and obstacle():  # As when it descends from the worker, which listens already.
        _become(command, variables)
    _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
    tracer = Tracer(folder)
    if mode == BUILD:
        from scalesweep.worker.tracing.ageing import Ageing

        tracer.observer.before_make_tests = Ageing(folder)
    if mode != PLAIN:  # Its own start lies in the time of these.
        tracer.lose(time.process_time())
    else:
        variables[os.fsencode(COST_VARIABLE)] = os.fsencode(tracer.cost_file)
    prctl(_PR_SET_CHILD_SUBREAPER, 1)
    hand_over = tracer.for_a_child()
    if not (child := os.fork()):
        prctl(_PR_SET_PDEATHSIG, _signal.SIGKILL)
        if hand_over:
            hand_over()
        _become(command, variables)
    while (ended := os.wait())[0] != child:
        pass
    _end_like(ended[1])


if __name__ == "__main__":
    main()
