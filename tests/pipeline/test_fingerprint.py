import re
import shutil

import pytest

from pipeline.release.fingerprint import fingerprint, fingerprint_of
from tests.support.cli import CHECKOUT
from warehouse.loading import BulkLoader
from warehouse.models import models


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    root = tmp_path_factory.mktemp("source")
    for package in ("pipeline", "schemas", "sources", "warehouse"):
        shutil.copytree(CHECKOUT / package, root / package, ignore=shutil.ignore_patterns("__pycache__"))
    return root


def changed_parts(source, name, edit):
    original = (source / name).read_text(encoding="utf-8")
    (source / name).write_text(edit(original), encoding="utf-8")
    changed = fingerprint_of(source)
    (source / name).write_text(original, encoding="utf-8")
    parts = zip(("facts", "models"), changed.split("-"), fingerprint().split("-"), strict=True)
    return " ".join(part for part, new, old in parts if new != old)


@pytest.mark.parametrize(
    ("name", "addition", "parts"),
    [
        ("sources/http/pacing.py", "LIMIT = 1", ""),
        ("pipeline/render/feed.py", "LIMIT = 1", ""),
        ("warehouse/feed/sql/kinds/record.sql", "limit 1", ""),
        ("pipeline/normalize/rows.py", "\n# A comment.", ""),
        ("warehouse/sql/ranking/entries.sql", "-- A comment.", ""),
        ("pipeline/normalize/rows.py", "LIMIT = 1", "facts"),
        ("pipeline/normalize/run_manifests.py", "LIMIT = 1", "facts"),
        ("schemas/api.py", "LIMIT = 1", "facts"),
        ("sources/sol_execbench/replies.py", "LIMIT = 1", "facts"),
        ("warehouse/known_state.py", "LIMIT = 1", "facts"),
        ("warehouse/sql/facts.sql", "create table facts.colours (colour varchar);", "facts"),
        ("warehouse/sql/ranking/entries.sql", "limit 1", "models"),
        ("warehouse/sql/columns.toml", 'colour = "A description."', "models"),
        ("warehouse/feed/kinds.py", "SENTENCES += \" || '!'\"", "models"),
        ("schemas/version.py", '__version__ = "99.0.0"', "models"),
    ],
)
def test_each_part_covers_what_changes_it_and_no_more(source, name, addition, parts):
    assert changed_parts(source, name, lambda text: f"{text}{addition}\n") == parts


@pytest.mark.parametrize("name", ["views/leaderboard", "macros/has_result"])
def test_a_description_belongs_to_the_models(source, name):
    assert changed_parts(source, f"warehouse/sql/{name}.sql", lambda text: f"-- More words.\n{text}") == "models"


def test_the_macros_that_facts_are_made_with_belong_to_the_facts(source):
    code = "".join((source / f"warehouse/{name}.py").read_text() for name in ("known_state", "unhashed"))
    used = [model.name for model in models() if model.storage == "macro" and re.search(rf"\b{model.name}\(", code)]
    assert used
    for name in used:
        assert changed_parts(source, f"warehouse/sql/macros/{name}.sql", lambda text: f"{text};") == "facts", name


def test_the_loader_refuses_a_column_that_it_does_not_know(tmp_path):
    with pytest.raises(LookupError, match=r"facts\.notes has no column colour"):
        BulkLoader(tmp_path).add("notes", {"note_id": 1, "colour": "red"})
