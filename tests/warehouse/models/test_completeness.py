import pytest

from tests.warehouse.models.harness import on_boards, rows

GROUP = {"definition": "a", "gpu": "B200", "stack_version": "v1.1"}
AFTER_3 = "2026-08-03T00:00:00.000001"


def test_a_stretch_of_a_listing_outlives_its_read(check):
    given = {
        "facts.listing_spans": "read_id kernel_id \n 1 7 \n 2 7",
        "core.kernels": "kernel_id definition \n 7 a",
        "core.reads": "read_id read_at \n 1 5",
    }
    check("listing_reads", given, "definition read_at \n a 5 \n a -")


def test_stretches_join_if_they_overlap_or_touch(check):
    reads = """
        oldest_at newest_at read_at
        8         10        11
        10        12        13
        9         11        14
        15        16        17
        3         4         20  # A later backfill narrows a hole that was already known."""
    expect = """
        oldest_at newest_at hole_from found_at
        3         4         -infinity 11
        8         12        4         11
        15        16        12        17"""
    check("listed_spans", {"temp.listing_reads": rows(reads, definition="a", is_from_start=False)}, expect)


def test_an_older_result_shows_that_a_listing_was_cut(check):
    reads = "definition oldest_at newest_at \n whole 3 5 \n cut 3 5 \n empty - - \n hidden - -"
    given = {
        "temp.listing_reads": rows(reads, is_from_start=True),
        "core.results": "definition submitted_at \n whole 3 \n cut 2 \n hidden 9",
    }
    expect = "definition oldest_at hole_from \n whole -infinity - \n cut 3 -infinity \n empty -infinity -"
    check("listed_spans", given, expect)


def test_a_definition_has_a_group_on_every_gpu_but_does_not_run_on_all(check):
    given = {
        "core.known_definitions": "definition \n a \n unread",
        "core.current_definitions": "definition gpus \n a [B200]",
        "core.boards": "gpu stack_version \n B200 v1.1",
        "core.scored_submissions": "gpu stack_version \n H100 v1.1 \n A100 v1.1",
        "core.results": "definition gpu stack_version submitted_at \n a A100 v1.1 3",
    }
    expect = """
        definition gpu  is_never_run
        a          B200 false
        a          H100 true
        a          A100 false
        unread     B200 false
        unread     H100 false
        unread     A100 false"""
    check("possible_groups", given, expect)


def doubts(boards, listed="", last_result_at=None):
    group = {"definition": "a", "group_id": 1, "is_never_run": False, "last_result_at": last_result_at}
    return {
        "temp.possible_groups": [group],
        "temp.listed_spans": rows(f"hole_from oldest_at newest_at found_at \n {listed}", definition="a"),
        "core.boards": rows(
            f"content_id origin valid_from valid_to unread_users \n {boards}", group_id=1, scope="kernel"
        ),
    }


@pytest.mark.parametrize(
    ("boards", "listed", "last_result_at", "expect"),
    [
        ("", "- -infinity 9 10", 9, ""),
        ("", "", None, "-infinity infinity"),
        ("1 dated 4 6 [] \n 2 undated 6 - []", "", 3, "-infinity 6"),
        ("1 dated 4 - []", "", 5, "-infinity infinity"),  # A result is newer than the only board.
        ("1 dated 4 6 [] \n 2 dated 6 - [7]", "", 3, "-infinity infinity"),
        ("1 live 10 12 [] \n 2 live 12 - []", "-infinity 5 9 10", 9, "-infinity 10"),
        ("1 live 10 12 [7] \n 2 live 12 - []", "-infinity 5 9 10", 9, "-infinity 12"),
        ("1 dated 4 7 [] \n 2 dated 7 10 [] \n 3 live 10 - []", "-infinity 5 9 10", 9, "-infinity 7"),
        ("1 undated 7 10 [] \n 2 live 10 - []", "-infinity 5 9 10", 9, "-infinity 10"),
        ("1 live 8 11 [] \n 2 live 11 - []", "- -infinity 3 4 \n 3 7 9 10", 9, f"{AFTER_3} 11"),
        ("1 live 4 - []", "- -infinity 3 4 \n 3 7 9 10", 9, f"{AFTER_3} infinity"),
        ("1 live 4 8 [] \n 2 live 8 - []", "- -infinity 3 4", 6, f"{AFTER_3} 8"),
        ("1 live 4 8 [] \n 2 dated 8 - []", "- -infinity 3 4", 3, f"{AFTER_3} 8"),  # A result may have come and gone.
    ],
)
def test_a_hole_is_a_doubt_until_a_whole_board_is_read_after_it(check, boards, listed, last_result_at, expect):
    check("uncertain_spans", doubts(boards, listed, last_result_at), f"uncertain_from uncertain_until \n {expect}")


@pytest.mark.parametrize(
    ("listed", "ended_at", "is_contradicted", "expect"),
    [
        ("- -infinity 2 3", 5, False, ""),
        ("- -infinity 2 3", 8, True, f"{AFTER_3} 8"),
        ("-infinity 2 2 3", 5, False, "-infinity 3 \n 5 8"),  # The user's next best may be in the hole.
    ],
)
def test_the_end_of_a_shown_result_may_be_a_doubt(check, listed, ended_at, is_contradicted, expect):
    result = {"user_id": 7, "sol_score": 0.5, "latency_ms": 1, "submitted_at": 1}
    given = doubts("1 live 3 8 [] \n 2 live 8 - []", listed) | {
        **on_boards("content_id \n 1", **result),
        "core.results": [
            result | {"result_id": 1, "group_id": 1, "ended_at": ended_at, "is_contradicted": is_contradicted}
        ],
    }
    check("uncertain_spans", given, f"uncertain_from uncertain_until \n {expect}")


@pytest.mark.parametrize(("sol_score", "expect"), [(0.4, "-infinity 6"), (0.6, "-infinity infinity")])
def test_an_undated_board_is_out_of_date_if_it_lacks_a_later_and_better_result(check, sol_score, expect):
    given = doubts("1 undated 6 - []", last_result_at=3) | {
        **on_boards("content_id user_id sol_score submitted_at \n 1 7 0.5 2"),
        "core.results": f"group_id user_id sol_score submitted_at is_current \n 1 7 {sol_score} 3 true",
    }
    check("uncertain_spans", given, f"uncertain_from uncertain_until \n {expect}")


def test_a_backfill_of_some_days_tells_nothing_of_the_later_ones(check):
    given = doubts("1 live 9 - []", "- -infinity 2026-08-03T23:59:59.999999 9", last_result_at=2)
    check("uncertain_spans", given, "uncertain_from uncertain_until \n 4 9")


def test_a_row_that_slid_out_of_the_listing_in_flight_is_a_hole(check):
    submissions = """
        submission_id status  submitted_at live_since
        1             RUNNING 2            3
        2             FAILED  2            3
        3             RUNNING 5            6  # The later read still reached it.
        4             RUNNING 2            8  # A backfill found it in flight still."""
    given = {
        "core.scored_submissions": rows(submissions, definition="a", ineligible_reason="not_completed"),
        "temp.listing_reads": rows("read_at oldest_at \n 3 1 \n 7 4", definition="a", is_from_start=False),
    }
    check("lost_results", given, "submission_id found_at \n 1 7")
    given = doubts("1 live 3 8 [] \n 2 live 8 - []", "- -infinity 6 3")
    given["temp.lost_results"] = "group_id submitted_at found_at \n 1 2 7"
    check("uncertain_spans", given, "uncertain_from uncertain_until \n 2 8")


@pytest.mark.parametrize(("stacks", "is_complete"), [("v1.0 \n v1.1", True), ("v1.1 \n v1.2", False)])
def test_two_stacks_are_compared_for_certain_if_both_boards_are_known(check, stacks, is_complete):
    spans = rows(f"stack_version \n {stacks}", definition="a", gpu="B200")
    check("stack_comparison", {"leaderboard": [GROUP], "core.complete_spans": spans}, [{"is_complete": is_complete}])


def test_a_board_is_complete_between_its_doubts(check):
    given = {
        "temp.possible_groups": "group_id definition \n 1 always \n 2 never \n 3 between",
        "temp.uncertain_spans": """
            group_id uncertain_from uncertain_until
            2        -infinity      infinity
            3        -infinity      3
            3        5              9
            3        6              7
            3        9              10""",
    }
    expect = "definition complete_from complete_until \n always -infinity - \n between 3 5 \n between 10 -"
    check("complete_spans", given, expect)


def test_standings_are_complete_while_every_board_of_a_collection_of_known_size_is(check):
    given = {
        "core.counted_definitions": "definition collection \n a l1 \n b l1 \n c l2 \n d quant",
        "core.collections": """
            collection definition_count is_size_known
            l1         2                true
            l2         2                true
            quant      1                false
            all        5                true""",
        "core.complete_spans": rows(
            "definition complete_from complete_until \n a -infinity - \n b 3 5 \n b 7 - \n c 1 - \n d 1 - \n old 1 -",
            gpu="B200",
            stack_version="v1.1",
        ),
    }
    check("complete_collection_spans", given, "collection complete_from complete_until \n l1 3 5 \n l1 7 -")


@pytest.mark.parametrize(("day", "is_complete"), [(2, False), (3, True), (5, False), (None, False)])
def test_a_ranking_is_complete_within_a_span(check, day, is_complete):
    given = {
        "core.results": rows("result_id submitted_at is_current \n 1 1 true", **GROUP),
        "core.complete_spans": rows("complete_from complete_until \n 3 5", **GROUP),
    }
    moment = f"'2026-08-0{day}'" if day else "null"
    check(f"ranked_results({moment}::timestamp)", given, [{"is_complete": is_complete}])


def test_a_record_is_certain_if_the_board_was_just_before_it_too(check):
    given = {
        "core.results": rows("result_id \n 1", **GROUP),
        "core.record_periods": "result_id happened_at \n 1 3 \n 1 4 \n 1 5",
        "core.complete_spans": rows("complete_from complete_until \n 3 5", **GROUP),
    }
    check("records", given, "happened_at is_complete \n 3 false \n 4 true \n 5 false")


def test_coverage_dates_the_span_that_is_still_open(check):
    same = {"gpu": "B200", "stack_version": "v1.1"}
    given = {
        "core.scored_submissions": rows("definition submitted_at \n a 2 \n b 2 \n c 2", **same),
        "core.complete_spans": rows(
            "definition complete_from complete_until \n a -infinity - \n b 5 - \n c 5 6", **same
        ),
    }
    check("coverage", given, "definition complete_since \n a 2 \n b 5 \n c -")


def test_reference_rows_are_those_of_the_latest_boards(check):
    given = {
        "core.boards": "content_id name valid_to \n 1 a 5 \n 2 a -",
        "facts.board_references": "content_id name \n 1 old \n 2 new",
    }
    check("board_references", given, "board_name name \n a new")
    given = {
        "core.board_references": "scope board_name \n kernel a \n collection l2",
        "core.kernels": "definition collection \n a l1",
    }
    check("reference_rows", given, "definition collection \n a l1 \n - l2")
