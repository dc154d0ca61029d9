"""The tables of facts, from which the SQL models are built."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from duckdb import DuckDBPyConnection

# The tables declare no keys, so `verify` checks these.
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
    """How much of the archive's logs a warehouse holds, and which code built it.

    It is all that an upgrade asks of an earlier version's tables, so its columns never change.
    """

    log_offset: int = 0
    journal_offset: int = 0
    fingerprint: str = ""


def create_facts(connection: DuckDBPyConnection) -> None:
    connection.execute(_definitions())


@cache
def columns_of(table: str) -> frozenset[str]:
    [columns] = re.findall(rf"create table facts\.{table} \((.*?)\);", _definitions(), re.DOTALL)
    without_structs = re.sub(r"\(.*?\)", "", columns, flags=re.DOTALL)
    return frozenset(column.split()[0] for column in without_structs.split(","))


def progress_of(connection: DuckDBPyConnection) -> Progress:
    return Progress(*connection.execute("from facts.progress").fetchall()[0])


def _definitions() -> str:
    return (Path(__file__).with_name("sql") / "facts.sql").read_text(encoding="utf-8")
