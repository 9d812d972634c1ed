"""The page in real Chromium, from made-up stores of awkward shapes."""

import itertools
import math
import shutil

import pytest
from playwright.sync_api import sync_playwright

from scalesweep.model.sweeps import Manifest
from scalesweep.report.page import build_report
from scalesweep.store.codec import to_json
from scalesweep.store.format import store_name
from scalesweep.store.rounds import pack
from support import made_up_table, require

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
    ]
    for table in tables:
        for result in table.results:
            for found in result.rounds:
                store = store_name("points/made_up", found.id, found.round)
                pack(results / "group", found, results / store)
    manifest = Manifest(
        machine="test", command="snakemake", sweeps=[table.sweep for table in tables]
    )
    (results / "manifest.json").write_text(to_json(manifest))
    (results / "report.html").write_text(build_report(results, results / "cache")[0])
    return results / "report.html"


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
    heading = page.locator("#sweep-1 th", has_text="time")
    heading.click()
    heading.click()
    assert column(page, "#sweep-1", 3) == ["2.5 s", "4 ms", "10 µs", "8.1 µs"]


def test_filtering_reaches_rows_that_were_not_shown(page):
    assert len(column(page, "#sweep-4", 1)) == 200
    page.fill("#sweep-4 input", "1000 FLOAT64")
    assert column(page, "#sweep-4", 1) == ["1000"] * 40


def test_every_figure_loads_and_has_a_caption_and_every_link_a_target(page, report):
    assert page.locator("#sweep-1 img").count() > 0
    assert page.locator("#sweep-4 img").count() > 0
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert (
        len(page.locator("figcaption").all())
        == len(page.locator("img").all())
        == len(list(report.parent.glob("figures/*")))
    )
    assert page.evaluate("[...document.links].every(link => document.querySelector(link.hash))")
    assert "none is recommended" in page.inner_text("#answers")
    assert "<script>alert(1)</script>" in page.inner_text("nav")


def test_it_fits_a_phone(page):
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
