"""The page in Chromium with a thousand points, many messages and long output."""

import itertools
import re

import pytest

from made_up import made_up_table, report_of, stored
from projects import Project

METRICS = {f"a_long_metric_{letter}": 1234.5 for letter in "abcdefghijkl"}
FAILING = 250


def point(tile, depth):
    parameters, place = {"tile": tile, "depth": depth}, 25 * tile + depth
    if place < FAILING:
        said = f"Code {place + 7000}: the mesh is tangled.\n" + "and so on\n" * 100 * (not place)
        return parameters, [1], {"status": "error", "message": said}
    return parameters, [3000 - place if place < 999 else 1], {"metrics": METRICS}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    results = tmp_path_factory.mktemp("results")
    points = list(itertools.starmap(point, itertools.product(range(40), range(25))))
    many = made_up_table(points, "many", settings=["tile", "depth"])
    cores = [({"size": n, "threads": t}, [n * t**-0.9]) for n in (20, 3, 100) for t in (1, 2, 4)]
    (log := results / f"logs/made_up/{many.results[0].id}.r0.log").parent.mkdir(parents=True)
    log.write_text("a" * 10**6 + "\n" * 500 + "the end")
    return report_of(stored(results, [many, made_up_table(cores, "cores")]))


def test_the_winner_is_first_and_scrolling_or_a_button_brings_the_rest(page):
    page.unfold()
    assert page.column("#sweep-1", 4)[:2] == ["best", ""]
    assert page.inner_text("#sweep-1 output") == "200 of 1,000 rows"
    page.locator("#sweep-1 .sortable .scroll").evaluate("box => box.scrollTop = 1e6")
    page.wait_for_selector("#sweep-1 .tools button", state="hidden")
    assert len(page.column("#sweep-1", 1)) == 1000
    page.reload()
    page.unfold()
    page.click("#sweep-1 .tools button")
    assert len(page.column("#sweep-1", 1)) == 1000


def test_the_filter_reads_messages_and_says_why_it_finds_nothing(page):
    page.unfold()
    for typed, said in {
        "mesh is tangled": f"200 of {FAILING} matching rows",
        "7249": "1 of 1,000 rows",
        "tangled tile=3": "25 of 1,000 rows",
        "tiles=3": "There is no column “tiles”, only tile, depth, status,",
        "nonsense": "No row matches.",
    }.items():
        page.fill("#sweep-1 input", typed)
        assert page.inner_text("#sweep-1 output").startswith(said)
    assert "220 other messages" in page.inner_text("#sweep-1 .messages li:last-child")


def test_a_failed_row_has_a_colour_and_a_long_point_can_be_read_to_its_end(page):
    page.unfold()
    best, failed = page.locator("#sweep-1 .points tbody tr:nth-child(-n+2)").all()
    colour = "row => getComputedStyle(row).backgroundColor"
    assert best.evaluate(colour) != failed.evaluate(colour)
    assert page.locator(".messages li").first.bounding_box()["height"] < 250
    failed.locator("td").first.click()
    assert page.locator("dialog pre").last.inner_text().endswith("the end")
    assert page.evaluate("dialog.scrollWidth <= dialog.clientWidth")
    assert page.locator("dialog pre").last.evaluate(
        "pre => pre.scrollTop + pre.clientHeight >= pre.scrollHeight - 1"
    )


def test_the_focused_row_stays_below_the_headings(page):
    page.unfold()
    page.focus("#sweep-1 .points tbody")
    for key in ["ArrowDown"] * 30 + ["ArrowUp"] * 25:
        page.keyboard.press(key)
    heading = page.locator("#sweep-1 .points th").first.bounding_box()
    assert page.locator("tr:focus").bounding_box()["y"] >= heading["y"] + heading["height"] - 1


def test_in_print_each_row_is_one_line_under_headings_that_repeat(page):
    page.set_viewport_size({"width": 700, "height": 1000})
    page.emulate_media(media="print")
    page.wait_for_selector("#sweep-1 .printed")
    assert page.evaluate("document.documentElement.scrollWidth") <= 700
    parts = page.locator("#sweep-1 .printed table").evaluate_all(
        """tables => tables.map(table => ({
            headings: [...table.tHead.rows[0].cells].map(cell => cell.textContent),
            repeats: getComputedStyle(table.tHead).display,
            heights: [...table.rows].map(row => row.offsetHeight)}))"""
    )
    assert METRICS.keys() <= {heading for part in parts for heading in part["headings"]}
    for part in parts:
        assert part["headings"][:2] == ["tile", "depth"]
        assert part["repeats"] == "table-header-group"
        assert len(part["heights"]) == 1 + 1000
        assert max(part["heights"][1:]) < 20
    assert page.is_visible("text=Table of strong scaling")
    sizes = page.locator(".scaling .printed td:first-child").all_inner_texts()
    assert sizes[::3] == ["20", "3", "100"]


def test_the_method_is_that_of_what_was_done(page):
    method = " ".join(page.text_content("#method").split())
    assert "Each ran alone." in method
    assert "Each point had only one round" in method
    assert not re.search("shuffled|95%|ceiling|command", method)


def test_a_comparison_with_failures(page, tmp_path):
    def side(name, commit, fault):
        facts = {"commit": commit}
        points = [({"n": n}, [1], facts | (fault if n % 2 else {})) for n in range(500)]
        return stored(tmp_path / name, [made_up_table(points, "s")])

    failure = {"status": "error", "message": "It broke at /" + "a_long_path/" * 40}
    folders = side("old", "a" * 40, {}), side("new", "b" * 40, failure)
    Project(tmp_path).cli("compare", *folders, code=1)
    page.goto((tmp_path / "comparison.html").as_uri())
    text = page.inner_text("main")
    assert "new (commit bbbbbbbbbb, measured 2026-01-01, on Test CPU)" in text
    assert not re.search("95%|Welch|medians", text)
    assert page.inner_text("output") == "200 of 500 rows"
    assert page.locator(".changes .scroll").evaluate("box => box.scrollWidth <= box.clientWidth")
    page.fill("input", "fail")
    assert page.inner_text("output") == "200 of 250 matching rows"
