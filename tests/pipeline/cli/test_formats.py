"""Every answer in every format, and other people's names staying text in each."""

import csv
import io

import pytest

from tests.support.documents import REAL_DATA
from tests.support.operations import start_from

REAL_QUESTIONS = [
    ["sql", "from cutoffs"],
    ["board", "audio_relative_position_attention"],
    ["board", "132", "--as-of", "2026-07-15"],
    ["standings"],
    ["compare", "25999"],
    ["compare", "25999", "1638"],
    ["headroom", "Amir M. Mir | SF Tensor"],
    ["changes", "--since", "2026-08-01", "--user", "SF Tensor"],
    ["score", REAL_DATA / "traces" / "kernel-10.jsonl"],
    ["score", REAL_DATA / "traces" / "kernel-10.jsonl", "--cases"],
    ["show", "25999"],
    ["show", "25999", "--cite"],
]


def records(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize("question", REAL_QUESTIONS, ids=lambda question: question[0])
def test_the_formats_agree_on_the_real_snapshot(real_warehouse, question):
    rows = real_warehouse(*question, "--format", "json").rows
    assert rows
    assert [list(row) for row in records(real_warehouse(*question, "--format", "csv").out)] == list(map(list, rows))
    markdown = real_warehouse(*question, "--format", "markdown").out.splitlines()
    assert len({line.replace("\\|", "").count("|") for line in markdown}) == 1
    assert len(markdown) == len(rows) + 2 or question == ["show", "25999"]
    assert real_warehouse(*question).out.strip()


def test_a_note_on_the_real_snapshot(real_warehouse, cli):
    start_from(cli, real_warehouse)
    cli("note", 25999, "--kind", "reproduced", "Within 1%.")
    assert "reproduced: Within 1%." in cli("show", 25999).out


@pytest.fixture(params=["board", "standings", "show", "compare", "headroom", "changes"])
def question(request, story):
    """Each mentions user 4, whose name starts a formula and holds an escape code."""
    arguments = {
        "board": [3, "--gpu", "H100"],
        "standings": ["--gpu", "H100"],
        "show": [story.ids.cheat],
        "compare": [story.ids.cheat],
        "headroom": [4],
        "changes": ["--user", 4],
    }
    return [request.param, *arguments[request.param]]


def test_names_stay_text(story, question):
    name = story.names[4]
    assert name in {row["username"] for row in story.cli(*question, "--format", "json").rows}
    assert f"'{name}" in {row["username"] for row in records(story.cli(*question, "--format", "csv").out)}
    assert "=synthétique\\x1b[31m'04" in story.cli(*question).out
    for format in ("table", "markdown"):
        assert "\x1b" not in story.cli(*question, "--format", format).out


def test_without_a_warehouse_a_command_says_what_fills_one(cli, question):
    [line] = cli(*question, expect=1).logs
    assert "`pipeline ingest`" in line["event"]
    assert not cli.data_dir.exists()


@pytest.mark.parametrize("arguments", [["board", 1], ["standings"], ["show", 1]])
def test_the_everyday_commands_import_nothing_that_only_jobs_need(story, arguments):
    cli = story.cli.sibling("data")
    cli.env["PYTHONPROFILEIMPORTTIME"] = "1"
    _, imports = cli.spawn(*arguments).communicate()
    modules = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "duckdb" in modules
    assert modules.isdisjoint({"httpx", "structlog", "jinja2", "schemas.api", "schemas.logs"})
