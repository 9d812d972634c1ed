"""The page in real Chromium, from made-up stores of awkward shapes."""

import itertools
import math
import shutil

import pytest
from playwright.sync_api import sync_playwright

from made_up import made_up_table, report_of, stored
from support import require

HOSTILE = "</title><img src=x onerror=alert(1)>"
FIVE_AXES = {
    "size": [10, 100, 1000],
    "threads": [1, 2],
    "variant": ["a", "b"],
    "dtype": ["float32", "float64"],
    "mode": range(10),
}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    results = tmp_path_factory.mktemp("results")
    grid = [
        dict(zip(FIVE_AXES, values, strict=True))
        for values in itertools.product(*FIVE_AXES.values())
    ]
    tables = [
        made_up_table([({"size": n}, 1e-7 * n**2) for n in (9, 10, 200, 5000)], "sizes"),
        made_up_table([({"size": 1}, 1)], "<script>alert(1)</script>"),
        made_up_table(
            [({"size": n}, 1, {"status": "error", "message": "No."}) for n in (1, 2)], "failed"
        ),
        made_up_table(
            [(p, 1e-3 * p["size"] / math.sqrt(p["threads"]) * (1 + p["mode"])) for p in grid],
            "five",
        ),
        made_up_table(
            [
                ({"variant": HOSTILE}, 1),
                ({"variant": "b"}, 2),
                ({"variant": "c"}, 0.1, {"error": 1}),
            ],
            "marks",
        ),
    ]
    return report_of(stored(results, tables))


@pytest.fixture(scope="module")
def browser():
    require(shutil.which("chromium"), "needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu", "--disable-quic"]
        )


@pytest.fixture
def page(browser, report):
    page, events = browser.new_page(), []
    for name in ("console", "pageerror", "dialog"):
        page.on(name, lambda event: events.append(event))
    page.on(
        "request",
        lambda request: (
            request.url.startswith(("data:", report.as_uri())) or events.append(request)
        ),
    )
    page.goto(report.as_uri())
    page.unfold = lambda: page.evaluate(
        "document.querySelectorAll('details').forEach(d => d.open = true)"
    )
    yield page
    assert events == []


def column(page, section, index):
    return [
        text.strip()
        for text in page.locator(
            f"{section} .sortable tbody tr:visible td:nth-child({index})"
        ).all_inner_texts()
    ]


def test_sorting_goes_by_value_not_by_text(page):
    page.unfold()
    heading = page.locator("#sweep-1 .sortable th", has_text="time")
    heading.click()
    heading.click()
    assert column(page, "#sweep-1", 4) == ["2.5 s", "4 ms", "10 µs", "8.1 µs"]


def test_filtering_reaches_rows_that_were_not_shown(page):
    page.unfold()
    assert len(column(page, "#sweep-4", 1)) == 200
    page.fill("#sweep-4 input", "1000 FLOAT64")
    assert column(page, "#sweep-4", 1) == ["1000"] * 40


def test_every_figure_has_a_caption_and_a_file_and_every_link_a_target(page, report):
    figures = page.locator("figure svg").count()
    assert (
        figures == page.locator("figcaption").count() == len(list(report.parent.glob("figures/*")))
    )
    assert page.evaluate(
        """[...document.querySelectorAll("[href^='#']")].every(
            link => document.getElementById(link.getAttribute("href").slice(1)))"""
    )
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(each => each.id)")
    assert len(ids) == len(set(ids))
    assert "No setting is recommended" in page.inner_text("#sweep-3 .verdict")
    assert "<script>alert(1)</script>" in page.inner_text("nav")


def test_a_sweep_shows_one_figure_and_at_most_three_findings(page):
    for number in (1, 4, 5):
        assert page.locator(f"#sweep-{number} figure:visible").count() == 1
        assert page.locator(f"#sweep-{number} li:visible").count() <= 3
    assert page.locator("table:visible").count() == 0


def test_a_mark_lies_on_its_point_and_leads_to_its_row_and_log(page, report):
    dots = page.locator("#sweep-5 .lead svg use")
    dots.first.scroll_into_view_if_needed()
    for dot, words in (
        (dots.last, "variant=c\n100 ms, inaccurate"),
        (dots.first, f"variant={HOSTILE}\n1 s, ok, best"),
    ):
        box = dot.bounding_box()
        page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        assert page.inner_text("#tip") == words
    page.mouse.down()
    page.mouse.up()
    row = page.locator("tr:target")
    row.wait_for()
    assert HOSTILE in row.inner_text()
    assert row.locator("a").get_attribute("href") == "logs/made_up/p6d61726b0.r0.log"


def test_it_fits_a_phone(page):
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.unfold()
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
