"""Ranks, records and rank events on seeded random histories, against a replay in plain Python."""

from collections import defaultdict
from datetime import datetime, timedelta
from random import Random

import pytest

from pipeline.demo.synthetic import generate
from tests.support.cli import Cli
from tests.support.saved import save_snapshot

START = datetime(2026, 8, 1)


@pytest.fixture(scope="module", params=[1, 2, 3])
def world(request, tmp_path_factory):
    """Few distinct scores, so ties are common; more users than a top 10 holds; many disqualifications."""
    random = Random(request.param)
    upstream = generate(seed=request.param, kernels=3, users=1, submissions=0)
    for minute in random.sample(range(0, 10_000, 2), 500):
        at = START + timedelta(minutes=minute)
        row = upstream.submit(
            random.randint(1, 3),
            random.randint(1, 25),
            at,
            sol_score=random.randint(1, 60) / 64,
            latency_ms=random.randint(1, 40) / 1000,
            is_correct=random.random() > 0.1,
            submission_mode="private" if random.random() < 0.1 else "release",
        )
        if random.random() < 0.15:
            upstream.disqualify(row, at + timedelta(minutes=random.randrange(1, 4000, 2), seconds=row["id"] / 10))
    folder = tmp_path_factory.mktemp("ranks")
    cli = Cli(folder / "data")
    cli("load", save_snapshot(folder / "snapshot", upstream))
    return cli, upstream


def rankable(rows):
    return [row for row in rows if row["is_correct"] and row["submission_mode"] == "release"]


def board_at(rows, moment):
    stamp = moment.isoformat(timespec="microseconds")
    standing = [row for row in rankable(rows) if row["submitted_at"] <= stamp < (row["disqualified_at"] or "9")]
    best = {}
    for row in sorted(standing, key=lambda row: (row["sol_score"], row["submitted_at"]), reverse=True):
        best.setdefault(row["user_id"], row["id"])
    return list(best.items())


def test_the_leaderboard_has_each_users_best_without_gaps(world):
    cli, upstream = world
    for kernel_id, kernel in upstream.kernels.items():
        ours = cli.query("select rank, submission_id from leaderboard where definition = ? order by 1", kernel["name"])
        assert ours == [(row["rank"], row["submission_id"]) for row in upstream.ranking(kernel_id, "B200", "v1.1")]
    assert sorted(cli.query("from leaderboard_as_of('2100-01-01')")) == sorted(cli.query("from leaderboard"))


def test_latency_ranks_are_dense_over_eligible_rows(world):
    cli, upstream = world
    expected = dict.fromkeys(row["id"] for row in upstream.all_rows())
    for rows in upstream.rows.values():
        eligible = [row for row in rankable(rows) if not row["is_disqualified"]]
        latencies = sorted({row["latency_ms"] for row in eligible})
        expected |= {row["id"]: latencies.index(row["latency_ms"]) + 1 for row in eligible}
    assert dict(cli.query("select submission_id, latency_rank from submissions")) == expected


def test_standings_divide_exact_sums_by_the_size_of_the_collection(world):
    cli, upstream = world
    assert cli.query(
        "select rank, user_id, sol_score, solved_count from standings where collection = 'all' order by 1"
    ) == [
        (row["rank"], row["user_id"], pytest.approx(row["sol_score"], abs=1e-6), row["solved_count"])
        for row in upstream.standings(None, "B200", "v1.1")
    ]


def test_past_boards_are_those_of_the_replay(world):
    cli, upstream = world
    query = "select user_id, submission_id from leaderboard_as_of(?) where definition = ? order by rank"
    for moment in (START + timedelta(minutes=minutes) for minutes in (-1, 500, 2001, 7000, 12_000)):
        assert cli.query(query, moment, upstream.kernels[1]["name"]) == board_at(upstream.rows[1], moment)


def standings_at(upstream, kernel_ids, moment):
    by_id, entries = {row["id"]: row for row in upstream.all_rows()}, defaultdict(list)
    for kernel_id in kernel_ids:
        for user_id, submission_id in board_at(upstream.rows[kernel_id], moment):
            entries[user_id].append(by_id[submission_id])
    totals = [
        (sum(round(row["sol_score"] * 1e6) for row in own), max(row["submitted_at"] for row in own), user_id, len(own))
        for user_id, own in entries.items()
    ]
    return [
        (rank, user_id, total / 1e6 / len(kernel_ids), solved)
        for rank, (total, _, user_id, solved) in enumerate(sorted(totals, reverse=True), start=1)
    ]


def test_the_history_of_best_results_holds_every_past_board(world):
    cli, upstream = world
    query = """select user_id, submission_id from leaderboard_history
        where definition = $2 and valid_from <= $1 and (valid_to is null or valid_to > $1)"""
    for moment in (START + timedelta(minutes=minutes) for minutes in range(-1, 15_000, 1001)):
        assert sorted(cli.query(query, moment, upstream.kernels[1]["name"])) == sorted(
            board_at(upstream.rows[1], moment)
        )


def test_each_days_standings_and_leaders_are_those_of_the_replay(world):
    cli, upstream = world
    with cli.connect() as connection:
        connection.execute("create temp table tables as from standings_history")
        connection.execute("create temp table leaders as from daily_progress")

        def ask(query, *parameters):
            return connection.execute(query, parameters).fetchall()

        standings = "select rank, user_id, sol_score, solved_count from {} and collection = ? order by rank"
        for day in (START + timedelta(days=days) for days in range(-1, 11)):
            end = day + timedelta(days=1, microseconds=-1)
            for collection, kernel_ids in {"all": [1, 2, 3], "l2": [2]}.items():
                expected = standings_at(upstream, kernel_ids, end)
                assert ask(standings.format("tables where day = ?"), day, collection) == expected
                assert ask(standings.format("standings_as_of(?) where true"), end, collection) == expected
            leaders = [board[0] for rows in upstream.rows.values() if (board := board_at(rows, end))]
            assert ask("select user_id, submission_id from leaders where day = ? order by definition", day) == leaders


def test_the_last_days_standings_are_todays(demo_warehouse):
    columns = "collection, gpu, stack_version, rank, user_id, username, sol_score, solved_count, is_complete"
    today = demo_warehouse.query(f"select {columns} from standings order by all")
    last_day = f"select {columns} from standings_history qualify day = max(day) over () order by all"
    assert demo_warehouse.query(last_day) == today != []
    assert demo_warehouse.query("from standings_as_of('2100-01-01')") == demo_warehouse.query("from standings")


def test_rank_events_and_records_are_exactly_the_changes_of_the_replay(world):
    cli, upstream = world
    events, records = set(), set()
    for kernel_id, rows in upstream.rows.items():
        name, before = upstream.kernels[kernel_id]["name"], []
        moments = [(row["submitted_at"], "new_result", row["user_id"]) for row in rankable(rows)]
        moments += [
            (r["disqualified_at"], "disqualification", r["user_id"]) for r in rankable(rows) if r["disqualified_at"]
        ]
        for stamp, cause, mover in sorted(moments):
            moment = datetime.fromisoformat(stamp)
            after = board_at(rows, moment)[:10]
            places = defaultdict(lambda: [None, None])
            for side, board in enumerate((before, after)):
                for rank, (user, _) in enumerate(board, 1):
                    places[user][side] = rank
            events |= {
                (name, moment, cause, mover, user, old, new) for user, (old, new) in places.items() if old != new
            }
            if after and after[:1] != before[:1]:
                records.add((name, moment, cause, *after[0]))
            before = after
    ours = cli.query(
        "select definition, happened_at, cause, caused_by_user_id, user_id, previous_rank, rank from rank_events"
    )
    assert (len(ours), set(ours)) == (len(events), events)
    assert sorted(cli.query("select definition, happened_at, cause, user_id, submission_id from records")) == sorted(
        records
    )
    assert {cause for _, _, cause, *_ in events} == {"new_result", "disqualification"}
