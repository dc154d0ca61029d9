"""Reading the report's pages in a browser."""

PHONE = {"width": 360, "height": 640}


def visit(page, site, address):
    page.goto(f"{site.as_uri()}/{address}")


def region(page, name):
    """A table. Its scripts may still be filling it."""
    found = page.get_by_role("region", name=name, exact=True)
    found.locator("tbody tr").first.wait_for(state="attached")
    return found


def with_controls(page, name):
    return page.locator(".table", has=region(page, name))


def column(table, number):
    return table.locator(f"tbody tr:visible td:nth-child({number})").all_inner_texts()


def search(page, query):
    """The matches under the search box."""
    box = page.get_by_role("searchbox", name="Search")
    box.fill("")
    page.locator("#search ul").wait_for(state="hidden")
    box.fill(query)
    page.locator("#search li").first.wait_for()
    return page.locator("#search li")
