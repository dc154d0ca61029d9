"""A machine that has only the archive, or the rest from an earlier tick, behaves as one that kept everything."""

import shutil
from random import Random

import pytest

from schemas.clock import utc_now
from tests.pipeline.jobs.shortcuts import note_the_first_submission, take_the_lead
from tests.support.git import git
from tests.support.operations import (
    UNAVAILABLE,
    copy_of,
    data_of,
    fill,
    keep_only_archive,
    later,
    lay_caches,
    status_of,
)
from tests.support.sharing import files_of
from tests.support.webhook import listening

# In minutes. Their sums stay clear of the schedule's thresholds, since the two machines are some seconds apart.
GAPS = [17, 17, 227, 1501]
OF_THE_MACHINE = {"job_id", "seconds", "started_at", "finished_at", "cursor", "seen_at"}


def portable(row):
    return {name: value for name, value in row.items() if name not in OF_THE_MACHINE}


def run_tick(cli, stand_in, webhook):
    stand_in.requests.clear()
    webhook.accepted.clear()
    ingest = cli("ingest", "--format", "json", "--retries", 0, expect=None)
    cli("notify")
    return {
        "requests": sorted((request.path, sorted(request.query.items())) for request in stand_in.requests),
        "summary": (ingest.code, *map(portable, ingest.rows)),
        "messages": [list(map(portable, message["events"])) for message in webhook.accepted],
        "alarm": cli("status", "--max-age", "2h", expect=None).code,
        "views": data_of(cli),
    }


@pytest.mark.slow
def test_the_same_ticks_on_fresh_clones(cli, stand_in, upstream, tmp_path):
    random, origin, minutes, caches, seen = Random(3), tmp_path / "origin.git", 0, [], []
    git(tmp_path, "init", "--bare", origin)
    with listening(cli) as webhook:
        for number in range(10):
            minutes += random.choice(GAPS)
            clone = cli.sibling(f"clone-{number}")
            git(tmp_path, "clone", origin, clone.data_dir)
            if cache := random.choice([None, *caches[-4:]]):
                ignore = shutil.ignore_patterns("archive", ".git*")
                shutil.copytree(cache, clone.data_dir, symlinks=True, dirs_exist_ok=True, ignore=ignore)
            is_failing = number in (5, 6, 7)
            stand_in.intercept = lambda request, is_failing=is_failing: (
                UNAVAILABLE if is_failing and request.query.get("kernel_id") == "2" else None
            )
            with later(minutes=minutes):
                for _ in range(random.choice([0, 0, 1, 2])):
                    upstream.submit(random.randint(1, 4), random.randint(1, 12), speedup=random.uniform(1, 9))
                if number == 4:
                    upstream.disqualify(upstream.rows[1][-1], utc_now())
                kept, fresh = (run_tick(machine, stand_in, webhook) for machine in (cli, clone))
            assert fresh == kept, f"tick {number}, with the cache of {cache}"
            git(clone.data_dir, "add", ".")
            git(clone.data_dir, "commit", "--message", "Tick")
            git(clone.data_dir, "push", "origin", "HEAD")
            caches.append(clone.data_dir)
            seen.append((kept, cache))

    committed = {name.split("/")[0] for name in git(origin, "ls-tree", "-r", "--name-only", "HEAD").split()}
    assert committed == {".gitattributes", ".gitignore", "archive"}
    # The seed must draw each of these, or the comparison shows nothing.
    assert {cache is None for _, cache in seen[1:]} == {True, False}
    assert {bool(tick["messages"]) for tick, _ in seen} == {bool(tick["alarm"]) for tick, _ in seen} == {True, False}
    assert {tick["summary"][1]["has_news"] for tick, _ in seen} == {True, False}


@pytest.mark.slow
def test_reading_commands_see_the_last_release_and_write_nothing(cli, stand_in, upstream):
    fill(cli, stand_in)
    older = copy_of(cli, "older")
    take_the_lead(cli, stand_in, 31)
    query = "select (select list(cursor order by cursor) from feed), (select max(submission_id) from leaderboard)"
    expected = cli("sql", query, "--format", "csv").out
    assert expected.strip().endswith(f",{upstream.last_id}")

    keep_only_archive(cli)
    for reason in ("only the archive is here", "older than the archive"):
        before, answer = files_of(cli.data_dir), cli("sql", query, "--format", "csv")
        assert (answer.out, files_of(cli.data_dir)) == (expected, before) and reason in answer.err
        lay_caches(older.data_dir, cli)


@pytest.mark.slow
def test_a_cache_from_before_a_repair_brings_no_lost_note_back(cli, stand_in):
    fill(cli, stand_in)
    note_the_first_submission(cli, stand_in, "slow on my B200")
    older, [log] = copy_of(cli, "older"), cli.data_dir.glob("archive/reads/*/*")
    log.write_bytes(log.read_bytes().replace(b"my B200", b"my H100"))
    cli("repair")
    lay_caches(older.data_dir, cli)
    assert cli("sql", "from notes", "--format", "json").rows == []


def test_a_rebuild_publishes_but_has_no_news(cli, stand_in):
    fill(cli, stand_in)
    keep_only_archive(cli)
    [summary] = cli("rebuild", "--format", "json").rows
    assert (summary["is_published"], summary["has_news"], summary["rows_new"]) == (True, False, 0)
    assert status_of(cli)["release"]
