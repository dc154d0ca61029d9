"""A job that is killed, stopped or out of disk leaves the warehouse whole, and the next one finishes its work."""

import json
import resource
import signal
from datetime import datetime
from functools import partial

import pytest

from tests.pipeline.jobs.shortcuts import verify_files
from tests.support.operations import Gate, copy_of, data_of, fill, first_file, release_of, signalled, status_of
from tests.support.prebuilt import once

BEFORE_THE_SWAP = {
    "between a pack and its log line": ("open", r"reads/.*\.jsonl a", 3),
    "between a log line and the schedule": ("os.rename", r"schedule\.json", 2),
    "while building": ("os.remove", r"rows/submissions", 1),
    "between a release and its private copy": ("os.rename", r"/private/", 1),
    "just before the swap": ("os.rename", r"warehouse\.link", 1),
}
AFTER_THE_SWAP = {"while pruning": ("os.remove", r"/private/", 1)}


@pytest.fixture
def news(cli, stand_in, upstream, tmp_path_factory):
    """Fills `cli`, adds news upstream, and gives the data before and after an undisturbed job."""

    def outcomes(_folder):
        undisturbed = copy_of(cli, "undisturbed")
        undisturbed("ingest")
        return data_of(cli), data_of(undisturbed)

    fill(cli, stand_in)
    for kernel_id in (1, 2, 3):
        upstream.submit(kernel_id, 1, datetime(2026, 11, 21), speedup=5)
    before, after = once(tmp_path_factory.getbasetemp(), "undisturbed-job", outcomes)
    assert before != after
    return before, after


def assert_recovers(cli, expected):
    cli("ingest")
    assert data_of(cli) == expected
    cli("verify")
    assert not (cli.data_dir / "scratch").exists()
    assert [copy.name for copy in (cli.data_dir / "private").glob("*.duckdb")] == [release_of(cli).name]
    assert len(list((cli.data_dir / "releases").iterdir())) <= 2


@pytest.mark.slow
@pytest.mark.parametrize(
    "moments",
    [
        ["between a pack and its log line"],
        ["between a log line and the schedule"],
        # Both leave every read archived and nothing published, so one recovery serves two killed jobs.
        ["while building", "between a release and its private copy"],
        ["just before the swap"],
        ["while pruning"],
    ],
    ids=", then ".join,
)
def test_sigkill(cli, news, moments):
    before, after = news
    for moment in moments:
        assert signalled(cli, signal.SIGKILL, (BEFORE_THE_SWAP | AFTER_THE_SWAP)[moment]).returncode == -signal.SIGKILL
        assert data_of(cli) == (after if moment in AFTER_THE_SWAP else before)
        status = status_of(cli)
        assert (status["last_outcome"], status["running_job"]) == ("interrupted", None)
    assert_recovers(cli, after)


@pytest.mark.slow
def test_sigkill_just_before_the_first_publish(cli, news):
    first = cli.sibling("first")
    assert signalled(first, signal.SIGKILL, BEFORE_THE_SWAP["just before the swap"]).returncode == -signal.SIGKILL
    assert not release_of(first).exists()
    first("ingest")
    assert data_of(first, "leaderboard")["leaderboard"] == news[1]["leaderboard"]


@pytest.mark.slow
def test_sigterm_while_reading_and_then_while_building(cli, news):
    before, after = news
    for moment in ("between a pack and its log line", "while building"):
        job = signalled(cli, signal.SIGTERM, BEFORE_THE_SWAP[moment])
        assert job.returncode == 1, moment
        assert json.loads(job.stderr)["event"].startswith("stopped by SIGTERM")
        assert data_of(cli) == before
        assert status_of(cli)["last_outcome"] == "interrupted"
        assert not (cli.data_dir / "scratch").exists()
    assert_recovers(cli, after)


@pytest.mark.slow
def test_sigterm_during_the_swap_lets_the_job_finish(cli, news):
    assert signalled(cli, signal.SIGTERM, BEFORE_THE_SWAP["just before the swap"]).returncode == 0
    assert data_of(cli) == news[1]


@pytest.mark.slow
def test_a_second_job_is_turned_away_and_sigterm_frees_a_job_that_waits_for_the_api(cli, stand_in):
    fill(cli, stand_in)
    stand_in.intercept = gate = Gate(lambda request: request.path == "/submissions")
    with cli.spawn("ingest", "--full") as job:
        gate.wait()
        for command in ("ingest", "backfill", "rebuild"):
            [line] = cli(command, expect=75).logs
            assert "another job is running" in line["event"]
        status = status_of(cli)
        assert (status["running_job"], status["last_outcome"]) == ("ingest", "ok")
        verify_files(cli)
        job.terminate()
        assert "stopped by SIGTERM" in job.communicate()[1]
    gate.open()
    assert job.returncode == 1
    cli("ingest")


@pytest.mark.slow
@pytest.mark.parametrize("places", [["journal", "log"], ["copy", "build"]], ids=", then ".join)
def test_a_full_disk(cli, news, places):
    """The second job has more room than the first, and so fails further on."""
    before, after = news
    release = release_of(cli)
    limits = {
        "journal": first_file(cli, "jobs").stat().st_size + 20,
        "log": first_file(cli, "reads").stat().st_size + 1000,
        "copy": release.stat().st_size // 2,
        "build": release.stat().st_size,
    }
    cli.env["PYTHONDONTWRITEBYTECODE"] = "1"
    for place in places:
        limit_file_size = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (limits[place], limits[place]))
        with cli.spawn("ingest", preexec_fn=limit_file_size) as job:
            errors = job.communicate()[1]
        assert job.returncode == 1, place
        assert "File too large" in json.loads(errors)["event"]
        assert str(cli.data_dir) in errors and "/private/" not in errors
        assert (release_of(cli), data_of(cli)) == (release, before)
    assert_recovers(cli, after)
