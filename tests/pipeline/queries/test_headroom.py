import duckdb
import pytest


def headroom(cli, *arguments):
    return cli("headroom", *arguments, "--format", "json").rows


@pytest.fixture(params=["submissions", "boards alone"])
def warehouse(request, story):
    return story.cli if request.param == "submissions" else request.getfixturevalue("boards_alone")


def test_every_definition_is_listed_with_the_greatest_gain_first(story, warehouse):
    rows = headroom(warehouse, "synthetic-01")
    gains = [row["collection_gain_to_first"] for row in rows]
    assert gains == sorted(gains, reverse=True)
    by_id = {row["definition_id"]: row for row in rows}
    assert {key: (row["rank"], row["entrants"]) for key, row in by_id.items()} == {
        1: (3, 3),
        2: (2, 2),
        3: (None, 1),
        4: (None, 0),
    }
    own, contested = story.rows.third["sol_score"], by_id[1]
    assert contested["gap_to_next"] == pytest.approx(story.rows.second["sol_score"] - own)
    assert contested["gap_to_first"] == pytest.approx(story.rows.first["sol_score"] - own)
    assert contested["overall_gain_to_first"] == pytest.approx(contested["gap_to_first"] / 4)
    assert by_id[3]["gap_to_first"] == story.rows.alone["sol_score"]
    assert by_id[3]["estimated_latency_to_first_ms"] == story.rows.alone["latency_ms"]
    assert by_id[4]["gap_to_first"] == 0.5


def test_the_estimated_latency_is_close_to_the_one_that_did_reach_the_score(story, warehouse):
    [row] = [row for row in headroom(warehouse, 1) if row["definition_id"] == 1]
    assert row["estimated_latency_to_next_ms"] == pytest.approx(story.rows.second["latency_ms"], rel=0.02)
    assert row["estimated_latency_to_first_ms"] == pytest.approx(story.rows.first["latency_ms"], rel=0.02)


def test_the_gain_is_the_gap_over_the_size_of_the_collection(demo_warehouse):
    rows = headroom(demo_warehouse, "synthetic-07", "--collection", "l1")
    assert len(rows) == demo_warehouse.value("select count(*) from definitions where collection = 'l1'") > 1
    assert all(row["collection_gain_to_first"] == pytest.approx(row["gap_to_first"] / len(rows)) for row in rows)


def test_first_place_has_nothing_to_gain(story):
    last = headroom(story.cli, "bold")[-1]
    assert (last["rank"], last["gap_to_next"], last["gap_to_first"]) == (1, None, 0)


@pytest.mark.parametrize(
    ("name", "user_id"),
    [("synthetic-01", 1), ("Synthetic-01", 2), ("2", 2), ("synthetic-05", 5), ("RENAMED", 5), ("synthe\u0301tique", 4)],
)
def test_a_user_is_named_by_id_by_any_name_or_by_a_part(story, name, user_id):
    assert {row["user_id"] for row in headroom(story.cli, name)} == {user_id}


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("SYNTHETIC-01", "fits 2 users: Synthetic-01 (id 2), synthetic-01 (id 1)"),
        ("synthetic-renamd", "the nearest are synthetic-renamed (id 5)"),
        ("04", "no user is called"),
        ("'; drop view leaderboard; --", "no user is called"),
    ],
)
def test_an_unknown_or_ambiguous_user_gets_the_nearest(story, name, message):
    [line] = story.cli("headroom", name, expect=2).logs
    assert message in line["event"]


def test_the_macro_takes_an_id_or_a_name(story):
    assert story.cli.query("from headroom(2)") == story.cli.query("from headroom('Synthetic-01')") != []


def test_the_next_place_never_needs_more_than_first_place(story):
    """On the H100, second place is faster than first."""
    [row] = [row for row in headroom(story.cli, 1, "--gpu", "H100") if row["definition_id"] == 3]
    first_ms = story.rows.other_gpu["latency_ms"]
    assert story.rows.fast_but_second["latency_ms"] < first_ms
    assert row["estimated_latency_to_next_ms"] == row["estimated_latency_to_first_ms"] == first_ms


def test_the_table_shows_a_gain_to_the_decimals_of_a_published_score(story):
    best = headroom(story.cli, 1)[0]
    assert f"+{best['collection_gain_to_first']:.6f}" in story.cli("headroom", 1).out


@pytest.mark.parametrize("who", ["'synthetic-O1'", "99", "['synthetic-01', 'synthetic-O1']"])
def test_the_macro_refuses_an_unknown_user(story, who):
    for query in (f"from headroom({who})", f"select count(*) from headroom({who})"):
        with pytest.raises(duckdb.Error, match=r"no user has the id or the current name (.synthetic-O1.|99)"):
            story.cli.query(query)


def test_a_team_has_its_best_entry_on_each_board(story, warehouse):
    rows = headroom(warehouse, "synthetic-01", 2, "Synthetic-01")
    ranked = {row["definition_id"]: (row["rank"], row["user_id"], row["next_username"]) for row in rows if row["rank"]}
    assert (len(rows), ranked) == (4, {1: (2, 2, story.names[3]), 2: (1, 2, None), 3: (1, 2, None)})
    assert "Headroom of synthetic-01 (id 1) and Synthetic-01 (id 2)" in warehouse("headroom", 1, 2).out
    by_name = warehouse.query("from headroom(['synthetic-01', 'Synthetic-01'])")
    assert warehouse.query("from headroom([1, 2])") == by_name


def test_attempted_and_limit_leave_rows_out(story):
    every = headroom(story.cli, 1)
    attempted = [row for row in every if row["rank"]]
    assert headroom(story.cli, 1, "--limit", 3) == every[:3]
    assert headroom(story.cli, 1, "--attempted") == attempted != every
    assert headroom(story.cli, 1, "--attempted", "--limit", 1) == attempted[:1]
    assert "Ranked on 2 of 4 definitions" in story.cli("headroom", 1, "--limit", 1).out


def test_the_order_is_by_the_gain_in_the_collection_asked_for(cli, stand_in, upstream):
    upstream.kernels[2]["tags"] = upstream.kernels[3]["tags"] = upstream.kernels[1]["tags"]
    cli("ingest")
    rows = headroom(cli, 1, "--collection", "all")
    overall, own = ([row[f"{scope}_gain_to_first"] for row in rows] for scope in ("overall", "collection"))
    assert overall == sorted(overall, reverse=True) and own != sorted(own, reverse=True)


def test_without_a_user_it_answers_for_someone_with_no_results(story, warehouse):
    rows = headroom(warehouse)
    assert {(row["user_id"], row["username"], row["rank"]) for row in rows} == {(None, None, None)}
    gaps = {row["definition_id"]: row["gap_to_first"] for row in rows}
    assert (len(rows), gaps[1], gaps[4]) == (4, story.rows.first["sol_score"], 0.5)
    for who in ("null", "[]"):
        query = f"select definition_id, gap_to_first from headroom({who}) where gpu = 'B200' and stack_version = 'v1.1'"
        assert dict(warehouse.query(query)) == gaps


def test_the_easiest_order_has_the_smallest_cut_then_the_untried_then_the_boards_led(demo_warehouse):
    rows = headroom(demo_warehouse, 8, "--sort", "easiest")
    kinds = ["untried" if row["rank"] is None else "led" if row["rank"] == 1 else "behind" for row in rows]
    assert kinds == sorted(kinds, key=["behind", "untried", "led"].index) and len(set(kinds)) == 3
    cuts = [1 - row["estimated_latency_to_next_ms"] / row["latency_ms"] for row in rows[: kinds.count("behind")]]
    assert cuts == sorted(cuts)
    assert headroom(demo_warehouse, 8, "--sort", "easiest", "--limit", 2) == rows[:2]
    assert headroom(demo_warehouse, 8, "--sort", "gain") == headroom(demo_warehouse, 8) != rows


def test_a_definition_in_two_collections_is_found_and_counted_in_each(cli, stand_in, upstream):
    upstream.kernels[1]["tags"].append("L2")
    cli("ingest")
    for collection, size in (("l1", 1), ("l2", 2)):
        [row] = [row for row in headroom(cli, "--collection", collection) if row["definition_id"] == 1]
        assert (row["collection"], row["collection_gain_to_first"]) == (collection, row["gap_to_first"] / size)
        assert cli("board", f"{collection}/001").out.startswith(upstream.kernels[1]["name"])
    cli("ingest", "--kernel", "L2/001")
