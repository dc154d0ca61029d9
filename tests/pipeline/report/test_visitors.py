"""The report as a visitor meets it, on a record to which much has happened."""

import shutil
from datetime import datetime
from types import SimpleNamespace

import feedparser
import pytest
from playwright.sync_api import expect

from pipeline.demo.server import Reply, StandIn
from pipeline.demo.synthetic import generate
from tests.support.browser import PHONE, column, follow, navigating, region, search, visit, wait_for_data, with_controls
from tests.support.cli import Cli
from tests.support.prebuilt import prebuilt

pytestmark = pytest.mark.slow

SITE_URL = "https://record.example/sol/"


@prebuilt
def eventful(folder):
    """Kernel 1's listing is cut short. Then come a disqualification, a withdrawal, a rename, moved bounds and an
    ingest that fails."""
    upstream = generate(seed=3, kernels=4, submissions=0)
    upstream.window = 6
    upstream.usernames[3] = "Synthetic | XY Tensor"

    def submit(kernel_id, user_id, day, speedup, **fields):
        return upstream.submit(kernel_id, user_id, datetime(2026, 8, day, 12), speedup=speedup, **fields)

    for day in range(1, 9):
        submit(1, day, day, 1 + day / 50)
    submit(2, 1, 1, 1.1, evaluation_stack_version="v1.0")
    baselines = [case["baseline_latency_ms"] for case in upstream.kernels[2]["workloads"]]
    rows = SimpleNamespace(
        first=submit(2, 1, 10, 1.1),
        early=submit(2, 2, 11, 1, timings=[ms / (1.5 if n % 2 else 0.9) for n, ms in enumerate(baselines)]),
        best=submit(2, 2, 12, 1.3),
        passing=submit(2, 3, 13, 1.4),
        vanished=submit(2, 5, 14, 0.8),
        cheat=submit(2, 4, 15, 1.5),
    )
    server = StandIn(upstream)
    with server.serving() as url:
        cli = Cli(folder / "data", {"PIPELINE_BASE_URL": url})
        cli("ingest")
        upstream.disqualify(rows.cheat, datetime(2026, 8, 20))
        upstream.rows[2].remove(rows.vanished)
        upstream.rename(1, "synthetic-renamed")
        upstream.kernels[4]["workloads"][0]["sol_ms"] *= 0.9
        cli("ingest", "--full")
        server.intercept = lambda request: Reply(403)
        cli("ingest", expect=1)
    cli("report", "--out", folder / "site", "--site-url", SITE_URL.rstrip("/"))
    ids = SimpleNamespace(**{name: row["id"] for name, row in vars(rows).items()})
    return SimpleNamespace(cli=cli, site=folder / "site", ids=ids, kernels=upstream.kernels)


def test_doubt_is_only_beside_what_it_concerns_and_names_no_command(page, eventful):
    for address in ("index.html", "standings/all.html", "users/2.html", "definitions/1.html", "definitions.html"):
        visit(page, eventful.site, address)
        [notice] = page.locator(".notice:visible").all_inner_texts()
        assert notice.startswith("These figures may be out of date"), address
    for address in ("results.html", "changes.html", f"result.html?id={eventful.ids.best}", "definitions/1.html"):
        visit(page, eventful.site, address)
        page.locator("tbody tr").first.wait_for(state="attached")
        text = page.locator("main").inner_text()
        assert "pipeline " not in text and ("may be missing" in text) != address.startswith("result.html"), address


def test_changes_say_where_overtakes_end_and_tell_the_two_sides_apart(page, eventful):
    visit(page, eventful.site, "users/2.html")
    follow(page.get_by_role("link", name="Who passed them"))
    expect(page.locator(".lead")).to_contain_text("within each board’s top 10")
    page.get_by_label("Definition").select_option("2")
    cheat, honest = column(region(page, "Changes"), 3)
    assert cheat == "synthetic-04 passed synthetic-02 to take rank 1. This result was later disqualified."
    assert honest == "Synthetic | XY Tensor passed synthetic-02 to take rank 1."
    page.get_by_label("Side").select_option(label="Whom they passed")
    with navigating(page):
        page.reload()
    assert column(region(page, "Changes"), 3) == ["synthetic-02 passed synthetic-renamed to take rank 1."]
    page.get_by_label("User").select_option("")
    expect(page.get_by_label("Side")).to_be_disabled()

    visit(page, eventful.site, "users/2.html")
    expect(region(page, "Recent changes").get_by_text("later disqualified")).to_have_count(1)


def test_the_chosen_stack_holds_on_the_lists_and_is_passed_on(page, eventful):
    def go_to(name):
        follow(page.get_by_role("navigation", name="Site").get_by_role("link", name=name))
        page.wait_for_url(f"**/{name.lower()}.html*")

    visit(page, eventful.site, "index.html")
    page.get_by_role("link", name="stack v1.0").click()
    go_to("Results")
    assert column(region(page, "Results"), 4) == ["B200 · v1.0"]
    go_to("Changes")
    assert sorted(column(region(page, "Changes"), 2)) == ["bound moved", "record", "rename"]
    page.get_by_label("Stack").select_option("B200_v1.1")
    go_to("Results")
    assert set(column(region(page, "Results"), 4)) == {"B200 · v1.1"}
    page.get_by_label("Stack").select_option("")
    with navigating(page):
        page.reload()
    assert set(column(region(page, "Results"), 4)) == {"B200 · v1.0", "B200 · v1.1"}


@pytest.mark.parametrize(
    ("address", "choice", "stacks", "passed_on"),
    [
        ("results.html#B200_v1.0", "", {"B200 · v1.0", "B200 · v1.1"}, ""),
        ("results.html", "B200_v1.0", {"B200 · v1.0"}, "#B200_v1.0"),
    ],
)
def test_a_stack_chosen_while_the_list_loads_is_kept(page, eventful, address, choice, stacks, passed_on):
    page.add_init_script("""{  // No data file is unpacked until releaseData is called.
        const released = new Promise((resolve) => (window.releaseData = resolve));
        const json = Response.prototype.json;
        Response.prototype.json = function () { return released.then(() => json.call(this)); };
    }""")
    page.goto(f"{eventful.site.as_uri()}/{address}")
    page.get_by_label("Stack").select_option(choice)
    expect(page.locator("main")).to_have_attribute("aria-busy", "true")
    page.evaluate("releaseData()")
    assert set(column(region(page, "Results"), 4)) == stacks
    assert page.get_by_role("link", name="Changes", exact=True).evaluate("link => link.hash") == passed_on


def test_a_phone_shows_why_a_result_is_not_ranked(page, eventful):
    page.set_viewport_size(PHONE)
    visit(page, eventful.site, "results.html")
    rows = region(page, "Results").locator("tbody tr")
    expect(rows.nth(0).get_by_text("disqualified")).to_be_visible()
    expect(rows.nth(1).get_by_text("withdrawn")).to_be_visible()


def test_a_phone_keeps_headrooms_names_in_sight(page, eventful):
    page.set_viewport_size(PHONE)
    visit(page, eventful.site, "users/2.html")
    with_controls(page, "Headroom").get_by_role("button", name="More columns").click()
    cells = region(page, "Headroom").locator("tbody tr").first.locator("td")
    cells.last.scroll_into_view_if_needed()
    assert region(page, "Headroom").evaluate("box => box.scrollLeft") > 100
    expect(cells.first).to_be_in_viewport(ratio=0.95)


def test_a_result_names_its_two_means_and_links_to_its_users_entry(page, eventful):
    visit(page, eventful.site, f"result.html?id={eventful.ids.early}")
    for title, mean in (("Primary measurement", "arithmetic mean"), ("Recomputed", "geometric mean")):
        expect(page.get_by_role("region", name=title)).to_contain_text(f"× the scoring baseline ({mean} of the cases")
    follow(page.get_by_role("link", name="the user's entry").first)
    expect(page.locator("h1")).to_contain_text(f"Submission {eventful.ids.best} by")


def test_a_citation_has_a_permalink_and_no_page_of_the_listing(page, eventful):
    visit(page, eventful.site, f"result.html?id={eventful.ids.best}")
    citation = page.locator("blockquote").inner_text()
    assert f"Permalink <{SITE_URL}result.html?id={eventful.ids.best}>" in citation
    assert f"/submissions/{eventful.ids.best}>" in citation and "kernel_id" not in citation


def test_a_feed_reader_gets_absolute_links(eventful):
    parsed = feedparser.parse((eventful.site / "feed.xml").read_bytes())
    assert (parsed.bozo, parsed.version) == (False, "atom10")
    assert [link.href for link in parsed.feed.links if link.rel == "self"] == [SITE_URL + "feed.xml"]
    kinds = {entry.tags[0].term for entry in parsed.entries}
    assert kinds >= {"record", "rename", "withdrawal", "disqualification", "bound_moved"}
    for link in (parsed.feed.link, *(entry.link for entry in parsed.entries)):
        assert link.startswith(SITE_URL)
        assert (eventful.site / link.removeprefix(SITE_URL).split("#")[0].split("?")[0]).is_file()


def test_search_takes_run_together_words_and_a_collections_path(page, eventful):
    visit(page, eventful.site, "index.html")
    expect(search(page, "xytensor").first).to_contain_text("user 3")
    [(collection, name)] = eventful.cli.query("select collection, definition from definitions where definition_id = 2")
    for query in (f"{collection.upper()}/002", f"{collection}/{name}"):
        expect(search(page, query)).to_have_text([f"{name}definition 2 · {collection.upper()}"])


@pytest.mark.parametrize("damage", ["missing", "empty"])
def test_a_failed_load_is_told_once_and_search_recovers(browser, eventful, tmp_path, damage):
    site = shutil.copytree(eventful.site, tmp_path / "site")
    names = site / "data/names.js"
    names.unlink() if damage == "missing" else names.write_text("")
    with browser.new_page(offline=True) as page:
        visit(page, site, "users/2.html")
        expect(search(page, "renamed")).to_contain_text("Search again to retry")
        page.keyboard.type(" and more")
        wait_for_data(page)
        expect(page.locator(".notice", has_text="could not be loaded")).to_have_count(1)
        shutil.copy(eventful.site / "data/names.js", names)
        expect(search(page, "renamed")).to_contain_text("user 1")
