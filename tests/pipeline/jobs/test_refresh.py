"""A copy of the archive gives the archive's answers, whatever warehouse lies beside it."""

import shutil
from unittest import mock

import pytest

from tests.pipeline.jobs.shortcuts import shared_step, take_the_lead
from tests.support.git import git
from tests.support.operations import copy_of, fill, first_file, lay_archive, lay_caches, release_of
from tests.support.sharing import files_of

LEADER = "select user_id from leaderboard where rank = 1 and definition like '001%' and stack_version = 'v1.1'"
VIEWS = ("leaderboard", "feed", "about", "ingest_runs", "documents")


@pytest.fixture
def laptop(cli, stand_in):
    fill(cli, stand_in)
    return copy_of(cli, "laptop")


def leader_in(cli):
    [row] = cli("sql", LEADER, "--format", "json").rows
    return row["user_id"]


@shared_step
def collect_separately(cli, stand_in):
    """Not `fill`, whose copies all count as the same collector's archive."""
    cli("ingest")
    take_the_lead(cli, stand_in, 31)


def test_pull_and_refresh(cli, stand_in, upstream, tmp_path):
    fill(cli, stand_in)
    laptop = cli.sibling("laptop")
    for step in (["init"], ["add", "."], ["commit", "-m", "Tick"], ["clone", ".", laptop.data_dir]):
        git(cli.data_dir, *step)
    assert laptop("refresh").out.startswith("Published")

    upstream.submit(1, 31, sol_score=0.991, speedup=10)
    cli("ingest")
    cli("ingest", "--full")  # Not published, since it has no news.
    for step in (["add", "."], ["commit", "-m", "Tick"]):
        git(cli.data_dir, *step)
    git(laptop.data_dir, "pull")
    behind = laptop("sql", LEADER, "--format", "csv")
    assert behind.out.split() == ["user_id", "31"] and "pipeline refresh" in behind.err

    laptop("refresh")
    assert laptop.views(*VIEWS) == cli.views(*VIEWS)
    release = release_of(laptop)
    assert ("up to date" in laptop("refresh").out, release_of(laptop), laptop("board", 1).err) == (True, release, "")
    assert git(laptop.data_dir, "status", "--porcelain") == ""


def test_nothing_to_refresh(cli):
    assert "there is no warehouse" in cli("refresh", expect=1).err and not cli.data_dir.exists()


@pytest.mark.slow
def test_a_discarded_job_is_not_taken_for_the_collectors(cli, laptop, stand_in):
    laptop("rebuild")
    take_the_lead(cli, stand_in, 31)
    lay_archive(cli.data_dir, laptop)
    assert leader_in(laptop) == 31
    laptop("refresh")
    assert laptop.views(*VIEWS) == cli.views(*VIEWS)


def test_the_reads_of_a_discarded_quiet_job_hide_no_others(cli, laptop, upstream):
    laptop("ingest", "--full", "--kernel", 1)
    upstream.submit(1, 31, speedup=500)
    cli("ingest", "--full", "--kernel", 1)
    for log in ("feed", "jobs"):  # As if that job had been killed before it published.
        first_file(cli, log).write_bytes(first_file(laptop, log).read_bytes())
    lay_archive(cli.data_dir, laptop)
    laptop("note", laptop.value("select min(submission_id) from submissions"), "mine", "--kind", "issue")
    assert laptop.value(LEADER) == 31


@pytest.mark.slow
def test_an_older_archive_is_answered_as_it_is_and_the_newer_release_is_kept(cli, laptop, stand_in):
    older_leader = leader_in(laptop)
    take_the_lead(cli, stand_in, 31)
    newer = release_of(cli).read_bytes()
    lay_archive(laptop.data_dir, cli)
    assert leader_in(cli) == older_leader
    assert "pipeline refresh" in cli("verify", "--format", "json", expect=1).out

    cli("refresh")
    assert files_of(cli.data_dir / "archive") == files_of(laptop.data_dir / "archive")
    assert [path.read_bytes() for path in cli.data_dir.glob("releases/kept-*")] == [newer]
    cli("verify")


@pytest.mark.slow
@pytest.mark.parametrize("command", ["ingest", "rebuild", "repair"])
def test_another_collectors_cache_costs_only_time(cli, laptop, stand_in, upstream, command):
    """It is from a longer archive, and must not pass for proof that this one has lost reads or events."""
    other = cli.sibling("other")
    collect_separately(other, stand_in)
    del upstream.rows[1][[row["user_id"] for row in upstream.rows[1]].index(31)]
    lay_caches(other.data_dir, laptop)
    laptop(command)
    assert laptop.views("leaderboard", "coverage", "feed") == cli.views("leaderboard", "coverage", "feed")
    assert not (laptop.data_dir / "archive/damaged").exists()


@pytest.mark.slow
def test_after_a_restore_rebuild_keeps_the_events_and_leaves_a_sound_archive(cli, laptop, stand_in):
    take_the_lead(cli, stand_in, 31)
    events = cli.views("feed")
    lay_archive(laptop.data_dir, cli)
    assert "is shorter" in cli("ingest", expect=1).err
    for command in ("rebuild", "verify", "ingest"):
        cli(command)
    assert (cli.views("feed"), cli.value(LEADER)) == (events, 31)


def test_a_reader_that_builds_on_a_release_outlives_its_pruning(cli, laptop, stand_in):
    take_the_lead(cli, stand_in, 31)
    lay_archive(cli.data_dir, laptop)
    copyfile = shutil.copyfile

    def after_a_refresh(*paths):
        with mock.patch("shutil.copyfile", copyfile):
            laptop("refresh")
        return copyfile(*paths)

    with mock.patch("shutil.copyfile", after_a_refresh):
        assert leader_in(laptop) == 31


@pytest.mark.parametrize("command", ["ingest", "repair"])
def test_refresh_leaves_the_release_that_alone_has_the_lost_events(cli, laptop, stand_in, command):
    take_the_lead(cli, stand_in, 31)
    events = cli.views("feed")
    first_file(cli, "feed").write_bytes(first_file(laptop, "feed").read_bytes())
    assert "lacks events" in cli("refresh", expect=1).err
    cli(command)
    assert cli.views("feed") == events and events["feed"]
