"""Replacing a run's secrets by masks, and its paths by shorter ones.

A mask is one word that holds a digest, so texts that were equal stay equal, and others differ.
"""

import hashlib
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from string import ascii_lowercase
from urllib.parse import quote, unquote

from scalesweep.masking.signs import (
    ADDRESS,
    SHORTEST,
    is_ordinary,
    is_secret_name,
    is_setting_name,
    is_suspect_name,
    secret_spans,
)

_SHORTEST_PIECE = 8
_MASK = re.compile(r"masked_[a-z]{8}")


def mask_of(value: str) -> str:
    if _MASK.fullmatch(value):
        return value
    digest = hashlib.sha256(value.encode(errors="backslashreplace")).digest()
    return "masked_" + "".join(ascii_lowercase[byte % 26] for byte in digest[:8])


def masks_in(text: str) -> list[str]:
    return _MASK.findall(text)


def hosts_alone(text: str) -> str:
    """Cuts each address after its host, since a private index has its token anywhere behind."""
    return ADDRESS.sub(r"\g<host>/…", text)


def from_home(path: str) -> str:
    home = os.path.expanduser("~").rstrip("/")  # noqa: PTH111  (Path.home raises without a home)
    return "~" + path.removeprefix(home) if home and f"{path}/".startswith(f"{home}/") else path


def _is_a_file(value: str) -> bool:
    return os.path.exists(value)  # noqa: PTH110  (it never raises)


def _spellings(values: Iterable[str]) -> list[str]:
    """As they are, and as an address, Python and the shell quote them. The longest come first."""
    found = {
        spelling
        for value in values
        for line in value.strip().splitlines()
        for spelling in (
            line,
            quote(line, safe="", errors="replace"),
            unquote(line),
            repr(line)[1:-1],
            line.replace("'", r"'\''"),
        )
        if len(spelling) >= SHORTEST and not _MASK.fullmatch(spelling)
    }
    return sorted(found, key=lambda spelling: (-len(spelling), spelling))


def _project_folders() -> tuple[str, ...]:
    """The working directory, also as the shell spells it through a link."""
    here, typed = str(Path.cwd()), os.environ.get("PWD", "")
    folders = {here, *([typed] if typed and os.path.realpath(typed) == here else [])} - {"/"}
    return tuple(sorted(folders, key=len, reverse=True))


@dataclass(frozen=True, kw_only=True)
class Secrets:
    """What one run must not store or show."""

    certain: Sequence[str] = ()
    """These are masked wherever they stand."""
    suspected: Sequence[str] = ()
    """These may be innocent, so they are masked only as whole words, and only in prose."""
    project: Sequence[str] = field(default_factory=_project_folders)

    @classmethod
    def among(
        cls,
        shell: Mapping[str, str],
        declared: Iterable[tuple[str, str]] = (),
        texts: Iterable[str] = (),
    ) -> "Secrets":
        """From the shell's variables, a config's own by name, and the config's other texts."""
        declared, texts = list(declared), list(texts)
        certain, suspected = set[str](), set[str]()
        for name, value in [*shell.items(), *declared]:
            if is_suspect_name(name) and not _is_a_file(value):
                is_certain = is_secret_name(name) and not is_ordinary(value)
                (certain if is_certain else suspected).add(value)
        own = [value for name, value in declared if not is_setting_name(name)]
        rests = (match["rest"] for text in [*own, *texts] for match in ADDRESS.finditer(text))
        parts = [part for rest in rests for part in re.split(r"[/?&=@#]", rest)]
        typed = "\n".join([*own, *texts, *(value for value in shell.values() if "://" in value)])
        for start, end in secret_spans(typed):  # A program may print one of these on its own.
            parts += [typed[start:end], *typed[start:end].split(":")]
        suspected.update(v for v in [*own, *parts] if not (is_ordinary(v) or _is_a_file(v)))
        return cls(certain=_spellings(certain), suspected=_spellings(suspected - certain))

    def in_value(self, text: str) -> str:
        """Masks what is known or shows itself as a secret. It suits data, such as a parameter."""
        text, pieces, done = self.known_in(text), [], 0
        for start, end in sorted(secret_spans(text)):
            if end > done:
                pieces += [text[done:start], mask_of(text[max(start, done) : end])]
                done = end
        return "".join(pieces) + text[done:]

    def known_in(self, text: str) -> str:
        """Masks the certain secrets alone."""
        for secret in self.certain:
            if secret in text:
                text = text.replace(secret, mask_of(secret))
        return text

    def in_prose(self, text: str, sparing: Iterable[str] = ()) -> str:
        """Also masks what may be a secret, and gives paths from the project or the home folder.

        Whatever the patterns in `sparing` match stays as it is.
        """
        spans = (m.span() for pattern in sparing for m in re.finditer(pattern, text, re.MULTILINE))
        pieces, done = [], 0
        for start, end in sorted(spans):
            pieces += [self._in_plain_prose(text[done:start]), text[max(start, done) : end]]
            done = max(done, end)
        return "".join(pieces) + self._in_plain_prose(text[done:])

    def restored(self, text: str) -> str:
        """Puts back the suspected values, since a pattern may need one."""
        for secret in self.suspected:
            text = text.replace(mask_of(secret), secret)
        return text

    def in_variables(self, variables: Mapping[str, str]) -> dict[str, str]:
        """Settings stay readable. Any other value only has to be compared, and gets its digest."""
        return {
            name: self.in_prose(value) if is_setting_name(name) else mask_of(value)
            for name, value in variables.items()
        }

    def with_short_paths(self, text: str) -> str:
        for folder, short, pattern in self._folders:
            if folder in text:
                text = pattern.sub(short, text)
        return text

    @cached_property
    def _folders(self) -> list[tuple[str, str, re.Pattern[str]]]:
        start, end = r"(?:(?<![\w.~-])|(?<=-[A-Z]))", r"(?![\w-]|\.\w)"
        home = os.path.expanduser("~").rstrip("/")  # noqa: PTH111
        shortened = [(f"{folder}/", "", r"(?=[\w.])") for folder in self.project]
        shortened += [(folder, ".", end) for folder in self.project]
        shortened += [(home, "~", end)] if home else []
        return [(at, to, re.compile(start + re.escape(at) + rest)) for at, to, rest in shortened]

    def occur_in(self, text: str) -> bool:
        return self._without_suspected(self.in_value(text)) != text

    def _without_suspected(self, text: str) -> str:
        for secret in self.suspected:
            if secret in text:
                alone = rf"(?<!\w)(?<!\d\.){re.escape(secret)}(?!\w|\.\d)"
                text = re.sub(alone, mask_of(secret), text)
        return text

    def _in_plain_prose(self, text: str) -> str:
        text = self._without_suspected(self.in_value(text))
        for secret in self.certain:
            text = _without_pieces(text, secret)
        return self.with_short_paths(text)


def _without_pieces(text: str, secret: str) -> str:
    """A long message is cut, which may leave a secret's start at a line's end, or the reverse."""
    start, end = secret[:_SHORTEST_PIECE], secret[-_SHORTEST_PIECE:]
    if start not in text and end not in text:
        return text
    lengths, lines = range(len(secret) - 1, _SHORTEST_PIECE - 1, -1), text.split("\n")
    for place, line in enumerate(lines):
        if end in line and (n := next((n for n in lengths if line.startswith(secret[-n:])), 0)):
            line = mask_of(secret) + line[n:]
        if start in line and (n := next((n for n in lengths if line.endswith(secret[:n])), 0)):
            line = line[:-n] + mask_of(secret)
        lines[place] = line
    return "\n".join(lines)
