"""A replay caches the records of repeated replies, and still gives the facts that the jobs gave."""

from datetime import datetime
from unittest import mock

from tests.support.fetching import facts, fetch
from tests.support.operations import later
from warehouse.archive.layout import DataDir
from warehouse.archive.read_log import read_log_size

OBSERVED = """select read_id, position, content_id from facts.observations
    union all select read_id, position, content_id from facts.submission_observations order by all"""


def test_days_without_news_are_logged_but_add_no_facts(cli, stand_in):
    fetch(cli, "ingest")
    first = facts(cli, OBSERVED)
    for day in (1, 2):
        size = read_log_size(DataDir(cli.data_dir))
        with later(days=day):
            fetch(cli, "ingest", "--full")
        assert read_log_size(DataDir(cli.data_dir)) > size
    assert facts(cli, OBSERVED) == first != []


def test_a_document_that_comes_back_is_news_again(cli, stand_in, upstream):
    """Its records are held all the while, and must be judged as if they had been parsed anew."""
    fetch(cli, "ingest")
    for _ in range(2):
        row = upstream.submit(1, 31, datetime(2026, 11, 21), speedup=9)
        fetch(cli, "ingest", "--full")
        upstream.rows[1].remove(row)
        fetch(cli, "ingest", "--full")
    held = facts(cli, OBSERVED)
    with mock.patch("pipeline.normalize.parsed._CACHE_BYTES", 0):
        assert facts(cli, OBSERVED) == held
    assert facts(cli, "select count_if(is_withdrawn) from facts.submission_observations") == [(2,)]
