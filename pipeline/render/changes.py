"""Prints the answer of `pipeline changes` as sentences, grouped by time and board."""

from itertools import groupby
from operator import itemgetter

from pipeline.queries.changes import Changes
from pipeline.queries.connection import Row
from pipeline.render.terminal import print_heading, print_prose
from pipeline.text.formatting import spell_minute


def print_changes(changes: Changes) -> None:
    rows, since, users, has_more = changes
    scope = f" for {' and '.join(map(str, users))}" if users else ""
    scope += f" since {spell_minute(since)} UTC" if since else ""
    print_prose(f"Changes{scope}, newest first" if rows else f"No changes{scope}.")
    for (moment, *group), news in groupby(rows, itemgetter("happened_at", "definition", "gpu", "stack_version")):
        print()
        print_heading("    ".join([spell_minute(moment), " · ".join(filter(None, group))]).rstrip())
        for (kind, *_), alike in groupby(news, itemgetter("kind", "user_id", "username", "submission_id")):
            listed = list(alike)
            label = kind if listed[0]["is_complete"] else f"{kind}?"
            print_prose(_joined(listed), lead=f"  {label:<16}  ")
    if not all(row["is_complete"] for row in rows):
        print("\n? Among the results on record. One that is missing may have been better.")
    if has_more:
        print(f"\nThese are the newest {len(rows):,}; --limit 0 shows all.")


def _joined(rows: list[Row]) -> str:
    """Joins the rows' sentences. If one result overtook several users, a single sentence names them all."""
    if rows[0]["kind"] != "overtake" or len(rows) == 1:
        return " ".join(row["detail"] for row in rows)
    *others, last = (row["other_username"] or "" for row in rows)
    *opening, _, closing = rows[0]["detail_parts"]
    return f"{''.join(filter(None, opening))}{', '.join(others)} and {last}{closing}"
