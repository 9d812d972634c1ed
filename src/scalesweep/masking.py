"""Keeping secrets and the user's own paths out of what is stored and shown.

A mask is one word that holds a digest, so texts that were equal stay equal, and others differ.
"""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from string import ascii_lowercase
from urllib.parse import quote, unquote

SHORTEST = 6
"""A shorter value cannot be told from the rest of a text."""
_SHORTEST_PIECE = 8
_MASK = re.compile(r"masked_[a-z]{8}")

_SECRET_WORD = (
    r"token|secret|passw(?:or)?d|passphrase|credentials?|(?:api|access|private|licen[sc]e)[_-]?key"
)
_SECRET_NAME = re.compile(rf"(?:{_SECRET_WORD}|jwt)(?![a-z])", re.IGNORECASE)
_SUSPECT_NAME = re.compile(
    r"(^|_)(key|auth|authorization|pass|pat|cookie|licen[sc]e|dsn|webhook)(_|$)|_pwd$",
    re.IGNORECASE,
)
_ABOUT_A_SECRET = re.compile(
    r"_(file|path|dir|sock|size|length|mode|type|name|count|limit|timeout)$", re.IGNORECASE
)
_SETTING_NAME = re.compile(
    r"(G?OMP|KMP|MKL|OPENBLAS|BLIS|NPY|XLA|JAX|NUMBA|POCL|PYOPENCL|CUDA|NCCL|ROCR|HIP|(PY)?TORCH"
    r"|OMPI|I_MPI|MPICH|UCX|FI|SLURM|MALLOC|LC)_\w+|PYTHON\w+|\w*(FLAGS|THREADS|PATH)"
    r"|CC|CXX|FC|LD_PRELOAD|GLIBC_TUNABLES|LANG"
)

_WORDS = re.compile(r"[a-z_.]+|[A-Z][a-z]+|TRUE|FALSE")
_AMOUNT = re.compile(r"[-+.]?(\d[\d.:]*+[a-zµ/%±+|-]{0,8}+){1,3}\.?", re.IGNORECASE)
"""Such as 12.5, 1e-3, 1m23s and 445MB/s."""
_VALUE = rf"""(?P<secret>(?!/)[^\s'"`&;,()<>{{}}\[\]$\\]{{{SHORTEST},}})"""
_SHAPES = [
    re.compile(shape, re.IGNORECASE)
    for shape in (
        r"://(?P<secret>[^/\s@]{1,2000})@",
        rf"""(?:{_SECRET_WORD})["']?[ \t]?[=:][ \t]?["']?{_VALUE}""",
        rf"""--[a-z-]{{0,20}}(?:{_SECRET_WORD})[ \t]+["']?{_VALUE}""",
        rf"[?&](?:[a-z-]{{0,10}}sig(?:nature)?|key|auth)={_VALUE}",
        rf"(?:bearer|authorization: (?:basic|token)) {_VALUE}",
        r"(?-i:\b(?P<secret>(?:gh[opsur]_|github_pat_|glpat-|xox[abps]-|pypi-Ag|AKIA|eyJ[\w-]{9,}\.)"
        r"[\w.-]{16,}|(?:hf_|sk-(?:[a-z]+\d*-){0,2})[A-Za-z0-9]{20}[\w-]*))",
    )
]
_ADDRESS = re.compile(r"""(?P<host>\b(?!file:)[a-z]+://[^/?\s]+)(?P<rest>[/?][^\s'"`)]+)""")


def mask_of(value: str) -> str:
    if _MASK.fullmatch(value):
        return value
    digest = hashlib.sha256(value.encode(errors="backslashreplace")).digest()
    return "masked_" + "".join(ascii_lowercase[byte % 26] for byte in digest[:8])


def hosts_alone(text: str) -> str:
    """Cuts each address after its host, since a private index has its token anywhere behind."""
    return _ADDRESS.sub(r"\g<host>/…", text)


def from_home(path: str) -> str:
    home = os.path.expanduser("~").rstrip("/")  # noqa: PTH111  (Path.home raises without a home)
    return "~" + path.removeprefix(home) if home and f"{path}/".startswith(f"{home}/") else path


def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name) and not _ABOUT_A_SECRET.search(name))


def _is_suspect_name(name: str) -> bool:
    is_suspect = _SUSPECT_NAME.search(name) and not _ABOUT_A_SECRET.search(name)
    return bool(is_suspect) or is_secret_name(name)


def is_setting_name(name: str) -> bool:
    return bool(_SETTING_NAME.fullmatch(name)) and not _is_suspect_name(name)


def _is_ordinary(value: str) -> bool:
    """A word, an amount or a file's path, any of which may well stand in a text for itself."""
    return bool(_WORDS.fullmatch(value) or _AMOUNT.fullmatch(value)) or _is_a_file(value)


def _is_a_file(value: str) -> bool:
    return os.path.exists(value)  # noqa: PTH110  (it never raises)


def _is_meant_as_a_secret(match: re.Match[str]) -> bool:
    """`token: identifier` is a parser's message, and `token=12.5ms` is a time."""
    value, lead = match["secret"], match[0].removesuffix(match["secret"]).lower()
    is_ordinary = _WORDS.fullmatch(value) or _AMOUNT.fullmatch(value)
    return not is_ordinary or (lead.endswith(("password=", "password ")) and value.isalnum())


def _shaped(text: str) -> Iterator[str]:
    """The values in a text whose surroundings or form show them to be secrets."""
    for match in (match for shape in _SHAPES for match in shape.finditer(text)):
        if _is_meant_as_a_secret(match):
            yield from (match["secret"], *match["secret"].split(":"))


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
            if is_secret_name(name) and not _is_ordinary(value):
                certain.add(value)
            elif _is_suspect_name(name) and not _is_a_file(value):
                suspected.add(value)
        own = [value for name, value in declared if not is_setting_name(name)]
        rests = (match["rest"] for text in [*own, *texts] for match in _ADDRESS.finditer(text))
        parts = [part for rest in rests for part in re.split(r"[/?&=@#]", rest)]
        suspected.update(value for value in [*own, *parts] if not _is_ordinary(value))
        with_a_login = [value for value in shell.values() if "://" in value]
        for value in _shaped("\n".join([*with_a_login, *own, *texts])):
            (suspected if _is_ordinary(value) else certain).add(value)
        return cls(certain=_spellings(certain), suspected=_spellings(suspected - certain))

    def in_value(self, text: str) -> str:
        """Masks what is surely a secret. It suits data, such as a parameter's value."""
        for secret in self.certain:
            if secret in text:
                text = text.replace(secret, mask_of(secret))
        for shape in _SHAPES if len(text) > SHORTEST else ():
            text = shape.sub(_masked_shape, text)
        return text

    def in_prose(self, text: str, reading: Iterable[str] = ()) -> str:
        """Also masks what may be a secret, and gives paths from the project or the home folder.

        Whatever the patterns in `reading` match is data, and so changes only as a value does.
        """
        text = self.in_value(text)
        spans = (m.span() for pattern in reading for m in re.finditer(pattern, text, re.MULTILINE))
        pieces, done = [], 0
        for start, end in sorted(spans):
            pieces += [self._in_plain_prose(text[done:start]), text[max(start, done) : end]]
            done = max(done, end)
        return "".join(pieces) + self._in_plain_prose(text[done:])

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

    def are_in(self, text: str) -> bool:
        return self._without_suspected(self.in_value(text)) != text

    def _without_suspected(self, text: str) -> str:
        for secret in self.suspected:
            if secret in text:
                alone = rf"(?<!\w)(?<!\d\.){re.escape(secret)}(?!\w|\.\d)"
                text = re.sub(alone, mask_of(secret), text)
        return text

    def _in_plain_prose(self, text: str) -> str:
        text = self._without_suspected(text)
        for secret in self.certain:
            text = _without_pieces(text, secret)
        return self.with_short_paths(text)


def _masked_shape(match: re.Match[str]) -> str:
    if not _is_meant_as_a_secret(match) or _MASK.fullmatch(match["secret"]):
        return match[0]
    start, end = (edge - match.start() for edge in match.span("secret"))
    return match[0][:start] + mask_of(match["secret"]) + match[0][end:]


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
