"""Error against time: the front, each method's order, and the cheapest way to each decade."""

from collections.abc import Iterator

from scalesweep.analysis.accuracy import cheapest_by_decade, orders_of, trade_offs, work_precision
from scalesweep.analysis.results import values_of
from scalesweep.analysis.table import SweepTable
from scalesweep.core.wording import duration, listing, number
from scalesweep.present.answers import Finding
from scalesweep.present.words import named, sentence


def front_findings(table: SweepTable) -> Iterator[Finding]:
    for trade in trade_offs(table):
        front = trade.front
        steps = (
            (
                f"{named(r, trade.varied)} ({duration(r.seconds)}, "
                f"{trade.errors[r]:.2g}{', beyond the limits' * bool(r.misses)})"
            )
            for r in front
        )
        text = (
            f"no correct point beats these on both time and {trade.measure}: "
            f"{listing(steps, 6, '; ')}."
        )
        data = {
            "held": values_of(front[0], trade.held),
            "error": trade.measure,
            "front": [r.id for r in front],
        }
        yield Finding(
            "pareto", sentence(front[0], trade.held, text), data, weight=2.8 if front[1:] else 0
        )


def convergence_findings(table: SweepTable) -> Iterator[Finding]:
    for diagram in work_precision(table):
        parts, rows, first = [], [], diagram.methods[0][0]
        for result, order in orders_of(diagram):
            low, high, name = (
                order.slope - order.doubt,
                order.slope + order.doubt,
                named(result, diagram.method_names),
            )
            parts.append(
                f"{order.slope:.2f} ({low:.2f} to {high:.2f}){name and f' for {name}'}"
                + ", which diverges" * (high < 0)
            )
            rows.append(
                {
                    "method": values_of(result, diagram.method_names),
                    "order": order.slope,
                    "low": low,
                    "high": high,
                }
            )
        if rows:
            text = (
                f"the order of convergence in {diagram.step} is {listing(parts, 6, '; ')}. In a "
                "tolerance, any solver that meets it has 1."
            )
            data = {
                "held": values_of(first, table.problem_names),
                "in": diagram.step,
                "orders": rows,
            }
            yield Finding("convergence", sentence(first, table.problem_names, text), data, weight=6)


def decade_findings(table: SweepTable) -> Iterator[Finding]:
    for diagram in work_precision(table):
        if len(cheapest := cheapest_by_decade(diagram, table)) > 1:
            names, finest = (
                table.setting_names,
                {result: bound for bound, result in cheapest.items()},
            )
            steps = (
                f"{number(b)}: {named(r, names)} ({duration(r.seconds)})" for r, b in finest.items()
            )
            text = (
                f"the cheapest way to each {diagram.error.name} is, for {listing(steps, 12, '; ')}."
            )
            rows = [
                {"error": bound, "id": r.id, "setting": values_of(r, names), "seconds": r.seconds}
                for bound, r in cheapest.items()
            ]
            first = next(iter(finest))
            data = {"held": values_of(first, table.problem_names), "decades": rows}
            yield Finding("decades", sentence(first, table.problem_names, text), data, weight=6.5)
