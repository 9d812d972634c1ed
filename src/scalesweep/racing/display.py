"""A race's small table, for a terminal, a pipe, Markdown and a notebook."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from scalesweep.analysis.columns import COLUMNS
from scalesweep.analysis.results import PointResult
from scalesweep.core.report import Status
from scalesweep.core.wording import aligned, byte_count, duration
from scalesweep.present.quoting import for_markdown, markdown_table
from scalesweep.present.words import named, times
from scalesweep.racing.names import label_of
from scalesweep.racing.remedies import in_a_races_words
from scalesweep.racing.verdict import Verdict


def printable(text: str) -> str:
    """A program's output must not steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", text)


@dataclass(frozen=True)
class Row:
    cells: list[str]
    kind: str
    """`best`, `failed` or nothing."""


class Display:
    def __init__(self, verdict: Verdict) -> None:
        self._table = table = verdict.table
        self._leaders = [field[0] for field in verdict.ranked]
        noun = "command" if table.sweep.study.reading else "function"
        self.headings = [*table.problem_names, noun, "time", "memory", "relative (95% interval)"]
        self.rows = [self._row(result, problem) for problem in table.problems for result in problem]
        self.failures = dict(self._failures())
        """Messages, by who has failed."""
        self.verdict = printable(verdict.text)

    def _row(self, result: PointResult, problem: list[PointResult]) -> Row:
        table = self._table
        names = [*(result[name] for name in table.problem_names), label_of(result, table)]
        cells = [printable(" ".join(str(name).split())) for name in names]
        if not result.is_timed:
            return Row([*cells, "", "", str(result.status).replace("_", " ")], "failed")
        megabytes = COLUMNS["peak_memory_mb"].value(result, table)
        cells += [duration(result.seconds), byte_count(megabytes * 1e6) if megabytes > 0 else ""]
        if result.status != Status.OK:
            return Row([*cells, "wrong answer"], "failed")
        leader = next((each for each in self._leaders if each in problem), result)
        if leader is result:
            return Row([*cells, "1"], "best") if result in self._leaders else Row([*cells, ""], "")
        return Row([*cells, times(table.ratio(result, leader))], "")

    def _failures(self) -> Iterator[tuple[str, str]]:
        """The first of each rival, and each message once."""
        table, seen = self._table, set[str]()
        for result in table.results:
            who, where = label_of(result, table), named(result, table.problem_names)
            if result.status != Status.OK and seen.isdisjoint([who, result.message]):
                seen |= {who, result.message}
                message = in_a_races_words(result.message)
                if result.status == Status.INACCURATE and result.metrics.get("checked_against"):
                    message += f" It is checked against {result.metrics['checked_against']}."
                yield printable(who + (where and f", with {where}")), printable(message)

    def as_text(self) -> str:
        parts = [aligned([self.headings, *(row.cells for row in self.rows)])]
        parts += [f"{who}: " + said.replace("\n", "\n    ") for who, said in self.failures.items()]
        return "\n\n".join([*parts, self.verdict])

    def as_markdown(self) -> str:
        parts = [markdown_table(self.headings, [row.cells for row in self.rows])]
        parts += [for_markdown(f"{who}: {said}") for who, said in self.failures.items()]
        return "\n\n".join([*parts, for_markdown(self.verdict)]) + "\n"

    def print_in_colour(self) -> None:
        from rich.console import Console
        from rich.table import Column, Table
        from rich.text import Text

        console, styles = Console(highlight=False), {"best": "bold green", "failed": "red"}
        *names, time, memory, relative = map(Text, self.headings)
        columns = [Column(name, overflow="fold") for name in names]
        columns += [Column(each, justify="right", no_wrap=True) for each in (time, memory)]
        table = Table(*columns, Column(relative), box=None, pad_edge=False)
        for row in self.rows:
            table.add_row(*map(Text, row.cells), style=styles.get(row.kind))
        console.print(table, end="\n")
        for who, said in self.failures.items():
            console.print(Text.assemble("\n", (f"{who}: ", "red"), said.replace("\n", "\n    ")))
        console.print(Text(f"\n{self.verdict}"))
