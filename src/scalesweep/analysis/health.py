"""What a reader should know before trusting a run's numbers."""

from collections import Counter
from collections.abc import Iterator

from scalesweep.analysis.evidence import ONE_ROUND_DOUBT, Finding, is_number
from scalesweep.analysis.table import Row, Table
from scalesweep.store.records import STATUSES
from scalesweep.wording import counted, listing


def unique_rows(tables: list[Table]) -> list[Row]:
    """A point in two sweeps counts once, under its worse status."""
    rows = sorted(
        (row for table in tables for row in table.rows), key=lambda row: row["status"] != "ok"
    )
    return list({row["id"]: row for row in rows}.values())


def status_counts(tables: list[Table]) -> dict[str, int]:
    counts = Counter(row["status"] for row in unique_rows(tables))
    return {status: counts[status] for status in STATUSES if counts[status]}


def health(tables: list[Table]) -> Iterator[Finding]:
    rows = unique_rows(tables)
    timed = [row for row in rows if is_number(row["seconds"])]
    intended = {table.sweep.name for table in tables if table.sweep.allow_inaccurate}
    records = {key: rounds for table in tables for key, rounds in table.records.items()}

    def finding(kind: str, found: list[Row], text: str) -> Iterator[Finding]:
        if found:
            where = listing(dict.fromkeys(row["sweep"] for row in found), 4)
            yield Finding(
                kind,
                f"{counted(len(found), 'point')} in {where}: {text}",
                {"ids": [r["id"] for r in found]},
            )

    wrong = [row for row in rows if row["status"] == "inaccurate"]
    failed = [row for row in rows if row["status"] not in ("ok", "inaccurate", "skipped")]
    yield from finding(
        "failed",
        failed,
        "failed. The messages are in each sweep's section, the logs in results/logs.",
    )
    yield from finding(
        "inaccurate",
        [r for r in wrong if r["sweep"] not in intended],
        "wrong answers, never recommended.",
    )
    yield from finding(
        "explored",
        [r for r in wrong if r["sweep"] in intended],
        "wrong answers, which that sweep sets out to explore.",
    )
    skipped = [row for row in rows if row["status"] == "skipped"]
    yield from finding(
        "skipped",
        skipped,
        f"skipped. {listing(dict.fromkeys(r['message'] for r in skipped), 2, ' ')}",
    )
    unchecked = [row for row in timed if row["status"] == "ok" and not is_number(row["error"])]
    yield from finding(
        "unchecked", unchecked, "unchecked, because the study gives no expected value."
    )
    noisy = [
        row for row in timed if "noisy" in row["timing_flags"] or "drift" in row["timing_flags"]
    ]
    yield from finding(
        "noisy", noisy, "noisy or drifting times. Use a quieter machine, or raise measure.seconds."
    )
    once = [row for row in timed if row["measured_rounds"] == 1]
    yield from finding(
        "one_round",
        once,
        "one round each, which hides how processes differ; gaps under "
        f"{2 * ONE_ROUND_DOUBT:.0%} count as ties. "
        "Set measure.rounds to 5 before publishing.",
    )
    simulated = [row for row in timed if records[row["id"]][0].machine["simulated_devices"]]
    if simulated:
        most = max(
            (records[row["id"]][0] for row in simulated),
            key=lambda record: record.machine["devices"],
        )
        sharing = (
            f"{most.machine['devices']} devices on {counted(most.parameters['threads'], 'core')}"
        )
        yield from finding(
            "simulated", simulated, f"simulated devices. {sharing} show overhead, not scaling."
        )
    machines = [record.machine for row in timed for record in records[row["id"]]]
    kinds = sorted({machine.get("device") or machine["processor"] for machine in machines})
    if len(kinds) > 1:
        text = f"Mixed hardware: {listing(kinds)}. The column ran_on says which point ran where."
        yield Finding("mixed_hardware", text, {"hardware": kinds})
