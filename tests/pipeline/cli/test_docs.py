"""The manual is held to the product: the cookbook runs, the reference is fresh, and every flag is described."""

import re
from dataclasses import replace

import duckdb
import pytest
import typer

from pipeline.cli.app import app
from pipeline.demo.server import StandIn
from pipeline.demo.synthetic import generate
from tests.support.cli import CHECKOUT, Cli
from tests.support.documents import REAL_DATA, needs_real_data
from tests.support.prebuilt import prebuilt
from warehouse.views_doc import REGENERATE, reference_page


def page(name):
    return (CHECKOUT / "docs" / name).read_text(encoding="utf-8")


RECIPES = dict(re.findall(r"^## ([^\n]+)\n.*?^```sql\n(.*?)^```", page("cookbook.md"), re.M | re.S))
PROGRAM = typer.main.get_command(app)


def flags(command):
    return {name for parameter in command.params for name in parameter.opts if name.startswith("--")}


def flags_in(text):
    return set(re.findall(r"--[a-z][a-z-]*", text))


def test_every_query_of_the_cookbook_is_found():
    assert len(RECIPES) == page("cookbook.md").count("```sql") >= 15


@pytest.mark.parametrize("question", RECIPES)
def test_a_recipe_has_an_answer_on_synthetic_data(demo_warehouse, story, question):
    assert demo_warehouse("sql", RECIPES[question], "--format", "json").rows or story.cli.query(RECIPES[question])


@pytest.mark.parametrize("question", RECIPES)
def test_a_recipe_has_an_answer_on_the_real_snapshot(real_warehouse, question):
    assert real_warehouse.query(RECIPES[question])


@prebuilt
def limited(folder):
    """The data of `demo_warehouse`, of which the listings give only the newest 50 rows."""
    with StandIn(replace(generate(), window=50)).serving() as url:
        cli = Cli(folder / "data", {"PIPELINE_BASE_URL": url})
        cli("ingest")
    assert cli.value("select count(*) - count(submission_id) from leaderboard") > 10
    return cli


@pytest.mark.parametrize("question", RECIPES)
def test_a_recipe_gives_the_same_answer_on_a_limited_listing_or_marks_it(demo_warehouse, limited, question):
    whole = demo_warehouse.query(RECIPES[question])
    with limited.connect() as connection:
        answer = connection.sql(RECIPES[question])
        rows, has_mark = answer.fetchall(), answer.columns[-1] == "is_complete"
    assert not has_mark or all(row[-1] for row in whole)
    if rows != whole:
        assert has_mark and not all(row[-1] for row in rows)
        assert all(row in whole for row in rows if row[-1])


def test_a_day_of_activity_is_complete_only_if_the_listing_reaches_back_past_it(demo_warehouse, limited):
    whole = {row[:2]: row for row in demo_warehouse.query("from daily_activity")}
    assert sum(row[2] for row in whole.values()) == demo_warehouse.value("select count(*) from submissions")
    oldest = dict(limited.query("select definition, min(submitted_at)::date from submissions group by all"))
    for day, definition, *counts, is_complete in limited.query("from daily_activity"):
        assert is_complete == (day > oldest[definition])
        assert not is_complete or whole[day, definition][2:] == (*counts, True)


def test_the_recipes_over_time_agree_with_the_macros(demo_warehouse):
    def standings(moment, collection):
        return demo_warehouse.query(
            """select rank, username, sol_score from standings_as_of(?)
            where collection = ? and stack_version = 'v1.1' and rank is not null order by rank""",
            moment,
            collection,
        )

    leaders = demo_warehouse.query(RECIPES["Who led L1 on a day?"])
    assert [row[:3] for row in leaders] == standings("2026-08-02", "l1")[:3]
    before = {name: score for _, name, score in standings("2026-08-01", "all")}
    gains = {name: round(score - before.get(name, 0), 4) for _, name, score in standings("2026-09-01", "all")}
    name, _, _, gain, _ = demo_warehouse.query(RECIPES["Who is rising?"])[0]
    assert gain == gains[name] == max(gains.values()) > 0


def test_the_recipe_finds_the_impossible_score(story):
    [(_, _, impossible, _)] = story.cli.query(RECIPES["Which scores are impossible?"])
    assert impossible == [f"{story.names[1]} on {story.rows.misscored['kernel_name']}"]


@needs_real_data
def test_the_real_bounds_of_july_move_the_scores_of_their_kernels(cli):
    july = REAL_DATA / "bounds-2026-07-05"
    cli("load", july, "--as-of", "2026-07-05")
    cli("load", *(path for kernel in july.iterdir() for path in REAL_DATA.glob(f"snapshot/*/{kernel.name}")))
    moves = [new - old for *_, old, new, _ in cli.query(RECIPES["What would the bounds of July give?"])]
    assert len(moves) == cli.value("select count(*) from leaderboard") > 10
    assert all(moves)


def test_the_notebook_example_runs_and_macros_need_use(demo_warehouse, monkeypatch):
    [code] = re.findall(r"^```python\n(.*?)^```", page("cookbook.md"), re.M | re.S)
    monkeypatch.chdir(demo_warehouse.data_dir.parent)
    names = {}
    exec(code, names)
    with names["db"] as connection:
        assert names["leaders"]
        assert names["moved"]
        connection.execute("use memory")
        for (view,) in connection.execute("select view_name from duckdb_views() where not internal").fetchall():
            connection.execute(f"from sol.{view}").fetchall()
        with pytest.raises(duckdb.CatalogException):
            connection.execute("from sol.rescore('halved')")


def test_the_reference_of_views_is_fresh():
    is_fresh = page("views.md") == reference_page()
    assert is_fresh, f"docs/views.md is stale: run `{REGENERATE}`"


@pytest.mark.parametrize("name", PROGRAM.commands)
def test_a_command_is_documented_with_all_its_flags_and_no_others(name):
    general, *sections = re.split(r"^### ", page("commands.md"), flags=re.M)
    section = next((text for text in sections if text.startswith(f"{name}\n")), None)
    assert section, f"docs/commands.md needs a section `### {name}`"
    assert flags(PROGRAM) <= flags_in(general)
    assert flags(PROGRAM.commands[name]) - flags_in(general) <= flags_in(section) <= flags(PROGRAM.commands[name])
