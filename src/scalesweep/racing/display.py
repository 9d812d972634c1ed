"""A race's small table, for a terminal, a pipe, Markdown and a notebook."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from scalesweep.analysis.columns import MEMORY
from scalesweep.analysis.results import PointResult
from scalesweep.core.report import Status
from scalesweep.core.wording import aligned, byte_count, duration
from scalesweep.present.markup import for_markdown, markdown_table
from scalesweep.present.reasons import why_excluded
from scalesweep.present.words import named, times
from scalesweep.racing.names import label_of
from scalesweep.racing.verdict import RaceWords


def printable(text: str) -> str:
    """A program's output must not steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", text)


@dataclass(frozen=True)
class Row:
    cells: list[str]
    kind: str
    """`best`, `failed` or nothing."""


class Display:
    def __init__(self, words: RaceWords) -> None:
        self._table = table = words.table
        noun = "command" if table.sweep.study.reading else "function"
        self.headings = [*table.problem_names, noun, "time", "memory", "relative (95% interval)"]
        self.rows = [self._row(result) for problem in table.problems for result in problem]
        self.failures = dict(self._failures())
        """Messages, by who has failed."""
        self.verdict = printable(words.verdict)

    def _row(self, result: PointResult) -> Row:
        table = self._table
        names = [*(result[name] for name in table.problem_names), label_of(result, table)]
        cells = [printable(" ".join(str(name).split())) for name in names]
        if not result.is_timed:
            return Row([*cells, "", "", str(result.status).replace("_", " ")], "failed")
        megabytes = result.value(MEMORY)
        cells += [duration(result.seconds), byte_count(megabytes * 1e6) if megabytes > 0 else ""]
        if (standing := table.standing(result)) and result is not table.decision_on(result).leader:
            return Row([*cells, times(standing.relative)], "")
        if table.exclusion(result):
            return Row(
                [
                    *cells,
                    str(result.flaw[0])
                    if result.flaw and result.status == Status.OK
                    else why_excluded(result, table),
                ],
                "failed" * (not result.is_sound),
            )
        return Row([*cells, "1"], "best" * (result is table.decision_on(result).winner))

    def _failures(self) -> Iterator[tuple[str, str]]:
        """The first of each rival, and each message once."""
        table, seen = self._table, set[str]()
        for result in table.results:
            who, where = label_of(result, table), named(result, table.problem_names)
            if result.status != Status.OK and seen.isdisjoint([who, result.message]):
                seen |= {who, result.message}
                message = result.message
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
