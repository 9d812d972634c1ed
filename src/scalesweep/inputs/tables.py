"""Numeric tables as people save them: any usual separator, titles, comments, Fortran exponents."""

import csv
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scalesweep.numerals import printed_float

Names = Mapping[str, Sequence[str]]
"""Each wanted column, with the other names that it goes by."""

_SEPARATORS = (";", "\t", ",", "|", " ")
_COMMENT = "#%!"
_LABEL_COLUMNS = ("name", "body", "label", "planet", "object", "id")
_BODY_COLUMNS: Names = {
    "mass": ("m",),
    "x": (),
    "y": (),
    "z": (),
    "vx": ("v_x",),
    "vy": ("v_y",),
    "vz": ("v_z",),
}
# CLASS numbers its columns, and most programs put units in brackets.
_DECORATION = re.compile(r"\b\d+:|\[[^\]]*\]|\([^)]*\)(\^\S+)?")
# What spreadsheets write for a formula that failed, in several languages.
_FAILED_CELL = re.compile(
    r"#(N/?[ADV]|[¡¿]?[A-ZÄÖÜÉÚ/0_]+[!?])(?=[,;|\t]|$| +[-+.#\d])|#{3,}(?=[,;|\t])"
)


@dataclass(frozen=True)
class Table:
    columns: dict[str, np.ndarray]
    width: int
    header: str
    """The line that names them, if there is one."""
    above: list[str]
    """The lines above the rows, with the header."""
    below: list[str]
    """The comments among the rows and after them."""
    labels: list[str]
    """The rows' names, if a column holds them."""


def _split(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = " ".join(line.split())
    return [
        cell.strip()
        for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    ]


def _number(cell: str) -> float:
    return printed_float(cell.replace(",", "."))


def _is_number(cell: str) -> bool:
    try:
        _number(cell)
    except ValueError:
        return False
    return True


def _header(line: str, names: Names) -> tuple[list[str], str] | None:
    """The line's columns under their usual names, and its separator, if none is missing."""
    usual = {alias: name for name, aliases in names.items() for alias in (name, *aliases)}
    text = _DECORATION.sub("", line.lstrip(_COMMENT)).lower()
    for separator in _SEPARATORS:
        cells = [usual.get(cell, cell) for cell in _split(text, separator)]
        if names.keys() <= set(cells):
            return cells, separator
    return None


def read_table(path: Path, names: Names, *, header_needed: bool) -> Table:
    """Without a header, the wanted columns must be all that there are, and in order."""
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise ValueError("not a text table in UTF-8. Save it as CSV UTF-8")
    lines = [(n, line) for n, line in enumerate(text.splitlines(), 1) if line.strip(' \t,;|"')]
    first_row = next((row for row in lines if _is_a_row(row[1])), (len(text) + 1, ""))
    # The header is the nearest line above the numbers that names them; a title may name them too.
    above = [(n, line) for n, line in lines if n < first_row[0]]
    headers = [(n, *found) for n, line in above if (found := _header(line, names))]
    below = [line for n, line in lines if n >= first_row[0] and not _is_marked(line)]
    if headers and (header_needed or not _is_a_title(*headers[-1][1:], names, below)):
        start, columns, separator = headers[-1]
    elif header_needed:
        raise ValueError(_missing_header(text, names, first_row[1]))
    else:
        start, columns, separator = first_row[0] - 1, list(names), " "
    if repeated := [name for name in names if columns.count(name) > 1]:
        raise ValueError(f"line {start} has the column '{repeated[0]}' twice")
    while not columns[-1]:
        columns.pop()
    grid = _Grid(columns, list(names), separator)
    rows = [(n, line) for n, line in lines if n > start and not grid.is_comment(n, line)]
    if not rows:
        raise ValueError("has no row of numbers")
    taken = {n for n, _ in rows}
    return Table(
        columns=grid.parse(rows),
        width=len(columns),
        header=next((line for n, line in above if headers and n == headers[-1][0] == start), ""),
        above=[line for _, line in above],
        below=[line for n, line in lines if n >= first_row[0] and n not in taken],
        labels=grid.labels(rows),
    )


def _is_a_row(line: str) -> bool:
    """Mostly numbers, which a title is not. A cell that a spreadsheet could not fill counts."""
    if _is_marked(line):
        return False
    for text in dict.fromkeys([line, line.partition("#")[0]]):
        for separator in _SEPARATORS:
            cells = _split(text, separator)
            numbers, filled = sum(map(_is_number, cells)), sum(map(bool, cells))
            failed = sum(bool(_FAILED_CELL.fullmatch(cell)) for cell in cells)
            if numbers + failed >= 2 and 2 * (numbers + failed) > filled:
                return True
    return False


def _is_marked(line: str) -> bool:
    return line.lstrip()[0] in _COMMENT and not _FAILED_CELL.match(line.lstrip())


def _is_a_title(columns: list[str], separator: str, names: Names, rows: list[str]) -> bool:
    """A sentence that mentions the columns, above just those columns. A remark is a column too."""
    count = len(list(filter(None, columns)))
    fits = any(len(_split(row.partition("#")[0].strip(), separator)) == count for row in rows)
    starts_with_them = set(columns[: len(names)]) == names.keys()
    return count > len(names) == _width("".join(rows[:1])) and not (fits and starts_with_them)


def _width(row: str) -> int:
    """How many numbers it holds."""
    return max(sum(map(_is_number, _split(row, separator))) for separator in _SEPARATORS)


def _missing_header(text: str, names: Names, first_row: str) -> str:
    words = set(re.findall(r"\w+", text.lower()))
    missing = [name for name, aliases in names.items() if words.isdisjoint((name, *aliases))]
    need = f"needs a header line with the columns {', '.join(names)}"
    if len(missing) < len(names):
        return f"{need}; '{missing[0]}' is missing" if missing else need
    separator = max(_SEPARATORS, key=lambda s: sum(map(_is_number, _split(first_row, s))))
    width = len(_cells(first_row, separator, 0))
    if width < len(names):
        return f"{need}; its rows have only {width} columns" if width else need
    spare = [f"other{place}" for place in range(1, width - len(names))]
    fitting = [*names] if width == len(names) else ["id", *names, *spare]
    return (
        f"needs a header line that names its {width} columns, such as "
        f"'{separator.join(fitting)}' if that is their order"
    )


def _cells(line: str, separator: str, count: int) -> list[str]:
    """Spreadsheets add and drop empty cells at the end of a row."""
    cells = _split(line, separator)
    while len(cells) > count and not cells[-1]:
        cells.pop()
    return cells


class _Grid:
    """The columns that every row must have."""

    def __init__(self, columns: list[str], wanted: list[str], separator: str) -> None:
        self._count, self._usual = len(columns), separator
        self._places = {name: columns.index(name) for name in wanted}
        self._label = next(
            (columns.index(name) for name in _LABEL_COLUMNS if name in columns), None
        )
        self._separators = [separator, *_SEPARATORS] if separator != " " else _SEPARATORS

    def _fit(self, line: str, separator: str) -> list[str] | None:
        """Its cells, less a comment at its end. A name may hold a # too."""
        ends = [len(line), *(at for at, letter in enumerate(line) if letter == "#")]
        readings = (_cells(line[:end], separator, self._count) for end in ends)
        fitting = [cells for cells in readings if len(cells) == self._count]
        return next(filter(self._is_readable, fitting), fitting[0] if fitting else None)

    def _is_readable(self, cells: list[str]) -> bool:
        return all(_is_number(cells[at]) for at in self._places.values())

    def is_comment(self, number: int, line: str) -> bool:
        """A line that starts like a comment may still be a row."""
        if not _is_marked(line):
            return False
        for cells in filter(None, (self._fit(line, s) for s in self._separators)):
            rest = cells[0].lstrip(_COMMENT)
            if rest.startswith(" ") or not self._is_readable(["0", *cells[1:]]):
                continue
            if 0 in self._places.values():  # A number that is commented out, or else a bad cell.
                return _is_number(rest)
            raise ValueError(
                f"line {number} starts with '{cells[0]}', so it may be a comment or a row. "
                f"Put a space after the {cells[0][0]} of a comment, or quotes round a name"
            )
        return True

    def _separator_of(self, line: str) -> str:
        fitting = {s: cells for s in self._separators if (cells := self._fit(line, s))}
        readable = (s for s, cells in fitting.items() if self._is_readable(cells))
        return next(readable, (*fitting, self._usual)[0])

    def labels(self, rows: list[tuple[int, str]]) -> list[str]:
        if self._label is None:
            return []
        separator = self._separator_of(rows[0][1])
        return [cells[self._label] for _, line in rows if (cells := self._fit(line, separator))]

    def parse(self, rows: list[tuple[int, str]]) -> dict[str, np.ndarray]:
        separator = self._separator_of(rows[0][1])
        table = [(number, self._picked(number, line, separator)) for number, line in rows]
        _require_plain_commas([(number, cell) for number, cells in table for cell in cells])
        values = np.array([[_number(cell) for cell in cells] for _, cells in table])
        return dict(zip(self._places, values.T, strict=True))

    def _picked(self, number: int, line: str, separator: str) -> list[str]:
        cells = self._fit(line, separator)
        if cells is None:
            found = len(_cells(line.partition(" #")[0], separator, self._count))
            raise ValueError(f"line {number} has {found} columns where {self._count} are expected")
        for name, at in self._places.items():
            if not _is_number(cells[at]) or not math.isfinite(_number(cells[at])):
                raise ValueError(f"line {number}: {name} is '{cells[at]}', not a finite number")
        return [cells[at] for at in self._places.values()]


def _require_plain_commas(cells: list[tuple[int, str]]) -> None:
    """A comma is read as a decimal mark only where it cannot be grouping thousands."""
    commas = [(number, cell) for number, cell in cells if "," in cell]
    grouping = all(re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", cell) for _, cell in commas)
    if commas and (grouping or any("." in cell for _, cell in cells)):
        raise ValueError(
            f"line {commas[0][0]}: the comma in '{commas[0][1]}' may mark decimals or thousands. "
            "Write numbers with a decimal point and no grouping"
        )


def read_bodies(path: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Masses, positions and velocities."""
    table = read_table(path, _BODY_COLUMNS, header_needed=True)
    if table.labels and table.labels[-1].lower().rstrip(":") in ("total", "totals", "sum"):
        raise ValueError(f"the last row, '{table.labels[-1]}', is no body. Remove it, or rename it")
    mass, *rest = table.columns.values()
    return mass, np.stack(rest[:3], axis=1), np.stack(rest[3:], axis=1)


def read_body_names(path: Path) -> list[str]:
    """Empty if the table has none."""
    names = read_table(path, _BODY_COLUMNS, header_needed=True).labels
    return names if any(names) else []
