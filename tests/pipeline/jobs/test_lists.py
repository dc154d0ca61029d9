"""What the lists of collections, kernels and submissions say is not taken on trust."""

from datetime import datetime, timedelta
from itertools import repeat

import pytest

from pipeline.demo.server import Reply
from tests.support.fetching import fetch, fetched_ids
from tests.support.saved import reply


def test_a_collection_that_no_tag_names_is_read_with_its_members(cli, stand_in, upstream):
    upstream.kernels[1]["tags"] = ["synthetic"]
    extra = {"id": 9, "name": "extra", "gpu_types": ["B200"], "kernel_count": 1}
    replies = {"/collections": {"collections": [extra]}, "/collections/9": extra | {"kernel_ids": [1]}}
    stand_in.intercept = lambda request: Reply.of({"data": replies[request.path]}) if request.path in replies else None
    cli("ingest", expect=None)
    assert cli.value("select collection from definitions where definition_id = 1") == "extra"
    assert "/leaderboard/collection/9/B200" in {request.path for request in stand_in.requests}


def test_a_bad_count_in_the_list_does_not_hide_its_kernel(cli, stand_in, upstream):
    listed = reply(upstream, "/kernels")
    listed["kernels"][0]["submission_count"] = -1
    stand_in.intercept = lambda request: Reply.of({"data": listed}) if request.path == "/kernels" else None
    cli("ingest", expect=3)
    assert cli.value("select count(*) from definitions") == len(upstream.kernels)


@pytest.mark.parametrize(("empty_pages", "rows"), [(1, 120), (1000, 50)], ids=["a glitch", "a cap"])
def test_an_empty_second_page_is_asked_for_again(cli, stand_in, upstream, empty_pages, rows):
    upstream.rows[1].clear()
    for minute in range(120):
        upstream.submit(1, 1, datetime(2026, 8, 1) + timedelta(minutes=minute))
    empties = repeat(Reply.of({"data": {"submissions": [], "total": 120}}), empty_pages)
    stand_in.intercept = lambda request: next(empties, None) if request.query.get("offset", "0") != "0" else None
    fetch(cli, "ingest", "--kernel", 1)
    assert len(fetched_ids(cli)) == rows
