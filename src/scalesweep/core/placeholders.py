"""Putting values where a text says `{name}`. All other braces stay as they are."""

import re
import shlex
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from string import Template
from typing import Any

BUILT_VARIABLE = "SCALESWEEP_BUILT"
"""Names the folder that holds the user's projects, as they were built for one revision."""

PLACEHOLDER = re.compile(r"(?<!\$)\{(\w+)(:words)?\}")
_HARMLESS = re.compile(r"[\w@%+:./-]+|-[\w@%+=:./-]+", re.ASCII)
_TOKEN = re.compile(
    rf"{PLACEHOLDER.pattern}|\\[^{{]|\$\("
    r"|(?<!<)<<-? *(['\"\\]?)([A-Za-z_]\w*)['\"]?"  # The start of a here-document.
    r"|(?<![^\s;])(#)|.",
    re.DOTALL,
)
_OWN_FOLDER = re.compile(r"\$\(pwd\)|`pwd`|\$(OLD)?PWD\b|\$\{(OLD)?PWD\}")
Values = Mapping[str, Any]


def names_in(text: str) -> set[str]:
    return {match[1] for match in PLACEHOLDER.finditer(text)}


def as_text(value: Any) -> str:
    if isinstance(value, list):
        return " ".join(map(as_text, value))
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)


def _words(value: Any, split: bool) -> list[str]:
    if isinstance(value, list):
        return [word for item in value for word in _words(item, split)]
    return shlex.split(as_text(value)) if split else [as_text(value)]


def fill_text(text: str, values: Values) -> str:
    return PLACEHOLDER.sub(lambda m: as_text(values[m[1]]) if m[1] in values else m[0], text)


def fill_pattern(pattern: str, values: Values, escape: Callable[[str], str] = re.escape) -> str:
    """A regular expression or a glob, in which each value stands only for itself."""
    return fill_text(pattern, {name: escape(as_text(value)) for name, value in values.items()})


def split_where_unquoted(line: str, names: Collection[str]) -> str:
    """The line with `:words` added to these placeholders, wherever no quote is open."""
    quoting, pieces = _Quoting(), []
    for token in _TOKEN.finditer(line):
        pieces.append(
            f"{{{token[1]}:words}}" if token[1] in names and quoting.is_bare else token[0]
        )
        quoting.read(token)
    return "".join(pieces)


def words_of(line: str, values: Values) -> list[str]:
    """Roughly what the shell will see, to find the files and programs that a line names."""
    reader = shlex.shlex(line, posix=True, punctuation_chars=True)
    reader.whitespace_split = True
    try:
        tokens = list(reader)
    except ValueError:  # An apostrophe in a here-document.
        tokens = line.split()
    words = []
    for token in tokens:
        whole = PLACEHOLDER.fullmatch(token)
        if whole and whole[1] in values:
            words += _words(values[whole[1]], split=bool(whole[2]))
        else:
            words.append(fill_text(token, values))
    return words


def paths_in(line: str, values: Values, variables: Mapping[str, str]) -> list[str]:
    """The words of a line, each also as a path from every folder that the line has entered."""
    folders, paths = [Path()], list[str]()
    for written in words_of(_OWN_FOLDER.sub(".", line), values):
        expanded = Template(re.sub(r"^~(?=/)", "$HOME", written)).safe_substitute(variables)
        word = fill_text(expanded, values)
        if paths[-1:] in (["cd"], ["pushd"]):
            folders += [folder / word for folder in (folders[0], folders[-1])]
        paths += [str(folder / word.rpartition("=")[2]) for folder in folders[1:]]
        paths.append(word)
    return paths


def fill_line(line: str, values: Values) -> str:
    """A script for bash. No value is ever read as shell syntax, wherever it stands.

    One that holds anything special goes through a variable, which the shell does not parse.
    """
    quoting, assignments, pieces = _Quoting(), list[str](), list[str]()

    def refer_to(word: str) -> str:
        assignments.append(f"_value{len(assignments)}={shlex.quote(word)}; ")
        return quoting.around(f"${{_value{len(assignments) - 1}}}")

    for token in _TOKEN.finditer(line):
        if token[1] not in values:
            pieces.append(token[0])
            quoting.read(token)
            continue
        words = _words(values[token[1]], split=bool(token[2]))
        # `$x{n}` must not name another variable, nor `{n}>file` a file descriptor.
        would_join = re.search(r"\$\w*$", line[: token.start()]) or line[token.end() :][:1] in (
            "<",
            ">",
        )
        is_plain = all(map(_HARMLESS.fullmatch, words)) and not would_join
        pieces.append(" ".join(words if is_plain or quoting.is_verbatim else map(refer_to, words)))
    return "".join(assignments + pieces)


class _Quoting:
    """Follows a script far enough to know what kind of quotes are open."""

    def __init__(self) -> None:
        self._open = ["("]
        self._line = self._ending = self._coming = ""

    @property
    def is_verbatim(self) -> bool:
        """In a quoted here-document, where the shell neither expands nor parses."""
        return self._open[-1] == "verbatim"

    @property
    def is_bare(self) -> bool:
        return self._open[-1] == "("

    def around(self, variable: str) -> str:
        forms = {"'": f"'\"{variable}\"'", '"': variable, "document": variable}
        return forms.get(self._open[-1], f'"{variable}"')

    def read(self, token: re.Match[str]) -> None:
        text, inside = token[0], self._open[-1]
        if text == "\n":
            self._end_line()
            return
        self._line += text
        if inside == "'":
            if text.endswith("'"):  # A backslash escapes nothing here.
                self._open.pop()
        elif inside in ("#", "verbatim"):
            return
        elif text == "$(" or (inside == "(" and (text in ("(", "'", '"') or token[5])):
            self._open.append(text[-1])
        elif (inside, text) in (('"', '"'), ("(", ")")) and self._open[1:]:
            self._open.pop()
        elif inside == "(" and token[4]:
            self._ending, self._coming = token[4], "verbatim" if token[3] else "document"

    def _end_line(self) -> None:
        in_document = self._open[-1] in ("document", "verbatim")
        if self._open[-1] == "#" or (in_document and self._line.strip() == self._ending):
            self._open.pop()
        if self._coming:
            self._open.append(self._coming)
        self._line = self._coming = ""
