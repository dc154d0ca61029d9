"""What a first visitor learns from the report, and how its lists keep the rare news in sight."""

import re
from datetime import datetime, timedelta
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from pipeline.demo.server import StandIn
from pipeline.demo.synthetic import generate
from tests.support.browser import PHONE, column, follow, region, search, visit, with_controls
from tests.support.cli import Cli
from tests.support.prebuilt import prebuilt

pytestmark = pytest.mark.slow


@prebuilt
def contest(folder):
    """Each kernel is a collection. On kernel 1, user 2 leads only by a result under the bound. Kernel 2 is rescored,
    and only it has a result on v1.0. Kernel 3's listing is cut short. After a rename, a disqualification and moved
    bounds, 30 users in turn take the record of kernel 4."""
    upstream = generate(seed=3, kernels=4, submissions=0)
    upstream.window = 40
    upstream.usernames[1] = "early-bird"

    def submit(kernel_id, user_id, day, speedup, **fields):
        return upstream.submit(kernel_id, user_id, datetime(2026, 8, day, 12), speedup=speedup, **fields)

    submit(1, 1, 1, 1.2)
    under = submit(1, 2, 2, 500)
    cheat = submit(1, 3, 3, 1.3)
    submit(2, 1, 1, 1.1)
    submit(2, 4, 1, 1.1, evaluation_stack_version="v1.0")
    submit(3, 1, 1, 1.1)
    submit(3, 5, 2, 1.2)
    submit(3, 6, 3, 1.3)
    for minute in range(45):
        upstream.submit(3, 7, datetime(2026, 8, 4, 0, minute), speedup=0.5)
    with StandIn(upstream).serving() as url:
        cli = Cli(folder / "data", {"PIPELINE_BASE_URL": url})
        cli("ingest")
        upstream.rename(1, "synthetic-renamed")
        upstream.disqualify(cheat, datetime(2026, 8, 20))
        upstream.kernels[2]["workloads"][0]["sol_ms"] *= 0.9
        for row in upstream.rows[2]:
            if row["evaluation_stack_version"] == "v1.1":
                row["sol_score"] = round(row["sol_score"] - 0.01, 6)
        cli("ingest", "--full")
        later = cli.value("select max(happened_at) from changes") + timedelta(minutes=1)
        for n in range(30):
            upstream.submit(4, 100 + n, later + timedelta(seconds=n), speedup=1 + n / 100)
        cli("ingest")
    cli("report", "--out", folder / "site")
    return SimpleNamespace(cli=cli, site=folder / "site", under=under["id"], kernels=upstream.kernels)


def test_the_first_page_says_what_this_is(page, demo_site):
    visit(page, demo_site, "index.html")
    expect(page.locator(".lead")).to_contain_text("faster GPU kernels")
    terms = page.locator(".terms").text_content()
    for words in ("The score", "The bound", "A stack", "L1: ", "L2: ", "Quant: ", "FlashInfer-Bench: ", "suspect"):
        assert words in terms
    expect(page.locator(".leaders li:visible").first).to_contain_text(re.compile(r"L1 leader.*SOL score 0\.", re.S))


def test_a_lead_under_the_bound_links_to_its_result_and_names_who_leads_without(page, contest):
    visit(page, contest.site, "standings/l1.html")
    words = "This lead rests on a result under the bound. Without it, synthetic-renamed leads."
    expect(page.locator(".note:visible", has_text=words)).to_have_count(1)
    visit(page, contest.site, "index.html")
    card = page.locator(".leaders li:visible", has_text="under the bound")
    expect(card).to_contain_text(words)
    follow(card.get_by_role("link", name="a result under the bound"))
    expect(page.locator("h1")).to_contain_text(f"Submission {contest.under} by")


def test_progress_is_put_in_words_and_each_kind_leads_to_its_definitions(page, demo_warehouse, demo_site):
    visit(page, demo_site, "index.html")
    today = "from frontier where stack_version = 'v1.1' and day = (select max(day) from frontier)"
    now = demo_warehouse.value(f"select times_the_bound {today} and label_kind = 'all'")
    expect(page.locator(".answer:visible")).to_contain_text(re.compile(f"last 30 days.* take {now:.2f}× as long"))
    chart = page.get_by_role("figure", name="Operations and precisions")
    for table, kind in zip(chart.locator("table").all(), ("operation", "precision"), strict=True):
        ranked = demo_warehouse.query(f"select times_the_bound {today} and label_kind = ? order by 1 desc", kind)
        assert table.locator("svg text").all_text_contents() == [f"{times:.2f}×" for (times,) in ranked]
    follow(chart.get_by_role("link", name="GEMM"))
    expected = demo_warehouse.query("select definition from definition_labels where label = 'gemm' order by 1")
    expect(region(page, "Definitions").locator("tbody td:first-child")).to_have_text([name for (name,) in expected])
    assert len(expected) == 3


def test_a_result_has_one_row_of_changes_with_its_time(page, contest):
    visit(page, contest.site, "changes.html?definition=4")
    table = region(page, "Changes")
    assert column(table, 2) == ["record"] * 30
    assert re.fullmatch(r"\d{4}-\d\d-\d\d \d\d:\d\d", column(table, 1)[0])
    assert column(table, 3)[0].endswith("Passed 9 more of the top\xa010.")
    page.get_by_label("Kind").select_option("overtake")
    assert column(table, 2) == ["overtake"] * 29
    follow(table.get_by_role("link", name="9 more").first)
    page.wait_for_url("**at=*")
    assert len(column(region(page, "Changes"), 3)) == 11

    visit(page, contest.site, "changes.html?user=127&side=passed")
    latest, earlier = column(region(page, "Changes"), 3)
    assert latest == "synthetic-129 passed synthetic-127 to take rank 1."
    assert earlier.startswith("synthetic-128 took the record from synthetic-127")


def test_rare_changes_stay_in_sight(page, contest):
    visit(page, contest.site, "index.html")
    assert column(region(page, "Recent changes"), 2)[:20] == ["record"] * 20
    assert sorted(column(region(page, "Recent changes"), 2)[20:]) == ["bound moved", "disqualification", "rename"]
    visit(page, contest.site, "changes.html")
    rare = page.locator(".rare")
    expect(rare.get_by_role("listitem")).to_have_count(3)
    for words in ("is now called", "was disqualified", "bound moved"):
        expect(rare.get_by_text(words)).to_be_in_viewport()
    page.get_by_label("Kind").select_option("rename")
    expect(rare).to_be_hidden()


def test_a_definition_says_when_it_was_rescored_and_its_bounds_moved(page, contest):
    day = contest.cli.value("select happened_at::date from changes where kind = 'bound_moved'")
    visit(page, contest.site, "definitions/2.html")
    notes = page.locator(".note:visible", has_text=re.compile("Bounds moved|Rescored"))
    expect(notes).to_contain_text([f"Bounds moved, as read {day}", f"Rescored, as read {day}"])
    page.get_by_role("link", name="stack v1.0").click()
    expect(notes).to_contain_text(["The bound fell"])
    expect(notes).to_have_count(1)
    visit(page, contest.site, "definitions/1.html")
    expect(notes).to_have_count(0)


def test_the_lists_open_at_one_stack(page, contest):
    for address, name, stack in [
        ("definitions/2.html", "All results", "v1.1"),
        ("definitions/2.html", "All changes", "v1.1"),
        ("users/4.html", "All results", "v1.0"),
        ("index.html", "Results", "v1.1"),
    ]:
        visit(page, contest.site, address)
        follow(page.get_by_role("link", name=name, exact=True))
        expect(page.get_by_label("Stack")).to_have_value(f"B200_{stack}")
    page.set_viewport_size(PHONE)
    visit(page, contest.site, "results.html?definition=2")
    assert column(region(page, "Results"), 7) == ["1 of 1"]
    page.get_by_label("Stack").select_option("")
    expect(region(page, "Results").get_by_text("B200 · v1.0")).to_be_visible()


def test_the_overviews_changes_follow_the_stack(page, contest):
    visit(page, contest.site, "index.html#B200_v1.0")
    assert sorted(column(region(page, "Recent changes"), 2)) == ["bound moved", "record", "rename"]
    follow(page.get_by_role("link", name="All changes"))
    expect(page.get_by_label("Stack")).to_have_value("B200_v1.0")


def test_results_under_the_bound_are_marked_in_headroom_and_among_the_users(page, contest):
    for user_id, marked in ((2, "▼ 1 of 2"), (1, "2 of 2 (1 ▼ ahead)")):
        visit(page, contest.site, f"users/{user_id}.html")
        assert [text for text in column(region(page, "Headroom"), 3) if "▼" in text] == [marked]
    visit(page, contest.site, "users.html")
    marked = [text for text in column(region(page, "Users"), 1) if "▼" in text]
    assert marked == ["synthetic-02\n▼ 1 under the bound, 1 in first place"]


def test_the_record_that_stands_on_a_complete_board_is_not_in_doubt(page, contest):
    assert not contest.cli.value("select bool_or(is_complete) from records where definition like '003%'")
    visit(page, contest.site, "definitions/3.html")
    assert ["?" in text for text in column(region(page, "Records"), 1)] == [False, True, True]


def test_search_takes_an_id_after_its_noun(page, contest):
    visit(page, contest.site, "index.html")
    for query, found in (("kernel 3", "definition 3"), ("Definition #003", "definition 3"), ("user 3", "user 3")):
        expect(search(page, query)).to_contain_text([found])
        expect(page.locator("#search li")).to_have_count(1)


def test_filters_match_former_names_and_tags(page, contest):
    for address, label, words, number, found in [
        ("users.html", "Users", "early-bird", 1, ["synthetic-renamed"]),
        ("results.html", "Results", "early-bird", 2, ["synthetic-renamed"] * 3),
        ("results.html", "Results", "fused", 3, [contest.kernels[2]["name"]]),
        ("standings/all.html", "Standings", "early", 2, ["synthetic-renamed"]),
    ]:
        visit(page, contest.site, "index.html")  # Going to the same address again would keep the last filter.
        visit(page, contest.site, address)
        with_controls(page, label).get_by_role("searchbox").fill(words)
        expect(region(page, label).locator(f"tbody td:nth-child({number})")).to_have_text(found)
    visit(page, contest.site, "results.html")
    page.get_by_label("User").select_option(label="synthetic-renamed (formerly early-bird)")


def test_a_finger_can_hit_the_headers_links(page, contest):
    page.set_viewport_size(PHONE)
    visit(page, contest.site, "index.html")
    boxes = [link.bounding_box() for link in page.locator("header a:visible").all()]
    assert len(boxes) == 6 and all(box["height"] >= 44 and box["width"] >= 44 for box in boxes)
