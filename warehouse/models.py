"""Builds the SQL models, one per file under `sql/`, in the order of their references to each other.

| Folder  | Becomes                                 | Referred to as |
| staging | a table that is dropped after the build | staging.name   |
| core    | a table, not part of the contract       | core.name      |
| views   | a public view                           | name           |
| macros  | the macro that the file creates         | name           |

A file opens with a comment that states its grain. In a view, lines like `-- column: text` after it describe
columns; `columns.toml` describes those that mean the same everywhere.
"""

import hashlib
import re
import tomllib
from dataclasses import dataclass
from functools import cache
from graphlib import TopologicalSorter
from itertools import takewhile
from pathlib import Path

from duckdb import DuckDBPyConnection

from warehouse.quoting import text_literal

_SQL = Path(__file__).with_name("sql")
_COLUMN_NOTE = re.compile(r"([a-z][a-z0-9_]*): (.+)")
_REFERENCE = re.compile(r"\b(?:(?:core|staging)\.\w+|\w+(?=\()|(?<=from )\w+\b(?!\.)|(?<=join )\w+\b(?!\.))")
_CTE = re.compile(r"\b(\w+) as (?:materialized )?\(")


@dataclass(frozen=True)
class Model:
    layer: str
    name: str
    text: str

    @property
    def references(self) -> set[str]:
        code = re.sub(r"--.*", "", self.text)
        return set(_REFERENCE.findall(code)) - set(_CTE.findall(code)) - {self.name}

    @property
    def header(self) -> tuple[str, dict[str, str]]:
        """The opening comment: the description, and the notes on columns."""
        lines = [line[2:].strip() for line in takewhile(lambda line: line.startswith("--"), self.text.splitlines())]
        notes = {match[1]: match[2] for line in lines if (match := _COLUMN_NOTE.fullmatch(line))}
        return " ".join(line for line in lines if line and not re.match(r"\w+: ", line)), notes


@cache
def models() -> list[Model]:
    by_name = {}
    for path in sorted(_SQL.glob("*/*.sql")):
        layer = path.parent.name
        name = f"{layer}.{path.stem}" if layer in ("core", "staging") else path.stem
        by_name[name] = Model(layer, name, path.read_text(encoding="utf-8"))
    graph = {name: sorted(model.references & by_name.keys()) for name, model in by_name.items()}
    return [by_name[name] for name in TopologicalSorter(graph).static_order()]


def fingerprint() -> str:
    """Changes with the SQL, so that the first job after an upgrade publishes even without news."""
    paths = sorted([*_SQL.glob("*/*.sql"), _SQL / "columns.toml"])
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()


def build_models(connection: DuckDBPyConnection) -> None:
    _drop_models(connection)
    connection.execute("create schema core; attach ':memory:' as staging")
    glossary = tomllib.loads((_SQL / "columns.toml").read_text(encoding="utf-8"))
    for model in models():
        if model.layer == "macros":
            connection.execute(model.text)
            kind = "macro table" if re.search(r"\bas table\b", model.text) else "macro"
            connection.execute(f"comment on {kind} {model.name} is {text_literal(model.header[0])}")
        elif model.layer == "views":
            connection.execute(f"create view {model.name} as\n{model.text}")
            _comment_view(connection, model, glossary)
        else:
            connection.execute(f"create table {model.name} as\n{model.text}")
    connection.execute("detach staging")


def create_macro(connection: DuckDBPyConnection, name: str) -> None:
    """For a query that needs a rule before the models are built. The macro must refer to no other model."""
    connection.execute((_SQL / "macros" / f"{name}.sql").read_text(encoding="utf-8"))


def _drop_models(connection: DuckDBPyConnection) -> None:
    statements = connection.execute(
        """select format('drop view "{}"', view_name) from duckdb_views()
        where database_name = current_database() and not internal"""
    ).fetchall()
    for (statement,) in statements:
        connection.execute(statement)
    connection.execute("drop schema if exists core cascade")


def _comment_view(connection: DuckDBPyConnection, model: Model, glossary: dict[str, str]) -> None:
    description, notes = model.header
    notes = glossary | notes
    statements = [f"comment on view {model.name} is {text_literal(description)}"]
    for column in connection.table(model.name).columns:
        if column not in notes:
            raise LookupError(f"describe {model.name}.{column} in the view's header or in columns.toml")
        statements.append(f'comment on column {model.name}."{column}" is {text_literal(notes[column])}')
    connection.execute(";".join(statements))
