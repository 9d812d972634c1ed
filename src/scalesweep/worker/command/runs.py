"""A program that a shell line starts. Each run gets a fresh scratch folder."""

import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO

from scalesweep.core.placeholders import Values, fill_line, fill_text
from scalesweep.worker.background import LONGEST_WAIT, Background, reap_orphans
from scalesweep.worker.cold import Evictor
from scalesweep.worker.command.digests import summary_of, tail_of
from scalesweep.worker.command.program import SCRATCH, Program, Ran
from scalesweep.worker.command.shell import Ended, Failed, ending, kept_text

Shell = Callable[[str, Mapping[str, str], IO[bytes], IO[bytes]], Ended]
"""`run_script`, traced or not."""
LIVE_OUTPUT = "output"
"""A link by which the supervisor can show what a run that hangs has printed."""
_FULL_DISK = 65_536
"""Bytes that are still free."""
_CLOCK_STEP = 0.02
"""A file system's times may be this coarse."""


def run_once(
    program: Program,
    values: Values,
    environment: Mapping[str, str],
    folder: Path,
    evict: Evictor | None,
    shell: Shell,
) -> tuple[Ran, Ended]:
    scratch = Path(tempfile.mkdtemp(dir=folder, prefix="run"))
    try:
        return _run_in(
            scratch, program, {**values, SCRATCH: str(scratch)}, environment, evict, shell
        )
    finally:  # If it has filled the disk, the round's own files need the room.
        shutil.rmtree(scratch, ignore_errors=True)


def _run_in(
    scratch: Path,
    program: Program,
    values: Values,
    environment: Mapping[str, str],
    evict: Evictor | None,
    shell: Shell,
) -> tuple[Ran, Ended]:
    folder = scratch.parent
    for name, text in program.templates.items():
        (scratch / name).parent.mkdir(parents=True, exist_ok=True)
        (scratch / name).write_bytes(fill_text(text, values).encode(errors="surrogateescape"))
    own = {name: fill_text(text, values) for name, text in program.env.items()}
    paths = {name: Path(fill_text(name, values)) for name in program.files}
    variables = {**environment, **own}
    _run_untimed("before", fill_line(program.before, values), variables, folder, shell)
    before = {name: _settled_time(path) for name, path in paths.items()}
    if evict:
        evict()
    with (
        _live_output(folder) as output,
        tempfile.TemporaryFile() if program.digest else nullcontext(output) as standard,
    ):
        background = Background()
        ended = shell(fill_line(program.command, values), variables, standard, output)
        background_seconds = background.wait(LONGEST_WAIT)
        printed = kept_text(output, program.patterns)
        if program.digest:
            printed = tail_of(standard) + printed if ended.code else printed + summary_of(standard)
    full = next(filter(_is_full, [str(scratch), tempfile.gettempdir()]), None)
    files = {name: _written(path, before[name], program) for name, path in paths.items()}
    with suppress(Failed) if ended.code or full else nullcontext():  # The first failure says more.
        _run_untimed("after", fill_line(program.after, values), variables, folder, shell)
    reap_orphans()
    if full:
        raise Failed(f"No space left on device, under {full}.")
    return Ran(
        wall_seconds=ended.wall_seconds,
        output=printed,
        files=files,
        wait_seconds=ended.wait_seconds,
        background_seconds=background_seconds,
    ), ended


def _is_full(folder: Path | str) -> bool:
    """A program that ignores a failed write ends early, with code 0."""
    disk = os.statvfs(folder)
    free = disk.f_bavail if os.geteuid() else disk.f_bfree
    return bool(disk.f_blocks) and free * disk.f_frsize < _FULL_DISK


def _run_untimed(
    key: str, line: str, variables: Mapping[str, str], folder: Path, shell: Shell
) -> None:
    if line:
        with _live_output(folder) as output:
            if code := shell(line, variables, output, output).code:
                raise Failed(f"{key}: exit code {code}. {ending(kept_text(output, []))}")


@contextmanager
def _live_output(folder: Path) -> Iterator[IO[bytes]]:
    with tempfile.TemporaryFile() as output:
        (folder / LIVE_OUTPUT).unlink(missing_ok=True)
        (folder / LIVE_OUTPUT).symlink_to(f"/proc/{os.getpid()}/fd/{output.fileno()}")
        yield output


def output_so_far(folder: Path) -> str:
    with suppress(OSError), (folder / LIVE_OUTPUT).open("rb") as file:
        return kept_text(file, [])
    return ""


def _settled_time(path: Path) -> int | None:
    """Waits until a new write would get another time."""
    with suppress(OSError):
        changed = path.stat().st_ctime_ns
        if time.time() - changed / 1e9 < _CLOCK_STEP:
            time.sleep(_CLOCK_STEP)
        return changed
    return None


def _written(path: Path, before: int | None, program: Program) -> str | None:
    """None for a file that an earlier run has left, which is not this one's answer."""
    with suppress(OSError), path.open("rb") as file:
        if path.stat().st_ctime_ns != before:
            return kept_text(file, program.patterns)
    return None
