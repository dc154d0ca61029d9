"""Private rows stay out of exports and reports unless they are asked for."""

import json
from datetime import datetime

import duckdb
import pytest

from pipeline.demo.server import StandIn
from pipeline.demo.synthetic import generate
from pipeline.export.privacy import PUBLIC_FACTS, open_shareable
from tests.support.cli import Cli
from tests.support.sharing import files_of, unpacked
from warehouse import models
from warehouse.archive.layout import DataDir

HOLDER = 99


@pytest.fixture(scope="module")
def secretive(tmp_path_factory):
    """A warehouse with every kind of private row, and the words and figures that would give them away."""
    folder = tmp_path_factory.mktemp("private")
    upstream = generate(seed=1, kernels=2, users=6, submissions=40)
    upstream.usernames[HOLDER] = "secret-name"
    upstream.tokens["token"] = HOLDER
    upstream.last_id = 7_770_000
    day = datetime(2026, 10, 1)
    private = {"submission_mode": "private", "worker_id": "secret-worker"}
    own = upstream.submit(1, HOLDER, day, speedup=1.777, **private)
    other_stack = upstream.submit(1, HOLDER, day, evaluation_stack_version="v9.secret", **private)
    spoiled = upstream.submit(2, HOLDER, day, **private | {"latency_ms": -1, "worker_id": "secret-reject"})
    hidden_later = upstream.submit(2, HOLDER, day, speedup=3.333)
    upstream.last_id = 5_550_000
    shown_later = upstream.submit(2, 1, day, speedup=2.5, **private)
    upstream.submit(2, 1, day, latency_ms=-1, worker_id="public-reject")
    (folder / "saved.json").write_text(json.dumps(shown_later))
    (folder / "unsure.json").write_text(json.dumps({"submissions": ["secret-fragment"], "total": 1}))
    with StandIn(upstream).serving() as url:
        cli = Cli(folder / "data", {"PIPELINE_BASE_URL": url, "SOL_EXECBENCH_TOKEN": "token"})
        cli("load", folder / "saved.json", folder / "unsure.json", expect=3)
        cli("ingest", expect=3)
        hidden_later["submission_mode"] = "private"
        shown_later |= {"submission_mode": "release", "worker_id": "public-worker"}
        cli("ingest", "--full")
    for row, text in ((own, "secret-note"), (shown_later, "public-note")):
        cli("note", row["id"], "--kind", "issue", text)
    ids = [row["id"] for row in (own, other_stack, spoiled, hidden_later)]
    digests = cli.query("select digest from manifests where submission_id in ?", ids)
    words = [f"secret-{word}" for word in ("name", "worker", "reject", "fragment", "note")]
    figures = [*ids, own["sol_score"], hidden_later["sol_score"]]
    return cli, [*words, "v9.secret", *map(str, figures), *(digest for (digest,) in digests)]


def written_text(cli, out, *command):
    cli(*command, "--out", out)
    tables = (duckdb.execute("from read_parquet(?)", [str(path)]).fetchall() for path in out.glob("*.parquet"))
    plain = (content.decode() for name, content in files_of(out).items() if not name.endswith(".parquet"))
    return "\n".join([*map(str, tables), *map(unpacked, plain)])


COMMANDS = [("report",), *(("export", "--format", format) for format in ("parquet", "csv", "manifests"))]


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_nothing_private_is_written(secretive, tmp_path, command):
    cli, secrets = secretive
    assert "secret-name" in written_text(cli, tmp_path, *command, "--include-private")
    text = written_text(cli, tmp_path, *command)  # Into the same folder, where nothing may linger.
    assert [secret for secret in secrets if secret in text] == []
    assert "5550001" in text


def test_everything_is_written_when_asked_for(secretive, tmp_path):
    cli, secrets = secretive
    text = written_text(cli, tmp_path, "export", "--format", "csv", "--include-private")
    assert [secret for secret in secrets if secret not in text] == []
    assert "Private submissions are INCLUDED" in text
    report = written_text(cli, tmp_path / "site", "report", "--include-private")
    assert "Private submissions are included" in report and "Submission 7770001 by secret-name" in report
    assert "secret-note" in report  # Only a data file has it, so these tests do see into them.


def test_public_rows_are_untouched(secretive):
    cli, _ = secretive
    with open_shareable(DataDir(cli.data_dir), include_private=False) as shared:
        for view in ("leaderboard", "standings", "records", "rank_events", "definitions", "case_history"):
            assert shared.sql(f"from {view} order by all").fetchall() == cli.query(f"from {view} order by all"), view
        public = "from submissions where not is_private order by all"
        assert shared.sql("from submissions order by all").fetchall() == cli.query(public)
        assert shared.sql("select text from notes").fetchall() == [("public-note",)]
        assert shared.sql("select raw ->> 'worker_id' from quarantine").fetchall() == [("public-reject",)]
        assert shared.sql("select count(*) from case_results").fetchall() == [(0,)]
        missing = "select run_digest from submission_history anti join manifests on run_digest = digest"
        assert set(shared.sql(missing).fetchall()) <= {(None,)}
    assert cli.value("select count(*) from case_results") > 0


def test_a_view_added_later_cannot_leak(secretive, tmp_path, monkeypatch):
    cli, _ = secretive
    careless = "-- Grain: none\n-- Storage: view\nselect distinct username from facts.submission_observations"
    all_models = [*models.models(), models.Model.parse("views", "careless", careless)]
    monkeypatch.setattr(models, "models", lambda: all_models)
    cli("export", "--format", "csv", "--out", tmp_path)
    names = (tmp_path / "careless.csv").read_text()
    assert "synthetic-01" in names and "secret" not in names


def test_a_table_of_facts_without_a_rule_is_shared_empty(secretive, monkeypatch):
    cli, _ = secretive
    tables = cli.query("select table_name from duckdb_tables() where schema_name = 'facts'")
    assert {name for (name,) in tables} == PUBLIC_FACTS.keys()
    monkeypatch.delitem(PUBLIC_FACTS, "notes")
    with open_shareable(DataDir(cli.data_dir), include_private=False) as shared:
        assert shared.sql("from notes").fetchall() == []
