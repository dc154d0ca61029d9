"""Real files as other collectors saved them, and answers from a part of the real data."""

import json

import pytest

from tests.support.documents import REAL_DATA, needs_real_data
from tests.test_real_data import PAGES, RESPONSES, SNAPSHOT, data_of, expected_digests

pytestmark = needs_real_data

FIELD = REAL_DATA / "field"
BOARDS = ("board-kernel-177.json", "board-kernel-216.json")
RUNS = ("page.html", "page.mhtml", "page-inner-text.txt", "page-retracted.html", "run-shared-project.json")
WITHOUT_RESULTS = ("leaderboards.json", "rankings.json")
WRAPPED, UNKNOWN_TYPE = "wrapped-kernel-25.json", "row-unknown-type.json"


def load(cli, *names):
    assert f"{len(names)} loaded" in cli("load", *(FIELD / name for name in names)).out
    assert cli.query("from quarantine") == []


def test_each_row_of_the_boards_has_nvidias_rank_and_its_own_id(cli):
    load(cli, *BOARDS)
    for board in (data_of(FIELD / name) for name in BOARDS):
        ours = cli.query(
            """select rank, published_rank, user_id, username, published_sol_score, latency_ms, board_submission_id
            from leaderboard where definition = ? and is_complete order by rank""",
            board["kernel_name"],
        )
        fields = ("rank", "rank", "user_id", "username", "sol_score", "latency_ms", "submission_id")
        assert ours == [tuple(map(row.get, fields)) for row in board["rankings"] if row["rank"]]
        references = cli.value("select count(*) from reference_rows where definition = ?", board["kernel_name"])
        assert references == len(board["rankings"]) - len(ours) > 0
    assert cli.query("from drift") == []


@pytest.mark.parametrize("name", RUNS)
def test_each_form_of_a_run_gives_its_user_and_digest(cli, name):
    load(cli, name)
    header, digests = expected_digests()
    reason = "retracted" if "retracted" in name else None
    assert cli.query("select submission_id, username, run_digest, ineligible_reason from submissions") == [
        (7548, "Amir M. Mir | SF Tensor", digests[7548][header.index("run_digest")], reason)
    ]
    run_id = cli.value("select stated_run_id from provenance")
    assert len(run_id) == (13 if name == "page-inner-text.txt" else 36)  # The text shows only its start.
    assert cli("show", run_id, "--format", "json").rows[0]["submission_id"] == 7548


def test_replies_without_results_are_only_archived(cli):
    load(cli, *WITHOUT_RESULTS)
    assert cli.value("select count(*) from documents") == 2
    assert cli.query("from leaderboard") == cli.query("from standings") == []


def test_a_wrapped_reply_is_found(cli):
    load(cli, WRAPPED)
    wrapper = json.loads((FIELD / WRAPPED).read_bytes())
    assert cli.query("select sol_ms from case_history order by case_index") == [
        (case["sol_ms"],) for case in wrapper["response"]["data"]["workloads"]
    ]


def test_a_row_of_an_unknown_type_is_kept_but_not_ranked(cli):
    load(cli, UNKNOWN_TYPE)
    assert cli.query("from leaderboard") == cli.query("from standings") == cli.query("from records") == []
    assert "unknown type" in cli("show", 7, "--manifest", expect=1).err


def test_two_boards_do_not_make_a_collection(cli):
    boards = (FIELD / BOARDS[1], RESPONSES / "board-kernel-212.json", RESPONSES / "board-collection-4.json")
    cli("load", *boards, *(SNAPSHOT / "kernels" / f"{key}.json" for key in (10, 211, 212, 216)))
    standings = cli("standings", "flashinfer-bench").out
    assert "incomplete: 24 of the 26 boards have not been read" in standings
    assert "0.8152" in standings and "0.0527" not in standings
    rows = cli("headroom", "Geometric", "--collection", "flashinfer-bench", "--format", "json").rows
    assert [(row["definition_id"], row["gap_to_first"] is None) for row in rows] == [
        (216, False),
        (212, False),
        (211, True),
    ]
    assert cli("score", REAL_DATA / "traces", "--format", "json").rows[0]["rank"] is None
    assert "incomplete" in cli("board", 212, "--as-of", "2026-08-16").out
    assert "incomplete" not in cli("board", 212).out


def test_run_pages_alone_claim_no_first_place(cli):
    cli("load", PAGES)
    shown = cli("show", 1638).out
    assert "first place" not in shown and "Rank 7 among the runs that it holds" in shown and "incomplete" in shown
    assert len(cli("compare", 1638, "--format", "json").rows) == 1
    assert cli("changes", "--format", "json").rows == []
