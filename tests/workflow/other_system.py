"""Runs a script as on Windows, which also lacks all that macOS lacks: other_system.py SCRIPT ARGS.

Only scalesweep's own code is denied anything, since the libraries here are built for Linux.
"""

import builtins
import os
import runpy
import signal
import sys
import warnings
from types import ModuleType

LACKED_MODULES = {"fcntl", "resource", "pwd", "termios"}
LACKED = {
    os: "fork getloadavg getuid killpg register_at_fork sched_getaffinity sysconf uname O_ACCMODE",
    signal: "SIGCHLD SIGCONT SIGHUP SIGKILL SIGSTOP",
    sys: "",
}
real_import = builtins.__import__


class Lesser(ModuleType):
    platform = "win32"

    def __getattr__(self, name):
        real = sys.modules[self.__name__]
        if name in LACKED[real].split():
            raise AttributeError(name)
        return getattr(real, name)


def is_ours(names):
    return isinstance(names, dict) and str(names.get("__name__")).startswith("scalesweep")


def importing(name, globals=None, *more, **options):
    if is_ours(globals) and name in LACKED_MODULES:
        raise ModuleNotFoundError(name)
    module = real_import(name, globals, *more, **options)
    return Lesser(name) if is_ours(globals) and name in ("os", "signal", "sys") else module


def audit(event, arguments):
    if event == "open" and str(arguments[0]).startswith("/proc"):
        frame = sys._getframe(1)
        while frame.f_globals["__name__"].startswith("pathlib"):
            frame = frame.f_back
        assert not is_ours(frame.f_globals), arguments


builtins.__import__ = importing
sys.addaudithook(audit)
warnings.simplefilter("ignore", EncodingWarning)
warnings.filterwarnings("error", category=EncodingWarning, module="scalesweep")
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
