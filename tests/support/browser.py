"""Reading the report's pages in a browser.

A page's elements exist before its scripts have set them up, so Playwright's own waiting is not enough. Open every page
with `visit`, `follow` or `navigating`, which return only when the scripts have run and their data is shown.
"""

from contextlib import contextmanager

PHONE = {"width": 360, "height": 640}


def wait_for_data(page):
    """The scripts set aria-busy as soon as they start to load data, and remove it once they have shown the data."""
    page.locator("[aria-busy]").first.wait_for(state="detached")


def visit(page, site, address):
    page.goto(f"{site.as_uri()}/{address}")
    wait_for_data(page)


@contextmanager
def navigating(page):
    """Wraps an action that opens a page, such as Enter, Back or a reload.

    It waits for the load event and not for a navigation, because Playwright counts history.replaceState as a
    navigation, and the pages call that on every click.
    """
    with page.expect_event("load"):
        yield
    wait_for_data(page)


def follow(link):
    with navigating(link.page):
        link.click()


def region(page, name):
    """A table, which must have rows."""
    found = page.get_by_role("region", name=name, exact=True)
    found.locator("tbody tr").first.wait_for(state="attached")
    return found


def with_controls(page, name):
    return page.locator(".table", has=region(page, name))


def column(table, number):
    wait_for_data(table.page)  # The first use of a table's filter loads data.
    return table.locator(f"tbody tr:visible td:nth-child({number})").all_inner_texts()


def search(page, query):
    """The matches under the search box."""
    page.get_by_role("searchbox", name="Search").fill(query)
    wait_for_data(page)
    page.locator("#search li").first.wait_for()
    return page.locator("#search li")
