"""The queries that find a build's events, on given rows. The schema `previous` stands for the previous build."""

from pathlib import Path

import pytest

from tests.warehouse.models.harness import Harness, rows
from warehouse.feed import kinds
from warehouse.models import models

SQL = Path(kinds.__file__).with_name("sql")
# Each table that the queries read, with the query that fills it.
STEPS = dict.fromkeys(["released_ranks", "previous_ranks", "new_ranks"], "ranks")
STEPS |= dict.fromkeys(["previous_kernels", "new_kernels"], "kernels")
STEPS |= {
    name: name for name in ("announced_ranks", "followed_kernels", "rank_differences", "rank_news", "new_removals")
}

STACK = {"gpu": "B200", "stack_version": "v1.1"}
GROUP = {"definition": "a", **STACK}
BOARD = {"definition_id": 1, "board": 1, **STACK}
KERNEL = "definition_id definition \n 1 a"


def query(name):
    text = (SQL / f"{name}.sql").read_text(encoding="utf-8")
    return text.replace("{previous}.core.", "previous.").replace("{warehouse}.", "")


@pytest.fixture(scope="module")
def check():
    harness = Harness()
    with harness.connection as connection:
        connection.execute("create schema previous")
        for model in (model for model in models() if model.storage == "table"):
            connection.execute(f"create table previous.{model.name} as from {model.sql_name}")
        connection.execute(query("keys"))
        for table, name in STEPS.items():
            connection.execute(f"create table {table} as\n{query(name)}")

        def check(name, given, expect, select="from subject", **variables):
            for variable in ("is_upgrade", "was_lost", "needs_events"):
                connection.execute(f"set variable {variable} = ?", [variables.get(variable, False)])
            harness.check_query(query(name), given, expect, select)

        yield check


def test_every_query_is_tested_here():
    text = Path(__file__).read_text(encoding="utf-8")
    names = {path.relative_to(SQL).with_suffix("").as_posix() for path in SQL.rglob("*.sql")} - {"keys"}
    assert [name for name in names if f'check("{name}"' not in text] == []


def test_ranks_are_keyed_by_the_kernels_id_or_the_collection_and_by_the_user_or_the_name(check):
    given = {
        "leaderboard": "definition user_id username rank \n a 7 ann 1 \n a - bob 2",
        "previous.kernels": "kernel_id definition \n 1 a",
        "standings": "collection user_id rank \n l1 7 1 \n l1 8 -",
    }
    check("ranks", given, "board entrant rank \n 1 7 1 \n 1 'named bob' 2 \n 'standings of l1' 7 1")


def test_a_kernel_has_been_read_live_or_from_files_or_not_at_all(check):
    given = {
        "core.kernels": "kernel_id definition \n 1 a \n 2 b \n 3 c",
        "core.boards": rows("name origin valid_from \n a live 2 \n a dated 3 \n b undated 1", scope="kernel"),
    }
    check("kernels", given, "definition_id read_level last_board_at \n 1 2 3 \n 2 1 1 \n 3 0 -")


def test_a_first_read_is_no_news_unless_the_kernel_is_new(check):
    given = {
        "new_kernels": rows("definition_id definition \n 1 a \n 2 b \n 3 c \n 4 d", is_listed=True, read_level=2),
        "previous_kernels": rows("definition_id read_level \n 1 2 \n 2 1 \n 4 2", is_listed=True),
        "core.kernels_to_reread": "definition \n d",
    }
    expect = """
        definition is_new is_first_read is_followed
        a          false  false         true
        b          false  true          false
        c          true   false         true
        d          false  false         false"""
    check("followed_kernels", given, expect)


def test_a_poller_has_the_ranks_of_the_last_release_but_for_those_held_back(check):
    held = "[{definition_id: 1, gpu: B200, stack_version: v1.1, user_id: 1, rank: 5}]"
    given = {
        "released_ranks": rows("entrant rank \n 1 1 \n 2 2", **BOARD),
        "facts.feed_batches": [{"batch_id": 1, "told_ranks": held}],
        "facts.feed_events": rows(
            "cursor rank \n 1 4 \n 2 3", kind="rank_changed", user_id=2, definition_id=1, **STACK
        ),
    }
    check("announced_ranks", given, "entrant rank \n 1 5 \n 2 2")
    check("announced_ranks", given, "entrant rank \n 1 5 \n 2 3", needs_events=True)


def entries(table):
    found = rows(f"user_id rank sol_score latency_ms submitted_at \n {table}", **BOARD)
    return [row | {"entrant": row["user_id"]} for row in found]


def results(table):
    found = rows(f"user_id sol_score latency_ms submitted_at end_cause \n {table}", **GROUP)
    return [row | {"is_current": row["end_cause"] is None} for row in found]


@pytest.mark.parametrize(
    ("ranks", "now", "expect"),
    [
        pytest.param("1 1 0.8 4 2", "1 0.8 4 2 -", "", id="nothing"),
        pytest.param("1 1 0.9 3 5", "1 0.8 4 2 - \n 1 0.9 3 5 -", "1 new_result", id="a better result"),
        pytest.param("1 2 0.8 4 2 \n 2 1 0.9 3 5", "1 0.8 4 2 - \n 2 0.9 3 5 -", "1 - \n 2 new_result", id="passed"),
        pytest.param("1 1 0.7 4 2", "1 0.7 4 2 -", "1 rescore", id="rescored"),
        pytest.param("1 1 0.9 3 2", "1 0.9 3 2 -", "1 rescore", id="timed again"),
        pytest.param("1 1 0.6 6 1", "1 0.5 9 2 - \n 1 0.6 6 1 -", "1 rescore", id="timed again, below an older one"),
        pytest.param("1 1 0.6 6 1", "1 0.8 4 2 disqualification", "1 disqualification", id="disqualified"),
        pytest.param("", "", "1 withdrawal", id="made private"),
        pytest.param("2 1 0.8 4 2", "2 0.8 4 2 -", "1 new_owner \n 2 new_owner", id="a new owner"),
    ],
)
def test_the_cause_of_a_difference_is_what_became_of_the_entry(check, ranks, now, expect):
    given = {
        "announced_ranks": entries("1 1 0.8 4 2"),
        "previous.results": results("1 0.8 4 2 - \n 1 0.6 6 1 -"),
        "new_ranks": entries(ranks),
        "core.results": results(now),
        "new_kernels": KERNEL,
        "previous_kernels": KERNEL,
    }
    check("rank_differences", given, f"user_id cause \n {expect}")


def test_a_rank_that_differs_only_by_an_upgrade_is_corrected(check):
    ranks = entries("1 2 0.8 4 2")
    given = {"announced_ranks": entries("1 1 0.8 4 2"), "previous_ranks": ranks, "new_ranks": ranks}
    check("rank_differences", given, "is_corrected cause \n true -", is_upgrade=True)


def test_a_move_is_caused_by_the_user_or_by_the_best_placed_who_passed_them(check):
    differences = """
        user_id previous_rank rank previous_sol_score sol_score cause
        1       1             3    0.7                0.7       -
        2       2             2    0.6                0.8       new_result
        3       -             1    -                  0.9       new_result"""
    given = {
        "rank_differences": rows(differences, **BOARD, is_corrected=False),
        "followed_kernels": rows(KERNEL, is_followed=True, is_waiting=False),
        "previous.boards": [STACK | {"scope": "kernel"}],
    }
    expect = "user_id caused_by_user_id cause \n 1 3 new_result \n 2 2 new_result \n 3 3 new_result"
    check("rank_news", given, rows(expect, is_on_hold=False))
    check("rank_news", given | {"followed_kernels": rows(KERNEL, is_followed=False, is_waiting=False)}, [])


NEWS = """
    user_id definition_id previous_rank rank sol_score announced             cause      is_on_hold
    1       1             2             1    0.9       {sol_score:0.5}  new_result false
    2       2             1             1    0.9       {sol_score:0.5}  new_result false
    3       3             1             1    0.9       {sol_score:0.5}  rescore    false
    4       3             2             2    0.6       {sol_score:0.5}  new_result false
    5       3             3             3    0.6       {sol_score:0.5}  rescore    false
    6       4             -             1    0.9       -                new_owner  false
    7       4             1             -    -         -                new_owner  false
    8       5             -             1    0.9       -                new_owner  false # The leader went as well.
    9       -             2             1    0.9       -                new_result false
    10      6             2             1    0.9       {rank:2}         new_result true"""


def test_which_differences_of_rank_are_events(check):
    given = {"rank_news": rows(NEWS, **STACK)}
    check("kinds/record", given, "user_id \n 1 \n 2 \n 8")
    check("kinds/personal_best", given, "user_id \n 4")
    check("kinds/rank_changed", given, "user_id \n 1 \n 6 \n 7 \n 8 \n 9")
    check("ranks_on_hold", given, "user_id rank \n 10 2")


def test_a_stack_is_new_once_and_only_if_it_is_the_newest(check):
    given = {
        "rank_news": rows("stack_version \n v1.0 \n v1.10 \n v1.11", is_on_hold=False),
        "announced_ranks": "stack_version rank \n v1.9 1",
        "facts.feed_events": "kind stack_version \n new_stack v1.11",
    }
    check("kinds/new_stack", given, "stack_version \n v1.10")


def test_a_removal_is_news_once_and_not_if_it_is_older_than_our_reads(check):
    removals = """
        result_id kind             happened_at
        1         disqualification 6
        1         withdrawal       6
        2         withdrawal       6            # Announced as disqualified.
        3         disqualification 6            # Announced as withdrawn.
        4         disqualification 2            # First read with the flag.
        5         withdrawal       6"""
    given = {
        "core.removals": [row | {"submission_id": row["result_id"]} for row in rows(removals, definition="a")],
        "previous.removals": "result_id kind \n 2 disqualification \n 3 withdrawal",
        "previous.results": "result_id \n 1 \n 2 \n 3",
        "followed_kernels": rows(KERNEL, earlier_board_at=4),
    }
    expect = "submission_id kind \n 1 disqualification \n 3 disqualification \n 5 withdrawal"
    check("new_removals", given, expect)
    check("kinds/disqualification", {"new_removals": expect}, "submission_id \n 1 \n 3")
    check("kinds/withdrawal", {"new_removals": expect}, "submission_id \n 5")


def test_new_kernels_and_moved_bounds(check):
    kernels = """
        definition_id is_new is_first_read sol_ms earlier_sol_ms
        1             false  false         [1]    [2]
        2             false  false         [2]    [2]
        3             false  true          [1]    [2]
        4             true   false         [1]    -"""
    given = {"followed_kernels": rows(kernels, is_waiting=False, baseline_ms=[4], earlier_baseline_ms=[4])}
    remark = "The speed-of-light bound moved on 1 case. The bound fell by 50.0%."
    check("kinds/bound_moved", given, [{"definition_id": 1, "remark": remark}])
    check("kinds/new_definition", given, "definition_id \n 4")


def test_a_rename_is_a_newer_public_name_of_a_public_user(check):
    names = """
        user_id version username is_private valid_from
        1       2       new      false      5
        2       1       old      false      3
        3       1       older    false      1
        4       2       unranked false      5
        5       1       old      false      3
        5       2       secret   true       5
        6       1       old      false      3
        6       2       revealed false      4  # The previous build had read it only in private."""
    earlier = rows("user_id \n 1 \n 2 \n 3 \n 4 \n 5 \n 6", version=1, username="old", is_private=False, valid_from=3)
    earlier += rows("user_id version username is_private valid_from \n 6 2 revealed true 4")
    given = {
        "previous.results": "user_id \n 1 \n 2 \n 3 \n 5 \n 6",
        "previous.name_periods": earlier,
        "core.name_periods": names,
    }
    check("kinds/rename", given, "user_id previous_username username \n 1 old new \n 6 old revealed")
