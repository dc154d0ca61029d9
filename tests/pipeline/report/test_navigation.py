"""What survives following a link, reloading and going back."""

from playwright.sync_api import expect

from tests.support.browser import PHONE, column, follow, navigating, region, search, visit, with_controls


def chosen_stack(page):
    return page.get_by_role("navigation", name="GPU and stack").locator("[aria-current]")


def test_a_link_lands_at_the_top_of_its_page(page, demo_site):
    page.set_viewport_size(PHONE)
    visit(page, demo_site, "users/8.html#B200_v1.0")
    follow(region(page, "Best results").get_by_role("link").first)
    page.wait_for_url("**/definitions/*#B200_v1.0")
    assert page.evaluate("scrollY") == 0
    expect(page.locator("h1")).to_be_in_viewport()


def test_the_chosen_stack_is_kept(page, demo_site):
    visit(page, demo_site, "index.html")
    page.get_by_role("link", name="stack v1.0").click()
    steps = [
        page.reload,
        page.get_by_role("navigation", name="Site").get_by_role("link", name="Users").click,
        lambda: search(page, "softmax").first.click(),
        page.go_back,
    ]
    for step, heading in zip(steps, ["The leaderboard", "Users", "softmax", "Users"], strict=True):
        with navigating(page):
            step()
        expect(page.locator("h1")).to_contain_text(heading)
        expect(chosen_stack(page)).to_have_text("B200 · stack v1.0")


def test_an_empty_or_unknown_stack_is_not_passed_off_as_another(page, crowd):
    visit(page, crowd.site, "users/2.html#B200_v1.0")
    expect(page.get_by_text("No ranked result is on record here for B200 · stack v1.0.")).to_be_visible()
    expect(page.get_by_role("region", name="Best results")).to_have_count(0)
    visit(page, crowd.site, "definitions/1.html#B200_v9")
    expect(page.get_by_text("Nothing is on record for B200_v9. This is B200 · stack v1.1.")).to_be_visible()


def test_a_link_to_the_standings_shows_the_users_row(page, crowd):
    visit(page, crowd.site, "users/3.html")
    follow(region(page, "Standings").get_by_role("link", name="All", exact=True))
    row = page.locator("tr[aria-current]:visible")
    expect(row.locator("td").first).to_have_text("113")
    expect(row).to_contain_text("synthetic-03")
    expect(row).to_be_in_viewport()


def test_back_restores_the_order_the_filter_and_the_unfolding(page, crowd):
    for address, label, heading in (("definitions/1.html", "Board", "User"), ("results.html", "Results", "User")):
        visit(page, crowd.site, address)
        table, controls = region(page, label), with_controls(page, label)
        table.get_by_role("button", name=heading).click()
        controls.get_by_role("button", name="Show all").click()
        controls.get_by_role("searchbox").fill("synthetic-1" if label == "Board" else "v1.1")
        before = column(table, 2)
        assert before[0] in ("synthetic-10", "synthetic-01") and len(before) == (26 if label == "Board" else 115)
        follow(table.get_by_role("link", name="synthetic-115"))
        expect(page.locator("h1")).to_have_text("synthetic-115")
        with navigating(page):
            page.go_back()
        assert column(region(page, label), 2) == before
        expect(table.get_by_role("link", name="synthetic-115")).to_be_in_viewport()


def test_show_all_takes_the_focus_to_the_first_new_row(page, crowd):
    visit(page, crowd.site, "definitions/1.html")
    with_controls(page, "Board").get_by_role("button", name="Show all 115").press("Enter")
    row = region(page, "Board").locator("tbody tr").nth(25)
    expect(row).to_be_focused()
    expect(row).to_be_in_viewport()
    page.keyboard.press("Tab")
    expect(row.get_by_role("link").first).to_be_focused()
