"""How time changes with cores: strong and weak scaling, and the size from which threads pay."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.optimize import nnls

from scalesweep.analysis.evidence import (
    Finding,
    clearly_faster,
    grouped,
    lead,
    others,
    seconds,
    sentence,
    threads_idle,
    values_of,
)
from scalesweep.analysis.growth import elements, size_name
from scalesweep.analysis.table import Row, Table
from scalesweep.store.tasks import device_count
from scalesweep.wording import counted, number


def workers(table: Table, row: Row, name: str) -> int:
    """The cores, nodes or real devices behind a parameter's value."""
    if name == "threads":
        return int(row["threads"])
    record = table.record(row)
    if record.machine["platform"] == "gpu":
        return device_count(row.get("layout", "1"))
    return int(record.machine.get("nodes", 1))


def scaled_by(table: Table) -> list[tuple[str, str]]:
    """The swept parameters that add hardware, each with what it adds.

    Simulated devices add none.
    """
    on_gpu = any(row.get("platform") == "gpu" for row in table.ok)
    nouns = (
        {"threads": "thread", "layout": "GPU"}
        if on_gpu
        else {"threads": "thread", "processes": "node"}
    )
    swept = [(name, noun) for name, noun in nouns.items() if name in table.varying]
    return [
        (name, noun)
        for name, noun in swept
        if len({workers(table, row, name) for row in table.ok}) > 1
    ]


def series(table: Table, name: str) -> Iterator[list[Row]]:
    """Points that differ in that parameter alone: the fastest at each count, in order."""
    for rows in grouped(table.ok, others(table, name)):
        best = {workers(table, row, name): row for row in sorted(rows, key=seconds, reverse=True)}
        if len(best) > 1:
            yield [best[count] for count in sorted(best)]


def amdahl_serial_share(counts: list[int], times: list[float]) -> float:
    """Fits time = serial + parallel / count by relative least squares."""
    design = (
        np.stack([np.ones(len(counts)), 1 / np.array(counts)], axis=1) / np.array(times)[:, None]
    )
    serial, parallel = nnls(design * times[0], np.ones(len(counts)))[0]
    return float(serial / (serial + parallel))


def strong_scaling(table: Table) -> Iterator[Finding]:
    found = []
    for name, noun in scaled_by(table):
        for rows in series(table, name):
            found.append((seconds(rows[0]), _strong(table, rows, name, noun)))
    yield from (finding for _, finding in sorted(found, key=lambda pair: -pair[0]))
    if not found and table.ok:
        text = (
            "Scaling with cores is unknown: add `threads: [1, 2, 4]`, up to your cores, to this "
            "sweep's grid."
        )
        yield Finding("strong_scaling", text, supported=False)


def _strong(table: Table, rows: list[Row], name: str, noun: str) -> Finding:
    counts, times = [workers(table, row, name) for row in rows], [seconds(row) for row in rows]
    speedups = [times[0] / time for time in times]
    efficiencies = [
        speedup * counts[0] / count for speedup, count in zip(speedups, counts, strict=True)
    ]
    serial = amdahl_serial_share(counts, times)
    text = (
        f"{counted(counts[-1], noun)} run at {number(speedups[-1])}x the speed of {counts[0]} "
        f"(efficiency {efficiencies[-1]:.0%})"
    )
    if threads_idle(table, rows[0], rows[-1]):
        text += ", but the kernel left the added threads idle, so the gap is noise."
    elif not clearly_faster(rows[-1], rows[0]):
        text += ", a loss." if clearly_faster(rows[0], rows[-1]) else ", which is within noise."
    elif efficiencies[-1] > 1:
        text += ". More than 100% is noise or added cache, which Amdahl's law does not cover."
    else:
        untested = " A third count would test the fit." if len(counts) == 2 else ""
        text += f"; Amdahl's law puts the serial share at {serial:.0%}.{untested}"
    held = others(table, name)
    data = {"held": values_of(rows[0], held), "of": noun, "counts": counts, "speedups": speedups}
    return Finding(
        "strong_scaling",
        sentence(lead(rows[0], held), text),
        data | {"efficiencies": efficiencies, "serial_share": serial},
    )


def weak_scaling(table: Table) -> Iterator[Finding]:
    size = size_name(table)
    for name, noun in scaled_by(table):
        axis = next(axis for axis in table.sweep.axes if name in axis)
        held = others(table, *axis)
        for rows in grouped(table.ok, held) if size in axis else ():
            rows = sorted(rows, key=lambda row: workers(table, row, name))
            counts = [workers(table, row, name) for row in rows]
            loads = [elements(table, row) / count for row, count in zip(rows, counts, strict=True)]
            if counts[0] < counts[-1] and math.isclose(min(loads), max(loads), rel_tol=0.1):
                efficiencies = [seconds(rows[0]) / seconds(row) for row in rows]
                text = (
                    f"at equal size per {noun}, the efficiency is {efficiencies[-1]:.0%} on "
                    f"{counted(counts[-1], noun)}, against {counts[0]}."
                )
                data = {
                    "held": values_of(rows[0], held),
                    "counts": counts,
                    "efficiencies": efficiencies,
                }
                yield Finding("weak_scaling", sentence(lead(rows[0], held), text), data)


def thread_threshold(table: Table) -> Iterator[Finding]:
    size = size_name(table)
    if size is None or "threads" not in table.varying:
        return
    held = others(table, "threads", size)
    by_rest: dict[tuple[object, ...], list[list[Row]]] = {}
    for rows in series(table, "threads"):
        by_rest.setdefault(tuple(rows[0][name] for name in held), []).append(rows)
    for ladder in by_rest.values():
        if len(ladder) > 1:
            ladder.sort(key=lambda rows: elements(table, rows[0]))
            yield _threshold(
                table, [(rows[0], min(rows[1:], key=seconds)) for rows in ladder], size, held
            )


def _threshold(table: Table, pairs: list[tuple[Row, Row]], size: str, held: list[str]) -> Finding:
    """Each pair is the fewest threads, and the best of the larger counts, at one size."""
    used = [pair for pair in pairs if not threads_idle(table, *pair)]
    hurting = [(few, many) for few, many in used if clearly_faster(few, many)]
    pays = [clearly_faster(many, few) and not threads_idle(table, few, many) for few, many in pairs]
    first = next((index for index in range(len(pairs)) if all(pays[index:])), None)
    parts = []
    if hurting:
        few, many = hurting[0]
        parts.append(
            f"hurt at {size}={few[size]} ({many['threads']} take "
            f"{number(seconds(many) / seconds(few))}x as long as {few['threads']})"
        )
    if first is None:
        parts.append(
            f"do not clearly help at the largest size, {size}={pairs[-1][0][size]}; sweep "
            "larger ones, or raise measure.seconds"
        )
    else:
        few, many = pairs[first]
        smallest = ", the smallest size tried" if first == 0 else ""
        parts.append(
            f"help from {size}={few[size]}{smallest} ({number(seconds(few) / seconds(many))}x "
            f"on {many['threads']})"
        )
    data = {
        "held": values_of(pairs[0][0], held),
        "hurt_at": [few[size] for few, _ in hurting],
        "help_from": None if first is None else pairs[first][0][size],
    }
    return Finding(
        "thread_threshold",
        sentence(lead(pairs[0][0], held), f"threads {' and '.join(parts)}."),
        data,
    )
