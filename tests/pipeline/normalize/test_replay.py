"""A replay parses and hashes only what it has not just seen, and still gives the facts that the jobs gave."""

from collections import Counter
from datetime import datetime
from unittest import mock

from pipeline.normalize import rows
from sources.sol_execbench.saved import SavedReplies
from tests.support.fetching import facts, fetch
from tests.support.operations import later

OBSERVED = """select read_id, position, content_id from facts.observations
    union all select read_id, position, content_id from facts.submission_observations order by all"""


def work_of_a_replay(cli):
    counts = Counter()

    def counting(owner, name):
        function = getattr(owner, name)

        def count(*arguments):
            counts[name] += 1
            return function(*arguments)

        return mock.patch.object(owner, name, count)

    with (
        counting(SavedReplies, "parse"),
        counting(rows, "submission_row"),
        counting(rows, "board_rows"),
        counting(rows, "definition_rows"),
    ):
        facts(cli, "select 1")
    return counts


def test_days_without_news_add_no_parsing_and_no_hashing(cli, stand_in):
    fetch(cli, "ingest")
    first = work_of_a_replay(cli)
    for day in (1, 2):
        with later(days=day):
            fetch(cli, "ingest", "--full")
    assert len(first) == 4 and work_of_a_replay(cli) == first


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
