"""Check what the tables do not enforce: that keys are unique, and that loaded rows come from archived documents."""

from collections.abc import Container, Iterator

from duckdb import DuckDBPyConnection

from warehouse.facts import KEYS
from warehouse.models import models

_TABLES_WITH_READS = ("observations", "submission_observations", "republished_claims", "quarantine", "drift")


def check_keys(connection: DuckDBPyConnection) -> Iterator[tuple[str, str]]:
    keys = {f"facts.{table}": key for table, key in KEYS.items()}
    keys |= {model.sql_name: model.grain for model in models() if model.storage != "temporary" and model.grain}
    for table, columns in keys.items():
        key = ", ".join(columns)
        query = f"select concat_ws(', ', {key}), count(*) from {table} group by {key} having count(*) > 1 order by all"
        for value, count in connection.execute(query).fetchall():
            yield table, f"{count} rows have the key ({key}) = ({value})"


def check_provenance(connection: DuckDBPyConnection, archived: Container[str]) -> Iterator[tuple[str, str]]:
    query = "select document, min(location) from facts.reads group by document order by document"
    for document, location in connection.execute(query).fetchall():
        if document not in archived:
            yield document, f"facts come from this reply of {location}, which the archive lacks"
    for table in _TABLES_WITH_READS:
        query = f"select distinct read_id from facts.{table} anti join facts.reads using (read_id) order by read_id"
        for (read_id,) in connection.execute(query).fetchall():
            yield f"facts.{table}", f"it names read {read_id}, which is not recorded"
