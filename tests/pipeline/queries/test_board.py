import pytest

from tests.support.documents import REAL_DATA, needs_real_data
from tests.support.saved import save


def board(story, *arguments):
    return story.cli("board", *arguments, "--format", "json").rows


def test_the_board_is_the_sources_own_on_the_newest_stack(story):
    theirs = story.upstream.ranking(1, "B200", "v1.1")
    assert [(row["rank"], row["username"], row["published_sol_score"]) for row in board(story, 1)] == [
        (row["rank"], row["username"], row["sol_score"]) for row in theirs
    ]
    assert len(theirs) == 3


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([1, "--stack", "1.0"], ["old_stack"]),
        ([3], ["alone"]),
        ([3, "--gpu", "nvidia h100"], ["other_gpu", "fast_but_second"]),
        ([2, "--stack", "v1.0"], []),
        ([4], []),
        ([1, "--as-of", "2026-04-30"], []),
        ([1, "--as-of", "2026-07-31"], ["old_stack"]),
        ([1, "--as-of", "2026-08-02"], ["second", "early"]),
        ([1, "--as-of", "2026-08-02T13:00+02:00"], ["early"]),
        ([1, "--as-of", "2026-08-05"], ["cheat", "first", "second", "third"]),
    ],
)
def test_flags_choose_the_group_and_the_time(story, arguments, expected):
    assert [row["submission_id"] for row in board(story, *arguments)] == [getattr(story.ids, name) for name in expected]


def test_the_table_marks_estimates_and_entries_under_the_bound(story):
    lines = story.cli("board", 2).out.splitlines()
    assert "~1.0000" in lines[3] and "! " in lines[3] and "! " not in lines[4]
    assert "! Under the speed-of-light bound." in lines
    assert max(map(len, lines)) <= 100


@pytest.mark.parametrize(
    ("arguments", "suggestion"),
    [
        (["board", "synthetic"], "fits 4 kernels"),
        (["board", "99"], "the nearest are"),
        (["board", 1, "--gpu", "B20"], "the nearest are B200"),
        (["board", 1, "--stack", "v2"], "v1.1"),
        (["board", 1, "--as-of", "yesterday"], "2026-07-05"),
        (["standings", "quantum"], "the nearest are quant"),
        (["standings", "l1", "--collection", "l2"], "one collection"),
    ],
)
def test_a_wrong_name_gets_the_nearest(story, arguments, suggestion):
    [line] = story.cli(*arguments, expect=2).logs
    assert suggestion in line["event"]


@pytest.mark.parametrize(("arguments", "collection_id"), [([], None), (["L1"], 1), (["--collection", "l2"], 2)])
def test_standings_are_the_sources_own(story, arguments, collection_id):
    ours = story.cli("standings", *arguments, "--format", "json").rows
    theirs = story.upstream.standings(collection_id, "B200", "v1.1")
    assert ours
    assert [(row["user_id"], row["sol_score"]) for row in ours] == [
        (row["user_id"], pytest.approx(row["sol_score"], abs=1e-6)) for row in theirs
    ]


@needs_real_data
def test_a_collection_board_alone_gives_standings(cli):
    path = REAL_DATA / "responses" / "board-collection-4.json"
    cli("load", path)
    rows = cli("standings", "--format", "json").rows
    assert [row["published_rank"] for row in rows] == list(range(1, 89))
    assert "known only from the collection's board" in cli("standings").out


def test_a_warehouse_without_results_says_what_fills_it(story, cli, tmp_path):
    save(tmp_path / "kernel.json", story.upstream.kernels[1])
    cli("load", tmp_path / "kernel.json")
    for arguments in (["board", 1], ["standings"]):
        assert "pipeline ingest" in cli(*arguments, expect=1).err


def test_a_collection_that_is_not_loaded_is_not_called_unknown(story, cli, tmp_path):
    save(tmp_path / "row.json", story.rows.first)
    cli("load", tmp_path / "row.json")
    assert "no definitions of the collection l1 yet: `pipeline ingest`" in cli("standings", "L1", expect=1).err


def test_standings_as_of_a_day_count_what_was_submitted_by_its_end(story):
    def standings(day):
        rows = story.cli("standings", "--as-of", day, "--format", "json").rows
        return [(row["stack_version"], row["user_id"], row["sol_score"]) for row in rows]

    def quarter(name):
        return pytest.approx(getattr(story.rows, name)["sol_score"] / 4)

    assert standings("2026-08-02") == [("v1.1", 2, quarter("second")), ("v1.1", 1, quarter("early"))]
    assert standings("2026-06-01") == [("v1.0", 1, quarter("old_stack"))]
    assert standings("2026-01-01") == []
    assert "as of 2026-08-02 23:59 UTC" in story.cli("standings", "--as-of", "2026-08-02").out
