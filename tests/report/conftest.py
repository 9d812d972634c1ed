"""Real Chromium, at the page that a test module's fixture `report` gives."""

import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu", "--disable-quic"]
        )


@pytest.fixture
def page(browser, report, tmp_path):
    page, events = browser.new_page(), []
    for name in ("console", "pageerror", "dialog"):
        page.on(name, lambda event: events.append(event))
    page.on(
        "request",
        lambda request: (
            request.url.startswith(
                ("data:", report.as_uri(), (tmp_path / "comparison.html").as_uri())
            )
            or events.append(request)
        ),
    )
    page.goto(report.as_uri())
    page.unfold = lambda: page.evaluate(
        "document.querySelectorAll('details').forEach(d => d.open = true)"
    )
    page.column = lambda section, index: page.locator(
        f"{section} .sortable .scroll tbody tr:not([hidden]) td:nth-child({index})"
    ).evaluate_all("cells => cells.map(cell => cell.textContent.trim())")
    yield page
    page.close()
    assert events == []
