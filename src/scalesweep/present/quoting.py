"""Users' text stays text in Markdown and in LaTeX."""

import re
from collections.abc import Sequence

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


def for_markdown(text: str) -> str:
    """An underscore inside a word is no emphasis."""
    return re.sub(r"[\\`*\[\]<>|&~$@#]|\b_|_\b", r"\\\g<0>", " ".join(text.split()))


def markdown_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [
        map(for_markdown, headings),
        ["---"] * len(headings),
        *(map(for_markdown, r) for r in rows),
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def latex_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """It needs no package."""

    def line(texts: Sequence[str]) -> str:
        quoted = (" ".join(text.split()).translate(str.maketrans(_LATEX)) for text in texts)
        return " & ".join(quoted) + r" \\"

    opening = rf"\begin{{tabular}}{{{'r' * len(headings)}}}"
    body = [r"\hline", line(headings), r"\hline", *map(line, rows), r"\hline"]
    return "\n".join([opening, *body, r"\end{tabular}"])
