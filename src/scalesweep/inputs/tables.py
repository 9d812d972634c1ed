"""Numeric tables as people save them: any usual separator, titles, comments, Fortran exponents."""

import csv
import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

Names = Mapping[str, Sequence[str]]
"""Each wanted column, with the other names that it goes by."""

_SEPARATORS = (";", "\t", ",", "|", " ")
_COMMENT = "#%!"
# CLASS numbers its columns, and most programs put units in brackets.
_DECORATION = re.compile(r"\b\d+:|\[[^\]]*\]|\([^)]*\)(\^\S+)?")
# Fortran writes D for E, and drops the letter before an exponent of three digits.
_FORTRAN = re.compile(r"(?<=[\d.])(?:[dD](?=[-+\d])|(?=[-+]\d{3}$))")


def _split(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = " ".join(line.split())
    return [
        cell.strip()
        for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    ]


def _number(cell: str) -> float:
    return float(_FORTRAN.sub("e", cell.replace(",", ".").replace("−", "-")))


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


def _data_lines(lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
    cut = (
        (number, line.partition("#")[0])
        for number, line in lines
        if line.lstrip()[0] not in _COMMENT
    )
    return list(cut)


def read_table(
    path: Path, names: Names, *, header_needed: bool
) -> tuple[dict[str, np.ndarray], str]:
    """The wanted columns, and the header's line. Without a header they must be all, in order."""
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise ValueError("not a text table in UTF-8. Save it as CSV UTF-8")
    lines = [(n, line) for n, line in enumerate(text.splitlines(), 1) if line.strip(' \t,;|"')]
    data = _data_lines(lines)
    first_row = next((n for n, line in data if _holds_numbers(line)), len(text))
    # The header is the nearest line above the numbers that names them; a title may name them too.
    above = [
        (n, line, found) for n, line in lines if n < first_row and (found := _header(line, names))
    ]
    if above:
        start, title, (columns, separator) = above[-1]
    elif header_needed:
        words = set(re.findall(r"\w+", text.lower()))
        missing = [name for name, aliases in names.items() if words.isdisjoint((name, *aliases))]
        lack = f"; '{missing[0]}' is missing" if missing else ""
        raise ValueError(f"needs a header line with the columns {', '.join(names)}{lack}")
    else:
        start, title, columns, separator = first_row - 1, "", list(names), " "
    if repeated := [name for name in names if columns.count(name) > 1]:
        raise ValueError(f"line {start} has the column '{repeated[0]}' twice")
    rows = [(n, line) for n, line in data if n > start]
    if not rows:
        raise ValueError("has no row of numbers")
    return _parse(rows, columns, list(names), separator), title


def _holds_numbers(line: str) -> bool:
    """Mostly numbers, which a title is not."""
    counts = (
        (sum(map(_is_number, cells)), sum(map(bool, cells)))
        for cells in (_split(line, s) for s in _SEPARATORS)
    )
    return any(numbers >= 2 and 2 * numbers > filled for numbers, filled in counts)


def _cells(line: str, separator: str, count: int) -> list[str]:
    """Spreadsheets add and drop empty cells at the end of a row."""
    cells = _split(line, separator)
    while len(cells) > count and not cells[-1]:
        cells.pop()
    return cells


def _parse(
    rows: list[tuple[int, str]], columns: list[str], wanted: list[str], usual: str
) -> dict[str, np.ndarray]:
    while not columns[-1]:
        columns = columns[:-1]
    count, places = len(columns), [columns.index(name) for name in wanted]
    candidates = [usual, *_SEPARATORS] if usual != " " else _SEPARATORS
    fitting = [s for s in candidates if len(_cells(rows[0][1], s, count)) == count]
    readable = (s for s in fitting if all(_is_number(_split(rows[0][1], s)[at]) for at in places))
    separator = next(readable, (*fitting, usual)[0])
    table = []
    for number, line in rows:
        cells = _cells(line, separator, count)
        if len(cells) != count:
            raise ValueError(f"line {number} has {len(cells)} columns where {count} are expected")
        for name, cell in zip(wanted, picked := [cells[at] for at in places], strict=True):
            if not _is_number(cell) or not math.isfinite(_number(cell)):
                raise ValueError(f"line {number}: {name} is '{cell}', not a finite number")
        table.append((number, picked))
    _require_plain_commas([(number, cell) for number, cells in table for cell in cells])
    values = np.array([[_number(cell) for cell in cells] for _, cells in table])
    return dict(zip(wanted, values.T, strict=True))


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
    names: Names = {
        "mass": ("m",),
        "x": (),
        "y": (),
        "z": (),
        "vx": ("v_x",),
        "vy": ("v_y",),
        "vz": ("v_z",),
    }
    mass, *rest = read_table(path, names, header_needed=True)[0].values()
    return mass, np.stack(rest[:3], axis=1), np.stack(rest[3:], axis=1)


def read_spectrum(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Rising k in h/Mpc, and P in (Mpc/h)³."""
    names = {"k": ("k/h", "kh", "k_h"), "p": ("pk", "p_k", "power", "p_lin")}
    columns, header = read_table(path, names, header_needed=False)
    if re.search(r"1\s*/\s*mpc|[\[(]\s*mpc\s*\^", header.lower()):
        raise ValueError("its header has units without h. Give k in h/Mpc and P in (Mpc/h)^3")
    k, power = columns["k"], columns["p"]
    if len(k) < 2 or (k <= 0).any() or (power <= 0).any():
        raise ValueError("needs two rows or more, with k and P above zero")
    if not header and abs(np.sign(np.diff(k)).sum()) != len(k) - 1:
        raise ValueError("its first column is not an ordered k. Add a header line such as '# k P'")
    order = np.argsort(k)
    if (repeated := k[order][1:][np.diff(k[order]) == 0]).size:
        raise ValueError(f"has k = {repeated[0]:g} twice. Keep the rows of one redshift")
    return k[order], power[order]
