import shutil

import pytest

from pipeline.release.fingerprint import fingerprint, fingerprint_of
from tests.support.cli import CHECKOUT
from warehouse.loading import BulkLoader


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    root = tmp_path_factory.mktemp("source")
    for package in ("pipeline", "schemas", "sources", "warehouse"):
        shutil.copytree(CHECKOUT / package, root / package, ignore=shutil.ignore_patterns("__pycache__"))
    return root


@pytest.mark.parametrize(
    ("name", "addition", "does_change"),
    [
        ("sources/http/pacing.py", "LIMIT = 1", False),
        ("pipeline/render/feed.py", "LIMIT = 1", False),
        ("warehouse/feed/sql/kinds/record.sql", "limit 1", False),
        ("pipeline/normalize/rows.py", "\n# A comment.", False),
        ("warehouse/sql/ranking/entries.sql", "-- A comment.", False),
        ("pipeline/normalize/rows.py", "LIMIT = 1", True),
        ("sources/sol_execbench/replies.py", "LIMIT = 1", True),
        ("warehouse/sql/ranking/entries.sql", "limit 1", True),
        ("warehouse/sql/columns.toml", 'colour = "A description."', True),
    ],
)
def test_it_covers_what_changes_the_data_and_no_more(source, name, addition, does_change):
    original = (source / name).read_text(encoding="utf-8")
    (source / name).write_text(f"{original}{addition}\n", encoding="utf-8")
    changed = fingerprint_of(source)
    (source / name).write_text(original, encoding="utf-8")
    assert (changed != fingerprint()) is does_change


def test_the_loader_refuses_a_column_that_it_does_not_know(tmp_path):
    with pytest.raises(LookupError, match=r"facts\.notes has no column colour"):
        BulkLoader(tmp_path).add("notes", {"note_id": 1, "colour": "red"})
