"""The page in real Chromium, from made-up stores of awkward shapes."""

import itertools
import math
import shutil

import pytest
from playwright.sync_api import sync_playwright

from made_up import made_up_table, report_of, stored

HOSTILE = "</title><img src=x onerror=alert(1)>"
TWINS = [(1, 1), (128, 128), (512, 0.128), (512.5, 0.128), (1280, 3)]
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
    tables.append(made_up_table([({"n": n, "k": 7}, t) for n, t in TWINS], "twins", axes=[["n"]]))
    failure = tables[2].results[0]
    (log := results / f"logs/made_up/{failure.id}.r0.log").parent.mkdir(parents=True)
    log.write_text("start\n" + "x" * 5000 + "\n</script> the last words")
    page = report_of(stored(results, tables))
    shutil.rmtree(results / "logs")
    return page


@pytest.fixture(scope="module")
def browser():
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
    assert "<script>alert(1)</script>" in page.inner_text(".overview")


def test_a_sweep_shows_one_figure_and_at_most_three_findings(page):
    for number in (1, 4, 5):
        assert page.locator(f"#sweep-{number} figure:visible").count() == 1
        assert page.locator(f"#sweep-{number} li:visible").count() <= 3
    assert page.locator(".sortable:visible").count() == 0


def test_a_mark_lies_on_its_point_and_opens_it(page):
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
    assert page.inner_text("dialog h3") == f"variant={HOSTILE}"
    assert page.locator("dialog tr").count() == 1 + 3


def test_the_first_screen_has_every_sweep_with_bad_news_first(page):
    page.set_viewport_size({"width": 1280, "height": 800})
    box = page.locator(".overview").bounding_box()
    assert box["y"] + box["height"] < 800
    rows = [row.split("\t") for row in page.locator(".overview tr").all_inner_texts()[1:]]
    assert [(row[0], row[-1].strip()) for row in rows[:3]] == [
        *[("failed", "2 failed"), ("marks", "1 wrong"), ("sizes", "")]
    ]
    assert len(rows) == 6


def test_a_point_shows_its_message_and_the_end_of_its_output(page):
    page.unfold()
    page.locator("#sweep-3 .points tbody tr").first.click()
    message, output = page.locator("dialog pre").all_inner_texts()
    assert message == "No."
    assert output.endswith("</script> the last words")
    assert "start" not in output


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("n=512", ["512"]),
        ("N = 1.28e3", ["1280"]),
        ("128", ["128"]),
        ("n>=512 time<1s", ["512", "512.5"]),
        ("k=7 n!=1 time>2", ["128", "1280"]),
        ("seconds>2", ["128", "1280"]),
        ("n>=512 time < 1000 ms", ["512", "512.5"]),
        ("k=8", []),
        ("failed", []),
    ],
)
def test_the_filter(page, typed, kept):
    page.unfold()
    page.fill("#sweep-6 input", typed)
    assert column(page, "#sweep-6", 1) == kept


def test_the_filter_finds_faults_by_their_usual_names(page):
    page.unfold()
    for section, word, kept in (("#sweep-3", "failed", ["1", "2"]), ("#sweep-5", "wrong", ["c"])):
        page.fill(f"{section} input", word)
        assert column(page, section, 1) == kept


def test_a_link_and_a_printer_reach_a_row_past_the_first_200(page, report):
    anchor = page.locator("#sweep-4 .points tr[hidden]").last.get_attribute("id")
    page.goto(f"{report.as_uri()}#{anchor}")
    page.reload()
    assert page.is_visible(f"#{anchor}")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 700, "height": 1000})
    assert len(column(page, "#sweep-4", 1)) == 240
    heights = [th.bounding_box()["height"] for th in page.locator("#sweep-4 .sortable th").all()]
    assert max(heights) < 50
    page.unfold()
    assert page.evaluate("document.documentElement.scrollWidth") <= 700


def test_a_figure_is_one_tab_stop_whose_marks_show_their_tips(page):
    marks = page.locator("#sweep-6 .lead .mark")
    assert page.locator("#sweep-6 .lead .mark[tabindex='0']").count() == 1
    marks.first.focus()
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#tip").startswith("n=128\n")
    page.keyboard.press("Tab")
    assert not page.evaluate("document.activeElement.matches('.mark')")


def test_marks_that_overlap_can_both_be_opened(page):
    mark = page.locator("#sweep-6 .lead .mark").nth(2)
    mark.scroll_into_view_if_needed()
    box = mark.bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    first = page.inner_text("dialog h3")
    page.click("dialog a")
    assert {first, page.inner_text("dialog h3")} == {"n=512", "n=512.5"}


def test_dark_mode_reaches_the_figures(page):
    def brightness(selector, style):
        colour = page.locator(selector).first.evaluate(f"each => getComputedStyle(each).{style}")
        return int(colour.removeprefix("rgb(").split(",")[0])

    page.emulate_media(color_scheme="dark")
    assert brightness("body", "backgroundColor") == brightness("figure path", "fill") < 50
    assert brightness("figure text", "fill") > 200


def test_it_fits_a_phone(page):
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.unfold()
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    sizes = page.evaluate(
        """[...document.querySelectorAll("figure text")].map(each =>
            parseFloat(getComputedStyle(each).fontSize) * each.ownerSVGElement.getScreenCTM().a)"""
    )
    assert min(sizes) > 10
