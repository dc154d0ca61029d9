"""Runs one SQL model on given rows, in a warehouse whose other tables and views are empty.

Rows are written as a table, with the columns' names on its first line. `-` is null, and so is every column that is not
named. In a column of times, a number is that day of August 2026. `#` starts a comment; quote what holds a space.
"""

import shlex
from collections import Counter

import duckdb

from warehouse.facts import create_facts
from warehouse.models import models
from warehouse.releases.settings import OFFLINE

MODELS = {model.name: model for model in models()}
_BY_SQL_NAME = {model.sql_name: model for model in models()}


def rows(table, **same_in_every_row):
    names, *lines = filter(None, (shlex.split(line, comments=True) for line in table.splitlines()))
    cells = ([None if cell == "-" else cell for cell in line] for line in lines)
    return [same_in_every_row | dict(zip(names, line, strict=True)) for line in cells]


def on_boards(table, **same_in_every_row):
    """The facts in which each of these rows is on the board that its content_id names."""
    boards, board_rows = {}, rows(table, **same_in_every_row)
    for row_id, row in enumerate(board_rows):
        content_id = row.pop("content_id")
        board = boards.setdefault(content_id, {"content_id": content_id, "row_ids": [], "ranks": []})
        board["ranks"].append(int(row.pop("rank", 0)))
        board["row_ids"].append(row.setdefault("row_id", row_id))
    return {"facts.boards": list(boards.values()), "facts.board_rows": board_rows}


def doubted(*spans, reason="not_read", **board):
    """A row of `doubts` or `collection_doubts`. Each span is like "3 5", and "-" is no limit."""
    doubts = []
    for start, end in map(str.split, spans):
        starts_at = "-infinity" if start == "-" else _cell(start, "TIMESTAMP")
        ends_at = "infinity" if end == "-" else _cell(end, "TIMESTAMP")
        doubts.append(f"{{starts_at: '{starts_at}', ends_at: '{ends_at}', reason: {reason}}}")
    return [board | {"doubts": f"[{', '.join(doubts)}]"}]


def inputs_of(model):
    """The tables and views that it reads, itself or through macros."""
    found = {name for name in model.references if name.startswith("facts.")}
    for used in map(_BY_SQL_NAME.get, model.references & _BY_SQL_NAME.keys()):
        found |= inputs_of(used) if used.storage == "macro" else {used.sql_name}
    return found


class Harness:
    def __init__(self):
        self.connection = duckdb.connect(config={**OFFLINE, "threads": 1})
        create_facts(self.connection)
        self.connection.execute("""create schema core;
            create table trials (run_id integer, position integer, definition varchar, axes varchar, status varchar,
                latency_ms double, baseline_ms double, log varchar, uuid varchar)""")
        for model in models():
            kind = "temporary table" if model.storage == "temporary" else "table"
            is_macro = model.storage == "macro"
            self.connection.execute(model.text if is_macro else f"create {kind} {model.sql_name} as\n{model.text}")
            if not is_macro:
                self.connection.execute(f"delete from {model.sql_name}")

    def call(self, expression):
        [(value,)] = self.connection.execute(f"select {expression}").fetchall()
        return value

    def check(self, subject, given, expect, with_clause="", select="from subject"):
        """`subject` is a model's name or a call of a table macro. Only the columns that `expect` names are compared.

        `select` may reshape the model's rows first.
        """
        model = MODELS[subject.partition("(")[0]]
        assert given.keys() - {"trials"} <= inputs_of(model)
        query = f"{with_clause} from {subject}" if model.storage == "macro" else model.text
        self.check_query(query, given, expect, select)

    def check_query(self, query, given, expect, select="from subject"):
        expect = rows(expect) if isinstance(expect, str) else expect
        self.connection.begin()
        try:
            for table, given_rows in given.items():
                self._insert(table, rows(given_rows) if isinstance(given_rows, str) else given_rows)
            self.connection.execute(f"create table subject as\n{query}; create table actual as {select}")
            self.connection.execute("create table expected as from actual limit 0")
            self._insert("expected", expect)
            columns = list(expect[0]) if expect else ["*"]
            actual, expected = self._read("actual", columns), self._read("expected", columns)
            assert actual == expected, f"{columns}\nmissing: {expected - actual}\nunexpected: {actual - expected}"
        finally:
            self.connection.rollback()

    def _insert(self, table, new_rows):
        if not new_rows:
            return
        types = {name: kind for name, kind, *_ in self.connection.execute(f"describe {table}").fetchall()}
        names = list(dict.fromkeys(name for row in new_rows for name in row))
        cells = [_cell(row.get(name), types[name]) for row in new_rows for name in names]
        values = ", ".join([f"({', '.join('?' * len(names))})"] * len(new_rows))
        self.connection.execute(f"insert into {table} ({', '.join(names)}) values {values}", cells)

    def _read(self, table, columns):
        found = self.connection.execute(f"select {', '.join(columns)} from {table}").fetchall()
        return Counter(repr([round(cell, 6) if isinstance(cell, float) else cell for cell in row]) for row in found)


def _cell(value, kind):
    if value is None:
        return None
    return f"2026-08-{value:0>2}" if kind == "TIMESTAMP" and str(value).isdigit() else str(value)
