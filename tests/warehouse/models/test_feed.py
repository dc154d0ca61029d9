"""The feed: the state that builds compare, what counts as news, and who caused it."""

from tests.warehouse.models.harness import rows

BOARD = {"definition_id": 1, "definition": "k", "collection": "l1", "gpu": "B200", "stack_version": "v1.1"}
STANDINGS = {"collection": "all", "gpu": "B200", "stack_version": "v1.1"}


def test_the_state_has_nothing_private_and_tells_what_became_of_each_result(check):
    given = {
        "core.scored_submissions": """
            submission_id  user_id  is_private     ineligible_reason
            1              1        false       -
            2              1        false       disqualified
            3              1        false       retracted
            4              1        false       not_completed
            5              1        false       -
            6              2        true        disqualified""",
        "core.results": """
            result_id  submission_id  user_id  is_contradicted
            5          5              1        true
            -1         -              3        true
            -2         -              3        false""",
        "core.name_periods": "user_id username\n1 ann\n2 hidden\n3 cy",
    }
    expect = """
        subject  result_id  state             user_id
        result   1          eligible          -
        result   2          disqualification  1
        result   3          withdrawal        1
        result   4          ineligible        -
        result   5          withdrawal        1
        result   -1         withdrawal        3
        result   -2         eligible          -
        user     -          -                 1
        user     -          -                 3"""
    check("feed_state", given, expect)


def test_a_first_read_is_not_followed_unless_the_kernel_is_new(check):
    given = {
        "temp.previous_state": rows(
            """
            definition_id  state   read_level
            1              listed  2
            2              listed  0
            3              listed  1
            4              -       1
            6              listed  0
            7              -       0""",
            subject="kernel",
        ),
        "core.feed_state": rows(
            """
            definition_id  state   read_level
            1              listed  2
            2              listed  2
            3              listed  2   # Files came first.
            4              -       1
            5              listed  2
            6              listed  2   # New last time, when its boards could not be read.
            7              -       0
            8              -       2   # From another collector's past.""",
            subject="kernel",
        ),
        "temp.announced_kernels": "definition_id\n6",
    }
    expect = """
        definition_id  is_new  is_first_read  is_followed
        1              false   false          true
        2              false   true           false
        3              false   true           false
        4              false   false          true
        5              true    false          true
        6              false   false          true
        7              false   false          false
        8              false   true           false"""
    check("followed_kernels", given, expect)
    first_list = {"core.feed_state": "subject definition_id state read_level\nkernel 1 listed 2"}
    check("followed_kernels", first_list, "is_new is_followed\nfalse false")


def test_only_new_definitions_count_as_announced(check):
    events = "kind definition_id\nnew_definition 1\nrecord 2"
    check("announced_kernels", {"facts.feed_events": events}, "definition_id\n1")


def test_why_an_entry_changed(check):
    before = """
        user_id  rank  result_id  sol_score  happened_at
        1        1     10         0.9        1
        2        2     20         0.8        2
        3        3     30         0.7        3
        4        4     -          0.6        4
        5        5     -          0.5        5
        6        6     60         0.4        6
        7        7     70         0.3        7"""
    after = """
        user_id  rank  result_id  sol_score  happened_at
        1        1     11         0.95       8
        2        3     21         0.55       1
        3        2     30         0.75       3
        5        5     50         0.5        5    # Its submission has turned up.
        6        4     61         0.52       1    # An older result is now the better one.
        7        6     70         0.3        7
        8        7     80         0.1        9"""
    results = "result_id state\n10 eligible\n20 disqualification\n60 eligible\n61 eligible"
    given = {
        "temp.previous_state": rows(before, subject="rank", **BOARD)
        + rows("result_id state\n21 eligible\n61 eligible", subject="result"),
        "core.feed_state": rows(after, subject="rank", **BOARD | {"definition": "renamed"})
        + rows(results, subject="result"),
    }
    expect = """
        user_id  previous_rank  rank  cause
        1        1              1     new_result
        2        2              3     disqualification
        3        3              2     rescore
        4        4              -     withdrawal
        6        6              4     rescore
        7        7              6     -
        8        -              7     new_result"""
    check("rank_differences", given, expect)


def test_who_caused_a_move_and_which_moves_are_history(check):
    moves = """
        user_id  previous_rank  rank  previous_sol_score  sol_score  cause
        1        -              1     -                   0.9        new_result
        2        1              2     0.7                 0.8        new_result   # Better, and passed all the same.
        3        2              -     0.6                 -          disqualification
        4        -              3     -                   0.55       new_result
        5        3              4     0.5                 0.5        -"""
    totals = """
        user_id  previous_rank  rank  previous_sol_score  sol_score
        3        1              2     0.4                 0.1
        6        2              1     0.3                 0.3"""
    first = "user_id rank cause\n7 1 new_result"
    given = {
        "temp.rank_differences": [
            *rows(moves, board="1", **BOARD),
            *rows(totals, board="all", **STANDINGS),
            *rows(first, board="1", **BOARD | {"stack_version": "v1.0"}),
            *rows(first, board="all", **STANDINGS | {"stack_version": "v1.0"}),
            *rows(first, board="1", **BOARD | {"stack_version": "v1.10"}),
            *rows(first, board="all", **STANDINGS | {"stack_version": "v0.9"}),
            *rows(first, board="l2", **STANDINGS | {"collection": "l2"}),
            *rows(first, board="2", **BOARD | {"definition_id": 2, "gpu": "H100"}),
        ],
        "temp.followed_kernels": "definition_id collection is_followed\n1 l1 true\n2 l1 false",
        "temp.previous_state": "subject stack_version\nstack v1.1",
    }
    expect = """
        collection  stack_version  user_id  caused_by_user_id  cause
        l1          v1.1           1        1                  new_result
        l1          v1.1           2        1                  new_result
        l1          v1.1           3        3                  disqualification
        l1          v1.1           4        4                  new_result
        l1          v1.1           5        1                  new_result
        all         v1.1           3        3                  disqualification
        all         v1.1           6        3                  disqualification
        l1          v1.10          7        7                  new_result"""
    check("rank_news", given, expect)


def test_a_removal_is_news_once_and_old_ones_never(check):
    before = "result_id state\n1 eligible\n2 disqualification\n3 withdrawal\n4 disqualification\n7 eligible"
    after = """
        result_id  state             definition_id  happened_at
        1          withdrawal        1              -
        2          disqualification  1              9
        3          disqualification  1              9
        4          withdrawal        1              -
        5          disqualification  1              4
        6          disqualification  1              6
        7          disqualification  2              9"""
    given = {
        "temp.previous_state": rows(before, subject="result"),
        "core.feed_state": rows(after, subject="result"),
        "temp.followed_kernels": "definition_id is_first_read last_board_at\n1 false 5\n2 true -",
    }
    check("feed_news", given, "submission_id kind\n1 withdrawal\n3 disqualification\n6 disqualification")


def test_a_withdrawal_is_told_again_only_if_the_result_was_back_on_the_board(check):
    results = "result_id user_id sol_score\n1 1 0.1\n-2 2 0.2\n3 3 0.3\n4 4 0.4"
    told = "submission_id user_id sol_score\n1 1 0.1\n- 2 0.2\n3 3 0.3"
    given = {
        "temp.previous_state": rows(results, subject="result", state="eligible")
        + rows("user_id sol_score\n1 0.9\n3 0.3", subject="rank", definition_id=1),
        "core.feed_state": rows(results, subject="result", state="withdrawal", definition_id=1),
        "temp.announced_withdrawals": rows(told, definition_id=1),
    }
    check("feed_news", given, "submission_id kind\n3 withdrawal\n4 withdrawal")
    events = "kind submission_id\nwithdrawal 1\nwithdrawal 1\ndisqualification 2"
    check("announced_withdrawals", {"facts.feed_events": events}, "submission_id\n1")


def test_a_record_is_a_new_holder_or_a_new_result_in_first_place(check):
    news = """
        definition_id  user_id  previous_rank  rank  cause
        1              1        1              1     new_result
        2              2        1              1     rescore
        3              3        2              1     rescore
        -              4        2              1     new_result"""
    expect = "position user_id kind\n1 1 record\n2 3 record\n3 3 rank_changed\n4 4 rank_changed"
    check("feed_news", {"temp.rank_news": news}, expect)


def test_of_what_has_become_private_only_ranks_remain(check):
    events = """
        cursor  kind              user_id  submission_id  sol_score
        1       rank_changed      1        10             0.9
        2       disqualification  1        10             0.9
        3       rank_changed      1        -              0.9
        4       rank_changed      1        11             0.8"""
    given = {
        "facts.feed_batches": "batch_id\n0",
        "facts.feed_events": rows(events, batch_id=0),
        "core.scored_submissions": "submission_id user_id sol_score is_private\n10 1 0.9 true\n11 1 0.8 false",
    }
    check("feed", given, "cursor submission_id sol_score\n1 - -\n3 - -\n4 11 0.8")
