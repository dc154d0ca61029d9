"""The report in headless Chromium, opened from disk."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.sharing import HOSTILE_NAMES

PAGES = ["index.html", "definitions.html", "users.html", "definitions/1.html", "definitions/2.html", "users/9.html"]


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Chromium is on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    """Fails its test on any console message, script error, dialog, or request for more than a file."""
    faults = []
    page = browser.new_page(offline=True)
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url.startswith("file://") or faults.append(request.url))
    yield page
    page.close()
    assert faults == []


def column(table, number):
    return table.locator(f"tbody tr:visible td:nth-child({number})").all_inner_texts()


def test_filter_sort_and_follow_links(page, demo_site):
    page.goto((demo_site / "index.html").as_uri())
    standings = page.get_by_role("region", name="Standings")
    assert column(standings, 1) == [str(rank) for rank in range(1, 11)]
    page.get_by_role("link", name="Full standings").click()
    rank = standings.get_by_role("button", name="Rank", exact=True)
    rank.click()
    rank.press("Enter")
    assert column(standings, 1) == [str(rank) for rank in range(24, 0, -1)]
    expect(standings.locator("th").first).to_have_attribute("aria-sort", "descending")

    page.get_by_role("searchbox", name="Filter the standings").fill("SYNTHETIC-07")
    assert column(standings, 2) == ["synthetic-07"]
    standings.get_by_role("link").click()
    expect(page.locator("h1")).to_have_text("synthetic-07")

    page.get_by_role("link", name="stack v1.0").click()
    link = page.get_by_role("region", name="Best results").get_by_role("link").first
    name = link.inner_text()
    link.click()
    expect(page.locator("h1")).to_have_text(name)
    expect(page.get_by_role("heading", name="Board")).to_have_text("Board · B200 · stack v1.0")


def test_latencies_sort_by_value_across_units(page, demo_site):
    page.goto((demo_site / "definitions/3.html").as_uri())
    board = page.get_by_role("region", name="Board")
    for _ in range(2):
        board.get_by_role("button", name="Latency").click()
    shown = [text.split() for text in column(board, 4)]
    microseconds = [float(figure) * {"µs": 1, "ms": 1000}[unit] for figure, unit in shown]
    assert {unit for _, unit in shown} == {"µs", "ms"}
    assert microseconds == sorted(microseconds, reverse=True)


def test_search_by_keyboard(page, demo_site):
    page.goto((demo_site / "users/1.html").as_uri())
    page.keyboard.type("/no such thing")
    expect(page.get_by_role("search")).to_contain_text("No match")
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("gemm fp8")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("003_synthetic_fp8_gemm")


def test_search_shows_hostile_names_as_text(page, hostile_site):
    page.goto((hostile_site / "index.html").as_uri())
    for user_id in (1, 2, 6, 10):
        box = page.get_by_role("searchbox", name="Search")
        box.fill(HOSTILE_NAMES[user_id - 1])
        expect(page.get_by_role("search").get_by_role("link")).to_contain_text([HOSTILE_NAMES[user_id - 1]])
        box.press("Enter")
        page.wait_for_url((hostile_site / f"users/{user_id}.html").as_uri())


def test_no_page_is_wider_than_a_phone(page, hostile_site):
    page.set_viewport_size({"width": 360, "height": 700})
    for name in PAGES:
        page.goto((hostile_site / name).as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 360, name
    heading = page.get_by_role("columnheader", name="Speedup")
    expect(heading).to_be_hidden()
    page.locator(".table", has_text="Speedup").get_by_role("button", name="More columns").click()
    expect(heading).to_be_visible()


def test_light_and_dark(page, demo_site):
    def brightness(style):
        return sum(map(int, page.evaluate(f"getComputedStyle(document.body).{style}")[4:-1].split(","))) / 3

    page.goto((demo_site / "index.html").as_uri())
    assert brightness("color") < 60 and brightness("backgroundColor") > 200
    page.emulate_media(color_scheme="dark")
    assert brightness("color") > 200 and brightness("backgroundColor") < 60
