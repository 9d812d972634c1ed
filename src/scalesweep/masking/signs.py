"""Telling a secret by its name, its form or its surroundings."""

import re
from collections.abc import Iterator

SHORTEST = 6
"""A shorter value cannot be told from the rest of a text."""
ADDRESS = re.compile(r"""(?P<host>\b(?!file:)[a-z]+://[^/?\s]+)(?P<rest>[/?][^\s'"`)]+)""")

_SECRET_WORD = (
    r"token|secret|passw(?:or)?d|passphrase|credentials?|jwt"
    r"|(?:api|access|private|secret|licen[sc]e)[_-]?key"
)
_SUSPECT_WORD = r"key|auth|authorization|pass|pat|cookie|licen[sc]e|dsn|webhook"
_SECRET_NAME = re.compile(rf"(?:{_SECRET_WORD})_?\d*$", re.IGNORECASE)
_SUSPECT_NAME = re.compile(
    rf"(?:{_SECRET_WORD})(?![a-z])|(^|_)({_SUSPECT_WORD})(_|$)|_pwd$", re.IGNORECASE
)
_ABOUT_A_SECRET = re.compile(
    r"_(file|path|dir|sock|size|length|mode|type|name|count|limit|timeout|format|hash)$",
    re.IGNORECASE,
)
_SETTING_NAME = re.compile(
    r"(G?OMP|KMP|MKL|OPENBLAS|BLIS|NPY|XLA|JAX|NUMBA|POCL|PYOPENCL|CUDA|NCCL|ROCR|HIP|(PY)?TORCH"
    r"|OMPI|I_MPI|MPICH|UCX|FI|SLURM|MALLOC|LC)_\w+|PYTHON\w+|\w*(FLAGS|THREADS|PATH)"
    r"|CC|CXX|FC|LD_PRELOAD|GLIBC_TUNABLES|LANG"
)

_WORDS = re.compile(r"([A-Z]?[a-z]{1,11}+([_.]++|$))+|TRUE|FALSE")
_AMOUNT = re.compile(r"[-+.]?(\d[\d.:/|]*+[a-zµ/%±+-]{0,8}+){1,3}\.?", re.IGNORECASE)
"""Such as 12.5, 1e-3, 1m23s and 445MB/s."""
_QUOTED = "|".join(
    rf"(?<={quote})(?![\s),;$/])[^{quote}\n]{{{SHORTEST},2000}}(?={quote})" for quote in "'\""
)
_VALUE = rf"""["']?(?P<secret>{_QUOTED}|(?!/)[^\s'"`&;,()<>{{}}\[\]$\\]{{{SHORTEST},}})"""
_TELLING = [
    r"://(?P<secret>[^/\s@]{1,2000})@",
    rf"""(?:{_SECRET_WORD})["']?[ \t]?(?:=|:(?![ \t]?\w+=\w))[ \t]?{_VALUE}""",
    rf"--[a-z-]{{0,20}}(?:{_SECRET_WORD})[ \t]+{_VALUE}",
    rf"[?&][a-z-]{{0,10}}sig(?:nature)?={_VALUE}",
    rf"(?:bearer|authorization: (?:basic|token)) {_VALUE}",
    r"(?-i:\b(?P<secret>(?:gh[opsur]_|github_pat_|glpat-|xox[abps]-|pypi-Ag|AKIA|eyJ[\w-]{9,}\.)"
    r"[\w.-]{16,}|(?:hf_|sk-(?:[a-z]+\d*-){0,2})[A-Za-z0-9]{20}[\w-]*))",
]
_HINTING = [
    rf"(?:[_?&](?:{_SUSPECT_WORD}|pwd)=|--(?:{_SUSPECT_WORD})[ =]){_VALUE}",
    rf"""(?:-u|--user) ["']?[\w.@-]{{1,100}}:{_VALUE}""",
]
"""After these, only a value that looks random is a secret."""
_SHAPES = {re.compile(shape, re.IGNORECASE): shape in _HINTING for shape in _TELLING + _HINTING}


def is_secret_name(name: str) -> bool:
    """True for names such as API_TOKEN, which end in a word for a secret."""
    return bool(_SECRET_NAME.search(name))


def is_suspect_name(name: str) -> bool:
    """Also true for names such as SORT_KEY and TOKEN_BUCKET, which may be innocent."""
    return bool(_SUSPECT_NAME.search(name) and not _ABOUT_A_SECRET.search(name))


def is_setting_name(name: str) -> bool:
    return bool(_SETTING_NAME.fullmatch(name)) and not is_suspect_name(name)


def is_ordinary(value: str) -> bool:
    """True for short words and for amounts, which may well stand in a text for themselves."""
    return bool(_WORDS.fullmatch(value) or _AMOUNT.fullmatch(value))


def looks_random(value: str) -> bool:
    return len(value) >= 8 and any(map(str.isdigit, value)) and not is_ordinary(value)


def secret_spans(text: str) -> Iterator[tuple[int, int]]:
    """Where the values stand that show themselves as secrets. Some of these may overlap."""
    for shape, only_hints in _SHAPES.items() if len(text) > SHORTEST else ():
        for match in shape.finditer(text):
            value, lead = match["secret"], text[match.start() : match.start("secret")]
            # `token: identifier` is a parser's message, and `token=12.5ms` is a time.
            is_secret = looks_random(value) if only_hints else not is_ordinary(value)
            if is_secret or lead.lower().rstrip("'\"").endswith(("password=", "-password ")):
                yield match.span("secret")
