"""Wrong clocks and stale caches."""

from copy import deepcopy
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from pipeline.demo.server import Reply, StandIn
from schemas.clock import utc_now
from tests.support.fetching import assert_replays, fetch
from tests.support.operations import assert_mirrors, data_of, fill, later

HOUR_BEHIND, YEAR_AHEAD, DECADES_BEHIND = {"hours": -1}, {"days": 365}, {"days": -20_000}


def send_date(stand_in, **offset):
    def dated(request):
        date = format_datetime(datetime.now(UTC) + timedelta(**offset), usegmt=True)
        return replace(stand_in.answer(request), headers={"Date": date})

    stand_in.intercept = dated


def last_read(cli):
    return cli.value("select max(valid_from) from submission_history")


@pytest.mark.slow
@pytest.mark.parametrize("has_date", [True, False])
@pytest.mark.parametrize("error", [HOUR_BEHIND, YEAR_AHEAD, DECADES_BEHIND], ids=str)
def test_one_tick_under_a_wrong_clock_does_no_lasting_harm(cli, stand_in, upstream, error, has_date):
    """Without a Date, the archive is like those of the first release."""
    if has_date:
        send_date(stand_in)
    cheat, started = upstream.submit(1, 7, datetime(2026, 11, 22), speedup=3), utc_now()
    assert "clock" not in fetch(cli, "ingest").err
    upstream.disqualify(cheat)
    with later(**error):
        assert ("clock is" in cli("ingest", "--full").err) == has_date
    assert_mirrors(cli, upstream)

    cheat["is_disqualified"] = False
    cli("ingest", "--full")
    assert_mirrors(cli, upstream)
    versions = cli.query(
        "select is_disqualified from submission_history where submission_id = ? order by version", cheat["id"]
    )
    assert versions == [(False,), (True,), (False,)]
    assert started < cli.value("select min(valid_from) from submission_history") < last_read(cli) < utc_now()
    assert_replays(cli)


@pytest.mark.slow
@pytest.mark.parametrize("error", [YEAR_AHEAD, DECADES_BEHIND], ids=str)
def test_a_wrong_date_from_the_server_moves_no_other_read(cli, stand_in, upstream, error):
    send_date(stand_in)
    cli("ingest")
    first = last_read(cli)
    for offset in (error, {}):
        send_date(stand_in, **offset)
        row = upstream.submit(1, 7, datetime(2026, 11, 22))
        assert ("clock is" in fetch(cli, "ingest").err) == bool(offset)
    cli("ingest")
    assert cli.value("select max(valid_from) from submission_history where submission_id < ?", row["id"] - 1) == first
    assert first < last_read(cli) < utc_now()


def test_a_success_dated_in_the_future_does_not_keep_the_monitor_green(cli, stand_in):
    fill(cli, stand_in)
    with later(**YEAR_AHEAD):
        fetch(cli, "ingest")
    with later(days=30):
        assert "in the future" in cli("status", "--max-age", "2h", expect=1).err
        fetch(cli, "ingest")
        cli("status", "--max-age", "2h")
    with later(days=31):
        assert "stale" in cli("status", "--max-age", "2h", expect=1).err


@pytest.mark.slow
def test_an_older_copy_from_a_cache_is_not_news(cli, stand_in, upstream):
    fill(cli, stand_in)
    cache = StandIn(deepcopy(upstream))
    upstream.submit(1, 7, speedup=3)
    upstream.rename(1, "synthetic-renamed")
    upstream.kernels[1]["workloads"][0]["sol_ms"] *= 0.9
    upstream.disqualify(upstream.rows[2][-1])
    with later(hours=1):
        cli("ingest", "--full")
    fresh = cli.views()

    for hours in (2, 5):
        age = {"Age": str(hours * 3600 - 600)}
        stand_in.intercept = lambda request, age=age: replace(cache.answer(request), headers=age)
        with later(hours=hours):
            assert "a cache served" in cli("ingest", "--full").err
            cli("status", "--max-age", "2h", expect=int(hours == 5))
        assert cli.views() == fresh

    stand_in.intercept = None
    with later(hours=6):
        cli("ingest")
        cli("status", "--max-age", "2h")
    assert cli.views() == fresh
    assert_replays(cli)


@pytest.mark.slow
def test_a_cached_reply_that_is_newer_than_the_last_read_is_news(cli, stand_in, upstream):
    plain = cli.sibling("plain")
    for collector in (cli, plain):
        fill(collector, stand_in)
    row = upstream.submit(1, 7, datetime(2026, 11, 22), speedup=3)
    with later(minutes=15):
        plain("ingest")
        stand_in.intercept = lambda request: replace(stand_in.answer(request), headers={"Age": "300"})
        assert not cli("ingest").notices
    assert data_of(cli) == data_of(plain)
    read_at = cli.value("select valid_from from submission_history where submission_id = ?", row["id"])
    assert timedelta(minutes=9) < read_at - utc_now() < timedelta(minutes=10)


def test_a_cache_that_is_stuck_at_the_last_read_fails_the_monitor(cli, stand_in):
    fill(cli, stand_in)
    stand_in.intercept = lambda request: replace(stand_in.answer(request), headers={"Age": str(3 * 3600)})
    with later(hours=3):
        cli("ingest")
        assert "a cache answered" in cli("status", "--max-age", "2h", expect=1).err
        cli("status", "--max-age", "4h")


@pytest.mark.parametrize("refusal", [Reply.of({}, 400), Reply(403, body=b"<html>Blocked</html>")], ids=["400", "block"])
def test_a_kernel_that_could_not_be_read_is_as_old_as_its_last_good_tick(cli, stand_in, upstream, refusal):
    fill(cli, stand_in)
    upstream.submit(1, 7)
    upstream.submit(2, 7)

    def refuse_the_second(request):
        return replace(refusal, stall_s=0.5) if request.query.get("kernel_id") == "2" else None

    stand_in.intercept = refuse_the_second
    with later(hours=3):
        fetch(cli, "ingest", expect=None)
        assert "stale" in cli("status", "--max-age", "2h", expect=1).err
        cli("status", "--max-age", "4h")
