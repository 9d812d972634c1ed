"""Figures as part of the page, and as files."""

import base64
import io
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import matplotlib
from matplotlib.figure import Figure

from scalesweep.report.marks import Link, overlay
from scalesweep.report.style import COLUMN_INCHES, Drawing, styled

Draw = Callable[[], Iterable[Drawing]]
_NO_DATES = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}, "png": {}}


@dataclass(frozen=True)
class Picture:
    inline: str
    caption: str
    pixels: int
    """Its natural width."""
    files: dict[str, str]
    """By format, in Base64."""


def pictures(draw: Draw, formats: Sequence[str], link: Link, salt: str) -> list[Picture]:
    """`salt` keeps the ids within one call's figures apart from all others on the page."""
    found = []
    with styled():
        for number, (figure, caption) in enumerate(draw()):
            matplotlib.rcParams["svg.hashsalt"] = f"{salt} {number}"
            svg = re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", "?", _saved(figure, "svg", 110).decode())
            files = {"svg": base64.b64encode(svg.encode()).decode()} if "svg" in formats else {}
            inline = _for_the_page(svg, overlay(figure, link))
            found.append(Picture(inline, caption, round(96 * figure.get_figwidth()), files))
    if for_print := [name for name in formats if name != "svg"]:
        with styled(for_a_column=True):
            for picture, (figure, _) in zip(found, draw(), strict=True):
                figure.set_size_inches(
                    figure.get_size_inches() * COLUMN_INCHES / figure.get_figwidth()
                )
                for name in for_print:
                    picture.files[name] = base64.b64encode(_saved(figure, name, 400)).decode()
    return found


def _saved(figure: Figure, file_format: str, dpi: int) -> bytes:
    data = io.BytesIO()
    figure.savefig(data, format=file_format, dpi=dpi, metadata=_NO_DATES[file_format])
    return data.getvalue()


def _for_the_page(svg: str, marks: str) -> str:
    """Without the file's heading, and without the groups' ids, which every figure repeats."""
    svg = re.sub(r"<metadata>.*?</metadata>", "", svg[svg.index("<svg") :], flags=re.DOTALL)
    svg = re.sub(r'<g id="[^"]*"', "<g", svg)
    return re.sub(r">\s+<", "><", svg).rpartition("</svg>")[0] + marks + "</svg>"
