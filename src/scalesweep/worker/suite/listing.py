"""The process that imports files of a suite for planning, and lists their benchmarks."""

import sys
from importlib import import_module
from pathlib import Path

from scalesweep.worker.protocol import Channel
from scalesweep.worker.suite.questions import Benchmark, Listed, Suite, in_words
from scalesweep.worker.tracing.inside import Notes


def main() -> None:
    """The folder gets the trace of the files that the import uses."""
    channel, notes = Channel(), Notes(Path(sys.argv[1]))
    notes.watch()
    while isinstance(suite := channel.receive(), Suite):
        found = list[Benchmark]()
        try:
            found += import_module(f"scalesweep.worker.suite.{suite.kind}_suite").benchmarks(suite)
        except Exception as error:
            found.append(suite.failed(in_words(error)))
        notes.note_packages()
        channel.send(Listed(list(map(vars, found))))
