"""The command behind the rule `measure`: works through a ticket, one round at a time."""

import json
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from scalesweep.measure.supervisor import JobFailure, memory_limit_gb, supervise
from scalesweep.sources import content_digest, source_digest
from scalesweep.store.format import (
    CALIBRATION,
    RESULTS,
    DamagedStore,
    explain_write_error,
    log_name,
    modified,
    stamp,
    write_whole,
)
from scalesweep.store.records import Measurement, Record, judge, pack, read_record
from scalesweep.store.tasks import Receipt, Task, read_ticket
from scalesweep.wording import duration


class Guard:
    """Notices when a file that a point's id covers is no longer what it was at planning."""

    def __init__(self) -> None:
        self.confirmed: dict[tuple[str, str], list[int]] = {}

    def changed_file(self, task: Task) -> str | None:
        kinds = ((task.sources, source_digest), (task.inputs, content_digest))
        for files, digest in kinds:
            for name, planned in files.items():
                if not self._matches(name, planned, digest):
                    return name
        return None

    def _matches(self, name: str, planned: str, digest: Callable[[Path], str]) -> bool:
        try:
            now = stamp(Path(name))
            if self.confirmed.get((name, planned)) != now and digest(Path(name)) != planned:
                return False
        except (OSError, SyntaxError):
            return False
        self.confirmed[name, planned] = now
        return True


def run_task(task: Task, guard: Guard, on_cluster: bool) -> tuple[Measurement, bool]:
    """The measurement, and whether it was stored."""
    for _ in range(3):
        if changed := guard.changed_file(task):
            break
        before = dict(guard.confirmed)
        (RESULTS / ".partial").mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(dir=RESULTS / ".partial"))
        try:
            started, clock = datetime.now(UTC).isoformat(timespec="seconds"), time.monotonic()
            found, log = supervise(task, scratch, on_cluster)
            if found.status == "skipped":
                return found, False
            # A file that was edited and put back may have been read in between.
            if guard.changed_file(task) or guard.confirmed != before:
                continue
            write_whole(RESULTS / log_name(task.store), log)
            _store(task, found, scratch, started, time.monotonic() - clock)
            return found, True
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    message = (
        f"{changed or 'A source file'} changed during the run, so nothing was stored. Run again."
    )
    return Measurement(status="error", message=message), False


def _store(task: Task, found: Measurement, scratch: Path, started: str, wall: float) -> None:
    destination = RESULTS / task.store
    try:
        with suppress(FileNotFoundError):
            read_record(destination, verify=True)
    except DamagedStore:
        aside = RESULTS / "damaged" / f"{destination.name}.{time.time_ns()}"
        aside.parent.mkdir(exist_ok=True)
        destination.rename(aside)
        print(f"{destination} was damaged. It is now {aside}.", file=sys.stderr)
    record = Record(
        **vars(found),
        id=task.id,
        round=task.round,
        study=task.study,
        parameters=task.parameters,
        identity=task.identity,
        timeout=task.timeout,
        memory_gb=memory_limit_gb(task),
        default_memory=task.default_memory,
        started=started,
        wall_seconds=wall,
    )
    pack(scratch / "group", record, destination)


def _progress(task: Task, found: Measurement) -> str:
    status, message = judge(found, task.tolerance)
    detail = duration(found.seconds) if found.seconds else message.partition("\n")[0][:200]
    return f"{task.name}: {status}" + (
        "" if task.study == CALIBRATION and found.seconds else f", {detail}"
    )


def run_ticket(ticket_path: Path, receipt_path: Path) -> None:
    ticket, guard = read_ticket(ticket_path), Guard()
    receipt: Receipt = {}
    for position, task in enumerate(ticket.tasks, ticket.first + 1):
        if task.id in receipt or modified(RESULTS / task.store) != ticket.replacing[task.store]:
            continue
        found, stored = run_task(task, guard, ticket.node_cores is not None)
        if not stored:
            receipt[task.id] = (found.status, found.message)
        print(f"[{position}/{ticket.total}] {_progress(task, found)}", file=sys.stderr, flush=True)
    write_whole(receipt_path, json.dumps(receipt))


def main() -> None:
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, lambda number, _: sys.exit(128 + number))
    try:
        run_ticket(Path(sys.argv[1]), Path(sys.argv[2]))
    except JobFailure as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(explain_write_error(error))


if __name__ == "__main__":
    main()
