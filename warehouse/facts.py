"""The base tables, in the schema `facts`: rows parsed from the archive of raw replies. The rest derives from them."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from duckdb import CatalogException, DuckDBPyConnection

from warehouse.archive.points import Mark, Point

# The unique key of each table. Declared keys would slow loading down, so `pipeline verify` checks uniqueness instead.
KEYS = {
    "documents": ("document",),
    "reads": ("read_id",),
    "observations": ("read_id", "position"),
    "submission_observations": ("read_id", "position"),
    "kernels": ("content_id",),
    "id_lists": ("content_id",),
    "collections": ("content_id",),
    "definitions": ("content_id",),
    "submissions": ("content_id",),
    "case_results": ("content_id", "position"),
    "boards": ("content_id",),
    "board_rows": ("row_id",),
    "board_references": ("content_id", "name"),
    "listing_spans": ("read_id", "position"),
    "republished_claims": ("read_id", "position"),
    "runs": ("content_id", "workload_digest"),
    "manifests": ("digest",),
    "quarantine": ("content_id", "is_private"),
    "drift": ("content_id", "is_private"),
    "usual_fields": ("read_id", "position"),
    "losses": ("lost_at",),
    "notes": ("note_id",),
    "feed_batches": ("batch_id",),
    "feed_events": ("cursor",),
}


class Progress(NamedTuple):
    """How far a warehouse has loaded the archive's logs of fetches and of jobs, and which code built it."""

    log_offset: int
    journal_offset: int
    fingerprint: str
    point: Point | None  # Each log's offset and last line's hash. None if version 0.1 built the warehouse.


def create_facts(connection: DuckDBPyConnection) -> None:
    connection.execute(_definitions())


@cache
def columns_of(table: str) -> frozenset[str]:
    [columns] = re.findall(rf"create table facts\.{table} \((.*?)\);", _definitions(), re.DOTALL)
    without_structs = re.sub(r"\(.*?\)", "", columns, flags=re.DOTALL)
    return frozenset(column.split()[0] for column in without_structs.split(","))


def progress_of(connection: DuckDBPyConnection) -> Progress:
    """Older and newer versions of pipeline run this too, so facts.progress and facts.marks must keep their columns."""
    [(log_offset, journal_offset, fingerprint)] = connection.execute("from facts.progress").fetchall()
    try:
        rows = connection.execute("from facts.marks").fetchall()
    except CatalogException:
        return Progress(log_offset, journal_offset, fingerprint, None)
    return Progress(log_offset, journal_offset, fingerprint, Point(**{log: Mark(*mark) for log, *mark in rows}))


def write_progress(connection: DuckDBPyConnection, point: Point, fingerprint: str) -> None:
    connection.execute("delete from facts.progress; delete from facts.marks")
    offsets = [point.reads.offset, point.journal.offset]
    connection.execute("insert into facts.progress values (?, ?, ?)", [*offsets, fingerprint])
    connection.executemany(
        "insert into facts.marks values (?, ?, ?)", [(log, *mark) for log, mark in point._asdict().items()]
    )


def _definitions() -> str:
    return (Path(__file__).with_name("sql") / "facts.sql").read_text(encoding="utf-8")
