import hashlib
import shutil
import subprocess

import pytest


def test_rows_keep_their_types_and_json_stays_text(story):
    query = """select 1 as n, 'é' as t, timestamp '2026-01-02 03:04:05' as at, '{"a":1}'::json as j, [1.5] as l"""
    assert story.cli("sql", query, "--format", "json").rows == [
        {"n": 1, "t": "é", "at": "2026-01-02T03:04:05Z", "j": '{"a":1}', "l": [1.5]}
    ]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("describe leaderboard", "published_sol_score"),
        ("summarize cases", "null_percentage"),
        ("show tables", "standings"),
        ("pivot leaderboard on stack_version using count(*) group by gpu", "v1.0"),
        ("explain select * from cases", "\n│"),
        ("explain analyze select count(*) from manifests", "Total Time"),
        ("pragma table_info('cases')", "sol_ms"),
        ("from leaderboard_as_of('2026-08-03') select username; -- a comment", "Synthetic-01"),
    ],
)
def test_every_way_of_reading_works(story, query, expected):
    assert expected in story.cli("sql", query).out


@pytest.mark.parametrize(
    "query",
    [
        "delete from facts.submissions",
        "drop view leaderboard",
        "copy (select 1) to '{root}/new.csv'",
        "copy (pivot leaderboard on gpu using count(*)) to '{root}/new.csv'",
        "explain analyze copy (select 1) to '{twin}' (use_tmp_file false)",
        "explain analyze copy (select 1) to '{twin}.wal'",
        "explain analyze delete from facts.submissions",
        "attach '{root}/new.duckdb'",
        "export database '{root}/exported'",
        "select 1; copy (select 1) to '{root}/new.csv'",
        "set enable_external_access = true",
        "call enable_logging(storage = 'file', storage_path = '{root}/log.csv')",
        "select 1; select 2",
    ],
)
def test_nothing_in_the_data_directory_can_be_changed(story, cli, query):
    root = shutil.copytree(story.cli.data_dir, cli.data_dir, symlinks=True)
    [twin] = root.glob("private/*.duckdb")

    def contents():
        return {path: path.is_file() and hashlib.sha256(path.read_bytes()).digest() for path in root.rglob("*")}

    before = contents()
    result = cli("sql", query.format(root=root, twin=twin), expect=1)
    assert (len(result.logs), result.out) == (1, "")
    assert contents() == before


def test_an_error_is_one_line_with_the_suggestion(story):
    [line] = story.cli("sql", "select * from leaderbord", expect=1).logs
    assert line["event"].endswith('Did you mean "leaderboard"?')


@pytest.mark.parametrize("query", ["", " -- nothing", "select '\udcff'"])
def test_an_empty_or_undecodable_query_is_wrong_usage(story, query):
    assert len(story.cli("sql", query, expect=2).logs) == 1


def test_a_query_from_stdin_gives_utc_under_any_time_zone(story):
    cli = story.cli.sibling("data")
    cli.env["TZ"] = "Asia/Tokyo"
    query = "select timestamptz '2026-01-01 09:00:00+09' as t, t::varchar as text, now() > t as is_past"
    process = cli.spawn("sql", "-", "--format", "csv", stdin=subprocess.PIPE, text=False)
    out, _ = process.communicate(query.encode("utf-16"))
    assert out == b"t,text,is_past\n2026-01-01T00:00:00Z,2026-01-01 00:00:00+00,true\n"


@pytest.mark.parametrize("format", ["csv", "json", "table"])
def test_a_result_too_large_to_hold_is_streamed(story, format):
    with story.cli.spawn("sql", "from range(1000000000000)", "--format", format) as process:
        lines = [process.stdout.readline() for _ in range(30_000)]
        process.stdout.close()
        assert process.stderr.read() == ""
    assert any("29000" in line for line in lines)


def test_without_a_warehouse_it_says_what_fills_one(cli):
    assert "pipeline ingest" in cli("sql", "select 1", expect=1).err
