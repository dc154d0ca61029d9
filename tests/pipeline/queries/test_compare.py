import pytest


def compare(cli, *arguments):
    return cli("compare", *arguments, "--format", "json").rows


def test_the_default_rival_is_first_place(story):
    a, b = compare(story.cli, story.ids.early)
    assert (a["submission_id"], b["submission_id"]) == (story.ids.early, story.ids.first)
    assert (a["is_ahead"], b["is_ahead"], a["differs_in"]) == (False, True, [])
    assert b["sol_score_lead"] == pytest.approx(story.rows.first["sol_score"] - story.rows.early["sol_score"])
    assert b["times_faster"] == pytest.approx(1.3 / 1.05, rel=1e-3)
    assert "B is 1.24× as fast." in story.cli("compare", story.ids.early).out


def test_first_place_meets_the_runner_up_if_there_is_one(story):
    assert compare(story.cli, story.ids.first)[1]["submission_id"] == story.ids.second
    assert compare(story.cli, story.ids.alone)[0]["verdict"] == "No other result is ranked in this group."


@pytest.mark.parametrize(
    ("other", "differences"),
    [("old_stack", ["stack_version"]), ("misscored", ["definition"]), ("other_gpu", ["definition", "gpu"])],
)
def test_across_groups_there_is_no_winner(story, other, differences):
    for row in compare(story.cli, story.ids.first, getattr(story.ids, other)):
        assert row["differs_in"] == differences
        assert (row["is_ahead"], row["sol_score_lead"], row["times_faster"]) == (None, None, None)
        assert row["verdict"].startswith("Not comparable")


def test_the_score_decides_and_not_the_latency(story):
    a, _ = compare(story.cli, story.ids.fast_but_second)
    assert (a["is_ahead"], a["times_faster"] > 1) == (False, True)
    assert "faster, but the score decides the rank" in a["verdict"]


def test_a_run_that_failed_cases_is_not_called_faster(cli, stand_in, upstream):
    timings = [case["sol_ms"] for case in upstream.kernels[1]["workloads"]]
    partial = upstream.submit(1, 1, timings=[None, *timings[1:]])
    cli("ingest")
    a, b = compare(cli, partial["id"])
    assert a["latency_ms"] < b["latency_ms"]
    assert (a["times_faster"], b["times_faster"]) == (None, None)
    assert "A failed cases" in a["verdict"] and "fast" not in a["verdict"]


@pytest.mark.parametrize("name", ["cheat", "failed"])
def test_an_ineligible_result_is_not_ahead(story, name):
    a, _ = compare(story.cli, getattr(story.ids, name))
    assert a["is_ahead"] is None
    assert "A is not ranked" in a["verdict"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["synthetic | [bold]03[/] @ lab@1", "Synthetic-01@1"],
        ["synthetic | [bold]03[/] @ lab", "Synthetic-01", "--kernel", "1"],
        ["@ lab", "2@1", "--kernel", "1"],
        ["bold@1", "Synthetic-01"],
        ["bold@1"],
    ],
)
def test_results_known_only_from_a_board_are_named_by_their_users(boards_alone, arguments):
    rows = compare(boards_alone, *arguments)
    assert [(row["user_id"], row["submission_id"], row["is_ahead"]) for row in rows] == [
        (3, None, True),
        (2, None, False),
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["synthetic-01"], "USER@KERNEL"),
        (["synthetic-01@3"], "has no ranked result"),
        (["SYNTHETIC-01@1"], "fits 2 users"),
        (["1", "999"], "no submission has the id 999"),
    ],
)
def test_a_result_that_cannot_be_found_gets_one_line(story, arguments, message):
    [line] = story.cli("compare", *arguments, expect=2).logs
    assert message in line["event"]
