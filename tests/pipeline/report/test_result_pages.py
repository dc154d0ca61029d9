"""The page of one result, against what the commands print."""

import json
import re

import pytest
from playwright.sync_api import expect

from sources.known import LEADERBOARD
from tests.support.browser import column, follow, navigating, region, search, visit
from tests.support.documents import REAL_DATA, needs_real_data
from tests.support.saved import save

FOUNDING_RESULTS = [1638, 7548, 9048, 25999, 39183]
RUN_PAGE_SECTIONS = ["Primary measurement", "Identity", "Correctness", "Workload", "Measurements", "Protocol"]
RUN_PAGE_SECTIONS += ["Environment", "Artifacts", "Replications and notes", "Canonical manifest", "Cite this record"]


def section(page, title):
    return page.get_by_role("region", name=title, exact=True)


def squeezed(text):
    """Without what differs between a terminal's layout and a page's."""
    return re.sub(r"[\s`]", "", text)


def assert_is_as_shown(page, cli, reference):
    """But for where it was read, which a report shares only if that is the source's own address."""
    [row] = cli("show", reference, "--format", "json").rows
    [source] = row["sources"]
    location, source["location"] = source["location"], None
    sections = page.locator("#result .pair")
    on_page = page.locator("h1").text_content() + page.locator(".lead").text_content() + sections.text_content()
    shown, _, doubt = cli("show", reference).out.partition("The data is incomplete")
    assert squeezed(on_page) == squeezed(shown.replace(location, source["source"]))
    assert page.get_by_text("Results may be missing from this board").count() == bool(doubt)
    assert json.loads(section(page, "JSON").locator("pre").text_content()) == [row]
    citation = cli("show", reference, "--cite").out.replace(location, LEADERBOARD.home_url)
    assert squeezed(page.locator("blockquote").text_content()) == squeezed(citation)


@needs_real_data
@pytest.mark.parametrize("submission_id", FOUNDING_RESULTS)
def test_a_founding_result_is_found_and_has_all_of_its_run_page(page, real_warehouse, real_site, submission_id):
    run_page = (REAL_DATA / "run-pages" / f"{submission_id}.txt").read_text(encoding="utf-8")
    for query in (str(submission_id), re.search(r"^sha256:\w+…", run_page, re.M)[0]):
        visit(page, real_site, "index.html")
        search(page, query)
        with navigating(page):
            page.keyboard.press("Enter")
        expect(page.locator("h1")).to_contain_text(f"Submission {submission_id} by")
    for title in RUN_PAGE_SECTIONS:
        assert title in run_page
        expect(section(page, title)).to_be_visible()
    assert_is_as_shown(page, real_warehouse, submission_id)
    expect(section(page, "Recomputed")).to_contain_text(re.compile(r"interval0\.\d+ to 0\.\d+"))
    manifest = section(page, "Canonical manifest").locator("pre").text_content()
    assert manifest + "\n" == real_warehouse("show", submission_id, "--manifest").out


@pytest.mark.parametrize("name", ["first", "early", "cheat", "vanished", "failed", "misscored", "alone"])
def test_every_public_result_has_a_page_whether_or_not_it_is_ranked(page, story, story_site, name):
    visit(page, story_site, f"result.html?id={getattr(story.ids, name)}")
    assert_is_as_shown(page, story.cli, getattr(story.ids, name))


def test_a_result_on_a_board_never_read_says_so_once(page, cli, story, story_site, tmp_path):
    save(tmp_path / "saved/kernel.json", story.upstream.kernels[1])
    save(tmp_path / "saved/row.json", next(row for row in story.upstream.all_rows() if row["id"] == story.ids.first))
    cli("load", tmp_path / "saved")
    cli("report", "--out", tmp_path / "site")
    for site, lines in ((tmp_path / "site", 1), (story_site, 0)):
        visit(page, site, f"result.html?id={story.ids.first}")
        expect(page.locator("h1")).to_contain_text(f"Submission {story.ids.first} by")
        expect(page.locator(".notice").filter(has_text="may be missing")).to_have_count(lines)


def test_a_private_result_is_like_one_that_does_not_exist(page, story, story_site):
    for key in (story.ids.private, 999, "<b>"):
        visit(page, story_site, f"result.html?id={key}")
        expect(page.locator(".lead")).to_have_text(f"This report has no result “{key}”.")
    expect(search(page, str(story.ids.private)).filter(has_text="submission")).to_have_count(0)


def test_the_comparison_and_the_ways_on(page, story, story_site):
    visit(page, story_site, f"result.html?id={story.ids.early}")
    page.get_by_role("button", name="Compare with first place").click()
    comparison = section(page, "Compare with first place")
    expect(comparison).to_be_in_viewport()
    expect(comparison).to_contain_text(story.cli("compare", story.ids.early, "--format", "json").rows[0]["verdict"])
    follow(comparison.get_by_role("link", name=str(story.ids.first), exact=True))
    expect(page.locator("h1")).to_contain_text(f"Submission {story.ids.first} by")

    for way, where in (("definition", "definition_id = 1"), ("user", "user_id = 1")):
        visit(page, story_site, f"result.html?id={story.ids.early}")
        follow(page.get_by_role("link", name=f"All results of this {way}"))
        where += " and stack_version = 'v1.1' and not is_private"
        expected = story.cli.query(f"select submission_id::text from submissions where {where}")
        assert sorted(column(region(page, "Results"), 1)) == sorted(key for (key,) in expected)


def test_the_citation_is_copied_and_the_manifest_saved(page, story, story_site):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    visit(page, story_site, f"result.html?id={story.ids.first}")
    page.get_by_role("button", name="Copy the citation").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == page.locator("blockquote").text_content()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the manifest").click()
    assert download.value.path().read_text(encoding="utf-8") == story.cli("show", story.ids.first, "--manifest").out


def test_the_address_of_a_board_entry_lasts_when_its_submission_is_learned(
    page, story, boards_alone, boards_site, story_site
):
    visit(page, boards_site, "definitions/1.html")
    follow(region(page, "Board").get_by_role("link", name="board only").nth(1))
    assert_is_as_shown(page, boards_alone, f"2@{story.upstream.kernels[1]['name']}")
    visit(page, story_site, page.url.rpartition("/")[2])
    expect(page.locator("h1")).to_have_text(f"Submission {story.ids.second} by {story.names[2]}")
