"""The report's search."""

from playwright.sync_api import expect

from tests.support.browser import column, follow, navigating, region, search, visit
from tests.support.sharing import HOSTILE_NAMES


def test_by_keyboard(page, demo_site):
    visit(page, demo_site, "users/1.html")
    page.keyboard.type("/no such thing")
    expect(page.get_by_role("search")).to_contain_text("No match")
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("gemm fp8")
    page.keyboard.press("ArrowDown")
    with navigating(page):
        page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("003_synthetic_fp8_gemm")


def test_hostile_names_stay_text(page, hostile_site):
    visit(page, hostile_site, "index.html")
    for user_id in (1, 2, 6, 10):
        expect(search(page, HOSTILE_NAMES[user_id - 1]).first).to_contain_text(HOSTILE_NAMES[user_id - 1])
        with navigating(page):
            page.keyboard.press("Enter")
        page.wait_for_url((hostile_site / f"users/{user_id}.html").as_uri())


def test_a_number_finds_the_definition_the_user_and_the_submission_first(page, story_site):
    visit(page, story_site, "index.html")
    kinds = search(page, "2").locator(".tag").all_inner_texts()
    assert [kind.split(" · ")[0] for kind in kinds[:3]] == ["definition 2", "user 2", "submission 2"]


def test_every_digest_is_found_by_its_start(page, story, story_site):
    [row] = story.cli("show", story.ids.first, "--format", "json").rows
    visit(page, story_site, "index.html")
    for name, kind, target in [
        ("run_digest", "run digest", f"result.html?id={story.ids.first}"),
        ("implementation_digest", "revision digest", f"result.html?id={story.ids.first}"),
        ("operation_digest", "operation digest", "definitions/1.html"),
        ("workload_digest", "suite digest", "definitions/1.html"),
        ("comparison_key", "comparison key", "results.html?definition=1&stack=B200_v1.1"),
        ("protocol_digest", "protocol digest", "results.html?stack=B200_v1.1"),
    ]:
        for query in (row[name], row[name][7:15]):
            match = search(page, query).first
            expect(match).to_contain_text(kind)
            assert match.get_by_role("link").get_attribute("href").endswith(target), name
    expect(search(page, story.old_digest).first).to_contain_text("earlier run digest")


def test_collections_tags_and_former_names(page, story, story_site):
    visit(page, story_site, "index.html")
    expect(search(page, "synthetic-05").first).to_contain_text("synthetic-renamed")
    tagged = story.cli.query("select definition from definitions where list_contains(tags, 'synthetic') order by 1")
    assert len(tagged) == 4
    expect(search(page, story.upstream.kernels[2]["tags"][-1]).filter(has_text="definition 2")).to_have_count(1)
    follow(search(page, "l1").first)
    page.wait_for_url("**/standings/l1.html")


def test_the_best_match_is_first_and_all_can_be_shown(page, crowd):
    visit(page, crowd.site, "index.html")
    expect(search(page, "synthetic 11").first).to_contain_text("user 11")
    expect(search(page, "synthetic-11").first.locator(".tag")).to_have_text("user 11")
    follow(search(page, "synthetic").get_by_role("link", name="Show all 117 matches"))
    assert len(column(region(page, "Matches"), 1)) == 117
    page.get_by_role("searchbox", name="Filter the matches").fill("definition")
    assert len(column(region(page, "Matches"), 1)) == 2
