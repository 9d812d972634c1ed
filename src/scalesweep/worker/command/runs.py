"""A program that a shell line starts. Each run gets a fresh scratch folder."""

import glob
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO

from scalesweep.core.placeholders import Values, fill_line, fill_pattern, fill_text
from scalesweep.worker.background import LONGEST_WAIT, Background, reap_orphans
from scalesweep.worker.cold import Evictor
from scalesweep.worker.command.digests import summary_of, tail_of
from scalesweep.worker.command.pipes import hidden_crash, hidden_failure, watching_pipes
from scalesweep.worker.command.program import SCRATCH, Program, Ran
from scalesweep.worker.command.shell import Ended, Failed, ending, kept_text
from scalesweep.worker.first_call import marking_the_first_call

Shell = Callable[[str, Mapping[str, str], IO[bytes], IO[bytes]], Ended]
"""`run_script`, traced or not."""
LIVE_OUTPUT = "output"
"""A link by which the supervisor can show what a run that hangs has printed."""
_PIPE_NOTES = "pipes"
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
    patterns = [fill_pattern(pattern, values) for pattern in program.patterns]
    variables = {**environment, **own}
    run_untimed("before", fill_line(program.before, values), variables, folder, shell)
    before = {p: _settled_time(p) for name in program.files for p in _files_named(name, values)}
    script = watching_pipes(fill_line(program.command, values), folder / _PIPE_NOTES)
    if evict:
        evict()
    with (
        _live_output(folder) as output,
        tempfile.TemporaryFile() if program.digest else nullcontext(output) as standard,
    ):
        background = Background()
        with marking_the_first_call(folder):
            ended = shell(script, variables, standard, output)
        background_seconds = background.wait(LONGEST_WAIT)
        printed = kept_text(output, patterns)
        ended = _judged(ended, program.command, program.exit_codes, folder, printed)
        if program.digest:
            printed = (
                tail_of(standard) + printed if ended.has_failed else printed + summary_of(standard)
            )
    full = next(filter(_is_full, [str(scratch), tempfile.gettempdir()]), None)
    files = {name: _written(_files_named(name, values), before, patterns) for name in program.files}
    with (
        suppress(Failed) if ended.has_failed or full else nullcontext()
    ):  # The first failure says more.
        run_untimed("after", fill_line(program.after, values), variables, folder, shell)
    reap_orphans()
    if full:
        raise Failed(f"No space left on device, under {full}.")
    return Ran(
        wall_seconds=ended.wall_seconds,
        code=ended.code,
        output=printed,
        files=files,
        wait_seconds=ended.wait_seconds,
        background_seconds=background_seconds,
    ), ended


def _judged(ended: Ended, line: str, allowed: Sequence[int], folder: Path, printed: str) -> Ended:
    if code := hidden_failure(line, folder / _PIPE_NOTES, allowed, printed):
        return replace(ended, code=code, has_failed=True, is_of_a_stage=code != ended.code)
    if ended.code in allowed and (code := hidden_crash(printed, allowed)):
        return replace(ended, code=code, has_failed=True)
    return replace(ended, has_failed=ended.code not in allowed)


def _is_full(folder: Path | str) -> bool:
    """A program that ignores a failed write ends early, with code 0."""
    disk = os.statvfs(folder)
    free = disk.f_bavail if os.geteuid() else disk.f_bfree
    return bool(disk.f_blocks) and free * disk.f_frsize < _FULL_DISK


def run_untimed(
    key: str, line: str, variables: Mapping[str, str], folder: Path, shell: Shell
) -> None:
    if line:
        with _live_output(folder) as output:
            ended = shell(watching_pipes(line, folder / _PIPE_NOTES), variables, output, output)
            ended = _judged(ended, line, [0], folder, printed := kept_text(output, []))
            if ended.has_failed:
                raise Failed(f"{key}: exit code {ended.code}. {ending(printed)}")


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


def _files_named(name: str, values: Values) -> list[Path]:
    """A name that exists is taken as it is, and any other as a glob."""
    if (path := Path(fill_text(name, values))).exists():
        return [path]
    found = glob.glob(fill_pattern(name, values, glob.escape), recursive=True)  # noqa: PTH207
    return sorted(map(Path, found))


def _written(paths: list[Path], before: dict[Path, int | None], patterns: list[str]) -> str | None:
    """Their texts, one after another. A file that an earlier run has left does not count."""
    texts = []
    for path in paths:
        with suppress(OSError), path.open("rb") as file:
            if path.stat().st_ctime_ns != before.get(path):
                texts.append(kept_text(file, patterns))
    return "\n".join(texts) if texts else None
