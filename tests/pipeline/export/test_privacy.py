"""Only what anybody could have read is shared, unless more is asked for."""

import json
import os
import subprocess
from datetime import datetime, timedelta
from threading import Lock
from types import SimpleNamespace

import duckdb
import pytest

from pipeline.demo.server import Reply, StandIn
from pipeline.demo.synthetic import generate
from pipeline.export.privacy import Sharing, open_release, shareable
from pipeline.normalize.current_read import CurrentRead
from schemas.logs import LogRecord, Read
from sources.sol_execbench import DEFAULT_BASE_URL
from tests.pipeline.export.public_copies import reusing_public_copies
from tests.support.cli import Cli
from tests.support.fetching import fetch
from tests.support.prebuilt import prebuilt
from tests.support.saved import page, save
from tests.support.sharing import files_of, unpacked
from warehouse import models
from warehouse.archive.layout import DataDir

HOLDER, TOKEN = 99, "synthetic-token"
DAY = datetime(2026, 10, 1)


@prebuilt
def secretive(folder):
    """A collector with a marker in every private place, and a colleague who has merged it twice."""
    upstream = generate(seed=1, kernels=2, users=6, submissions=40)
    upstream.usernames[HOLDER] = "synthetic-holder"
    upstream.tokens[TOKEN] = HOLDER
    upstream.last_id = 7_770_000
    private = {"submission_mode": "private", "worker_id": "secret-worker"}
    own = upstream.submit(1, HOLDER, DAY, speedup=1.777, **private)
    other_stack = upstream.submit(1, HOLDER, DAY, evaluation_stack_version="v9.secret", **private)
    spoiled = upstream.submit(2, HOLDER, DAY, **private | {"latency_ms": -1, "worker_id": "secret-reject"})
    hidden_later = upstream.submit(2, HOLDER, DAY, speedup=3.333)
    upstream.last_id = 5_550_000
    shown_later = upstream.submit(2, 1, DAY, speedup=2.5, **private)
    timed = upstream.submit(1, HOLDER, DAY + timedelta(1), speedup=0.9)
    upstream.timings[timed["id"]][0] = 0.0777001
    upstream.submit(2, 1, DAY, latency_ms=-1, worker_id="public-reject")
    stranger = shown_later | {"id": 7_779_999, "user_id": 98, "username": "secret-name", "secret-field": 1}
    files = folder / "secret-folder"
    save(files / "rows.json", page([shown_later, stranger, timed]))
    (files / "unsure.json").write_text(json.dumps({"submissions": ["secret-fragment"], "total": 1}))

    server = StandIn(upstream)
    server.intercept = lambda request: (
        Reply.of(page([timed | {"id": 5_559_999, "status": "FAILED"}])) if request.path == "/secret-place" else None
    )
    with server.serving() as url:
        cli = Cli(folder / "data", {"PIPELINE_BASE_URL": url, "SOL_EXECBENCH_TOKEN": TOKEN})
        colleague = Cli(folder / "colleague")
        signed = url.replace("://", "://who:credential@") + "/secret-place?signature=credential"
        fetch(cli, "load", files, signed, folder / "secret-message", signed.replace("place", "gone"), expect=3)
        cli("ingest", expect=3)
        for row, text in ((own, "secret-note"), (hidden_later, "secret-afterthought"), (shown_later, "local-note")):
            fetch(cli, "note", row["id"], "--kind", "issue", text)
        fetch(colleague, "merge", cli.data_dir)
        upstream.submit(1, 2, speedup=9)
        hidden_later["submission_mode"] = "private"
        shown_later |= {"submission_mode": "release", "worker_id": "public-worker"}
        cli("ingest", "--full")
        colleague("merge", cli.data_dir, expect=3)
    ids = [row["id"] for row in (own, other_stack, spoiled, hidden_later, stranger)]
    digests = [digest for (digest,) in cli.query("select digest from manifests where submission_id in ?", ids)]
    words = "name worker reject fragment note afterthought field folder place message"
    figures = [*ids, own["sol_score"], hidden_later["sol_score"], 0.0777001]
    markers = [*(f"secret-{word}" for word in words.split()), "local-note", "v9.secret", *map(str, figures), *digests]
    return SimpleNamespace(cli=cli, colleague=colleague, markers=markers)


def rows_in(path):
    with duckdb.connect() as connection:
        if path.suffix == ".parquet":
            return connection.execute("from read_parquet(?)", [str(path)]).fetchall()
        connection.execute(f"attach '{path}' as export (read_only); use export")
        tables = connection.execute("select schema_name, table_name from duckdb_tables()").fetchall()
        return [connection.execute(f"from {schema}.{table}").fetchall() for schema, table in tables]


def written_text(cli, out, *command):
    cli(*command, "--out", out)
    return text_in(out)


def text_in(out):
    """Every byte, and what the compressed files hold."""
    tables = (rows_in(path) for path in out.iterdir() if path.suffix in (".parquet", ".duckdb"))
    plain = (content.decode(errors="replace") for content in files_of(out).values())
    return "\n".join([*map(str, tables), *map(unpacked, plain)])


COMMANDS = [("report",), *(("export", "--format", format) for format in ("parquet", "csv", "duckdb", "manifests"))]
COLLECTORS = ["cli", "colleague"]


@prebuilt
def by_default(folder, secretive):
    """What each command writes without flags, in a folder such as `colleague/csv` or `cli/report`."""
    with reusing_public_copies():
        for collector in COLLECTORS:
            for command in COMMANDS:
                getattr(secretive, collector)(*command, "--out", folder / collector / command[-1])
    return folder


@pytest.mark.parametrize("collector", COLLECTORS)
@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_no_marker_is_written(secretive, by_default, command, collector):
    text = text_in(by_default / collector / command[-1])
    assert [marker for marker in secretive.markers if marker in text] == []
    assert "5550001" in text


@pytest.mark.slow
@pytest.mark.parametrize("format", ["csv", "duckdb"])
def test_every_marker_is_written_when_asked_for_and_none_lingers(secretive, tmp_path, format):
    text = written_text(secretive.cli, tmp_path, "export", "--format", format, "--include-private")
    assert [marker for marker in secretive.markers if marker not in text] == []
    assert "Private submissions are INCLUDED" in text
    text = written_text(secretive.cli, tmp_path, "export", "--format", "csv", "--include-notes")
    assert [marker for marker in secretive.markers if marker in text] == ["local-note"]


def test_a_report_has_private_rows_when_asked_for(secretive, tmp_path):
    report = written_text(secretive.cli, tmp_path, "report", "--include-private")
    assert "Private submissions are included" in report and "Submission 7770001 by synthetic-holder" in report
    assert "secret-note" in report  # Only a data file has it, so these tests do see into them.


def test_a_note_on_a_row_that_went_private_after_it_was_merged_is_not_shared(secretive, tmp_path):
    assert secretive.colleague.query("select text from notes") == [("secret-afterthought",), ("local-note",)]
    text = written_text(secretive.colleague, tmp_path, "export", "--format", "csv", "--include-notes")
    assert [marker for marker in secretive.markers if marker in text] == ["local-note"]


def test_credentials_never_reach_the_archive(secretive):
    for path in (secretive.cli.data_dir / "archive").rglob("*"):
        assert not path.is_file() or b"credential" not in path.read_bytes()
    assert secretive.cli.value("select count(*) from facts.reads where location like '%/secret-place'") == 1
    assert secretive.cli.value("select count(*) from facts.jobs where message like '%credential%'") == 0


def test_the_public_record_is_whole_and_a_view_added_later_cannot_leak(secretive, monkeypatch):
    cli = secretive.cli
    careless = "-- Grain: username\n-- Storage: view\nselect distinct username from facts.submission_observations"
    all_models = [*models.models(), models.Model.parse("views", "careless", careless)]
    monkeypatch.setattr(models, "models", lambda: all_models)
    with open_release(DataDir(cli.data_dir)) as release, shareable(release, Sharing()) as shared:
        for query in (
            "select definition, stack_version, rank, submission_id, published_sol_score, is_complete from leaderboard",
            "select submission_id, run_digest from submissions where not is_private",
            "from standings",
            "from definitions",
        ):
            assert shared.sql(f"{query} order by all").fetchall() == cli.query(f"{query} order by all"), query
        assert shared.sql("select raw ->> 'worker_id' from quarantine").fetchall() == [("public-reject",)]
        assert shared.sql("from submissions where score_method = 'exact'").fetchall() == []
        assert shared.sql("from score_checks where score_low = score_high").fetchall() == []
        missing = "select run_digest from submission_history anti join manifests on run_digest = digest"
        assert set(shared.sql(missing).fetchall()) <= {(None,)}
        names = str(shared.sql("from careless").fetchall())
        assert "synthetic-01" in names and "secret" not in names


@pytest.mark.parametrize(
    ("origin", "location", "shared"),
    [
        ("live", f"{DEFAULT_BASE_URL}/submissions?kernel_id=4", f"{DEFAULT_BASE_URL}/submissions?kernel_id=4"),
        ("undated", f"{DEFAULT_BASE_URL}/kernels/4?key=1", f"{DEFAULT_BASE_URL}/kernels/4"),
        ("live", "https://mirror.example/api/kernels", None),
        ("undated", DEFAULT_BASE_URL.replace("/api", "-mirror/kernels"), None),
        ("dated", "/home/operator/kernels.json", None),
    ],
)
def test_a_location_is_shared_only_if_it_is_the_sources_own(origin, location, shared):
    read = Read(document="", adapter="api-reply", location=location, read_at=DAY)
    entry = LogRecord(job_id="", logged_at=DAY, origin=origin, reads=[read])
    assert CurrentRead(0, 0, entry, read).row()["public_location"] == shared


def test_the_duckdb_export_has_every_view_and_macro_and_opens_in_the_oldest_duckdb(secretive, by_default):
    if not (python := os.environ.get("DUCKDB_14_PYTHON")):
        pytest.skip("DUCKDB_14_PYTHON names no interpreter; `make test` does")
    path = by_default / "cli/duckdb/warehouse.duckdb"
    names = """select view_name from duckdb_views() where not internal
        union all select function_name from duckdb_functions() where not internal order by all"""
    script = f"""import duckdb, json, sys
connection = duckdb.connect(sys.argv[1], read_only=True)
for (view,) in connection.execute("select view_name from duckdb_views() where not internal").fetchall():
    connection.execute("from " + view).fetchall()
ranks = connection.execute("select count(*) from leaderboard_as_of('2100-01-01')").fetchall()[0][0]
print(json.dumps([[name for (name,) in connection.execute({names!r}).fetchall()], ranks]))"""
    done = subprocess.run([python, "-c", script, path], capture_output=True, text=True)
    ours = [name for (name,) in secretive.cli.query(names)]
    assert json.loads(done.stdout or "null") == [ours, secretive.cli.value("select count(*) from leaderboard")], done


# When and in which job a thing was read. A hash of a document must be equal too, as both read the same bytes.
READ_TIMES = "valid_from valid_to read_at first_read_at complete_since seen_at cursor job_id started_at finished_at"
READ_TIMES += " last_read_at snapshot"  # A snapshot is a hash of the ids, times and documents of reads.


def exported_rows(cli):
    """By file, the rows of the default export without their read times."""
    cli("export", "--out", out := cli.data_dir.with_suffix(".export"))
    columns = f"columns(lambda name: name not in {READ_TIMES.split()})"
    return {
        path.name: duckdb.sql(f"select {columns} from '{path}' order by all").fetchall()
        for path in out.glob("*.parquet")
    }


@pytest.mark.slow
def test_a_token_changes_nothing_in_the_default_export(tmp_path, quick_builds):
    """There are two holders, and the second one's token lifts the limit of 50 rows."""
    upstream = generate(seed=2, kernels=2, users=6, submissions=130)
    lifting_token = "synthetic-lifting-token"
    upstream.tokens |= {TOKEN: 3, lifting_token: 3}
    server = StandIn(upstream)

    def limit(request):
        with one_at_a_time:
            upstream.window = None if request.headers.get("authorization") == f"Bearer {lifting_token}" else 50
            return server.answer(request)

    server.intercept, one_at_a_time = limit, Lock()
    with server.serving() as url:
        limited = Cli(tmp_path / "limited", {"PIPELINE_BASE_URL": url, "SOL_EXECBENCH_TOKEN": TOKEN})
        unlimited = Cli(tmp_path / "unlimited", {"PIPELINE_BASE_URL": url, "SOL_EXECBENCH_TOKEN": lifting_token})
        visitor = Cli(tmp_path / "visitor", {"PIPELINE_BASE_URL": url})
        holders = [limited, unlimited]
        # These push public rows out of the holder's newest 50.
        later_public = [upstream.submit(1, 3, speedup=5 + n, submission_mode="private") for n in range(3)].pop()
        upstream.submit(2, 3, submission_mode="private", evaluation_stack_version="v2.0")
        upstream.submit(2, 3, submission_mode="private", latency_ms=-1)
        for holder in holders:
            holder("ingest", expect=3)
        visitor("ingest")
        later_public["submission_mode"] = "release"
        upstream.submit(2, 3, speedup=4)
        upstream.submit(2, 3, speedup=8, submission_mode="private")
        for cli in (*holders, visitor):
            cli("ingest", "--full")

    held = "select count(*) from submissions where not is_private"
    assert unlimited.value(held) > visitor.value(held)
    expected = exported_rows(visitor)
    assert expected["leaderboard.parquet"]
    for holder in holders:
        assert holder.value("select count(*) from case_results") and holder.value("select count(*) from feed")
        assert exported_rows(holder) == expected, holder.data_dir.name
