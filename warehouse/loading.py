"""Bulk loading: rows gather in JSON Lines files, which DuckDB reads far faster than it takes them from Python."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import BinaryIO

import orjson
from duckdb import DuckDBPyConnection

Row = Mapping[str, object]

# Rows of these tables are skipped when the warehouse already has their key.
_CONTENT_TABLES = """kernels kernel_lists collections definitions submissions case_results boards board_rows
    quarantine drift"""
CONTENT_KEYS = dict.fromkeys(_CONTENT_TABLES.split(), "content_id") | {"manifests": "digest"}


class Staging:
    """Rows on their way into tables, by default of `facts`. Absent columns are null, and unknown ones ignored."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._files: dict[str, BinaryIO] = {}
        self._keys: defaultdict[str, set[int | str]] = defaultdict(set)
        self._longest_line = 2**20

    def add(self, table: str, row: Row) -> None:
        if table not in self._files:
            self._directory.mkdir(parents=True, exist_ok=True)
            self._files[table] = self._path(table).open("wb", buffering=2**18)
        line = orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE)
        if len(line) > self._longest_line:
            self._longest_line = len(line)
        self._files[table].write(line)

    def extend(self, table: str, rows: Iterable[Row]) -> None:
        for row in rows:
            self.add(table, row)

    def add_once(self, table: str, key: int | str, rows: Iterable[dict[str, object]]) -> None:
        """Stage the rows that make up one content, giving them its key, unless they are already staged."""
        if self.is_first(table, key):
            column = CONTENT_KEYS[table]
            for row in rows:
                row[column] = key
                self.add(table, row)

    def is_first(self, table: str, key: int | str) -> bool:
        """True once for each key, until the rows are loaded."""
        staged = self._keys[table]
        is_new = key not in staged
        staged.add(key)
        return is_new

    def size_bytes(self) -> int:
        return sum(file.tell() for file in self._files.values())

    def load_into(self, connection: DuckDBPyConnection) -> None:
        tables = list(self._files)
        self.close()
        for table in tables:
            target = table if "." in table else f"facts.{table}"
            columns = {name: kind for name, kind, *_ in connection.execute(f"describe {target}").fetchall()}
            key = CONTENT_KEYS.get(table)
            connection.execute(
                f"""insert into {target}
                from read_json($path, format = 'newline_delimited', columns = {columns},
                               maximum_object_size = {self._longest_line}, hive_partitioning = false)
                {f"anti join {target} using ({key})" if key else ""}""",
                {"path": _literal_glob(self._path(table))},
            )
            self._path(table).unlink()

    def close(self) -> None:
        self._keys.clear()
        while self._files:
            self._files.popitem()[1].close()

    def _path(self, table: str) -> Path:
        return self._directory / f"{table}.jsonl"


def _literal_glob(path: Path) -> str:
    return "".join(f"[{char}]" if char in "*?[" else char for char in str(path.absolute()))
