import pytest

from tests.warehouse.models.harness import on_boards, rows

BOUNDS = "definition gpu baseline_geomean_ms sol_geomean_ms \n a B200 3 1"


def test_repeated_timings_are_averaged_and_a_missing_case_scores_zero(check):
    given = {
        "core.bounds": BOUNDS,
        "core.current_cases": rows("case_index terms \n 0 [n=1] \n 1 [n=2]", definition="a", baseline_ms=3, sol_ms=1),
        "temp.timings": rows(
            """
            submission_id run_id gpu  position latency_ms sol_score
            1             1      B200 0        2          0.6
            1             1      B200 1        4          0.4
            2             2      H100 0        2          0.6""",
            definition="a",
            axes='{"N": 1}',
        ),
    }
    expect = """
        submission_id case_index latency_ms published_sol_score recomputed_sol_score
        1             0          3          0.5                 0.5
        1             1          -          -                   0
        2             0          2          0.6                 -
        2             1          -          -                   -"""
    check("scored_cases", given, expect)


def test_timings_are_set_aside_once_a_board_shows_another_latency(check):
    given = {
        "core.current_cases": "definition case_index terms \n a 0 [n=1]",
        "temp.timings": rows(
            "submission_id run_id \n 1 1 \n 2 2", definition="a", axes='{"N": 1}', position=0, submission_latency_ms=2
        ),
        "temp.latest_reads": "result_id latency_ms \n 1 2 \n 2 3",
    }
    check("scored_cases", given, "submission_id \n 1")


def test_a_score_is_exact_or_else_the_best_estimate(check):
    given = {
        "core.bounds": BOUNDS,
        "core.scored_cases": "submission_id case_index recomputed_sol_score \n 1 0 0.2 \n 1 1 0.4",
        "temp.spread_estimates": "submission_id sol_score \n 1 0.6 \n 2 0.6",
        "temp.current_submissions": rows(
            "submission_id gpu latency_ms \n 1 B200 3 \n 2 B200 3 \n 3 B200 0.5 \n 4 H100 3 \n 5 B200 0",
            definition="a",
            type="kernel",
            status="COMPLETED",
            is_correct=True,
        ),
    }
    expect = """
        submission_id recomputed_sol_score score_method recomputed_speedup is_below_bound has_result
        1             0.3                  exact        1                  false          true
        2             0.6                  estimate     1                  false          true
        3             1                    estimate     6                  true           true
        4             -                    -            -                  -              true
        5             -                    -            -                  -              false"""
    check("scored_submissions", given, expect)


def test_latency_ranks_are_dense_in_whole_nanoseconds_among_comparable_runs(check):
    table = """
        submission_id group_id run_workload_digest latency_ms ineligible_reason latency_rank
        1             1        a                   1          -                 1
        2             1        a                   1.0000004  -                 1
        3             1        a                   1.000001   -                 2
        4             1        a                   0.5        private           -
        5             1        b                   9          -                 1
        6             2        a                   9          -                 1"""
    given = [{name: value for name, value in row.items() if name != "latency_rank"} for row in rows(table)]
    check("scored_submissions", {"temp.current_submissions": given}, table)


def test_a_submission_has_its_users_current_name_and_a_time_in_milliseconds(check):
    given = {
        "temp.users": "user_id username \n 1 ann",
        "temp.current_submissions": """
            user_id stated_name submitted_at finished_at
            1       former      1            '2026-08-02 00:00:00.123999'
            -       stranger    1            -""",
    }
    check("scored_submissions", given, "username observed_at \n ann '2026-08-02 00:00:00.123' \n stranger 1")


def test_a_newer_board_overrules_a_submissions_flags(check):
    given = {
        "temp.current_submissions": rows(
            "submission_id \n 1 \n 2", is_disqualified=True, ineligible_reason="disqualified", latency_ms=1
        ),
        "temp.latest_reads": "submission_id is_board_newer \n 1 true \n 2 false",
    }
    expect = "submission_id is_disqualified ineligible_reason latency_rank \n 1 false - 1 \n 2 true disqualified -"
    check("scored_submissions", given, expect)


@pytest.mark.parametrize(
    ("listed", "shown", "expect"),
    [
        pytest.param("1 1 1 4 0.5", "1 1 1 5 0.4", "[1] 1", id="timed again"),
        pytest.param("1 1 1 4 0.5", "1 2 1 4 0.4", "[1] 1", id="a new owner"),
        pytest.param("1 1 1 4 0.5", "1 1 - 4 0.5 \n 2 1 9 4 0.5", "[1,2] 1", id="the same figures, without the time"),
        pytest.param("1 1 1 4 0.5", "1 2 1 5 0.5", "[1] -", id="only the time is the same"),
        pytest.param("1 1 1 4 0.5", "1 1 9 4 0.4", "[1] -", id="another time and score"),
        pytest.param("1 1 1 4 0.5 \n 2 1 2 4 0.5", "1 1 1 4 0.5", "[1] 1", id="of two alike, the one with its time"),
        pytest.param(
            "1 1 1 4 0.5 \n 2 1 1 5 0.4", "1 1 1 4 0.3", "[1] 1", id="of two at once, the one with its latency"
        ),
        pytest.param("", "1 1 1 4 0.5 \n 2 2 1 4 0.5 \n 3 2 1 5 0.4", "[1,2,3] -", id="a new owner, then timed again"),
        pytest.param("1 2 1 5 0.4", "1 1 1 4 0.5 \n 2 2 1 4 0.5", "[1,2] 1", id="listed only after both changes"),
        pytest.param("1 1 1 4 0.5", "1 1 1 4 0.5 \n 1 2 1 4 0.5", "[1] 1 \n [2] -", id="twins on one board"),
        pytest.param("", "1 1 1 4 0.5 \n 2 1 1 5 0.4 \n 2 2 1 4 0.5", "[1,2] - \n [3] -", id="the old owner keeps it"),
    ],
)
def test_a_board_row_is_known_by_its_time_of_submission(check, listed, shown, expect):
    figures = "user_id submitted_at latency_ms sol_score"
    submissions = rows(f"submission_id {figures} \n {listed}")
    spans = rows(f"first_version {figures} \n {shown}", group_id=1)
    given = {
        "temp.current_submissions": [{"submission_id": row["submission_id"], "group_id": 1} for row in submissions],
        "facts.submissions": submissions,
        "temp.board_spans": [
            span | {"span_id": key, "figures_id": -key, "row_id": key, "last_version": span["first_version"]}
            for key, span in enumerate(spans, 1)
        ],
    }
    select = """select list(row_id order by row_id) as row_ids, min(submission_id) as submission_id
        from subject group by result_id"""
    check("shown_results", given, f"row_ids submission_id \n {expect}", select=select)


def test_a_republishers_retraction_takes_no_row_off_a_board(check):
    figures = {"user_id": 1, "latency_ms": 1, "sol_score": 0.5}
    given = {
        "temp.current_submissions": "submission_id group_id ineligible_reason \n 1 1 retracted",
        "facts.submissions": [figures | {"submission_id": 1}],
        "temp.board_spans": [
            figures | {"span_id": 1, "figures_id": -1, "group_id": 1, "first_version": 1, "last_version": 1}
        ],
    }
    check("shown_results", given, "submission_id \n -")


LISTED = {"submission_id": 1, "group_id": 1, "sol_score": 0.8, "submitted_at": 1, "stated_at": 3, "live_since": 3}
LISTED |= {"is_private": False, "is_withdrawn": False}
DISQUALIFIED = {"ineligible_reason": "disqualified", "disqualified_since": 2}
PRIVATE = {"is_private": True, "ineligible_reason": "private", "unrankable_reason": "private"}
INCORRECT = {"ineligible_reason": "incorrect", "unrankable_reason": "incorrect"}
SHOWN = {"result_id": 1, "group_id": 1, "sol_score": 0.7, "last_version": 1, "last_read_at": 5, "last_origin": "live"}


@pytest.mark.parametrize(
    ("listed", "shown", "listed_from", "expect"),
    [
        pytest.param({}, {}, 2, "1 0.7 - -", id="a newer board gives the score"),
        pytest.param({}, {}, 1, "1 0.8 - -", id="unless the listing of its fetch reached the row"),
        pytest.param({}, {"last_read_at": 2}, 2, "1 0.8 - -", id="an older board does not"),
        pytest.param({}, {"last_origin": "undated"}, 2, "1 0.8 - -", id="nor does an undated one"),
        pytest.param({"stated_at": None, "live_since": None}, {}, 1, "1 0.7 - -", id="an undated row gives way"),
        pytest.param(DISQUALIFIED, {}, 2, "1 0.7 - -", id="reinstated"),
        pytest.param(DISQUALIFIED, {}, 1, "1 0.8 2 disqualification", id="listed as disqualified, and shown"),
        pytest.param(PRIVATE, {}, 2, "- 0.7 - -", id="public again"),
        pytest.param(PRIVATE, {}, 1, "", id="private"),
        pytest.param(INCORRECT, {}, 1, "", id="never correct"),
        pytest.param(
            INCORRECT | {"last_rankable": "{sol_score: 0.6, latency_ms: 2, valid_to: 2026-08-03}"},
            {},
            1,
            "1 0.6 3 withdrawal",
            id="turned incorrect",
        ),
        pytest.param(
            DISQUALIFIED | {"withdrawn_since": 1},
            {},
            1,
            "1 0.8 1 withdrawal",
            id="withdrawn before it was disqualified",
        ),
    ],
)
def test_the_latest_read_of_a_result_wins(check, listed, shown, listed_from, expect):
    given = {
        "temp.current_submissions": [LISTED | listed],
        "core.shown_results": [SHOWN | shown],
        "core.boards": [{"group_id": 1, "valid_from": 5, "listed_from": listed_from}],
    }
    check("latest_reads", given, f"submission_id sol_score ended_at end_cause \n {expect}")


def test_a_newer_board_gives_the_owner_and_a_listing_that_lacks_a_row_gives_no_score(check):
    given = {
        "temp.current_submissions": [LISTED | {"user_id": 1, "entrant_id": 1}],
        "core.shown_results": [SHOWN | {"user_id": 2}],
    }
    check("latest_reads", given, "user_id entrant_id scored_at \n 2 2 5")
    withdrawn = {"is_withdrawn": True, "withdrawn_since": 3, "last_scored_at": 2}
    check("latest_reads", {"temp.current_submissions": [LISTED | withdrawn]}, "scored_at \n 2")


def test_a_result_changes_its_score_or_its_owner(check):
    shown = """
        result_id user_id latency_ms sol_score job_id first_read_at last_read_at
        -1        1       4          0.8       a      1             2
        -1        1       4          0.7       b      3             3
        -1        1       5          0.6       c      4             7
        -1        1       6          0.5       d      8             8            # The definition has changed.
        -1        2       6          0.5       e      9             9"""
    given = {
        "core.shown_results": [row | {"last_job_id": row["job_id"]} for row in rows(shown, definition="a")],
        "temp.definition_changes": "definition redefined_at \n a 6",
    }
    expect = """
        job_id old_score old_user_id user_id old_read_at is_rescored
        b      0.8       1           1       2           true
        c      0.7       1           1       3           false
        d      0.6       1           1       7           true
        e      0.5       1           2       8           true"""
    check("result_changes", given, expect)


def test_a_stale_board_takes_back_the_listings_new_score_until_it_shows_it_too(check):
    given = {
        "core.reads": "read_id job_id \n 1 a \n 2 b",
        "temp.current_submissions": "submission_id is_private \n 1 false",
        "facts.submissions": "submission_id content_id sol_score \n 1 1 0.5 \n 1 2 0.4",
        "core.submission_versions": rows(
            "version content_id read_id valid_from valid_to \n 1 1 1 1 2 \n 2 2 2 2 -",
            submission_id=1,
            is_withdrawn=False,
        ),
        "core.shown_results": rows(
            "sol_score job_id last_job_id first_read_at last_read_at \n 0.5 a b 1 3 \n 0.4 c c 4 4", result_id=1
        ),
    }
    check("result_changes", given, "job_id sol_score \n b 0.4 \n b 0.5 \n c 0.4")


@pytest.mark.parametrize(
    ("changes", "redefined", "is_a_score_kept", "expect"),
    [
        pytest.param("b 3 2 true", "", True, "b 3 true", id="under the same latency"),
        pytest.param("b 3 2 false", "", True, "b 3 false", id="one result is timed again"),
        pytest.param("b 3 2 false", "", False, "b 3 true", id="the whole board is"),
        pytest.param("", "b 3", False, "b 3 true", id="a new definition"),
        pytest.param("", "b 3", True, "b 3 false", id="a new definition, and the same scores"),
        pytest.param(
            "b 3 2 true \n c 5 1 true \n d 7 6 true", "", True, "b 3 true \n c 5 false \n d 7 true", id="shown late"
        ),
    ],
)
def test_what_starts_a_new_scale(check, changes, redefined, is_a_score_kept, expect):
    given = {
        "temp.result_changes": rows(
            f"job_id changed_at old_read_at is_rescored \n {changes}",
            group_id=1,
            result_id=1,
            old_score=0.5,
            sol_score=0.4,
        ),
        "temp.definition_changes": rows(f"job_id redefined_at \n {redefined}", definition="a"),
        "temp.latest_reads": "definition group_id \n a 1",
        "core.shown_results": [{"group_id": 1, "first_read_at": 1, "last_read_at": 9 if is_a_score_kept else 2}],
    }
    check("rescores", given, f"job_id rescored_at is_new_scale \n {expect}")


@pytest.mark.parametrize(
    ("successor_score", "moved", "expect"),
    [
        pytest.param(0.8, "1 3 4", "2 2 new_owner", id="another of the user's results has passed to the successor"),
        pytest.param(0.6, "1 3 4", "- 4 withdrawal", id="the successor's entry is worse"),
        pytest.param(0.8, "1 1 2", "- 4 withdrawal", id="it was read under its user after that"),
        pytest.param(0.8, "1 5 6", "- 4 withdrawal", id="it had gone before that"),
        pytest.param(0.8, "7 3 4", "- 4 withdrawal", id="another account was merged"),
    ],
)
def test_the_unread_results_of_a_merged_account_are_not_withdrawn(check, successor_score, moved, expect):
    result = {"result_id": 1, "entrant_id": 1, "user_id": 1, "sol_score": 0.7, "submitted_at": 1, "is_on_board": False}
    given = {
        "core.boards": rows("version valid_from \n 1 4", group_id=1, scope="kernel", origin="live", unread_users=[]),
        "core.shown_results": rows(
            "user_id first_version last_version submitted_at \n 2 1 1 2", group_id=1, sol_score=successor_score
        ),
        "temp.latest_reads": [result | {"group_id": 1, "listed_at": 3, "scored_at": 3}],
        "temp.result_changes": rows(f"old_user_id old_read_at changed_at \n {moved}", user_id=2),
    }
    check("dropped_results", given, f"new_owner_id ended_at end_cause \n {expect}")


@pytest.mark.parametrize(
    ("result", "board", "rescored_at", "expect"),
    [
        pytest.param({}, {}, 1, "6 6 withdrawal", id="the entry fell below it, however well its user did later"),
        pytest.param({"sol_score": 0.5}, {}, 1, "", id="no better than the entry"),
        pytest.param({"sol_score": 0.85}, {}, 1, "4 4 withdrawal", id="the next board should have shown it"),
        pytest.param({"entrant_id": 2, "user_id": 2}, {}, 3, "4 4 withdrawal", id="its user has no entry"),
        pytest.param({"listed_at": 6}, {}, 1, "", id="listed in the same fetch"),
        pytest.param({"listed_at": None}, {}, 1, "6 6 withdrawal", id="known from an undated file"),
        pytest.param({"listed_at": None, "submitted_at": 7}, {}, 1, "", id="submitted since"),
        pytest.param({"last_version": 3}, {}, 1, "", id="shown again since"),
        pytest.param({"ended_at": 2}, {}, 1, "", id="ended by its listing"),
        pytest.param({}, {"origin": "undated"}, 1, "", id="an undated board"),
        pytest.param({}, {"origin": "dated"}, 1, "6 6 withdrawal", id="a dated board"),
        pytest.param({}, {}, 6, "6 2 rescore", id="on the old scale"),
        pytest.param({}, {}, 7, "6 6 withdrawal", id="rescored later"),
    ],
)
def test_a_newer_board_drops_a_better_result_that_it_leaves_out(check, result, board, rescored_at, expect):
    boards = rows("version valid_from \n 1 4 \n 2 6 \n 3 8", group_id=1, scope="kernel", origin="live", unread_users=[])
    boards[1] |= board
    user = {"group_id": 1, "user_id": 1}
    usual = {"result_id": 1, "submission_id": 1, "entrant_id": 1, "sol_score": 0.7, "submitted_at": 1}
    given = {
        "core.boards": boards,
        "core.shown_results": rows(
            "first_version last_version sol_score \n 1 1 0.8 \n 2 2 0.5 \n 3 3 0.9", **user, submitted_at=2
        ),
        "temp.latest_reads": [user | usual | {"listed_at": 3, "scored_at": 3, "is_on_board": False} | result],
        "temp.rescores": [{"group_id": 1, "rescored_at": rescored_at, "is_new_scale": True}],
    }
    check("dropped_results", given, f"dropped_at ended_at end_cause \n {expect}")


@pytest.mark.parametrize(("unread", "dropped"), [("[1]", "6"), ("[null]", "6"), ("[2]", "4")])
def test_a_board_drops_nothing_of_a_user_whose_row_it_may_have_in_quarantine(check, unread, dropped):
    given = {
        "core.boards": rows(
            f"version valid_from unread_users \n 1 4 {unread} \n 2 6 []", group_id=1, scope="kernel", origin="live"
        ),
        "temp.latest_reads": "group_id entrant_id user_id sol_score listed_at is_on_board \n 1 1 1 0.5 3 false",
    }
    check("dropped_results", given, f"dropped_at \n {dropped}")


def test_a_result_ends_by_its_listing_or_by_a_board_and_one_from_a_board_gets_an_estimate(check):
    given = {
        "core.bounds": BOUNDS,
        "core.scored_submissions": "submission_id latency_ms recomputed_sol_score score_method \n 1 3 0.6 exact",
        "temp.latest_reads": rows(
            "result_id submission_id ended_at end_cause \n 1 1 4 disqualification \n -2 - - - \n -3 - - - \n -4 - - -",
            definition="a",
            gpu="B200",
            latency_ms=3,
        ),
        "temp.dropped_results": """
            result_id dropped_at ended_at end_cause
            -2        5          5        withdrawal
            -3        5          2        rescore""",
    }
    expect = """
        result_id ended_at end_cause        is_current left_out_since recomputed_sol_score score_method
        1         4        disqualification false      -              0.6                  exact
        -2        5        withdrawal       false      5              0.5                  estimate
        -3        2        rescore          false      -              0.5                  estimate
        -4        -        -                true       -              0.5                  estimate"""
    check("results", given, expect)


def test_the_sort_key_settles_every_tie_within_a_group(check):
    words = """
        result_id submission_id user_id sol_score submitted_at
        1         1             1       0.9       1
        2         2             1       0.5       3
        3         3             2       0.5       2            # The board has it above the next two.
        4         4             3       0.5       2
        -5        -             3       0.5       2"""
    given = {
        "temp.latest_reads": rows(words, group_id=1),
        "core.boards": "group_id content_id scope \n 1 1 kernel",
        **on_boards("content_id user_id rank \n 1 2 2 \n 1 3 3"),
    }
    check("results", given, "result_id sort_key \n 1 5 \n 2 4 \n 3 3 \n 4 2 \n -5 1")


def test_only_the_leaderboard_disqualifies_and_nothing_private_is_removed(check):
    submissions = """
        submission_id is_private ineligible_reason is_disqualified disqualified_since is_withdrawn withdrawn_since
        1             false      disqualified      true            2                  true         3
        2             false      retracted         true            2                  false        -
        3             true       disqualified      true            2                  false        -"""
    given = {"core.scored_submissions": submissions, "core.results": "result_id left_out_since \n -4 5 \n -5 -"}
    expect = """
        result_id kind             how          happened_at
        1         disqualification disqualified 2
        1         withdrawal       unlisted     3
        2         withdrawal       retracted    2
        -4        withdrawal       'left out'   5"""
    check("removals", given, expect)


def test_a_definition_is_known_from_any_source_and_counts_unless_retired_or_only_ineligible(check):
    given = {
        "core.kernels": "definition kernel_id collection \n a 1 l1 \n b 2 -",
        "core.current_definitions": "definition definition_id collection \n a 1 l1 \n c - -",
        "temp.current_submissions": "definition ineligible_reason \n a private \n d - \n e private \n - -",
        "core.missing_kernels": "definition is_retired \n a false \n b true",
    }
    expect = """
        definition definition_id collection is_retired is_counted
        a          1             l1         false      true
        b          2             -          true       false
        c          -             -          false      true
        d          -             -          false      true
        e          -             -          false      false"""
    check("known_definitions", given, expect)


MEMBERS = {
    "core.known_definitions": rows("definition \n a \n b \n c", is_counted=True),
    "core.kernels": "definition collections \n a [l1,contest] \n b [l1]",
}


def test_all_counts_each_definition_once_and_those_that_cannot_be_named(check):
    check(
        "collections",
        MEMBERS,
        "collection definition_count definitions \n l1 2 [a,b] \n contest 1 [a] \n all 3 [a,b,c]",
    )
    given = MEMBERS | {
        "temp.current_collections": "collection stated_size \n l1 4 \n contest 0",
        "core.boards": "content_id scope name valid_to \n 1 collection l2 - \n 2 collection l2 5 \n 2 collection l1 -",
        **on_boards("content_id solved_total \n 1 5 \n 2 99"),
    }
    check("collections", given, "collection definition_count \n l1 4 \n contest 1 \n l2 5 \n all 9")


def test_a_missing_collection_is_gone_with_its_kernels_or_after_a_day(check):
    given = MEMBERS | {
        "temp.current_collections": "collection_id collection stated_size \n 1 l1 2 \n 2 l2 7 \n 3 contest 1",
        "temp.list_members": rows(
            "id has_stayed_away \n 1 false \n 2 false \n 3 true", kind="collection list", missing_since=5
        ),
    }
    check("collections", given, "collection definition_count missing_since \n l1 2 5 \n all 3 -")


def test_a_result_known_only_from_boards_keeps_their_id_after_it_has_left_them(check):
    given = {"core.shown_results": [SHOWN | {"left_at": 6, "board_submission_id": 77}]}
    check("latest_reads", given, "is_on_board board_submission_id \n false 77")
