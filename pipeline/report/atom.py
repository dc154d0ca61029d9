"""Writes the latest events of the view `feed` as an Atom file (RFC 4287)."""

from collections.abc import Iterator
from datetime import datetime
from itertools import groupby, islice
from operator import itemgetter
from uuid import NAMESPACE_URL, uuid5
from xml.etree import ElementTree

from pipeline.notify.message import fold_rank_changes, summary_of
from pipeline.queries import site
from pipeline.queries.connection import Row, Warehouse
from pipeline.report.addresses import Addresses
from pipeline.report.content import user_of
from pipeline.text.escaping import printable
from pipeline.text.formatting import spell_stamp
from sources.known import LEADERBOARD

PATH = "feed.xml"
MOST_ENTRIES = 500

# The only characters that XML forbids and `printable` does not escape.
_NOT_IN_XML = str.maketrans("\ufffe\uffff", "\ufffd\ufffd")


def atom_file(warehouse: Warehouse, addresses: Addresses, *, is_synthetic: bool) -> str:
    """The file's text. Its links are absolute if the site's URL is known, and otherwise relative."""
    site_url = addresses.site_url or ""
    news = list(islice(_news(warehouse), MOST_ENTRIES + 1))
    [first] = warehouse.rows(site.FIRST_READ)
    extent = f"The newest {MOST_ENTRIES} pieces of news" if len(news) > MOST_ENTRIES else "All the news"
    root = ElementTree.Element("feed", xmlns="http://www.w3.org/2005/Atom")
    title = f"{LEADERBOARD.short_title} record{' (synthetic data)' if is_synthetic else ''}"
    updated = max((event["seen_at"] for event, _ in news), default=first["read_at"])
    _describe(root, first["job_id"], title, updated, f"{site_url}changes.html")
    if site_url:
        ElementTree.SubElement(root, "link", rel="self", type="application/atom+xml", href=site_url + PATH)
    _add_text(root, "subtitle", f"{extent} since the record began. The results are those of {LEADERBOARD.title}.")
    _add_text(ElementTree.SubElement(root, "author"), "name", title)
    for event, displaced in news[:MOST_ENTRIES]:
        entry = ElementTree.SubElement(root, "entry")
        caveat = "" if event["is_complete"] else " This rests on incomplete data."
        text = event["detail"] + summary_of(displaced) + caveat
        page = site_url + _page_of(event, addresses)
        _describe(entry, f"{event['job_id']}/{event['cursor']}", text, event["seen_at"], page)
        ElementTree.SubElement(entry, "category", term=event["kind"])
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'


def _news(warehouse: Warehouse) -> Iterator[tuple[Row, list[Row]]]:
    """The events for the file, newest first, each with the changes of rank that it caused to other users.

    A job's rank changes are attached to their causes before events without `is_news` are dropped. Rank changes below
    the top 10 are not news, so in the opposite order "12 others fell behind" would count only users in the top 10.
    """
    for _, rows in groupby(warehouse.each(site.jobs_with_news(MOST_ENTRIES + 1)), itemgetter("job_id")):
        events = fold_rank_changes(list(rows))
        yield from ((event, displaced) for event, displaced in reversed(events) if event["is_news"])


def _describe(parent: ElementTree.Element, key: str, title: str, updated: datetime, page: str) -> None:
    _add_text(parent, "id", uuid5(NAMESPACE_URL, key).urn)
    _add_text(parent, "title", title)
    _add_text(parent, "updated", spell_stamp(updated))
    ElementTree.SubElement(parent, "link", href=page)


def _add_text(parent: ElementTree.Element, tag: str, text: str) -> None:
    ElementTree.SubElement(parent, tag).text = printable(text).translate(_NOT_IN_XML)


def _page_of(event: Row, addresses: Addresses) -> str:
    stack = f"#{key}" if (key := addresses.stack(event)) else ""
    if event["submission_id"] is not None:
        return f"result.html?id={event['submission_id']}{stack}"
    if definition := addresses.definition(event["definition"]):
        return f"definitions/{definition}.html{stack}"
    if user := addresses.user(user_of(event)):
        return f"users/{user}.html{stack}"
    return f"index.html{stack}"
