"""Figures as part of the page, and as files."""

import base64
import io
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import matplotlib
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from scalesweep.present.marks import Link, overlay
from scalesweep.present.style import COLUMN_INCHES, Drawing, styled

Draw = Callable[[], Iterable[Drawing]]
_NO_DATES = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}, "png": {}}
_MARGIN_INCHES = 0.125
"""Beside a saved SVG, whose letters a browser sets a little wider than they were measured."""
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
    narrow: str = ""
    """The same figure, laid out for a phone."""


def pictures(
    draw: Draw, formats: Sequence[str], link: Link, salt: str, leads: bool = False
) -> list[Picture]:
    """`salt` keeps the ids within one call's figures apart from all others on the page.

    If the first figure `leads`, it is also laid out for a phone.
    """
    drawn = []
    with styled():
        for number, (figure, caption) in enumerate(draw()):
            svg, inline = _as_svg(figure, caption, link, f"{salt} {number}")
            files = {"svg": base64.b64encode(svg.encode()).decode()} if "svg" in formats else {}
            drawn.append(Picture(inline, caption, round(96 * figure.get_figwidth()), files))
    with styled("phone"):
        for figure, _ in islice(_narrowed(draw), 1 if leads and drawn else 0):
            drawn[0] = replace(drawn[0], narrow=_as_svg(figure, "", link, salt)[1])
    if for_print := [name for name in formats if name != "svg"]:
        with styled("column"):
            for picture, (figure, caption) in zip(drawn, _narrowed(draw), strict=True):
                box = _laid_out(figure)
                for name in for_print:
                    data = _saved(figure, caption, name, 400, box)
                    picture.files[name] = base64.b64encode(data).decode()
    return drawn


def _narrowed(draw: Draw) -> Iterator[Drawing]:
    for figure, caption in draw():
        figure.set_size_inches(figure.get_size_inches() * COLUMN_INCHES / figure.get_figwidth())
        yield figure, caption


def _as_svg(figure: Figure, caption: str, link: Link, salt: str) -> tuple[str, str]:
    """As a file, and for the page."""
    matplotlib.rcParams["svg.hashsalt"], box = salt, _laid_out(figure)
    svg = _saved(figure, caption, "svg", 110, box.padded(_MARGIN_INCHES, 0)).decode()
    svg = re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", "?", svg)
    right, down = _MARGIN_INCHES - box.x0, box.y1 - figure.get_figheight()
    shift = f"translate({72 * right:.1f} {72 * down:.1f})"
    return svg, _for_the_page(svg, box, f'<g transform="{shift}">{overlay(figure, link)}</g>')


def _laid_out(figure: Figure) -> Bbox:
    """Its box in inches, with any title or label that is too long for it."""
    figure.draw_without_rendering()
    figure.set_layout_engine(None)
    for legend in figure.legends:  # It would follow the lower edge, and lie on the key.
        anchor = legend.get_bbox_to_anchor().transformed(figure.transFigure.inverted())
        legend.set_bbox_to_anchor(anchor, figure.transFigure)
    texts = [t for axes in figure.axes for t in (axes.title, axes.xaxis.label, axes.yaxis.label)]
    shown = [*(text for text in texts if text.get_text()), *figure.legends]
    to_inches = figure.dpi_scale_trans.inverted()
    return Bbox.union(
        [figure.bbox_inches, *(e.get_window_extent().transformed(to_inches) for e in shown)]
    )


def _saved(figure: Figure, caption: str, file_format: str, dpi: int, box: Bbox) -> bytes:
    """A caption's first sentence names the figure. The rest is its key, and is set under it."""
    letter = matplotlib.rcParams["legend.fontsize"]
    lines = textwrap.wrap(
        caption.partition(". ")[2], int(72 * figure.get_figwidth() / (0.58 * letter))
    )
    below = box.y0 / figure.get_figheight()
    key = figure.text(
        0.01, below, "\n".join(lines), size=letter, va="top", gid="key", in_layout=False
    )
    box = Bbox.from_extents(box.x0, box.y0 - 1.3 * len(lines) * letter / 72, box.x1, box.y1)
    data = io.BytesIO()
    metadata = _NO_DATES[file_format]
    figure.savefig(data, format=file_format, dpi=dpi, metadata=metadata, bbox_inches=box)
    key.remove()
    return data.getvalue()


def _for_the_page(svg: str, box: Bbox, marks: str) -> str:
    """In the page's colours. The key goes, and so do the groups' ids, which figures repeat."""
    width, height = 72 * box.width, 72 * box.height
    svg = svg[svg.index(">", svg.index("<svg")) + 1 : svg.rindex("</svg>")]
    svg = re.sub(r'<metadata>.*?</metadata>|<g id="key">.*?</g>', "", svg, flags=re.DOTALL)
    svg = re.sub(r'<g id="[^"]*"', "<g", svg)
    svg = re.sub(r"(?<=fill: )#\w+|(?<=stroke: )#\w+", lambda m: _THEMED.get(m[0], m[0]), svg)
    svg = re.sub(r">\s+<", "><", svg)
    return f'<svg viewBox="{72 * _MARGIN_INCHES:g} 0 {width:.2f} {height:.2f}">{svg}{marks}</svg>'
