"""A setting comes from its flag, before or after the command's name, and else from the environment."""

import pytest

from pipeline.demo.server import Reply
from tests.support.fetching import fetch
from tests.support.operations import fill


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (None, None, "data"),
        ("one", None, "one"),
        (None, "two", "two"),
        ("one", "two", "two"),
        ("one", "", "one"),
        ("", None, "data"),
    ],
)
def test_the_flag_nearest_to_the_command_wins(cli, tmp_path, before, after, expected):
    def flag(name):
        return [] if name is None else ["--data-dir", name and tmp_path / name]

    [line] = cli(*flag(before), "standings", *flag(after), expect=1).logs
    assert str(tmp_path / expected) in line["event"]


@pytest.mark.parametrize("value", ["fast", "-1", "nan", "inf"])
def test_a_bad_rate_stops_only_what_would_use_it(cli, stand_in, value):
    fill(cli, stand_in)
    cli.env["PIPELINE_RATE"] = value
    [line] = cli("ingest", expect=2).logs
    assert "PIPELINE_RATE" in line["event"]
    fetch(cli, "--rate", 0, "ingest", "--kernel", 1)
    cli("board", 1)


def test_the_timeout_is_how_long_a_reply_may_take(cli, stand_in):
    stand_in.intercept = lambda request: Reply(stall_s=20)
    cli.env["PIPELINE_TIMEOUT"] = "0.05"
    assert "timed out" in cli("ingest", "--retries", 0, expect=1).err
    assert "PIPELINE_TIMEOUT" in cli("ingest", "--timeout", 0, expect=2).err
