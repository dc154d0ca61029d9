import pytest

from tests.warehouse.models.harness import doubted, on_boards, rows

STACK = {"gpu": "B200", "stack_version": "v1.1"}
GROUP = {"definition": "a", **STACK}
AFTER_3 = "2026-08-03T00:00:00.000001"
EACH_DOUBT = "select unnest(doubts, recursive := true) from subject"


def test_stretches_join_if_they_overlap_or_touch(check):
    reads = """
        oldest_at newest_at read_at
        8         10        11
        10        12        13
        9         11        14
        15        16        17
        3         4         20  # A later backfill narrows a hole that was already known."""
    expect = """
        oldest_at newest_at gap_from found_at
        3         4         -infinity 11
        8         12        4         11
        15        16        12        17"""
    check("listed_spans", {"temp.listing_reads": rows(reads, definition="a", is_from_start=False)}, expect)


def test_an_older_result_shows_that_a_listing_was_cut(check):
    reads = "definition oldest_at newest_at \n whole 3 5 \n cut 3 5 \n empty - - \n hidden - -"
    given = {
        "temp.listing_reads": rows(reads, is_from_start=True),
        "temp.latest_reads": "definition submitted_at \n whole 3 \n cut 2 \n hidden 9",
    }
    expect = "definition oldest_at gap_from \n whole -infinity - \n cut 3 -infinity \n empty -infinity -"
    check("listed_spans", given, expect)


def test_a_definition_has_a_group_on_every_gpu_but_does_not_run_on_all(check):
    given = {
        "core.known_definitions": "definition \n a \n unread",
        "core.current_definitions": "definition gpus \n a [B200]",
        "core.boards": "gpu stack_version \n B200 v1.1",
        "temp.current_submissions": "gpu stack_version \n H100 v1.1 \n A100 v1.1",
        "temp.latest_reads": "definition gpu stack_version submitted_at \n a A100 v1.1 3",
    }
    expect = """
        definition gpu  is_never_run
        a          B200 false
        a          H100 true
        a          A100 false
        unread     B200 false
        unread     H100 false
        unread     A100 false"""
    check("groups", given, expect)


def listing_and_boards(boards, listed="", last_result_at=None, has_newer_rows=False):
    boards = rows(f"origin valid_from unread_users \n {boards}", group_id=1, scope="kernel")
    return {
        "temp.groups": [{"definition": "a", "group_id": 1, "is_never_run": False, "last_result_at": last_result_at}],
        "temp.listed_spans": rows(
            f"gap_from oldest_at newest_at found_at \n {listed}", definition="a", has_newer_rows=has_newer_rows
        ),
        "core.boards": [board | {"version": version} for version, board in enumerate(boards, 1)],
    }


@pytest.mark.parametrize(
    ("boards", "listed", "last_result_at", "expect"),
    [
        ("", "- -infinity 9 10", 9, ""),
        ("", "", None, "-infinity infinity"),
        ("dated 4 [] \n undated 6 []", "", 3, "-infinity 6"),
        ("dated 4 []", "", 5, "-infinity infinity"),  # A result is newer than the only board.
        ("dated 4 [] \n dated 6 [7]", "", 3, "-infinity infinity"),
        ("live 10 [] \n live 12 []", "-infinity 5 9 10", 9, "-infinity 10"),
        ("live 10 [7] \n live 12 []", "-infinity 5 9 10", 9, "-infinity 12"),
        ("dated 4 [] \n dated 7 [] \n live 10 []", "-infinity 5 9 10", 9, "-infinity 7"),
        ("undated 7 [] \n live 10 []", "-infinity 5 9 10", 9, "-infinity 10"),
        ("live 8 [] \n live 11 []", "- -infinity 3 4 \n 3 7 9 10", 9, "3 11"),
        ("live 4 []", "- -infinity 3 4 \n 3 7 9 10", 9, "3 infinity"),
        ("live 4 [] \n live 8 []", "- -infinity 3 4", 6, "3 8"),
        ("live 4 [] \n dated 8 []", "- -infinity 3 4", 3, "3 8"),  # A result may have come and gone.
    ],
)
def test_a_gap_is_open_until_a_whole_board_is_read_after_it(check, boards, listed, last_result_at, expect):
    check("gaps", listing_and_boards(boards, listed, last_result_at), f"gap_from closed_at \n {expect}")


@pytest.mark.parametrize(("has_newer_rows", "expect"), [(True, "3 9"), (False, "")])
def test_a_backfill_of_some_days_tells_nothing_of_the_later_ones(check, has_newer_rows, expect):
    check(
        "gaps",
        listing_and_boards("live 9 []", "- -infinity 3 9", 2, has_newer_rows),
        f"gap_from closed_at \n {expect}",
    )


def test_a_row_that_slid_out_of_the_listing_in_flight_is_a_gap(check):
    submissions = """
        status  submitted_at live_since
        RUNNING 2            3
        FAILED  3            3
        RUNNING 5            6  # The later read still reached it.
        RUNNING 1            8  # A backfill found it in flight still."""
    given = listing_and_boards("live 3 [] \n live 8 []", "- -infinity 6 3") | {
        "temp.current_submissions": rows(submissions, definition="a", group_id=1, ineligible_reason="not_completed"),
        "temp.listing_reads": rows("read_at oldest_at \n 3 1 \n 7 4", definition="a", is_from_start=False),
    }
    check("gaps", given, "gap_until closed_at \n 2 8")


@pytest.mark.parametrize(
    ("published", "unread", "disputed"),
    [
        pytest.param("1 1 0.9 \n 2 2 0.8", [], [], id="the same"),
        pytest.param("2 1 0.9 \n 1 2 0.8", [], [1, 2], id="another order"),
        pytest.param("1 1 0.9 \n 2 2 0.7", [], [2], id="another score"),
        pytest.param("1 1 0.9 \n 2 2 0.8 \n 3 3 0.1", [], [3], id="an entrant whom we lack"),
        pytest.param("1 1 0.9", [], [2], id="an entrant whom it lacks"),
        pytest.param("1 1 0.9", [2], [], id="whose row is quarantined"),
    ],
)
def test_the_audit_holds_our_board_against_the_newest_published_one(check, published, unread, disputed):
    given = {
        "core.results": """
            result_id group_id entrant_id user_id sol_score sort_key
            1         1        1          1       0.9       2
            2         1        2          2       0.8       1
            3         2        1          1       0.5       1""",
        "core.entries": "result_id \n 1 \n 2 \n 3",
        "core.boards": rows("content_id valid_to \n 1 - \n 2 5", group_id=1, scope="kernel", unread_users=unread),
        **on_boards(f"rank user_id sol_score \n {published}", content_id=1),
    }
    check("disputes", given, [{"entrant_id": key} for key in disputed])


BOARDS = rows("read_id valid_from \n 1 3 \n 2 8", group_id=1, subject="k", scope="kernel", unread_users=[])
HOLE = {"temp.gaps": "group_id gap_from closed_at \n 1 -infinity 3"}


def ended(at, left_out_since=None, is_end_stated=False):
    """An entry that the first of two boards showed."""
    result = {"result_id": 1, "group_id": 1}
    return {
        "core.entries": [result | {"valid_from": 1, "valid_to": at}],
        "core.results": [result | {"ended_at": at, "is_current": False, "left_out_since": left_out_since}],
        "temp.latest_reads": [result | {"shown_at": 3, "is_end_stated": is_end_stated}],
        "core.shown_results": [result | {"first_read_at": 3, "last_read_at": 3, "left_at": 8}],
    }


@pytest.mark.parametrize(
    ("given", "expect"),
    [
        pytest.param({}, "", id="none"),
        pytest.param({"temp.gaps": "group_id gap_from closed_at \n 1 3 8"}, f"not_read {AFTER_3} 8", id="a hole"),
        pytest.param(ended(5, is_end_stated=True), "", id="a dated disqualification"),
        pytest.param(
            ended(5, is_end_stated=True) | HOLE,
            "not_read -infinity 3 \n not_read 5 8",
            id="the next best may be in a hole",
        ),
        pytest.param(ended(8, left_out_since=8), f"undated_removal {AFTER_3} 8", id="dropped by a board"),
        pytest.param(
            {
                "temp.rescores": "group_id rescored_at is_new_scale \n 1 8 true \n 1 9 false",
                "temp.latest_reads": rows("submitted_at scored_at \n 1 8 \n 2 5 \n 4 -", group_id=1),
            },
            "mixed_scales 2 8",
            id="a rescore that reached only some rows",
        ),
        pytest.param(
            {
                "temp.rescores": "group_id rescored_at is_new_scale \n 1 6 true",
                "temp.latest_reads": "group_id submitted_at scored_at \n 1 2 5",
            },
            "mixed_scales 2 8",
            id="a rescore whose board was read later",
        ),
        pytest.param(
            {"temp.board_holds": "group_id reason starts_at ends_at \n 1 closed 5 8"}, "closed 5 8", id="a closed board"
        ),
        pytest.param(
            {
                "core.missing_kernels": "definition missing_since is_retired \n a 9 false",
                "core.boards": BOARDS[:1],
            },
            f"unconfirmed {AFTER_3} infinity",
            id="a missing kernel, from the last read of its board",
        ),
        pytest.param({"core.kernels_to_reread": "definition \n a"}, "lost_reads -infinity infinity", id="a loss"),
        pytest.param({"core.disputes": "group_id disputed_from \n 1 4 \n 1 2"}, "disputed 2 infinity", id="the audit"),
    ],
)
def test_each_doubt_has_its_reason_and_its_span(check, given, expect):
    given = {"temp.groups": "group_id definition \n 1 a", "core.boards": BOARDS} | given
    check("doubts", given, f"reason starts_at ends_at \n {expect}", select=EACH_DOUBT)


@pytest.mark.parametrize(
    ("since", "until", "expect"),
    [(2, 2, True), (3, 3, False), (2, 3, False), (5, 6, True), (5, None, False), (None, None, False), (1, 6, False)],
)
def test_a_time_is_complete_if_no_doubt_touches_it(call, since, until, expect):
    [given] = doubted("3 5", "7 -")
    doubts = (
        f"""'{given["doubts"].replace("'", '"')}'::struct(starts_at timestamp, ends_at timestamp, reason varchar)[]"""
    )
    since, until = (f"timestamp '2026-08-0{day}'" if day else "null" for day in (since, until))
    assert call(f"is_complete({doubts}, {since}, {until})") is expect


def test_standings_have_the_doubts_of_their_boards_and_their_own(check):
    given = {
        "temp.groups": [STACK],
        "core.collections": """
            collection definitions definition_count is_size_known missing_since
            l1         [a,b]       2                true          -
            unnamed    [b]         2                true          -
            unsized    [b]         1                false         -
            missing    [b]         1                true          6
            empty      []          0                true          -""",
        "core.doubts": doubted("- 3", **GROUP)
        + doubted(definition="b", **STACK)
        + doubted("- -", definition="c", **STACK),
    }
    expect = """
        collection reason      starts_at ends_at
        l1         not_read    -infinity 3
        unnamed    not_read    -infinity infinity
        unsized    not_read    -infinity infinity
        missing    unconfirmed 6         infinity"""
    check("collection_doubts", given, expect, select=EACH_DOUBT.replace("select", "select collection,"))


@pytest.mark.parametrize(
    ("published", "hold", "disputed"),
    [
        ("1 1 0.5", "", []),
        ("1 1 0.6", "", [1]),
        ("2 1 0.5", "", [1]),
        ("1 2 0.5", "", [1, 2]),
        ("1 2 0.5", "closed", []),
    ],
)
def test_the_audit_holds_our_standings_against_the_published_ones(check, published, hold, disputed):
    given = {
        "core.collections": rows("collection \n l1 \n all", definitions="[a]", definition_count=1),
        "core.results": [GROUP | {"result_id": 1, "user_id": 1, "sol_score": 0.5}],
        "core.entries": "result_id \n 1",
        "core.name_periods": "user_id \n 1 \n 2",
        "core.boards": [STACK | {"subject": "c", "scope": "collection", "name": "l1", "content_id": 1}],
        "temp.board_holds": [{"subject": "c", "is_closed": hold == "closed"}],
        **on_boards(f"rank user_id sol_score \n {published}", content_id=1),
    }
    check("collection_disputes", given, [{"user_id": key} for key in disputed])


def test_disputed_standings_put_the_overall_ones_in_doubt_and_closed_ones_only_themselves(check):
    given = {
        "temp.groups": [STACK],
        "core.collections": rows(
            "collection \n l1 \n l2 \n all", definitions="[a]", definition_count=1, is_size_known=True
        ),
        "core.collection_disputes": [STACK | {"collection": "l1", "valid_from": 5}],
        "temp.board_holds": [STACK | {"collection": "l2", "reason": "closed", "starts_at": 3, "ends_at": "infinity"}],
    }
    expect = "collection reason starts_at \n l1 disputed 5 \n all disputed 5 \n l2 closed 3"
    check("collection_doubts", given, expect, select=EACH_DOUBT.replace("select", "select collection,"))


@pytest.mark.parametrize(
    ("marks", "accepted", "expect"),
    [
        pytest.param("'held board' 5", "3", f"unconfirmed {AFTER_3} infinity", id="on hold"),
        pytest.param("'held board' 5", "3 \n 8", "unconfirmed 5 8", id="a hold that has ended"),
        pytest.param("'absent board' 5", "3", f"unconfirmed {AFTER_3} infinity", id="absent"),
        pytest.param("'absent board' 5 \n 'closed board' 6", "3", f"closed {AFTER_3} infinity", id="closed"),
        pytest.param("'absent board' 5 \n 'closed board' 6", "3 \n 8", f"closed {AFTER_3} 8", id="served again"),
        pytest.param("'absent board' 5 \n 'closed board' 6", "", "", id="never served, and without results"),
    ],
)
def test_a_board_is_in_doubt_from_its_last_accepted_read_until_the_next(check, marks, accepted, expect):
    subject = "kernel 1, B200, v1.0"
    given = {
        "temp.subject_versions": rows(f"kind valid_from \n {marks}", subject=subject, origin="live"),
        "core.boards": rows(f"valid_from \n {accepted}", subject=subject),
        "core.kernels": "kernel_id definition \n 1 a",
    }
    check("board_holds", given, f"reason starts_at ends_at \n {expect}")
    is_closed = expect == f"closed {AFTER_3} infinity"
    check("board_holds", given, [{"is_closed": is_closed}] if expect else [])


def test_a_definition_changes_with_its_cases(check):
    cases = [[{"axes": "{}", "baseline_ms": 4, "sol_ms": ms} for ms in bounds] for bounds in ([1, 2], [1, 2], [1], [3])]
    given = {
        "temp.definition_versions": [
            {"version": key, "cases": each, "read_id": 1} for key, each in enumerate(cases, 1)
        ],
        "core.reads": "read_id \n 1",
    }
    check("definition_changes", given, "version \n 3 \n 4")


@pytest.mark.parametrize(("stack", "is_complete"), [("v1.0", True), ("v1.2", False)])
def test_two_stacks_are_compared_for_certain_if_both_boards_are_known(check, stack, is_complete):
    doubts = doubted(**GROUP) + doubted(**GROUP | {"stack_version": stack})
    check("stack_comparison", {"leaderboard": [GROUP], "core.doubts": doubts}, [{"is_complete": is_complete}])


def test_coverage_says_since_when_a_board_is_certain_or_why_it_is_not(check):
    given = {
        "core.scored_submissions": rows("definition submitted_at \n a 2 \n b 2 \n c 2", **STACK),
        "core.doubts": doubted(**GROUP)
        + doubted("- 3", "4 5", definition="b", **STACK)
        + doubted("6 -", reason="disputed", definition="c", **STACK),
    }
    expect = "definition complete_since is_complete incomplete_reason \n a 2 true - \n b 5 true - \n c - false disputed"
    check("coverage", given, expect)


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


def test_listed_days_are_those_wholly_inside_a_stretch_or_after_the_newest(check):
    spans = """
        definition oldest_at          newest_at                    has_newer_rows
        holed      -infinity          '2026-08-03 12:00'           false
        holed      '2026-08-05 12:00' '2026-08-06 12:00'           false
        backfilled '2026-08-01 12:00' '2026-08-03 23:59:59.999999' true
        behind     -infinity          '2026-08-03 12:00'           false # A board has a result of the 7th.
        lost       -infinity          '2026-08-03 12:00'           false"""
    given = {
        "temp.listed_spans": spans,
        "temp.groups": "definition last_result_at \n holed 6 \n behind 7",
        "core.kernels_to_reread": "definition \n lost",
        "core.reads": "origin read_at \n live 9 \n dated 20",
    }
    expect = """
        definition first_day  last_day
        holed      -infinity  2026-08-02
        holed      2026-08-06 2026-08-09
        backfilled 2026-08-02 2026-08-03
        behind     -infinity  2026-08-02"""
    check("listed_days", given, expect)
