"""Bulk loading: rows gather in JSON Lines files, which DuckDB reads far faster than it takes them from Python."""

import glob
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import BinaryIO

import orjson
from duckdb import DuckDBPyConnection

from warehouse.facts import KEYS, columns_of
from warehouse.memory import saving_memory
from warehouse.quoting import text_literal

Row = Mapping[str, object]


class BulkLoader:
    """Buffers rows for the tables of `facts`. A column that a row lacks is null, and an unknown column is an error."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._files: dict[str, BinaryIO] = {}
        self._keys: defaultdict[str, set[int | str]] = defaultdict(set)
        self._longest_line = 2**20

    def add(self, table: str, row: Row) -> None:
        if not columns_of(table).issuperset(row):
            raise LookupError(f"facts.{table} has no column {', '.join(sorted(row.keys() - columns_of(table)))}")
        if table not in self._files:
            self._directory.mkdir(parents=True, exist_ok=True)
            self._files[table] = self._path(table).open("wb", buffering=2**18)
        line = orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE)
        self._longest_line = max(self._longest_line, len(line))
        self._files[table].write(line)

    def add_once(self, table: str, key: int | str, rows: Iterable[Row]) -> None:
        """Add rows that share a key (a hash of their content), unless the table or this load already has the key."""
        if key not in self._keys[table]:
            self._keys[table].add(key)
            for row in rows:
                self.add(table, {**row, KEYS[table][0]: key})

    def load_into(self, connection: DuckDBPyConnection) -> None:
        tables, keyed = list(self._files), set(self._keys)
        self.close()
        for table in tables:
            columns = {name: kind for name, kind, *_ in connection.execute(f"describe facts.{table}").fetchall()}
            pattern = glob.escape(str(self._path(table).absolute()))  # DuckDB takes a path as a glob.
            with saving_memory(connection) as execute:
                execute(
                    f"""insert into facts.{table}
                    from read_json({text_literal(pattern)}, format = 'newline_delimited',
                        columns = {columns}, maximum_object_size = {self._longest_line}, hive_partitioning = false)
                    {f"anti join facts.{table} using ({KEYS[table][0]})" if table in keyed else ""}"""
                )
            self._path(table).unlink()

    def close(self) -> None:
        self._keys.clear()
        while self._files:
            self._files.popitem()[1].close()

    def _path(self, table: str) -> Path:
        return self._directory / f"{table}.jsonl"
