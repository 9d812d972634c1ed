"""HTML, Markdown and LaTeX, in all of which users' text stays text."""

import re
from collections.abc import Sequence
from typing import Any

import jinja2
from markupsafe import Markup, escape

from scalesweep.core import wording


def _with_code(text: str) -> Markup:
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.PackageLoader("scalesweep.present"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "default": str}
_ENVIRONMENT.filters |= {
    "assignments": wording.assignments,
    "byte_count": wording.byte_count,
    "counted": wording.counted,
    "duration": wording.duration,
    "factor": wording.factor,
    "listing": wording.listing,
    "number": wording.number,
    "with_code": _with_code,
}


def render(template: str, **values: Any) -> str:
    return _ENVIRONMENT.get_template(template).render(**values)


_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
}
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$@#]|\b_|_\b")
"""An underscore inside a word is no emphasis."""


def for_markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", " ".join(text.split()))


def markdown_with_code(text: str) -> str:
    """What stands between backticks stays code, and all else text."""
    parts = re.split(r"(`[^`]+`)", " ".join(text.split()))
    return "".join(
        part if at % 2 else _MARKDOWN.sub(r"\\\g<0>", part) for at, part in enumerate(parts)
    )


def markdown_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [
        map(for_markdown, headings),
        ["---"] * len(headings),
        *(map(for_markdown, r) for r in rows),
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def latex_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """A tabular that needs no LaTeX package."""

    def line(texts: Sequence[str]) -> str:
        quoted = (" ".join(text.split()).translate(str.maketrans(_LATEX)) for text in texts)
        return " & ".join(quoted) + r" \\"

    opening = rf"\begin{{tabular}}{{{'r' * len(headings)}}}"
    body = [r"\hline", line(headings), r"\hline", *map(line, rows), r"\hline"]
    return "\n".join([opening, *body, r"\end{tabular}"])
