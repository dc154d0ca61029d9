"""`import pipeline`, as a notebook or a scheduler uses it."""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta
from unittest import mock

import duckdb
import pytest

import pipeline
from tests.support.cli import CHECKOUT
from tests.support.operations import UNAVAILABLE, Gate, fill, public_ids
from tests.support.saved import save, save_snapshot

# A host with logging and signal handlers of its own. It checks them during each request too.
HOST = """
import gc, logging, signal, sys, structlog
logging.basicConfig(level=logging.WARNING)
for number in (signal.SIGINT, signal.SIGTERM):
    signal.signal(number, lambda *_: None)

def state():
    handlers = [signal.getsignal(number) for number in signal.valid_signals()]
    return handlers, logging.root.level, logging.root.handlers[:], structlog.is_configured(), gc.get_threshold()

states = [state()]
sys.addaudithook(lambda event, _: event == "socket.connect" and states.append(state()))
import pipeline
summary = pipeline.ingest()
assert summary.outcome == "partial" and "quarantined a row" in summary.warnings[0], summary
pipeline.backfill()
assert pipeline.load(sys.argv[1:]).failures == 1
pipeline.connect().close()
assert len(states) > 1 and all(each == state() for each in states)
"""


@pytest.fixture(autouse=True)
def environment(cli, stand_in):
    with mock.patch.dict(os.environ, cli.environment(), clear=True):
        yield


def python(code, *arguments):
    return subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)


def test_the_documented_examples_run(cli, stand_in, upstream, monkeypatch):
    page = (CHECKOUT / "docs/automation.md").read_text(encoding="utf-8")
    notebook, scheduler = re.findall(r"^```python\n(.*?)^```", page, re.M | re.S)
    fill(cli, stand_in)
    monkeypatch.chdir(cli.data_dir.parent)
    upstream.submit(1, 31, speedup=500)
    exec(notebook, names := {})
    assert (upstream.kernels[1]["name"], "synthetic-31") in names["leaders"]
    assert len(names["news"]) == names["summary"].events > 0

    upstream.submit(2, 32, datetime(2026, 8, 1, 12))
    exec(scheduler, names := {})
    assert names["rows_new"] == 1


def test_the_import_loads_no_third_party_library():
    code = "import json, sys; old = {*sys.modules}; import pipeline; print(json.dumps([*{*sys.modules} - old]))"
    packages = {name.partition(".")[0] for name in json.loads(python(code).stdout)}
    assert packages - sys.stdlib_module_names == {"pipeline", "schemas", "sources", "warehouse"}


@pytest.mark.slow
def test_jobs_print_nothing_and_leave_the_hosts_logging_and_signals_alone(upstream, tmp_path):
    upstream.submit(1, 1, latency_ms="slow")
    (tmp_path / "cut.json").write_text('{"data": ')
    host = python(HOST, tmp_path / "cut.json", save(tmp_path / "kernel.json", upstream.kernels[1]))
    assert (host.returncode, host.stdout, host.stderr) == (0, "", "")


def test_jobs_run_on_threads_side_by_side_and_one_directory_takes_one(cli, stand_in, upstream, tmp_path):
    saved = save_snapshot(tmp_path / "saved", upstream)
    stand_in.intercept = gate = Gate(lambda request: request.path == "/submissions")
    with ThreadPoolExecutor() as pool:
        ingest = pool.submit(pipeline.ingest, cli.data_dir)
        gate.wait()
        with pytest.raises(pipeline.BusyError):
            pipeline.load(saved, cli.data_dir)
        load = pool.submit(pipeline.load, [saved], tmp_path / "other", as_of=date(2026, 11, 21))
        gate.open()
    assert (ingest.result().rows_new, ingest.result().requests) == (len(public_ids(upstream)), len(stand_in.requests))
    assert (load.result().rows_new, load.result().requests) == (len(list(upstream.all_rows())), 0)


@pytest.mark.slow
def test_a_connection_only_reads_and_keeps_its_release_while_jobs_publish(cli, stand_in, upstream):
    fill(cli, stand_in)
    count = "select count(*) from submissions"
    with pipeline.connect() as old:
        with pytest.raises(duckdb.Error, match="read-only"):
            old.execute("create table mine (x int)")
        for _ in range(2):  # The first job deletes the old private copy, and the second the old release.
            upstream.submit(1, 1)
            assert pipeline.ingest().is_published
        assert old.cursor().execute("from leaderboard_as_of('2026-08-01')").fetchall()
        with pipeline.connect() as new:
            assert new.execute(count).fetchall()[0][0] == old.execute(count).fetchall()[0][0] + 2


def test_a_notebooks_settings_reach_no_job_and_no_other_connection(cli, stand_in, upstream):
    fill(cli, stand_in)
    with pipeline.connect() as mine:
        mine.execute("set threads = 1; set global default_order = 'desc'; set lock_configuration = true")
        with pipeline.connect() as other:
            assert other.execute("select definition_id from definitions order by 1 limit 1").fetchall() == [(1,)]
        upstream.submit(1, 31, speedup=500)
        summary = pipeline.ingest()
    assert summary.events and not summary.warnings


def test_a_failure_raises_with_the_jobs_summary(stand_in):
    with pytest.raises(pipeline.PipelineError, match="there is no warehouse"):
        pipeline.connect()
    stand_in.intercept = lambda request: UNAVAILABLE
    with pytest.raises(pipeline.PipelineError, match="503") as raised:
        pipeline.ingest(retries=0)
    summary = raised.value.summary
    assert (summary.outcome, summary.is_published, summary.requests) == ("failed", False, len(stand_in.requests))


def test_a_schedulers_time_stands_for_its_utc_day(cli, upstream):
    row = upstream.submit(1, 1, datetime(2026, 11, 25, 3))
    moment = datetime(2026, 11, 25, 23, tzinfo=UTC)
    pipeline.backfill(since=moment, until=moment, kernels=1)
    assert cli.query("select submission_id from submissions") == [(row["id"],)]


@pytest.mark.parametrize(
    ("job", "arguments", "cause"),
    [
        (pipeline.ingest, {"max_age": timedelta(-1)}, "negative"),
        (pipeline.ingest, {"rate": -1}, "rate"),
        (pipeline.ingest, {"data_dir": "s3://bucket"}, "local folder"),
        (pipeline.backfill, {"since": date(2026, 8, 2), "until": "2026-08-01"}, "is after"),
        (pipeline.backfill, {"source": "elsewhere"}, "elsewhere"),
        (pipeline.load, {"paths": []}, "name a file"),
    ],
)
def test_a_wrong_argument_is_named_and_starts_no_job(cli, job, arguments, cause):
    with pytest.raises(pipeline.UsageError, match=cause):
        job(**arguments)
    assert not cli.data_dir.exists()
