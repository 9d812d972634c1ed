"""Figures as part of the page, and as files."""

import base64
import io
import re
import textwrap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import matplotlib
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from scalesweep.present.marks import Link, overlay
from scalesweep.present.style import COLUMN_INCHES, Drawing, styled

Draw = Callable[[], Iterable[Drawing]]
_NO_DATES = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}, "png": {}}
_THEMED = {"#ffffff": "var(--paper)", "#262626": "var(--ink)", "#000000": "var(--ink)"}
_THEMED |= {"#e6e6e6": "var(--line)", "#cccccc": "var(--line)"}


@dataclass(frozen=True)
class Picture:
    inline: str
    caption: str
    pixels: int
    """Its natural width."""
    files: dict[str, str]
    """The figure's files in Base64, by format."""


def pictures(draw: Draw, formats: Sequence[str], link: Link, salt: str) -> list[Picture]:
    """`salt` keeps the ids within one call's figures apart from all others on the page."""
    drawn = []
    with styled():
        for number, (figure, caption) in enumerate(draw()):
            matplotlib.rcParams["svg.hashsalt"] = f"{salt} {number}"
            svg = _saved(figure, caption, "svg", 110).decode()
            svg = re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", "?", svg)
            files = {"svg": base64.b64encode(svg.encode()).decode()} if "svg" in formats else {}
            inline = _for_the_page(svg, figure, overlay(figure, link))
            drawn.append(Picture(inline, caption, round(96 * figure.get_figwidth()), files))
    if for_print := [name for name in formats if name != "svg"]:
        with styled(for_a_column=True):
            for picture, (figure, caption) in zip(drawn, draw(), strict=True):
                figure.set_size_inches(
                    figure.get_size_inches() * COLUMN_INCHES / figure.get_figwidth()
                )
                for name in for_print:
                    data = _saved(figure, caption, name, 400)
                    picture.files[name] = base64.b64encode(data).decode()
    return drawn


def _saved(figure: Figure, caption: str, file_format: str, dpi: int) -> bytes:
    """A caption's first sentence names the figure. The rest is its key, and is set under it."""
    (width, height), letter = figure.get_size_inches(), matplotlib.rcParams["legend.fontsize"]
    figure.draw_without_rendering()
    figure.set_layout_engine(None)
    for legend in figure.legends:  # It would follow the lower edge, and lie on the key.
        legend.set_bbox_to_anchor(
            legend.get_bbox_to_anchor().transformed(figure.transFigure.inverted()),
            figure.transFigure,
        )
    lines = textwrap.wrap(caption.partition(". ")[2], int(72 * width / (0.58 * letter)))
    key = figure.text(0.01, 0, "\n".join(lines), size=letter, va="top", gid="key", in_layout=False)
    box = Bbox.from_extents(0, -1.3 * len(lines) * letter / 72, width, height) if lines else None
    data = io.BytesIO()
    metadata = _NO_DATES[file_format]
    figure.savefig(data, format=file_format, dpi=dpi, metadata=metadata, bbox_inches=box)
    key.remove()
    return data.getvalue()


def _for_the_page(svg: str, figure: Figure, marks: str) -> str:
    """In the page's colours. The key goes, and so do the groups' ids, which figures repeat."""
    width, height = 72 * figure.get_size_inches()
    svg = svg[svg.index(">", svg.index("<svg")) + 1 : svg.rindex("</svg>")]
    svg = re.sub(r'<metadata>.*?</metadata>|<g id="key">.*?</g>', "", svg, flags=re.DOTALL)
    svg = re.sub(r'<g id="[^"]*"', "<g", svg)
    svg = re.sub(r"(?<=fill: )#\w+|(?<=stroke: )#\w+", lambda m: _THEMED.get(m[0], m[0]), svg)
    svg = re.sub(r">\s+<", "><", svg)
    return f'<svg viewBox="0 0 {width:.2f} {height:.2f}">{svg}{marks}</svg>'
