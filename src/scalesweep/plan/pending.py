"""Which rounds must run, judged from the stores themselves."""

import json
from contextlib import suppress
from dataclasses import astuple, dataclass
from pathlib import Path

from scalesweep.plan.points import Plan
from scalesweep.store.format import RESULTS, DamagedStore, stamp, write_whole
from scalesweep.store.records import read_record
from scalesweep.store.tasks import WORK, Task

_INDEX = WORK / "stores.json"
DAMAGED = "damaged store"
MISSING = "not measured"


@dataclass
class _Seen:
    """A store that passed its checksums. It is read again only when its stamp changes."""

    stamp: list[int]
    status: str
    interrupted: bool
    timeout: float
    memory_gb: float
    default_memory: bool


def pending_rounds(plan: Plan) -> dict[str, str]:
    """The reason for each store that must be measured."""
    known: dict[str, _Seen] = {}
    with suppress(OSError, ValueError, TypeError):
        known = {name: _Seen(*row) for name, row in json.loads(_INDEX.read_bytes()).items()}
    before, reasons = dict(known), {}
    for name, task in plan.tasks.items():
        try:
            known[name] = seen = _look(RESULTS / name, known.get(name))
            reason = _reason_to_repeat(task, seen, plan.config.retry)
        except (FileNotFoundError, NotADirectoryError):
            reason = MISSING
        except DamagedStore:
            reason = DAMAGED
        if reason:
            reasons[name] = reason
    if known != before:
        with suppress(OSError):
            write_whole(_INDEX, json.dumps({name: astuple(seen) for name, seen in known.items()}))
    return reasons


def _look(path: Path, seen: _Seen | None) -> _Seen:
    now = stamp(path)
    if seen is not None and seen.stamp == now:
        return seen
    record = read_record(path, verify=True)
    return _Seen(
        now,
        record.status,
        record.interrupted,
        record.timeout,
        record.memory_gb,
        record.default_memory,
    )


def _reason_to_repeat(task: Task, seen: _Seen, retry: bool) -> str | None:
    if seen.interrupted:
        return "killed from outside"
    if seen.status == "timeout" and task.timeout > seen.timeout:
        return "timeout raised"
    more_memory = task.memory_gb > seen.memory_gb if task.memory_gb else not seen.default_memory
    if seen.status == "out_of_memory" and more_memory:
        return "memory_gb raised"
    return "retry" if retry and seen.status != "ok" else None
