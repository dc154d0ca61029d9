"""Prints the feed (the log of leaderboard events) as sentences, grouped by when the pipeline saw each event."""

from itertools import groupby
from operator import itemgetter

from pipeline.queries.connection import Row
from pipeline.queries.feed import Feed
from pipeline.render.terminal import print_heading, print_prose
from pipeline.text.formatting import spell_minute


def print_feed(feed: Feed) -> None:
    scope = f" for {' and '.join(map(str, feed.users))}" if feed.users else ""
    scope += f" after {feed.after}" if feed.after else ""
    print_prose(f"Events{scope}, oldest first" if feed.rows else f"No events{scope}.")
    for seen_at, rows in groupby(feed.rows, itemgetter("seen_at")):
        print()
        print_heading(f"Seen {spell_minute(seen_at)} UTC")
        for row in rows:
            print_prose(sentence(row), lead=f"  {row['cursor']}  ")
    if len(feed.rows) < feed.total:
        print(f"\nThese are {len(feed.rows):,} of {feed.total:,}; --limit 0 shows all.")


def sentence(row: Row) -> str:
    return str(row["detail"]) + ("" if row["is_complete"] else " (Among the results on record.)")
