"""The page in real Chromium, from made-up stores of awkward shapes."""

import itertools
import math
import shutil

import pytest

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


def test_sorting_goes_by_value_not_by_text(page):
    page.unfold()
    heading = page.locator("#sweep-1 .sortable th", has_text="time")
    heading.click()
    heading.click()
    assert page.column("#sweep-1", 4) == ["2.5 s", "4 ms", "10 µs", "8.1 µs"]


def test_filtering_reaches_rows_that_were_not_shown(page):
    page.unfold()
    assert len(page.column("#sweep-4", 1)) == 200
    page.fill("#sweep-4 input", "1000 FLOAT64")
    assert page.column("#sweep-4", 1) == ["1000"] * 40


def test_every_figure_has_a_caption_and_a_file_and_every_link_a_target(page, report):
    figures = page.locator("figure .scroll svg").count()
    assert (
        figures == page.locator("figcaption").count() == len(list(report.parent.glob("figures/*")))
    )
    files = page.locator("#sweep-4 figure .file").evaluate_all("links => links.map(a => a.href)")
    assert files == [file.as_uri() for file in sorted(report.parent.glob("figures/five-*"))]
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
    dots = page.locator("#sweep-5 .lead .scroll svg use")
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
        ("n=512,k=7", ["512"]),
        ("n=1,280", ["1280"]),
        ("k=8", []),
        ("failed", []),
    ],
)
def test_the_filter(page, typed, kept):
    page.unfold()
    page.fill("#sweep-6 input", typed)
    assert page.column("#sweep-6", 1) == kept


def test_the_filter_finds_faults_by_their_usual_names(page):
    page.unfold()
    for section, word, kept in (
        ("#sweep-3", "failed", ["1", "2"]),
        ("#sweep-3", "fail", ["1", "2"]),
        ("#sweep-5", "wrong", ["c"]),
    ):
        page.fill(f"{section} input", word)
        assert page.column(section, 1) == kept


def test_a_link_reaches_a_row_past_the_first_200_until_its_point_is_closed(page, report):
    anchor = page.locator("#sweep-4 .points tr[hidden]").last.get_attribute("id")
    page.goto(f"{report.as_uri()}#{anchor}")
    page.reload()
    assert page.is_visible(f"#{anchor}")
    page.click("dialog button")
    page.wait_for_url(report.as_uri())


@pytest.mark.parametrize("closing", ["back", "escape"])
def test_closing_a_point_leaves_no_tip_and_no_step_in_the_history(page, report, closing):
    page.click(".overview a >> nth=0")
    before = page.url
    page.locator("#sweep-1 .lead .scroll .mark").last.click()
    page.wait_for_selector("dialog[open]")
    page.mouse.move(1, 1)
    page.go_back() if closing == "back" else page.keyboard.press("Escape")
    page.wait_for_url(before)
    page.wait_for_selector("dialog", state="hidden")
    page.wait_for_selector("#tip", state="hidden")
    page.go_back()
    assert page.url == report.as_uri()


def test_a_figure_is_one_tab_stop_whose_marks_show_their_tips(page):
    marks = page.locator("#sweep-6 .lead .scroll .mark")
    assert page.locator("#sweep-6 .lead .scroll .mark[tabindex='0']").count() == 1
    marks.first.focus()
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#tip").startswith("n=128\n")
    page.keyboard.press("Tab")
    assert not page.evaluate("document.activeElement.matches('.mark')")


def test_marks_that_overlap_can_both_be_opened(page):
    mark = page.locator("#sweep-6 .lead .scroll .mark").nth(2)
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
        """[...document.querySelectorAll("figure text")]
        .filter(each => each.checkVisibility()).map(each =>
            parseFloat(getComputedStyle(each).fontSize) * each.ownerSVGElement.getScreenCTM().a)"""
    )
    assert min(sizes) > 10
    main = page.locator(".lead figure svg:visible").all()
    assert len(main) == 4
    assert all(sum(map(each.bounding_box().get, ("x", "width"))) <= 375 for each in main)


def test_a_saved_figure_holds_all_its_letters(browser, tmp_path):
    points = [({"shape": "1250x2500", "variant": v * 9}, t) for v, t in (("w", 1), ("r", 2))]
    points += [({"shape": "120x120", "variant": "tuned"}, 1)]
    report_of(stored(tmp_path, [made_up_table(points, "s")]))
    page = browser.new_page()
    page.goto((tmp_path / "figures/s-1.svg").as_uri())
    whole, *texts = page.locator("svg, text").evaluate_all(
        "all => all.map(each => each.getBoundingClientRect())"
    )
    assert all(whole["left"] <= t["left"] and t["right"] <= whole["right"] for t in texts)
