"""The manual is held to the product: the cookbook runs, the reference is fresh, and every flag is described."""

import re

import pytest
import typer

from pipeline.cli.app import app
from pipeline.reference import REGENERATE, reference_page
from tests.support.cli import CHECKOUT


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
