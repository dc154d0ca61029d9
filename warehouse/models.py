"""Builds the SQL models, one per file under `sql/`, in the order of their references to each other.

A folder is a stage, and a model reads only its own stage and earlier ones:

    staging   the loaded rows, without loads that were later corrected and without other sites' refuted copies of runs
    history   the versions of each thing over time, and its current state
    results   scores, and the results that can be ranked
    ranking   each user's best result over time, the ranks, and the reasons why a board may be wrong
    views     what users query

A file opens with a comment: a description, `Grain:` (the columns that identify a row) and `Storage:`.

    temporary   temp.name, dropped after the build
    table       core.name, stored, but internal and free to change
    view        name, public

In a view, further lines like `column: text` describe columns; `columns.toml` describes those that mean the same
everywhere. A file in `macros/` creates the macro of its name, and has only a description.
"""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from graphlib import TopologicalSorter
from itertools import takewhile
from pathlib import Path

from duckdb import DuckDBPyConnection

from warehouse.feed import kinds
from warehouse.memory import saving_memory
from warehouse.quoting import text_literal

_SQL = Path(__file__).with_name("sql")
_SCHEMAS = {"temporary": "temp.", "table": "core.", "view": "", "macro": ""}
_HEADER_FIELD = re.compile(r"(\w+): (.+)")
# Matches a name in one of our schemas, a call, or a bare name after `from` or `join`. A test checks that this finds the
# same references as DuckDB's parser.
_REFERENCE = re.compile(r"\b((?:facts|core|temp)\.\w+)|\b(\w+)\s*\(|\b(?:from|join)\s+(\w+)\b(?!\.)")
_CTE = re.compile(r"\b(\w+)\s+as\s+(?:(?:not\s+)?materialized\s+)?\(")


@dataclass(frozen=True)
class Model:
    stage: str
    name: str
    text: str
    description: str
    storage: str  # temporary, table, view or macro
    grain: tuple[str, ...]  # Empty for a macro. A null counts as a value.
    column_notes: dict[str, str]

    @classmethod
    def parse(cls, stage: str, name: str, text: str) -> "Model":
        header = [line[2:].strip() for line in takewhile(lambda line: line.startswith("--"), text.splitlines())]
        description = " ".join(line for line in header if not _HEADER_FIELD.fullmatch(line))
        if stage == "macros":
            return cls(stage, name, text, description, "macro", (), {})
        fields = {match[1]: match[2] for line in header if (match := _HEADER_FIELD.fullmatch(line))}
        grain, storage = fields.pop("Grain", None), fields.pop("Storage", None)
        if grain is None or storage not in ("temporary", "table", "view"):
            raise ValueError(f"{stage}/{name}.sql must state `Grain: columns` and `Storage: temporary|table|view`")
        return cls(stage, name, text, description, storage, tuple(grain.split(", ")), fields)

    @property
    def sql_name(self) -> str:
        return _SCHEMAS[self.storage] + self.name

    @property
    def references(self) -> set[str]:
        """The SQL names of the tables, views and functions that the model uses, including built-in functions."""
        code = re.sub(r"--.*", "", self.text)
        return {"".join(groups) for groups in _REFERENCE.findall(code)} - {*_CTE.findall(code), self.sql_name}


@cache
def models() -> list[Model]:
    """Every model and macro, in dependency order."""
    paths = sorted(_SQL.glob("*/*.sql"))
    parsed = [Model.parse(path.parent.name, path.stem, _text_of(path)) for path in paths]
    by_name = {model.sql_name: model for model in parsed}
    graph = {name: sorted(model.references & by_name.keys()) for name, model in by_name.items()}
    return [by_name[name] for name in TopologicalSorter(graph).static_order()]


def build_models(connection: DuckDBPyConnection) -> None:
    """Build the stored tables. Views and macros are created too, unless the file kept them from an earlier build."""
    core = "from duckdb_schemas() where database_name = current_database() and schema_name = 'core'"
    is_first_build = not connection.execute(core).fetchall()
    connection.execute("create schema if not exists core")
    with saving_memory(connection) as execute:
        for model in models():
            match model.storage:
                case "macro" if is_first_build:
                    connection.execute(model.text)
                    kind = "macro table" if re.search(r"\bas table\b", model.text) else "macro"
                    connection.execute(f"comment on {kind} {model.name} is {text_literal(model.description)}")
                case "view" if is_first_build:
                    execute(f"create view {model.name} as\n{model.text}")
                case "table":
                    execute(f"create or replace table {model.sql_name} as\n{model.text}")
                case "temporary":
                    execute(f"create temporary table {model.name} as\n{model.text}")
    connection.execute(";".join(f"drop table {model.sql_name}" for model in models() if model.storage == "temporary"))
    if is_first_build:
        _comment_views(connection)


def create_macro(connection: DuckDBPyConnection, name: str) -> None:
    """Create a single macro, for a query that runs before the models are built. It must use no other model."""
    connection.execute((_SQL / "macros" / f"{name}.sql").read_text(encoding="utf-8"))


def _text_of(path: Path) -> str:
    """The SQL of a file, with its placeholders filled in from the event kinds in warehouse/feed/kinds.py."""
    text = path.read_text(encoding="utf-8")
    text = text.replace("{{ sharing_rule_of_each_kind }}", kinds.SHARING_RULES)
    return text.replace("{{ names_of_the_kinds }}", kinds.NAMES).replace("{{ sentence_of_each_kind }}", kinds.SENTENCES)


def _comment_views(connection: DuckDBPyConnection) -> None:
    glossary = tomllib.loads((_SQL / "columns.toml").read_text(encoding="utf-8"))
    views = {model.name: model for model in models() if model.storage == "view"}
    statements = [f"comment on view {name} is {text_literal(view.description)}" for name, view in views.items()]
    for name, column in connection.execute(
        """select table_name, column_name from duckdb_columns()
        where database_name = current_database() and schema_name = 'main' and list_contains(?, table_name)""",
        [list(views)],
    ).fetchall():
        if (note := views[name].column_notes.get(column, glossary.get(column))) is None:
            raise LookupError(f"describe {name}.{column} in the view's header or in columns.toml")
        statements.append(f'comment on column {name}."{column}" is {text_literal(note)}')
    connection.execute(";".join(statements))
