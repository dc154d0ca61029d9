"""Walking a listing over real sockets while it moves or lies."""

from contextlib import closing
from dataclasses import replace
from datetime import datetime, timedelta
from random import Random

import pytest

from pipeline.demo.server import StandIn
from pipeline.demo.synthetic import generate
from sources.http.errors import RequestError
from sources.sol_execbench import listing
from sources.sol_execbench.api import Api
from sources.sol_execbench.listing import Coverage, KnownRows, walk_listing
from tests.support.operations import edited

START = datetime(2026, 8, 1)


@pytest.fixture(scope="module")
def connected():
    server = StandIn(generate(kernels=1, submissions=0))
    with server.serving() as url:
        api = Api(url, rate=0, retries=0, cache=lambda location: None)
        with closing(api.http):
            yield server, api


class Walker:
    def __init__(self, server, api):
        self.server, self._api = server, api
        self.reset(200)

    def reset(self, count):
        """Rows 1 to `count`, oldest first."""
        self.server.upstream = generate(kernels=1, submissions=0)
        self.server.intercept, self.rows = None, self.server.upstream.rows[1]
        for _ in range(count):
            self.add()

    def add(self, minute=None):
        upstream = self.server.upstream
        return upstream.submit(1, 1, START + timedelta(minutes=minute or upstream.last_id + 1), status="FAILED")

    def edit_pages(self, changes):
        self.server.intercept = lambda request: edited(self.server.answer(request), **changes)

    def ids(self):
        return {row["id"] for row in self.rows}

    def walk(self, **options):
        self.server.requests.clear()
        return walk_listing(self._api, 1, [].append, **options)

    def offsets(self):
        return [int(request.query["offset"]) for request in self.server.requests]


@pytest.fixture
def walker(connected):
    return Walker(*connected)


@pytest.mark.parametrize("count", [0, 1, 49, 50, 51, 52, 98, 99, 146, 200])
def test_a_still_list_is_walked_once_with_overlapping_pages(walker, count):
    walker.reset(count)
    found = walker.walk()
    assert (found.coverage, found.ids) == (Coverage.WHOLE, walker.ids())
    assert walker.offsets() == list(range(0, max(1, count - 2), 48))


@pytest.mark.parametrize("size", [1, 2, 3, 20])
def test_it_advances_by_the_rows_received(walker, size):
    walker.reset(45)
    server = walker.server
    server.intercept = lambda request: server.answer(replace(request, query=request.query | {"limit": str(size)}))
    found = walker.walk()
    assert (found.coverage, found.ids) == (Coverage.WHOLE, walker.ids())


@pytest.mark.parametrize("seed", range(40))
def test_no_lasting_row_is_missed_when_rows_come_and_go_between_pages(walker, seed):
    random, before = Random(seed), walker.ids()

    def churn(request):
        if 1 < len(walker.server.requests) <= 4:
            for _ in range(random.choice([0, 1, 3, 30])):
                walker.rows.pop(random.randrange(len(walker.rows)))
            for _ in range(random.choice([0, 1, 3, 30, 60])):
                walker.add(random.choice([None, random.uniform(1, 200)]))

    walker.server.intercept = churn
    found = walker.walk()
    assert found.coverage is Coverage.WHOLE
    assert found.ids >= before & walker.ids()


def test_a_gap_is_noticed_even_if_the_count_comes_out_right(walker):
    def swap(request):
        if len(walker.server.requests) == 2:
            del walker.rows[-5:]
            for minute in range(5):
                walker.add(minute + 1.5)

    walker.server.intercept = swap
    assert walker.walk().ids == walker.ids()


def test_a_list_that_never_rests_is_given_up_without_being_called_whole(walker):
    before = walker.ids()
    walker.server.intercept = lambda request: walker.add() and None
    found = walker.walk()
    assert found.coverage is Coverage.MOVING
    assert found.ids >= before
    assert walker.offsets().count(0) == 3


@pytest.mark.parametrize("echoes_offset", [False, True])
@pytest.mark.parametrize("is_growing", [False, True])
def test_a_server_that_ignores_offset_is_an_error(walker, echoes_offset, is_growing):
    def first_page(request):
        if is_growing:
            walker.add()
        reply = walker.server.answer(replace(request, query=request.query | {"offset": "0"}))
        return edited(reply, offset=int(request.query["offset"])) if echoes_offset else reply

    walker.server.intercept = first_page
    with pytest.raises(RequestError, match="ignores `offset`"):
        walker.walk()
    assert len(walker.offsets()) < 10


@pytest.mark.parametrize("total", [50, 200])
def test_a_window_of_one_page(walker, total):
    walker.server.upstream.window = 50
    walker.edit_pages({"total": total})
    found = walker.walk()
    assert (found.coverage, found.ids, found.is_from_start) == (Coverage.WHOLE, set(range(151, 201)), False)


@pytest.mark.parametrize("total", [0, 170, 230])
def test_a_wrong_total_is_an_error_after_three_walks(walker, total):
    walker.edit_pages({"total": total})
    with pytest.raises(RequestError, match=f"200 rows but a total of {total}, in 3 walks"):
        walker.walk()


@pytest.mark.parametrize(
    ("total", "message"), [(None, "no valid `total`"), (-1, "no valid `total`"), (10**9, "limit of 20,000 pages")]
)
def test_an_impossible_total_is_refused_at_once(walker, total, message):
    walker.edit_pages({"total": total})
    with pytest.raises(RequestError, match=message):
        walker.walk()
    assert walker.offsets() == [0]


def test_the_limit_on_pages(walker, monkeypatch):
    monkeypatch.setattr(listing, "MAX_PAGES", 4)
    with pytest.raises(RequestError, match="limit of 4 pages"):
        walker.walk()


def test_it_stops_at_known_and_settled_rows(walker):
    known = walker.ids()
    for _ in range(3):
        walker.add()
    assert walker.walk(known=KnownRows(known, set(), 200)).coverage is Coverage.ENOUGH
    assert walker.offsets() == [0]
    assert 120 in walker.walk(known=KnownRows(known, {120}, 200)).ids
    assert walker.offsets() == [0, 48]
    made_public = walker.add(minute=70.5)
    assert made_public["id"] in walker.walk(known=KnownRows(known, set(), 200)).ids
    assert walker.offsets() == [0, 48, 96]


def test_it_stops_below_the_first_day_wanted(walker):
    assert walker.walk(since=START + timedelta(minutes=140)).ids >= set(range(140, 201))
    assert walker.offsets() == [0, 48]
