"""The report in headless Chromium, opened from disk."""

import pytest
from playwright.sync_api import expect

from pipeline.text.formatting import spell_score
from tests.support.browser import PHONE, column, follow, navigating, region, visit, with_controls

PAGES = ["index.html", "standings/all.html", "definitions.html", "users.html", "results.html", "changes.html"]
PAGES += ["search.html?q=w", "result.html?id=17", "definitions/1.html", "definitions/2.html", "users/9.html"]


def test_filter_sort_and_follow_links(page, demo_site):
    visit(page, demo_site, "index.html")
    standings = page.get_by_role("region", name="Standings")
    assert column(standings, 1) == [str(rank) for rank in range(1, 11)]
    follow(page.get_by_role("link", name="Full standings"))
    rank = standings.get_by_role("button", name="Rank", exact=True)
    rank.click()
    rank.press("Enter")
    assert column(standings, 1) == [str(rank) for rank in range(24, 0, -1)]
    expect(standings.locator("th").first).to_have_attribute("aria-sort", "descending")

    page.get_by_role("searchbox", name="Filter the standings").fill("SYNTHETIC-07")
    assert column(standings, 2) == ["synthetic-07"]
    follow(standings.get_by_role("link"))
    expect(page.locator("h1")).to_have_text("synthetic-07")

    page.get_by_role("link", name="stack v1.0").click()
    link = page.get_by_role("region", name="Best results").get_by_role("link").first
    name = link.inner_text()
    follow(link)
    expect(page.locator("h1")).to_have_text(name)
    expect(page.get_by_role("heading", name="Board")).to_have_text("Board · B200 · stack v1.0")


def test_latencies_sort_by_value_across_units(page, demo_site):
    visit(page, demo_site, "definitions/3.html")
    board = page.get_by_role("region", name="Board")
    for _ in range(2):
        board.get_by_role("button", name="Latency").click()
    shown = [text.split() for text in column(board, 4)]
    microseconds = [float(figure) * {"µs": 1, "ms": 1000}[unit] for figure, unit in shown]
    assert {unit for _, unit in shown} == {"µs", "ms"}
    assert microseconds == sorted(microseconds, reverse=True)


@pytest.mark.parametrize(
    ("address", "label", "heading", "number"),
    [("users.html", "Users", "First places", 5), ("definitions/3.html", "Board", "Speedup", 5)],
)
def test_the_first_click_puts_the_best_first(page, demo_site, address, label, heading, number):
    visit(page, demo_site, address)
    table = region(page, label)
    table.get_by_role("button", name=heading).click()
    figures = [float(text.rstrip("×")) for text in column(table, number)]
    assert figures == sorted(figures, reverse=True) and figures[0] > figures[-1]


def test_a_tie_is_marked_and_explained(page, crowd):
    for address, label in (("definitions/1.html", "Board"), ("standings/all.html", "Standings")):
        visit(page, crowd.site, address)
        table = region(page, label)
        assert column(table, 2)[:2] == ["synthetic-115", "synthetic-114"]
        assert [score.startswith("tie") for score in column(table, 3)[:3]] == [True, True, False]
        expect(page.get_by_text("the newer result ranks first")).to_be_visible()


def test_a_disqualified_record_is_marked_on_its_own_row(page, story, story_site):
    page.set_viewport_size(PHONE)
    visit(page, story_site, "definitions/1.html")
    heir, cheat, *_ = column(region(page, "Records"), 2)
    assert cheat.startswith("=synthétique") and "This result was disqualified: Synthetic disqualification." in cheat
    assert heir.startswith(story.names[3]) and "This result" not in heir
    assert "Moved up when the result of =synthétique" in heir and "disqualified: Synthetic disqualification" in heir
    expect(page.locator("svg.record circle.removed:visible")).to_have_count(1)


def test_a_user_has_results_per_stack(page, demo_warehouse, demo_site):
    for stack in ("v1.0", "v1.1"):
        visit(page, demo_site, "users/8.html")
        page.get_by_role("link", name=f"stack {stack}").click()
        table = region(page, "Best results")
        expected = demo_warehouse.query(
            "select definition, rank::text, published_sol_score from leaderboard "
            "where user_id = 8 and stack_version = ?",
            stack,
        )
        shown = zip(column(table, 1), (text.split()[0] for text in column(table, 3)), column(table, 4), strict=True)
        assert set(shown) == {(name, rank, spell_score(score)) for name, rank, score in expected}


def test_a_users_result_under_the_bound_is_marked(page, story_site):
    visit(page, story_site, "users/2.html")
    expect(region(page, "Best results").get_by_title("Under the bound")).to_have_count(1)


def test_headroom_has_the_figures_of_the_command_and_the_untried(page, story, story_site):
    visit(page, story_site, "users/2.html")
    table = region(page, "Headroom")
    expected = story.cli("headroom", "2", "--format", "json").rows
    assert column(table, 1) == [row["definition"] for row in expected]
    assert [text == "untried" for text in column(table, 3)] == [row["rank"] is None for row in expected]
    assert "untried" in column(table, 3)
    gains = [0 if text == "–" else float(text) for text in column(table, 8)]
    assert gains == pytest.approx([row["overall_gain_to_first"] or 0 for row in expected], abs=1e-4)


def test_changes_go_back_all_the_way_and_are_filtered_by_anyone_involved(page, demo_warehouse, demo_site):
    def count(where):
        """A record and the overtakes of its result count once."""
        result = "happened_at, definition, stack_version, user_id, if(kind in ('record', 'overtake'), null, detail)"
        return demo_warehouse.value(f"select count(distinct ({result})) from changes where {where}")

    visit(page, demo_site, "changes.html?stack=")
    status = page.get_by_role("status")
    expect(status).to_have_text(f"100 of {count('true'):,} rows")
    page.get_by_role("button", name="When").click(click_count=2)
    assert column(region(page, "Changes"), 1)[0] == demo_warehouse.value(
        "select strftime(min(happened_at), '%Y-%m-%d %H:%M') from changes"
    )

    visit(page, demo_site, "users/8.html")
    follow(page.get_by_role("link", name="All changes that concern this user"))
    page.get_by_label("Stack").select_option("")
    involved = count("8 in (user_id, other_user_id)")
    assert involved > count("user_id = 8")
    expect(status).to_contain_text(f"{involved} rows")
    page.get_by_label("Kind").select_option("record")
    with navigating(page):
        page.reload()
    table = region(page, "Changes")
    assert column(table, 2) == ["record"] * count("8 in (user_id, other_user_id) and kind = 'record'")
    assert all("synthetic-08" in text for text in column(table, 3))


def test_the_others_who_were_passed_can_be_opened(page, crowd):
    visit(page, crowd.site, "index.html")
    follow(region(page, "Recent changes").get_by_role("link", name="9 more").first)
    passed = [text for text in column(region(page, "Changes"), 3) if "passed" in text]
    assert sorted(text.split()[2] for text in passed) == [f"synthetic-{user_id}" for user_id in range(105, 115)]
    expect(page.get_by_label("Moment")).to_be_visible()


def test_a_folded_table_says_so_and_prints_whole(page, crowd):
    visit(page, crowd.site, "definitions/1.html")
    expect(with_controls(page, "Board").get_by_role("status")).to_have_text("25 of 115 rows")
    assert len(column(region(page, "Board"), 1)) == 25
    page.emulate_media(media="print")
    assert len(column(region(page, "Board"), 1)) == 115
    page.evaluate("""() => {  // No list of this site is long enough to be cut in print.
        const rows = Array.from({ length: 1234 }, () => rowOfData({ cells: Array(10).fill("x") }));
        document.querySelector(".tools").remove();
        new Table(document.querySelector(".table")).setRows(rows);
    }""")
    expect(page.get_by_text("This print has 1,000 of 1,234 rows.")).to_be_visible()


def test_no_page_is_wider_than_a_phone(page, hostile_site):
    page.set_viewport_size(PHONE)
    for address in PAGES:
        visit(page, hostile_site, address)
        page.locator("tbody tr").first.wait_for(state="attached")
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], address
        expect(page.locator("main img, main iframe, main b, main script")).to_have_count(0)


def test_a_phone_has_more_columns_above_the_table_and_the_ids_of_similar_names(page, hostile_site):
    page.set_viewport_size(PHONE)
    visit(page, hostile_site, "definitions/1.html")
    heading = page.get_by_role("columnheader", name="Speedup")
    expect(heading).to_be_hidden()
    assert {"synthetic-twin #11", "Synthetic_Twin #12"} < set(column(region(page, "Board"), 2))
    button = with_controls(page, "Board").get_by_role("button", name="More columns")
    assert button.bounding_box()["y"] < region(page, "Board").bounding_box()["y"]
    button.click()
    expect(heading).to_be_visible()
    visit(page, hostile_site, "users.html")
    expect(page.get_by_role("columnheader", name="Id")).to_be_visible()


def test_the_four_leaders_are_on_a_phones_first_screen(page, demo_warehouse, demo_site):
    page.set_viewport_size(PHONE)
    visit(page, demo_site, "index.html")
    leaders = demo_warehouse.query(
        "select collection, username from standings where rank = 1 and stack_version = 'v1.1' and collection <> 'all'"
    )
    assert len(leaders) == 4
    for collection, username in leaders:
        card = page.locator(".leaders li:visible", has=page.locator(f'[href^="standings/{collection}."]'))
        expect(card).to_contain_text(username)
        expect(card).to_be_in_viewport(ratio=1)


def test_light_and_dark(page, demo_site):
    def brightness(style):
        return sum(map(int, page.evaluate(f"getComputedStyle(document.body).{style}")[4:-1].split(","))) / 3

    visit(page, demo_site, "index.html")
    assert brightness("color") < 60 and brightness("backgroundColor") > 200
    page.emulate_media(color_scheme="dark")
    assert brightness("color") > 200 and brightness("backgroundColor") < 60
