"""`notify --max-age`: one message when the monitor starts to fail, and one when it passes again."""

import shutil

import pytest

from tests.support.operations import fill, keep_only_archive, later, private_copy_of
from tests.support.sharing import files_of
from tests.support.webhook import listening

NOTIFY = ("notify", "--max-age", "4h")


@pytest.fixture
def webhook(cli, stand_in):
    fill(cli, stand_in)
    with listening(cli) as server:
        yield server


def staleness(webhook):
    return [message["is_stale"] for message in webhook.accepted]


@pytest.mark.slow
def test_an_outage_is_posted_once_with_its_reason_and_its_end_with_the_news(cli, webhook, upstream):
    cli(*NOTIFY)
    with later(hours=5):
        assert "needs attention" in cli(*NOTIFY).out
        reason = cli("status", "--max-age", "4h", expect=1).logs[-1]["event"]
        cli("notify")
    with later(hours=6):
        assert cli(*NOTIFY).out == "Nothing to post.\n"
        upstream.submit(1, 31, speedup=500)
        cli("ingest")
        keep_only_archive(cli)
        cli(*NOTIFY)
        cli("rebuild")
        cli(*NOTIFY)
    alarm, end = webhook.accepted
    assert staleness(webhook) == [True, False]
    assert reason in alarm["text"] and alarm["events"] == []
    assert "working again" in end["text"] and "took the record" in end["text"] and end["after"] == alarm["cursor"]


def test_news_says_whether_the_data_is_stale_and_without_max_age_says_nothing(cli, webhook, upstream):
    with later(hours=5):
        cli(*NOTIFY)  # Even a first call raises the alarm.
    cli("notify", "--kind", "record")
    upstream.submit(1, 31, speedup=500)
    cli("ingest")
    with later(hours=5):
        cli(*NOTIFY)
        cli("notify", "--kind", "record")
    assert staleness(webhook) == [True, True, None]
    assert webhook.accepted[1]["text"].startswith("New on the leaderboard")


def test_a_change_that_was_refused_or_only_previewed_is_posted_by_the_next_call(cli, webhook):
    for hours in (5, 0):
        with later(hours=hours):
            before = files_of(cli.data_dir)
            preview = cli(*NOTIFY, "--dry-run").rows
            assert files_of(cli.data_dir) == before
            webhook.replies = [500]
            cli(*NOTIFY, expect=1)
            cli(*NOTIFY)
        assert webhook.accepted[-1] == preview
    assert staleness(webhook) == [True, False]


def test_calls_with_other_filters_and_ages_do_not_undo_each_other(cli, webhook):
    with later(hours=5):
        for _ in range(2):
            cli(*NOTIFY)
            cli("notify", "--kind", "record", "--max-age", "1d")
    assert staleness(webhook) == [True]


@pytest.mark.parametrize("damaged", [private_copy_of, lambda cli: cli.data_dir / "archive/FORMAT"])
def test_a_warehouse_that_cannot_be_opened_is_posted_whatever_the_filters(cli, webhook, damaged):
    notify = (*NOTIFY, "--user", "synthetic-03")
    cli(*notify)
    path = damaged(cli)
    sound = path.read_bytes()
    path.write_bytes(b"damaged")
    for _ in range(2):
        assert "the feed cannot be read" in cli(*notify).err
    cli("notify", expect=1)
    path.write_bytes(sound)
    cli(*notify)
    assert staleness(webhook) == [True, False]
    assert "is damaged" in webhook.accepted[0]["text"] and webhook.accepted[0]["cursor"] is None


def test_a_filter_that_names_nobody_does_not_hold_up_the_alarm(cli, webhook):
    cli(*NOTIFY, "--user", "nobody-at-all", expect=2)
    with later(hours=5):
        cli(*NOTIFY, "--user", "nobody-at-all")
    assert staleness(webhook) == [True]


def test_a_collector_that_never_worked_is_posted(cli, webhook):
    shutil.rmtree(cli.data_dir)
    cli(*NOTIFY)
    cli(*NOTIFY)
    [message] = webhook.accepted
    assert "no ingest or backfill has succeeded" in message["text"]


def test_the_reason_names_a_bad_field_and_quotes_no_row(cli, webhook, upstream):
    for row in upstream.rows[1]:
        row["submitted_at"] = "synthetic-private"
    cli("ingest", "--full", expect=3)
    assert "synthetic-private" in cli("status", "--max-age", "4h", expect=1).err
    cli(*NOTIFY)
    [message] = webhook.accepted
    assert "submitted_at" in message["text"] and "synthetic-private" not in message["text"]
