"""An answer from partial data says so in one line, and an unread board is never taken for an empty one."""

import json
from dataclasses import replace

import pytest

from pipeline.demo.server import StandIn
from pipeline.demo.synthetic import generate
from tests.pipeline.queries.test_score import trials
from tests.support.cli import Cli
from tests.support.kernelindex import SyntheticRun, page_text, run_json
from tests.support.prebuilt import prebuilt
from tests.support.saved import reply, save

UPSTREAM = generate(seed=2, kernels=8, users=8, submissions=640)
[READ, UNREAD] = UPSTREAM.members(1)[:2]


def doubts(text):
    return [line for line in text.splitlines() if "incomplete" in line]


@prebuilt
def one_board(folder):
    """The definitions, the board of l1, one kernel's board, and one row of another kernel."""
    for key, kernel in UPSTREAM.kernels.items():
        save(folder / "saved" / f"{key}.json", kernel)
    for path in ("/collections", "/leaderboard/collection/1/B200", f"/leaderboard/kernel/{READ}/B200"):
        save(folder / "saved" / f"{path.replace('/', '-')}.json", reply(UPSTREAM, path))
    last = UPSTREAM.ranking(UNREAD, "B200", "v1.1")[-1]
    save(folder / "saved/row.json", next(row for row in UPSTREAM.all_rows() if row["id"] == last["submission_id"]))
    cli = Cli(folder / "data")
    cli("load", folder / "saved")
    return cli


@prebuilt
def newest_rows(folder):
    """A first ingest of listings that are cut."""
    with StandIn(replace(UPSTREAM, window=50)).serving() as url:
        cli = Cli(folder / "data", {"PIPELINE_BASE_URL": url})
        cli("ingest")
    return cli


@pytest.fixture(params=["board", "standings", "headroom", "changes", "show", "compare", "score"])
def question(request, tmp_path):
    entry = UPSTREAM.ranking(UNREAD, "B200", "v1.1")[-1]
    (tmp_path / "trace.json").write_text(json.dumps(trials(UPSTREAM.kernels[UNREAD])))
    arguments = {
        "board": [UNREAD],
        "standings": ["l1"],
        "headroom": [entry["user_id"]],
        "changes": ["--since", "2100-01-01"],
        "score": [tmp_path / "trace.json"],
    }
    return [request.param, *arguments.get(request.param, [entry["submission_id"]])]


@pytest.mark.slow
def test_every_command_says_once_that_a_board_is_unread_and_what_helps(one_board, question):
    table = one_board(*question)
    [line] = doubts(table.out)
    assert "not been read" in line and "`pipeline ingest`" in line and not table.err
    for format in ("json", "csv"):
        result = one_board(*question, "--format", format)
        assert [log["event"] for log in result.logs] == [line] and not doubts(result.out)


@pytest.mark.slow
def test_the_present_is_certain_under_the_limit(newest_rows, question):
    result = newest_rows(*question, "--format", "json")
    assert not result.err and all(row["is_complete"] for row in result.rows)


@pytest.mark.parametrize(
    "question", [["board", 1, "--as-of", "2026-08-16"], ["standings", "--as-of", "2026-08-16"], ["changes"]]
)
def test_the_past_is_not_certain_under_the_limit(newest_rows, story, question):
    [line] = doubts(newest_rows(*question).out)
    assert "certain only from" in line and "`pipeline backfill`" in line and "`pipeline merge`" in line
    assert not any(row["is_complete"] for row in newest_rows(*question, "--format", "json").rows[-1:])
    # The story's listing is whole, but nothing says when its vanished row went.
    assert ["removed unseen" in line for line in doubts(story.cli(*question).out)] == [True] * (question == ["changes"])


def test_the_report_marks_the_boards_that_were_not_read_and_no_others(one_board, tmp_path):
    one_board("report", "--out", tmp_path)
    pages = {path.stem: path.read_text() for path in tmp_path.glob("definitions/*.html")}
    [(read,)] = one_board.query(
        "select distinct definition_id::text from leaderboard join core.known_definitions using (definition) "
        "where is_complete"
    )
    assert {key for key, text in pages.items() if "missing from this board" not in text} == {read} != pages.keys()
    assert not any("pipeline ingest" in path.read_text() for path in tmp_path.rglob("*.html"))


def test_partial_standings_follow_the_published_order(one_board):
    _, heading, _, *lines = one_board("standings", "l1").out.splitlines()
    published = UPSTREAM.standings(1, "B200", "v1.1")
    assert heading.startswith("Published rank")
    assert [line.split()[:3] for line in lines[: len(published)]] == [
        [str(row["rank"]), row["username"], f"{row['sol_score']:.4f}"] for row in published
    ]
    _, _, _, first, after, *_ = one_board("standings", "l1", "--limit", 1).out.splitlines()
    assert (first.split()[:3], after) == (lines[0].split()[:3], "")


def test_an_unread_board_is_no_easy_win(one_board, tmp_path):
    first, *others = one_board("headroom", 1, "--format", "json").rows
    assert (first["definition_id"], first["is_complete"]) == (READ, True)
    unknown = [row for row in others if not row["entrants"]]
    assert len(unknown) == 6 and not any(row["is_complete"] for row in others)
    assert {(row["gap_to_first"], row["estimated_latency_to_first_ms"]) for row in unknown} == {(None, None)}

    (tmp_path / "trace.json").write_text(json.dumps(trials(UPSTREAM.kernels[unknown[0]["definition_id"]])))
    assert one_board("score", tmp_path / "trace.json", "--format", "json").rows[0]["rank"] is None
    assert "Nobody is ranked" not in one_board("score", tmp_path / "trace.json").out


def test_a_lone_run_page_is_no_first_place_no_rival_and_no_record(cli, tmp_path):
    (tmp_path / "page.txt").write_text(page_text(SyntheticRun()), encoding="utf-8")
    cli("load", tmp_path / "page.txt")
    shown = cli("show", 101).out
    assert "first place" not in shown and "not known (1 of the 1 on record)" in shown
    [alone] = cli("compare", 101, "--format", "json").rows
    assert (alone["gap_to_first"], alone["is_ahead"], alone["is_complete"]) == (None, None, False)
    assert "nothing to compare it with" in cli("compare", 101).out
    assert cli("changes", "--format", "json").rows == []
    assert cli.query("select is_complete from records") == [(False,)]


def test_what_a_page_shows_finds_its_run(cli, tmp_path):
    run, other = SyntheticRun(0xABC), SyntheticRun(0xABD, username="synthetic-02", latency_ms=1.1)
    other.id = run.id[:-1] + "1"
    (tmp_path / "page.txt").write_text(page_text(run), encoding="utf-8")
    cli("load", tmp_path / "page.txt")

    def shown(text, column="submission_id"):
        return cli("show", text, "--format", "json").rows[0][column]

    keys = (run.comparison_key[:23] + "…", run.comparison_key)
    assert shown("00000abc") == shown("Run 00000abc") == 0xABC
    assert [shown(key, "submission_ids") for key in keys] == [[0xABC]] * 2

    (tmp_path / "run.json").write_text(json.dumps(run_json(other)), encoding="utf-8")
    cli("load", tmp_path / "run.json")
    assert shown(other.id) == shown(f"https://example.invalid/runs/{other.id}") == 0xABD
    assert "fits 2 runs" in cli("show", "00000abc", expect=2).err
    assert "its start is on the page of submission 2748" in cli("show", other.id[:-1] + "2", expect=2).err
    assert [shown(key, "submission_ids") for key in keys] == [[0xABD, 0xABC]] * 2
