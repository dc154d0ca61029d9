"""The rules that every SQL model keeps."""

import json
import re
from collections import Counter
from pathlib import Path

import duckdb
import pytest

from tests.warehouse.models.harness import MODELS, inputs_of
from warehouse.facts import create_facts
from warehouse.models import Model, build_models, create_macro, models

STAGES = ["staging", "history", "results", "ranking", "views"]

# Only staging/ and history/ read `facts` freely. These tables are too large to copy, so any model may look up rows in
# them by a key that an earlier stage gave it.
LOOKUP_TABLES = {"facts.boards", "facts.board_rows", "facts.submissions", "facts.runs", "facts.manifests"}
OTHER_READERS_OF_FACTS = {
    "about": {"facts.about", "facts.reads"},
    # Logs, which are shown as they are.
    "documents": {"facts.documents"},
    "ingest_runs": {"facts.jobs"},
    "notes": {"facts.notes"},
    "feed": {"facts.feed_batches", "facts.feed_events"},
    # A read that a later load replaced still happened.
    "drift": {"facts.drift", "facts.reads"},
    "cutoffs": {"facts.reads"},
    # Storing it would add a row per submission to every build, for two views that are seldom queried.
    "last_reports": {"facts.submission_observations"},
}

RELATIONS = [model for model in models() if model.storage != "macro"]


def test_no_two_models_share_a_name():
    files = Path(__file__).parents[3].glob("warehouse/sql/*/*.sql")
    assert Counter(path.stem for path in files) == Counter(MODELS.keys())


def test_a_model_reads_only_its_own_stage_and_earlier_ones():
    stages = {model.sql_name: STAGES.index(model.stage) for model in RELATIONS}
    read = [(model.sql_name, name) for model in RELATIONS for name in inputs_of(model) if name in stages]
    assert [(reader, name) for reader, name in read if stages[name] > stages[reader]] == []


def test_later_stages_read_facts_only_as_listed():
    later = [model for model in models() if model.stage not in ("staging", "history")]
    read = {model.name: {name for name in model.references if name.startswith("facts.")} for model in later}
    assert {name: rest for name, tables in read.items() if (rest := tables - LOOKUP_TABLES)} == OTHER_READERS_OF_FACTS


def test_the_views_are_the_last_stage_and_nothing_stored_needs_a_temporary_table():
    assert all((model.storage == "view") == (model.stage == "views") for model in models())
    stored = [model for model in models() if model.storage in ("view", "macro")]
    assert [model.name for model in stored if any(name.startswith("temp.") for name in inputs_of(model))] == []


def test_no_source_is_named():
    files = Path(__file__).parents[3].glob("warehouse/sql/**/*.*")
    texts = {path.name: path.read_text(encoding="utf-8") for path in files}
    assert "columns.toml" in texts
    assert [name for name, text in texts.items() if re.search("sol.?execbench|kernelindex", text, re.I)] == []


def parsed_references(connection, model):
    """What DuckDB's parser finds. It serializes only a query, so a macro is cut down to its body."""
    query = model.text
    if model.storage == "macro":
        is_table, body = re.search(r"^create or replace macro .*?\) as( table)?\s(.*)", query, re.M | re.S).groups()
        query = body if is_table else f"select {body}"
    used, ctes = set(), set()

    def visit(node):
        if node.get("type") == "BASE_TABLE":
            used.add(".".join(filter(None, (node["schema_name"], node["table_name"]))))
        if "function_name" in node:
            used.add(node["function_name"])
        if node.get("function_name") in ("matched_cases", "ranked_totals", "rows_on"):  # Each takes a table's name.
            used.update(re.findall(r"\b(?:temp|core)\.\w+", json.dumps(node)))
        ctes.update(entry["key"] for entry in node.get("cte_map", {}).get("map", ()))
        return node

    [(tree,)] = connection.execute("select json_serialize_sql(?)", [query]).fetchall()
    assert not json.loads(tree, object_hook=visit)["error"], tree
    return used - ctes


def ours(names):
    return {name for name in names if name in MODELS or "." in name}


@pytest.mark.parametrize("name", MODELS)
def test_the_references_are_those_that_the_parser_finds(harness, name):
    assert ours(MODELS[name].references) == ours(parsed_references(harness.connection, MODELS[name]))


def test_layout_and_comments_change_no_reference():
    text = """-- Grain: a\n-- Storage: view
        with cases as
            not materialized (select speedup (1, 2) from
            leaderboard) -- Not from records.
        select * from cases inner join
            standings using (gpu), core.bounds"""
    assert ours(Model.parse("views", "new", text).references) == {"speedup", "leaderboard", "standings", "core.bounds"}


@pytest.mark.parametrize("header", ["-- Grain: a", "-- Storage: table", "-- Grain: a\n-- Storage: forever"])
def test_a_header_must_state_grain_and_storage(header):
    with pytest.raises(ValueError, match=r"history/new\.sql must state"):
        Model.parse("history", "new", f"{header}\nselect 1 as a")


@pytest.mark.parametrize("warehouse", ["demo_warehouse", "real_warehouse"])
def test_every_stated_grain_holds(request, warehouse):
    with request.getfixturevalue(warehouse).connect() as connection:
        for model in RELATIONS:
            if model.storage == "temporary":
                connection.execute(f"create temporary table {model.name} as\n{model.text}")
            if key := ", ".join(model.grain):
                repeated = connection.execute(f"select {key} from {model.sql_name} group by all having count(*) > 1")
                assert repeated.fetchall() == [], model.name


def test_a_build_can_be_repeated_and_leaves_only_what_is_stored():
    with duckdb.connect() as connection:
        create_facts(connection)
        create_macro(connection, "has_result")
        assert connection.execute("select has_result('kernel', 'COMPLETED', true, 1)").fetchall() == [(True,)]
        build_models(connection)
        build_models(connection)
        tables = connection.execute("select schema_name, table_name from duckdb_tables() where schema_name <> 'facts'")
        assert set(tables.fetchall()) == {("core", model.name) for model in models() if model.storage == "table"}
