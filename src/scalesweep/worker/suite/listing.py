"""The process that imports a suite for planning, and lists its benchmarks."""

import sys
from importlib import import_module
from pathlib import Path

from scalesweep.worker.protocol import Channel
from scalesweep.worker.suite.questions import Listed, Suite
from scalesweep.worker.tracing import FileWatcher


def main() -> None:
    """The folder gets the trace of the files that the suite uses."""
    channel, files = Channel(), FileWatcher(Path(sys.argv[1]))
    suite = channel.receive()
    assert isinstance(suite, Suite)
    files.watch()
    found = import_module(f"scalesweep.worker.suite.{suite.kind}_suite").benchmarks(suite, files)
    listed = Listed(list(map(vars, found)))
    files.note_mapped_files()
    files.note_packages()
    channel.send(listed)
