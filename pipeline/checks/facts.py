"""Check what the tables do not enforce: that keys are unique, and that every fact leads back to the archive."""

from collections.abc import Container, Iterator

from duckdb import DuckDBPyConnection

from warehouse.recall import Recall

_KEYS = {
    "facts.documents": "document",
    "facts.reads": "read_id",
    "facts.observations": "read_id, position",
    "facts.submission_observations": "read_id, position",
    "facts.kernels": "content_id",
    "facts.kernel_lists": "content_id",
    "facts.collections": "content_id",
    "facts.definitions": "content_id",
    "facts.submissions": "content_id",
    "facts.case_results": "content_id, position",
    "facts.boards": "content_id",
    "facts.board_rows": "content_id, user_id",
    "facts.runs": "content_id, workload_digest",
    "facts.manifests": "digest",
    "facts.quarantine": "content_id",
    "facts.drift": "content_id",
    "facts.notes": "note_id",
    "definitions": "definition",
    "cases": "definition, case_index",
    "submissions": "submission_id",
    "case_results": "submission_id, case_index",
    "leaderboard": "definition, gpu, stack_version, user_id, username",
    "standings": "collection, gpu, stack_version, user_id, username",
}
_TABLES_WITH_READS = ("observations", "submission_observations", "republished_claims", "quarantine", "drift")


def check_keys(connection: DuckDBPyConnection) -> Iterator[tuple[str, str]]:
    for table, key in _KEYS.items():
        query = f"select concat_ws(', ', {key}), count(*) from {table} group by {key} having count(*) > 1 order by all"
        for value, count in connection.execute(query).fetchall():
            yield table, f"{count} rows have the key ({key}) = ({value})"


def check_provenance(
    connection: DuckDBPyConnection, archived: Container[str], log_size: int
) -> Iterator[tuple[str, str]]:
    if log_size < (built_from := Recall(connection).progress().log_offset):
        yield "the read log", f"it has {log_size:,} bytes, but the warehouse was built from {built_from:,}"
    query = "select document, min(location) from facts.reads group by document order by document"
    for document, location in connection.execute(query).fetchall():
        if document not in archived:
            yield document, f"facts come from this reply of {location}, which the archive lacks"
    for table in _TABLES_WITH_READS:
        query = f"select distinct read_id from facts.{table} anti join facts.reads using (read_id) order by read_id"
        for (read_id,) in connection.execute(query).fetchall():
            yield f"facts.{table}", f"it names read {read_id}, which is not recorded"
