"""A data directory written in any earlier format opens whole, and goes on working."""

import json
import tarfile
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest

from pipeline.demo.server import Reply
from tests.warehouse.formats.freeze import rows_of
from warehouse import migrate, models
from warehouse.archive.layout import DataDir
from warehouse.archive.packs import Archive

FORMATS = Path(__file__).with_name("formats")


@pytest.fixture(params=range(1, migrate.FORMAT_VERSION + 1))
def frozen(request, tmp_path):
    """Unpacks a format as the data directory of `cli`; gives the rows that its views had."""
    with tarfile.open(FORMATS / f"format-{request.param}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return json.loads((tmp_path / "rows.json").read_bytes())


def assert_whole(cli, frozen):
    for view, rows in frozen.items():
        # The last bit of a logarithm may differ between machines.
        expected = [{name: pytest.approx(x) if type(x) is float else x for name, x in row.items()} for row in rows]
        assert rows_of(cli, view, ", ".join(rows[0])) == expected, view


def test_it_opens_verifies_and_rebuilds(cli, frozen):
    assert_whole(cli, frozen)
    cli("verify")
    cli("rebuild")
    assert_whole(cli, frozen)


def test_reading_the_same_replies_again_adds_nothing(cli, frozen, stand_in):
    """Fails if content ids, or what goes into them, ever change."""
    archive, documents = Archive(DataDir(cli.data_dir)), {}
    for _, entry in archive.log.read():
        archive.learn(entry.stored)
        for url, read in ((urlsplit(read.location), read) for read in entry.reads):
            documents[url.path.removeprefix("/api"), frozenset(parse_qsl(url.query))] = read.document

    def replay(request):
        document = documents.get((request.path, frozenset(request.query.items())))
        return Reply(body=archive.open(document).read()) if document else Reply(404)

    stand_in.intercept = replay
    cli("ingest", "--full")
    assert_whole(cli, frozen)


def test_a_job_applies_a_new_migration_with_its_ledger_row(cli, frozen, tmp_path, monkeypatch):
    version = migrate.FORMAT_VERSION + 1
    script = tmp_path / f"{version:04}_colour.sql"
    script.write_text("alter table facts.documents add column colour varchar default 'blue';")
    monkeypatch.setitem(migrate._MIGRATIONS, version, script)
    monkeypatch.setattr(migrate, "FORMAT_VERSION", version)
    monkeypatch.setattr(models, "_comment_view", lambda *_: None)  # No view describes the new column.

    cli("note", 902, "--kind", "issue", "After the upgrade")

    assert cli.value("select max(version) from facts.migrations") == version
    assert cli.query("select distinct colour from facts.documents") == [("blue",)]
    assert_whole(cli, {view: rows for view, rows in frozen.items() if view != "notes"})


def test_changed_models_are_published_without_news(cli, stand_in, monkeypatch):
    cli("ingest")
    monkeypatch.setattr(models, "fingerprint", lambda: "after an upgrade")
    assert "Published" in cli("ingest").out
    assert "No news" in cli("ingest").out
